/* SPDX-License-Identifier: GPL-2.0 */
/* What advice is drawn from: the accesses of each instruction to each piece of data. */
#ifndef PEBSDUMP_SPOTS_H
#define PEBSDUMP_SPOTS_H

#include "heap/site.h"
#include "tables/table.h"

/**
 * struct spot - one instruction, as it touches one member of one variable, site or mapping
 * @counted:	all its samples, of one event
 * @waited:	those that L1 did not serve at once
 * @fetched:	those of @waited that did not find their line already on its way
 * @missed:	those of @fetched that were served from beyond the core's own caches
 * @walked:	those of all that missed the TLB
 * @dso:	as in struct subject
 * @symbol:	likewise
 * @vaddr:	likewise
 * @data:	likewise
 * @member:	likewise
 * @site:	likewise
 * @min_alloc_size: of the blocks that it touched
 * @max_alloc_size: likewise
 * @threads:	those that ran it; see thread_bit()
 * @tid:	of a thread that ran it
 * @has_several_threads: others did too
 */
struct spot {
	struct counted counted;
	struct tally waited, fetched, missed, walked;
	struct dso *dso;
	const struct symbol *symbol;
	u64 vaddr;
	struct placement data;
	const struct member *member;
	const struct alloc_site *site;
	u64 min_alloc_size, max_alloc_size;
	u64 threads;
	u32 tid;
	bool has_several_threads;
};

/* The same for all accesses to the blocks of one site, or else to one variable or mapping. */
static inline u64 data_id(const struct alloc_site *site, const struct placement *data)
{
	u64 start = data->symbol ? data->symbol->start : data->start;

	return site ? site->id : hash_mix(start, placement_kind(data));
}

/* Of its largest block, or of its variable; 0 if it is in neither. */
static inline u64 spot_data_size(const struct spot *spot)
{
	const struct symbol *variable = spot->data.symbol;

	return spot->max_alloc_size ?: variable ? variable->end - variable->start : 0;
}

/* A program's threads mostly have consecutive IDs, so up to 64 get a bit each. */
static inline u64 thread_bit(u32 tid)
{
	return BIT_ULL(tid % 64);
}

/* All of them, for free(): those of @event first, and each event's costliest first. */
const struct spot **spots_list(const struct builder *b, u32 event, size_t *nr);

#endif /* PEBSDUMP_SPOTS_H */
