/* SPDX-License-Identifier: GPL-2.0 */
/* Whether each thread finds each piece of data on its own NUMA node, and who wrote it first. */
#ifndef PEBSDUMP_HOMES_H
#define PEBSDUMP_HOMES_H

#include "tables/spots.h"

/* The entries of the table, keyed by data_id() and the TID.  Only what RAM served counts. */
struct home {
	struct counted counted;
	struct tally remote;
};

/* The earliest sampled store to that data, in any event, or NULL. */
const struct subject *homes_first_store(const struct builder *b, u64 id);

#endif /* PEBSDUMP_HOMES_H */
