// SPDX-License-Identifier: GPL-2.0
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "util/diag.h"
#include "util/name.h"

#define MESSAGE_MAX		2048
#define KEPT_SIZE		(32 * SZ_1K)
#define PROGRESS_DELAY_MS	1000
#define PROGRESS_STEP_MS	200

static const char *input_name;
static bool muted;
static bool progress_visible;
static char kept[KEPT_SIZE + 2 * MESSAGE_MAX];	/* the first messages, each terminated */
static size_t kept_size;

/* Messages from here on are about this input.  Returns the previous one. */
const char *diag_set_input(const char *name)
{
	const char *previous = input_name;

	input_name = name;
	return previous;
}

void diag_mute(void)
{
	muted = true;
}

/* For a page, whose reader does not see standard error.  NULL past the last. */
const char *diag_recall(size_t index)
{
	const char *text = kept;

	while (*text && index--)
		text += strlen(text) + 1;
	return *text ? text : NULL;
}

/* There is room for one more message than KEPT_SIZE, and for a last word. */
static void keep(const char *text)
{
	if (kept_size >= KEPT_SIZE)
		return;
	kept_size = stpcpy(kept + kept_size, text) + 1 - kept;
	if (kept_size >= KEPT_SIZE)
		stpcpy(kept + kept_size, "any further messages are only on standard error");
}

/* Messages quote paths from the capture, so all of the text is escaped. */
static __printf(2, 0) void report(const char *about, const char *fmt,
				  va_list args)
{
	char text[MESSAGE_MAX], visible[MESSAGE_MAX * NAME_EXPANSION];
	struct name name;
	int len = 0;

	if (about)
		len = snprintf(text, sizeof(text), "%.1000s: ", about);
	vsnprintf(text + len, sizeof(text) - len, fmt, args);
	name = name_of(text);
	*put_visible(visible, &name) = '\0';
	if (muted)
		return;
	keep(text);
	progress_clear();
	fprintf(stderr, "pebsdump: %s\n", visible);
}

void pr_notice(const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	report(input_name, fmt, args);
	va_end(args);
}

/* Say why the input cannot be used, and return -1. */
int pr_err(const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	report(input_name, fmt, args);
	va_end(args);
	return -1;
}

void die(const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	report(NULL, fmt, args);
	va_end(args);
	exit(STATUS_FAILED);
}

static u64 now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000ULL + now.tv_nsec / 1000000;
}

/* @total is 0 when the size of the input is not known. */
void progress_show(u64 done, u64 total)
{
	static u64 due;
	u64 now = now_ms();

	if (!due)
		due = isatty(STDERR_FILENO) ? now + PROGRESS_DELAY_MS : U64_MAX;
	if (now < due || muted)
		return;
	due = now + PROGRESS_STEP_MS;
	progress_visible = true;
	if (total)
		fprintf(stderr, "\rpebsdump: read %llu of %llu MiB\033[K",
			done / SZ_1M, total / SZ_1M);
	else
		fprintf(stderr, "\rpebsdump: read %llu MiB\033[K",
			done / SZ_1M);
}

void progress_clear(void)
{
	if (progress_visible)
		fputs("\r\033[K", stderr);
	progress_visible = false;
}
