/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Putting frames in time order.
 *
 * perf empties each CPU's ring in turn, and marks the end of each such round.
 * So a file is a series of ascending runs, and all that is older than the
 * newest frame of one round is in the file by the end of the next.  The runs
 * are merged rather than the frames sorted.  When too much is waiting, as in a
 * capture from many CPUs or one without rounds, the excess goes to a scratch
 * file.
 */
#ifndef PEBSDUMP_ORDER_H
#define PEBSDUMP_ORDER_H

#include "read/framer.h"

struct order;

/* Where frames go when their turn comes.  @samples may use its train up. */
struct order_ops {
	void (*samples)(struct order *order, struct frame *train);
	void (*other)(struct order *order, const struct frame *frame, u64 time);
};

struct order {
	const struct order_ops *ops;

	bool swap;		/* the capture's byte order is not ours */
	bool samples_commute; /* their order among themselves is of no account */
	size_t nr_barriers;	/* frames waiting that are not samples */

	struct head *heads;	/* of the runs: a heap, with the oldest frame on top */
	size_t nr_runs, room;
	u64 serial;

	struct block *block;	/* being filled */
	u32 run_start;		/* of the run that is still growing in it */
	u64 last_time;
	struct block *spare;
	size_t nr_resident;

	u64 newest, newest_last_round;

	int scratch;
	u64 scratch_size;
	size_t nr_spilled;
};

void order_init(struct order *order, const struct order_ops *ops, bool samples_commute);
void order_add(struct order *order, const struct frame *frame, u64 time);
void order_add_samples(struct order *order, const struct frame *train);
void order_end_round(struct order *order);
void order_flush(struct order *order);
void order_free(struct order *order);

#endif /* PEBSDUMP_ORDER_H */
