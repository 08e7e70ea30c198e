// SPDX-License-Identifier: GPL-2.0
/*
 * hot_pages [SECONDS]: print each second the pages that user code loads from
 * most, as a memory-tiering daemon would find them. It reads bulk samples
 * straight from perf's rings, and needs only <linux/pebs.h>. Run it as root.
 */
#include <err.h>
#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>
#include <linux/pebs.h>
#include <linux/perf_event.h>

#define PERIOD		2003
#define PAGE		4096
#define RING		(64 * PAGE)
#define NR_SLOTS	65536
#define NR_SHOWN	5

/* The layout that the sample_type below gives. */
struct sample {
	struct perf_event_header	header;
	__u32				pid, tid;
	struct pebs_raw_header		raw;
};

static struct page {
	__u64	address;
	__u32	pid;
	__u32	records;
} pages[NR_SLOTS];

/* Pages that share a slot wear each other down, so a hot one stays. */
static void touch(__u32 pid, __u64 address)
{
	struct page *page = &pages[(address / PAGE + pid * 40503ULL) % NR_SLOTS];

	address -= address % PAGE;
	if (!page->records)
		*page = (struct page){ address, pid, 1 };
	else
		page->records += page->address == address && page->pid == pid ? 1 : -1;
}

/* The driver has validated the records, and they are all of one size. */
static void take(const struct sample *sample)
{
	const struct pebs_raw_header *raw = &sample->raw;
	const char *record = (const char *)raw + raw->header_size;

	if (raw->magic != PEBS_RAW_MAGIC || raw->version != PEBS_RAW_VERSION)
		errx(1, "unknown raw format");
	for (__u32 i = 0; i < raw->nr_records; i++) {
		const struct pebs_fixed_tail *fixed = (const void *)record;
		const struct pebs_basic_group *basic = (const void *)record;
		const struct pebs_memory_group *memory = (const void *)(basic + 1);

		if (raw->format < 4)
			touch(sample->pid, fixed->addr);
		else if (basic->groups & PEBS_GROUP_MEMORY)
			touch(sample->pid, memory->addr);
		record += raw->records_size / raw->nr_records;
	}
}

static void read_ring(struct perf_event_mmap_page *ring)
{
	static union { struct sample sample; char bytes[1 << 16]; } copy;
	__u64 head = __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE), tail;
	const char *data = (char *)ring + PAGE;

	for (tail = ring->data_tail; tail != head; tail += copy.sample.header.size) {
		size_t at = tail % RING, size = ((struct perf_event_header *)(data + at))->size;
		size_t first = size < RING - at ? size : RING - at;

		/* A sample may wrap around the end of the ring. */
		memcpy(copy.bytes, data + at, first);
		memcpy(copy.bytes + first, data, size - first);
		if (copy.sample.header.type == PERF_RECORD_SAMPLE)
			take(&copy.sample);
	}
	__atomic_store_n(&ring->data_tail, tail, __ATOMIC_RELEASE);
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
		printf("%8u %#16llx %12llu\n", pages[i].pid, pages[i].address,
		       (__u64)pages[i].records * PERIOD);
	fflush(stdout);
	memset(pages, 0, sizeof(pages));
}

static int pmu_type(void)
{
	FILE *file = fopen("/sys/bus/event_source/devices/pebs/type", "r");
	char line[16];

	if (!file || !fgets(line, sizeof(line), file))
		errx(1, "the pebs module is not loaded");
	fclose(file);
	return atoi(line);
}

int main(int argc, char **argv)
{
	struct perf_event_attr attr = {
		.type		= pmu_type(),
		.size		= sizeof(attr),
		.config		= 0x81d0,		/* all loads */
		.config2	= 1 << 16 | 1 << 17,	/* bulk=1,compact=1 */
		.sample_period	= PERIOD,
		.sample_type	= PERF_SAMPLE_TID | PERF_SAMPLE_RAW,
		.exclude_kernel	= 1,
	};
	long nr_cpus = sysconf(_SC_NPROCESSORS_CONF), seconds = argc > 1 ? atol(argv[1]) : -1;
	struct pollfd *events = calloc(nr_cpus, sizeof(*events));
	void **rings = calloc(nr_cpus, sizeof(*rings));
	time_t shown = time(NULL);

	if (!events || !rings)
		err(1, "calloc");
	for (long cpu = 0; cpu < nr_cpus; cpu++) {
		events[cpu].fd = syscall(SYS_perf_event_open, &attr, -1, cpu, -1, 0);
		events[cpu].events = POLLIN;
		if (events[cpu].fd < 0 && errno == ENODEV)
			continue;	/* offline */
		if (events[cpu].fd < 0)
			err(1, "cannot open the event (dmesg may say why)");
		rings[cpu] = mmap(NULL, PAGE + RING, PROT_READ | PROT_WRITE, MAP_SHARED,
				  events[cpu].fd, 0);
		if (rings[cpu] == MAP_FAILED)
			err(1, "cannot map the ring");
	}

	while (seconds) {
		poll(events, nr_cpus, 100);
		for (long cpu = 0; cpu < nr_cpus; cpu++)
			if (rings[cpu])
				read_ring(rings[cpu]);
		if (time(NULL) != shown) {
			shown = time(NULL);
			show_and_forget();
			seconds--;
		}
	}
	return 0;
}
