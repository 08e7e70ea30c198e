// SPDX-License-Identifier: GPL-2.0
/*
 * live [-b] [-p] [-l] [-c] [-r RING] EVENT PERIOD: sample one load from each
 * cache line of a new array, and print what libpebs gave as KEY=VALUE.
 *
 * -b is bulk, and -p physical addresses.  -l reads only at the end.  With -c
 * the loads are a child's, and the reading ends when that does.
 */
#include <err.h>
#include <fcntl.h>
#include <libpebs.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define PAGE		4096
#define NR_PAGES	4096
#define STEP		64

static volatile char *array;
static pid_t worker;
static int pagemap;

static struct {
	unsigned long in_array, strays, with_latency, with_level, with_phys, wrong_phys;
	unsigned long judged, min_latency, max_latency, start;
} seen = { .min_latency = -1UL };

static unsigned long now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000ULL + time.tv_nsec;
}

static unsigned long physical(unsigned long addr)
{
	unsigned long entry = 0;

	if (pread(pagemap, &entry, sizeof(entry), addr / PAGE * sizeof(entry)) < 0)
		err(2, "pagemap");
	return (entry << 9 >> 9) * PAGE + addr % PAGE;
}

/* The linker puts the loop between these. */
extern const char __start_loop[], __stop_loop[];

/* Under a sanitizer, the array's shadow would cause page faults of its own. */
__attribute__((noinline, section("loop"), no_sanitize_address))
static void touch(size_t first, size_t end)
{
	for (size_t at = first * PAGE; at < end * PAGE; at += STEP)
		(void)array[at];
}

static void take(const struct libpebs_record *record)
{
	if (record->addr - (uintptr_t)array >= NR_PAGES * PAGE)
		return;
	seen.in_array++;
	seen.strays += record->pid != worker || record->tid != worker ||
		       record->time < seen.start || record->time > now() ||
		       record->ip < (uintptr_t)__start_loop ||
		       record->ip >= (uintptr_t)__stop_loop;
	seen.with_level += record->level != LIBPEBS_LEVEL_UNKNOWN &&
			   record->flags & LIBPEBS_IS_LOAD;
	seen.judged += record->verdict != LIBPEBS_UNJUDGED;
	if (record->has & LIBPEBS_HAS_PHYS_ADDR) {
		seen.with_phys++;
		seen.wrong_phys += record->phys_addr != physical(record->addr);
	}
	if (record->has & LIBPEBS_HAS_LATENCY) {
		seen.with_latency++;
		if (record->latency < seen.min_latency)
			seen.min_latency = record->latency;
		if (record->latency > seen.max_latency)
			seen.max_latency = record->latency;
	}
}

static int drain(struct libpebs_reader *reader, int timeout_ms)
{
	const struct libpebs_record *record;
	struct libpebs_error error;
	int status;

	while ((status = libpebs_next(reader, &record, timeout_ms, &error)) > 0)
		take(record);
	if (status == LIBPEBS_FAILED)
		errx(1, "%s", error.message);
	return status;
}

/* It starts when the descriptor that this returns is closed. */
static int start_child(void)
{
	int gate[2];
	char byte;

	if (pipe(gate))
		err(2, "pipe");
	worker = fork();
	if (worker)
		return gate[1];
	close(gate[1]);
	if (!read(gate[0], &byte, 1))
		touch(0, NR_PAGES);
	_exit(0);
}

static void print(struct libpebs_reader *reader)
{
	struct libpebs_totals totals = { .size = sizeof(totals) };

	libpebs_get_totals(reader, &totals);
	printf("pmu=%s in_array=%lu strays=%lu judged=%lu\n",
	       libpebs_event_pmu(reader, 0), seen.in_array, seen.strays, seen.judged);
	printf("with_level=%lu with_phys=%lu wrong_phys=%lu\n",
	       seen.with_level, seen.with_phys, seen.wrong_phys);
	printf("with_latency=%lu min_latency=%lu max_latency=%lu\n",
	       seen.with_latency, seen.with_latency ? seen.min_latency : 0, seen.max_latency);
	printf("records=%lu lost=%lu damaged=%lu\n", totals.records,
	       totals.lost, totals.damaged);
}

int main(int argc, char **argv)
{
	struct libpebs_options options = { .size = sizeof(options) };
	bool is_late = false, in_child = false;
	struct libpebs_reader *reader;
	struct libpebs_error error;
	int option, gate = -1;

	while ((option = getopt(argc, argv, "bplcr:")) != -1) {
		options.flags |= (option == 'b' ? LIBPEBS_OPEN_BULK : 0) |
				 (option == 'p' ? LIBPEBS_OPEN_PHYS_ADDR : 0);
		is_late |= option == 'l';
		in_child |= option == 'c';
		if (option == 'r')
			options.ring_size = atoi(optarg);
	}
	if (argc - optind != 2)
		errx(2, "an event and a period are needed");
	options.period = atoi(argv[optind + 1]);

	/* Physical addresses need pages that a child shares.  Otherwise each faults once. */
	array = mmap(NULL, NR_PAGES * PAGE, PROT_READ | PROT_WRITE, MAP_ANONYMOUS |
		     (options.flags & LIBPEBS_OPEN_PHYS_ADDR ? MAP_SHARED | MAP_POPULATE :
							       MAP_PRIVATE), -1, 0);
	if (array == MAP_FAILED)
		err(2, "mmap");
	madvise((void *)array, NR_PAGES * PAGE, MADV_NOHUGEPAGE);
	pagemap = open("/proc/self/pagemap", O_RDONLY);
	seen.start = now();
	worker = getpid();
	if (in_child)
		gate = start_child();
	options.pid = in_child ? worker : 0;

	reader = libpebs_open_events((const char *[]){ argv[optind], NULL }, &options, &error);
	if (!reader)
		errx(1, "%s", error.message);
	if (in_child) {
		close(gate);
	} else {
		for (size_t page = 0; page < NR_PAGES; page += 16) {
			touch(page, page + 16);
			if (!is_late)
				drain(reader, 0);
		}
		libpebs_stop(reader);
	}
	if (drain(reader, 10000) != LIBPEBS_END)
		errx(1, "the end never came");
	print(reader);
	libpebs_close(reader);
	return 0;
}
