// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "rings.h"

/* The kernel wakes us when a ring is half full.  This is the longest that we leave one. */
#define PASS_INTERVAL_MS	100

struct ring {
	struct perf_event_mmap_page *page;
	int cpu, fd;
};

struct descriptor {
	int fd;
	bool samples;	/* and read() gives PERF_FORMAT_LOST */
};

struct rings {
	struct problems *problems;
	size_t page_size, ring_size;
	struct ring *rings;
	size_t nr_rings, rings_room;

	struct descriptor *descriptors;
	struct pollfd *polls;	/* beside them; negative once there is nothing to wait for */
	size_t nr, room, polls_room;
	size_t nr_alive;
	bool is_stopped;

	/* A pass empties each ring in turn, as far as its head was at the start. */
	struct splitter splitter;
	bool in_pass, is_last_pass, has_found;
	size_t current;
	u64 head, tail;
};

struct rings *rings_new(const struct events *events, size_t ring_size)
{
	struct rings *rings = calloc(1, sizeof(*rings));

	if (!rings) {
		fail_memory(events->problems);
		return NULL;
	}
	rings->problems = events->problems;
	rings->page_size = sysconf(_SC_PAGESIZE);
	rings->ring_size = max_u64(ring_size, rings->page_size);
	rings->splitter.events = events;
	return rings;
}

/* Take over an event that writes no records.  It is closed even if this fails. */
int rings_hold(struct rings *rings, int fd)
{
	struct descriptor *descriptors;
	struct pollfd *polls;

	descriptors = grow(rings->descriptors, rings->nr, &rings->room, sizeof(*descriptors));
	polls = grow(rings->polls, rings->nr, &rings->polls_room, sizeof(*polls));
	rings->descriptors = descriptors ?: rings->descriptors;
	rings->polls = polls ?: rings->polls;
	if (!descriptors || !polls) {
		close(fd);
		return fail_memory(rings->problems);
	}
	descriptors[rings->nr] = (struct descriptor){ .fd = fd };
	polls[rings->nr++] = (struct pollfd){ .fd = -1, .events = POLLIN };
	return 0;
}

static int map_ring(struct rings *rings, int fd, int cpu)
{
	struct ring *list = grow(rings->rings, rings->nr_rings, &rings->rings_room, sizeof(*list));
	void *page;

	if (!list)
		return fail_memory(rings->problems);
	rings->rings = list;
	page = mmap(NULL, rings->page_size + rings->ring_size, PROT_READ | PROT_WRITE, MAP_SHARED,
		    fd, 0);
	if (page == MAP_FAILED)
		return fail(rings->problems, errno, "cannot map a ring of %zu KiB: %m%s",
			    rings->ring_size / SZ_1K,
			    errno == EPERM ?
			    "; ask for a smaller one, or raise kernel.perf_event_mlock_kb" : "");
	list[rings->nr_rings++] = (struct ring){ page, cpu, fd };
	return 0;
}

/* Take over a sampling event of @cpu.  It is closed even if this fails. */
int rings_add(struct rings *rings, int fd, int cpu)
{
	if (rings_hold(rings, fd))
		return -1;
	rings->descriptors[rings->nr - 1].samples = true;
	rings->polls[rings->nr - 1].fd = fd;
	rings->nr_alive++;

	for (size_t i = 0; i < rings->nr_rings; i++) {
		if (rings->rings[i].cpu != cpu)
			continue;
		if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, rings->rings[i].fd))
			return fail(rings->problems, errno, "cannot share the ring of CPU %d: %m",
				    cpu);
		return 0;
	}
	return map_ring(rings, fd, cpu);
}

void rings_start(struct rings *rings)
{
	for (size_t i = 0; i < rings->nr; i++)
		ioctl(rings->descriptors[i].fd, PERF_EVENT_IOC_ENABLE, 0);
}

/* Disabling an event makes its driver deliver what it has buffered. */
void rings_stop(struct rings *rings)
{
	for (size_t i = 0; i < rings->nr; i++)
		ioctl(rings->descriptors[i].fd, PERF_EVENT_IOC_DISABLE, 0);
	rings->is_stopped = true;
}

u64 rings_lost(const struct rings *rings)
{
	u64 lost = 0;

	for (size_t i = 0; i < rings->nr; i++) {
		struct { u64 value, lost; } counts;

		if (rings->descriptors[i].samples &&
		    read(rings->descriptors[i].fd, &counts, sizeof(counts)) == sizeof(counts))
			lost += counts.lost;
	}
	return lost;
}

static void turn_to(struct rings *rings, size_t index)
{
	rings->current = index;
	if (index == rings->nr_rings)
		return;
	/* Pairs with the kernel's barrier between the data and the head. */
	rings->head = __atomic_load_n(&rings->rings[index].page->data_head, __ATOMIC_ACQUIRE);
	rings->tail = rings->rings[index].page->data_tail;
}

/* The splitter puts together a record that wraps around the end. */
static int copy_some(struct rings *rings)
{
	struct perf_event_mmap_page *page = rings->rings[rings->current].page;
	size_t at = rings->tail % rings->ring_size, size;
	void *space = splitter_space(&rings->splitter, &size);

	if (!space)
		return fail_memory(rings->problems);
	size = min_u64(size, min_u64(rings->head - rings->tail, rings->ring_size - at));
	memcpy(space, (u8 *)page + rings->page_size + at, size);
	splitter_feed(&rings->splitter, size);
	rings->tail += size;
	rings->has_found = true;
	/* The kernel may write over those bytes as soon as it sees this. */
	__atomic_store_n(&page->data_tail, rings->tail, __ATOMIC_RELEASE);
	return 0;
}

/* Returns false if a signal ended the wait.  An event hangs up when its threads are gone. */
static bool start_pass(struct rings *rings, int wait_ms)
{
	int ready = rings->is_stopped ? 0 : poll(rings->polls, rings->nr, wait_ms);

	for (size_t i = 0; ready > 0 && i < rings->nr; i++) {
		if (rings->polls[i].revents & (POLLHUP | POLLERR | POLLNVAL)) {
			rings->polls[i].fd = -1;
			rings->nr_alive--;
		}
	}
	rings->is_last_pass = rings->is_stopped || !rings->nr_alive;
	rings->in_pass = true;
	rings->has_found = false;
	turn_to(rings, 0);
	return ready >= 0;
}

/* A pass that found something ends with RECORD_FINISHED_ROUND, as in a capture. */
enum step rings_next(struct rings *rings, struct perf_record *rec, int timeout_ms)
{
	static const u8 no_header[sizeof(struct perf_event_header)];
	bool may_wait = true;

	while (!splitter_next(&rings->splitter, rec)) {
		if (!rings->in_pass) {
			int wait = min_u64((unsigned int)timeout_ms, PASS_INTERVAL_MS);

			if (rings->is_last_pass || !may_wait)
				return rings->is_last_pass ? STEP_END : STEP_IDLE;
			timeout_ms -= timeout_ms > 0 ? wait : 0;
			may_wait = start_pass(rings, wait) && timeout_ms;
		} else if (rings->current == rings->nr_rings) {
			rings->in_pass = false;
			*rec = (struct perf_record){
				.data = no_header,
				.type = RECORD_FINISHED_ROUND,
				.size = sizeof(no_header),
			};
			if (rings->has_found)
				break;
		} else if (rings->tail == rings->head) {
			turn_to(rings, rings->current + 1);
		} else if (copy_some(rings)) {
			return STEP_FAILED;
		}
	}
	return STEP_RECORD;
}

void rings_close(struct rings *rings)
{
	if (!rings)
		return;
	for (size_t i = 0; i < rings->nr_rings; i++)
		munmap(rings->rings[i].page, rings->page_size + rings->ring_size);
	while (rings->nr)
		close(rings->descriptors[--rings->nr].fd);
	splitter_reset(&rings->splitter);
	free(rings->descriptors);
	free(rings->polls);
	free(rings->rings);
	free(rings);
}
