/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Who used which bytes of a cache line, and when: what sharing is judged by.
 *
 * Few lines are shared, and counting the uses of all would take longer than the
 * rest of a report.  So uses wait in a queue.  If it fills, only those of lines
 * that are known by then to have a writer and a second thread are kept.
 * Lines are fetched in pairs, so a pair is kept or dropped as one.
 */
#ifndef PEBSDUMP_USES_H
#define PEBSDUMP_USES_H

#include "tables/subject.h"

/* One sample.  @phys is 0 if it was not recorded. */
struct use {
	u64 addr, phys, time, vaddr, period;
	u32 pid, tid, event, latency;
	struct dso *dso;
	const struct symbol *symbol;
	const struct member *member;
	const struct alloc_site *site;
	u32 placement, cpu;
	u8 size;		/* at least 1, and no more than is left of the line */
	bool has_size, is_store, writes, hitm;
	bool has_moved;		/* a HITM, or a store that missed L1, which says no more */
};

/* The uses of one byte by one instruction of one thread.  @use is the latest. */
struct use_entry {
	struct counted counted;
	struct use use;
	struct tally moved;
	u64 first_time, nr_hitm;
	bool has_several_cpus;
	bool is_shared;		/* its line was judged to be */
	bool is_contested;	/* and its thread truly shares some of it */
};

struct uses {
	struct use *queue;
	size_t nr_queued;
	u32 *marks;		/* by a hash of the line; NULL until the queue fills */
	bool has_writes, has_stores, by_events;
	struct counts counts;
};

void uses_init(struct uses *uses, bool by_events);
void uses_add(struct uses *uses, const struct access *access);
void uses_finish(struct uses *uses);
void uses_free(struct uses *uses);

#endif /* PEBSDUMP_USES_H */
