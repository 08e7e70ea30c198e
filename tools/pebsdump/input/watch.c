// SPDX-License-Identifier: GPL-2.0
#include <signal.h>
#include <unistd.h>

#include "input/watch.h"
#include "util/diag.h"
#include "util/number.h"

#define MESSAGE_LIMIT	20
#define GRACE_SECONDS	3

/* Names the part of a split capture, while one is being read. */
static void tell(const struct problems *problems, const char *text)
{
	const char *whole = diag_set_input(problems->part);

	if (!problems->part)
		diag_set_input(whole);
	pr_notice("%s", text);
	diag_set_input(whole);
}

void watch_damage(const struct problems *problems, const struct damage *damage)
{
	char bytes[3 * DAMAGE_BYTES_SHOWN + 1], *p = bytes, *text;

	if (problems->nr_damaged == MESSAGE_LIMIT + 1)
		pr_notice("there is more damage; \"pebsdump check\" lists it all");
	if (problems->nr_damaged > MESSAGE_LIMIT)
		return;
	for (size_t i = 0; i < damage->nr_bytes; i++) {
		*p++ = ' ';
		p = put_hex_byte(p, damage->bytes[i]);
	}
	*p = '\0';
	text = easprintf("offset 0x%llx: %s%s%s", damage->offset, damage->rule,
			 *bytes ? "; bytes:" : "", bytes);
	tell(problems, text);
	free(text);
}

/* Says nothing unless there was one. */
void watch_failure(const struct problems *problems)
{
	if (problems->error)
		tell(problems, problems->message);
}

static void (*on_interrupt)(int sig);

static void give_up(int sig __maybe_unused)
{
	raise(SIGINT);
}

static void start_grace(int sig __maybe_unused)
{
	signal(SIGINT, on_interrupt);
	signal(SIGALRM, give_up);
	alarm(GRACE_SECONDS);
}

/*
 * Ctrl-C is how "perf record -o - | pebsdump" is ended, and it reaches both.
 * Give perf a moment to write what it has and close the pipe.
 */
void watch_interrupt(void)
{
	on_interrupt = signal(SIGINT, start_grace);
	if (on_interrupt == SIG_IGN)
		signal(SIGINT, SIG_IGN);
}

void watch_end(const struct input *in)
{
	if (in->at_end && !in->seekable)
		alarm(0);	/* the writer has finished in time */
}

void watch_progress(const struct input *in)
{
	progress_show(in->pos, in->size);
	watch_end(in);
}
