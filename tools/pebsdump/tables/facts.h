/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What lets a page narrow one table by a row of another.
 *
 * Every sample is counted under its combination of code, data and thread, which
 * gives exact answers unless there are too many combinations.  Samples are also
 * kept whole, with their times and addresses: all of them, or else a random
 * choice.  Either way the memory is fixed.
 */
#ifndef PEBSDUMP_FACTS_H
#define PEBSDUMP_FACTS_H

#include "symbols/resolve.h"
#include "tables/counts.h"

/* What a sample was about.  The IDs are those of rows, or 0. */
struct subject {
	struct place code;
	u64 member, site, object;
	u32 event, pid, tid;
	u8 level;
	bool has_code, has_task;
};

struct combination {
	struct counted counted;
	struct subject subject;
};

/* One sample.  @addr and @time are 0 if it has none. */
struct point {
	struct subject subject;
	u64 addr, time, period, latency;
	u64 serial;		/* how many samples came before it */
	u32 placement;
	u8 column, band;	/* in the heat map, once that is drawn */
};

/* Each event is thinned on its own, so that a busy one cannot crowd out a rare one. */
struct quota {
	u32 odds_against;	/* keeping a sample, out of 2^32 */
	u32 nr_points;
};

struct fact_counts {
	struct hash combinations;
	bool has_too_many;	/* combinations, which were therefore given up */

	struct point *points;
	size_t nr_points;
	struct quota *quotas;	/* by event */
	size_t nr_quotas;
	u64 nr_seen;
	u64 first_time, last_time;	/* 0 if no sample had one */
};

#endif /* PEBSDUMP_FACTS_H */
