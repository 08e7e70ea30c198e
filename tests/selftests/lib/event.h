/* SPDX-License-Identifier: GPL-2.0 */
/* Opening events and reading their rings, the way any user of the ABI would. */
#ifndef EVENT_H
#define EVENT_H

#include <sys/ioctl.h>
#include <linux/pebs.h>
#include <linux/perf_event.h>

#include "harness.h"

/* These mean the same on every core. */
#define LOADS		"event=0xd0,umask=0x81"
#define STORES		"event=0xd0,umask=0x82"
#define INSTRUCTIONS	"event=0xc0"
#define BRANCHES	"event=0xc4"
#define CYCLES		"event=0x3c"
/* The most frequent event that can be sampled here, with more terms. */
#define DENSEST(terms)	(has_fixed_events() ? INSTRUCTIONS terms : BRANCHES terms)

#define PERIOD		1009

#define S_IP		PERF_SAMPLE_IP
#define S_TID		PERF_SAMPLE_TID
#define S_TIME		PERF_SAMPLE_TIME
#define S_ADDR		PERF_SAMPLE_ADDR
#define S_RAW		PERF_SAMPLE_RAW

struct event {
	struct perf_event_attr		attr;
	int				fd;
	bool				cgroup;	/* the pid is a cgroup's directory */
	size_t				ring_size;
	struct perf_event_mmap_page	*page;
	u64				*copy;
};

/* Pointers are valid until the next sample of the same event is read. */
struct sample {
	u32				misc;
	u64				id, ip, time, addr, period;
	u32				pid, tid, cpu;
	u64				nr_values;
	const u64			*values;	/* pairs: count, lost */
	u64				nr_frames;
	const u64			*frames;
	const struct pebs_raw_header	*raw;
	u64				nr_branches;
	const struct perf_branch_entry	*branches;
	const u64			*user_regs, *intr_regs;
	u64				stack_size;
	const u8			*stack;
	union perf_sample_weight	weight;
	union perf_mem_data_src		source;
	u64				transaction, phys_addr, cgroup;
	u64				data_page_size, code_page_size;
};

/* One record of a raw sample, read with nothing but the public header. */
struct record {
	u64				status, ip, addr, phys, time;
	bool				repaired;
	bool				has_regs;	/* set for architectural records only */
	u32				nr_branches;
	const struct pebs_branch	*branches;
};

/*
 * A disabled, user-mode, precise event, from terms and names as perf takes
 * them. With a period of 0 it only counts.
 */
struct event event_on_pmu(const char *pmu, const char *terms, u64 period, u64 fields);
struct event event_of(const char *terms, u64 period, u64 fields);
struct event tracepoint_of(const char *name, u64 fields);

/* Return: 0 or an errno. A sampling event gets a ring of its ring_size, if any. */
int event_try(struct event *event, pid_t pid, int cpu, const struct event *leader);
void event_open(struct event *event, pid_t pid, int cpu);
/* Open it for the calling thread, and enable it. */
void event_start(struct event *event);
void event_enable(struct event *event);
void event_disable(struct event *event);
void event_close(struct event *event);
u64 event_count(const struct event *event);
u64 event_lost(const struct event *event);

struct times {
	long long	count, enabled, running;
};

/* Open and enable an event that event_times() can read, and the two above cannot. */
void event_start_timed(struct event *event, pid_t pid, int cpu);
struct times event_times(const struct event *event);
/* Return: the thousandths of its time for which it has run since @before. */
long long event_share(const struct event *event, struct times before);
/* A pinned event that has found no counter reads as empty. */
bool event_has_failed(const struct event *event);

bool has_xmm(void);

bool event_next(struct event *event, struct sample *sample);
/* Empties the ring. Return: its records, which a bulk sample has many of. */
long event_drain(struct event *event);
struct record sample_record(const struct sample *sample, u32 index);

#define for_each_sample(event, sample) \
	for (struct sample sample; event_next(event, &(sample)); )

static inline bool is_kernel_address(u64 address)
{
	return address >> 63;
}

#endif /* EVENT_H */
