// SPDX-License-Identifier: GPL-2.0
/*
 * hot_pages [SECONDS]: print each second the pages that user code loads from
 * most, as a memory-tiering daemon would find them. Run it as root.
 *
 *	cc hot_pages.c $(pkg-config --cflags --libs libpebs)
 */
#include <err.h>
#include <inttypes.h>
#include <libpebs.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define PERIOD		2003
#define PAGE		4096
#define NR_SLOTS	65536
#define NR_SHOWN	5

static struct page {
	uintptr_t	address;
	int		pid;
	unsigned int	records;
} pages[NR_SLOTS];

/* Pages that share a slot wear each other down, so a hot one stays. */
static void touch(int pid, uintptr_t address)
{
	struct page *page = &pages[(address / PAGE + pid * 40503ULL) % NR_SLOTS];

	address -= address % PAGE;
	if (!page->records)
		*page = (struct page){ address, pid, 1 };
	else
		page->records += page->address == address && page->pid == pid ? 1 : -1;
}

static int hotter_first(const void *a, const void *b)
{
	return (int)(((struct page *)b)->records - ((struct page *)a)->records);
}

static void show_and_forget(void)
{
	size_t used = 0;

	for (size_t i = 0; i < NR_SLOTS; i++)
		if (pages[i].records)
			pages[used++] = pages[i];
	qsort(pages, used, sizeof(*pages), hotter_first);
	printf("%8s %16s %12s\n", "pid", "page", "loads");
	for (size_t i = 0; i < used && i < NR_SHOWN; i++)
		printf("%8d %#16" PRIxPTR " %12lu\n", pages[i].pid, pages[i].address,
		       (unsigned long)pages[i].records * PERIOD);
	fflush(stdout);
	memset(pages, 0, sizeof(pages));
}

int main(int argc, char **argv)
{
	static const char *const events[] = { "precise_loads", NULL };
	const struct libpebs_options options = {
		.size	= sizeof(options),
		.pid	= LIBPEBS_ALL_PROCESSES,
		.flags	= LIBPEBS_OPEN_BULK,
		.period	= PERIOD,
	};
	long seconds = argc > 1 ? atol(argv[1]) : -1;
	const struct libpebs_record *record;
	struct libpebs_reader *reader;
	struct libpebs_error error;
	time_t shown = time(NULL);

	reader = libpebs_open_events(events, &options, &error);
	if (!reader)
		errx(1, "%s", error.message);
	while (seconds) {
		if (libpebs_next(reader, &record, 100, &error) == LIBPEBS_FAILED)
			errx(1, "%s", error.message);
		if (record && record->has & LIBPEBS_HAS_ADDR)
			touch(record->pid, record->addr);
		if (time(NULL) != shown) {
			shown = time(NULL);
			show_and_forget();
			seconds--;
		}
	}
	libpebs_close(reader);
	return 0;
}
