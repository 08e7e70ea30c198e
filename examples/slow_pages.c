// SPDX-License-Identifier: GPL-2.0
/*
 * Count the slow loads of each page, on all CPUs, in a BPF map.
 *
 * usage: slow_pages slow_pages.bpf.o SECONDS | sort -rn | head
 *
 * It prints a line for each page: its slow loads, the process and the address.
 */
#include <err.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <bpf/libbpf.h>
#include <linux/pebs.h>
#include <linux/perf_event.h>

#include "slow_pages.h"

#define PMU		"/sys/bus/event_source/devices/pebs/"
#define SLOW_CYCLES	64
#define PERIOD		1009

/* Return: the file's first line, until the next call. */
static const char *read_line(const char *path)
{
	static char line[256];
	FILE *file = fopen(path, "r");

	if (!file || !fgets(line, sizeof(line), file))
		err(1, "%s", path);
	fclose(file);
	return line;
}

/* Where the kinds of core differ in an event's code, the module gives it a number. */
static __u64 config_of(const char *terms)
{
	unsigned int generic, event, umask;

	if (sscanf(terms, "generic=%u", &generic) == 1)
		return (__u64)generic << __builtin_ctzll(PEBS_TERM_GENERIC);
	if (sscanf(terms, "event=%x,umask=%x", &event, &umask) != 2)
		errx(1, "unknown terms: %s", terms);
	return event | umask << 8;
}

static void attach_to_all_cpus(const struct bpf_program *program)
{
	__u64 config = config_of(read_line(PMU "events/precise_load_latency"));
	struct perf_event_attr attr = {
		.type		= atoi(read_line(PMU "type")),
		.size		= sizeof(attr),
		.config		= config,
		.config1	= SLOW_CYCLES,
		/* The program asks nothing that depends on the moment, so it can run late. */
		.config2	= 256 & PEBS_TERM_BATCH,
		.sample_period	= PERIOD,
		.sample_type	= PERF_SAMPLE_ADDR,
		.exclude_kernel	= 1,
		.disabled	= 1,
	};

	for (int cpu = 0; cpu < libbpf_num_possible_cpus(); cpu++) {
		int fd = syscall(SYS_perf_event_open, &attr, -1, cpu, -1, 0);

		/* That CPU is offline. */
		if (fd < 0 && errno == ENODEV)
			continue;
		if (fd < 0 || !bpf_program__attach_perf_event(program, fd))
			err(1, "cannot sample CPU %d", cpu);
	}
}

int main(int argc, char **argv)
{
	struct page_key key, *last = NULL;
	struct bpf_object *object;
	struct bpf_map *pages;
	__u64 loads;

	if (argc != 3)
		errx(2, "usage: slow_pages slow_pages.bpf.o SECONDS");
	object = bpf_object__open(argv[1]);
	if (!object || bpf_object__load(object))
		err(1, "%s", argv[1]);
	attach_to_all_cpus(bpf_object__find_program_by_name(object, "count_load"));
	sleep(atoi(argv[2]));

	pages = bpf_object__find_map_by_name(object, "pages");
	for (; !bpf_map__get_next_key(pages, last, &key, sizeof(key)); last = &key)
		if (!bpf_map__lookup_elem(pages, &key, sizeof(key), &loads, sizeof(loads), 0))
			printf("%llu %llu %#llx\n", loads, key.pid, key.page);
	return 0;
}
