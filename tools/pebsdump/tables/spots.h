/* SPDX-License-Identifier: GPL-2.0 */
/* What advice is drawn from: the accesses of each instruction to each piece of data. */
#ifndef PEBSDUMP_SPOTS_H
#define PEBSDUMP_SPOTS_H

#include "tables/table.h"

/**
 * struct spot - one instruction, as it touches one member of one variable, site or mapping
 * @counted:	all its samples, of one event
 * @missed:	those that were served from beyond the core's own caches
 * @remote:	those of @missed that another node served
 * @dso:	as in struct subject
 * @symbol:	likewise
 * @vaddr:	likewise
 * @data:	likewise
 * @member:	likewise
 * @site:	likewise
 * @min_alloc_size: of the blocks that it touched
 * @max_alloc_size: likewise
 * @tid:	of a thread that ran it
 * @has_several_threads: others did too
 */
struct spot {
	struct counted counted;
	struct tally missed, remote;
	struct dso *dso;
	const struct symbol *symbol;
	u64 vaddr;
	struct placement data;
	const struct member *member;
	const struct alloc_site *site;
	u64 min_alloc_size, max_alloc_size;
	u32 tid;
	bool has_several_threads;
};

/* All of them, for free(): those of @event first, and each event's costliest first. */
const struct spot **spots_list(const struct builder *b, u32 event, size_t *nr);

#endif /* PEBSDUMP_SPOTS_H */
