/* SPDX-License-Identifier: GPL-2.0 */
/* Samples as the tables see them: by pointers and numbers, with no names looked at. */
#ifndef PEBSDUMP_SUBJECT_H
#define PEBSDUMP_SUBJECT_H

#include "symbols/resolve.h"
#include "tables/counts.h"
#include "tables/placements.h"

/**
 * struct subject - what a sample was about
 * @dso:	the file that has the code, or NULL
 * @symbol:	the function, or NULL
 * @vaddr:	of the instruction, in @dso's terms if there is one
 * @data:	the variable or mapping, if @has_data
 * @member:	or NULL
 * @site:	or NULL
 * @comm:	the thread's name, in the profile's pool, or NULL
 * @addr:	of the data; in a group, that of one of its samples
 * @event:	an index into the profile's events
 * @pid:	or 0
 * @tid:	or 0
 * @placement:	the number of @data
 * @level:	of memory, as an index into the profile's levels
 * @misses_tlb:	the access took a page walk
 * @has_code:	the sample has an instruction's address
 * @has_data:	and that of data
 * @has_task:	and a thread
 */
struct subject {
	struct dso *dso;
	const struct symbol *symbol;
	u64 vaddr;
	struct placement data;
	const struct member *member;
	const struct alloc_site *site;
	const struct name *comm;
	u64 addr;
	u32 event, pid, tid, placement;
	u8 level;
	bool misses_tlb, has_code, has_data, has_task;
};

#define NO_CPU	U32_MAX

/* One sample.  What was not recorded is 0, but for @cpu. */
struct access {
	struct subject subject;
	u64 time, period, latency, data_src, phys_addr, alloc_size;
	u32 cpu, size;
};

/* The samples that have one subject.  There are far fewer of these, so most tables count them. */
struct group {
	struct counted counted;
	u64 min_alloc_size, max_alloc_size;
	u64 serial;		/* how many samples came before its last */
	struct subject subject;
};

#define KERNEL_PID	U32_MAX	/* its addresses are the same in all processes */

static inline u32 subject_address_space(const struct subject *subject)
{
	return subject->addr >> 63 ? KERNEL_PID : subject->pid;
}

#endif /* PEBSDUMP_SUBJECT_H */
