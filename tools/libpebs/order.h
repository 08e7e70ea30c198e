/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Putting records in time order.
 *
 * perf empties each CPU's ring in turn, and marks the end of each such round.
 * So a file is a series of ascending runs, and all that is older than the
 * newest record of one round is in the file by the end of the next.  The runs
 * are merged rather than the records sorted.  When too much is waiting, as in a
 * capture from many CPUs or one without rounds, the excess goes to a scratch
 * file.
 */
#ifndef LIBPEBS_ORDER_H
#define LIBPEBS_ORDER_H

#include "splitter.h"

struct order {
	struct problems *problems;
	bool samples_commute;	/* their order among themselves is of no account */
	size_t nr_barriers;	/* records waiting that are not samples */

	struct head *heads;	/* of the runs: a heap, with the oldest record on top */
	size_t nr_runs, room;
	u64 serial;
	bool has_taken;		/* the top run has given out its first record */
	u64 safe_until;		/* and may give those before this, with no look at the others */

	struct block *block;	/* being filled */
	u32 run_start;		/* of the run that is still growing in it */
	u64 last_time;
	struct block *spare;
	size_t nr_resident;

	u64 newest, newest_last_round;
	bool is_releasing;
	u64 limit;		/* records up to this time may leave */

	int scratch;
	u64 scratch_size;
	size_t nr_spilled;
};

/*
 * After each of the next three, call order_next() until it returns NULL.  Its
 * result is valid until the next call.  Failures go to @problems.
 */
void order_add(struct order *order, const struct perf_record *rec, u64 time);
void order_end_round(struct order *order);
void order_flush(struct order *order);
const struct perf_record *order_next(struct order *order, u64 *time);
const u8 *order_guess(const struct order *order, const struct perf_record *last, unsigned int nr);
bool order_hold(struct order *order, const struct perf_record *last);

void order_init(struct order *order, struct problems *problems, bool samples_commute);
bool order_is_empty(const struct order *order);
void order_free(struct order *order);

#endif /* LIBPEBS_ORDER_H */
