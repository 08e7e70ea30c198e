/* SPDX-License-Identifier: GPL-2.0 */
/* Fitting events onto counters. */
#ifndef PEBS_ASSIGN_H
#define PEBS_ASSIGN_H

#include "cpu.h"
#include "record.h"

/* Counters are numbered by their status bit, so the numbering has a hole. */
#define PEBS_NR_SLOTS	(PEBS_FIXED_BASE + PEBS_COUNTERS_PER_BANK)
#define PEBS_MAX_EVENTS	(2 * PEBS_COUNTERS_PER_BANK)

/**
 * struct pebs_schedule - the events that have been assigned counters
 * @taken:	the counters in use
 * @allowed:	for each of them, the constraint of its event
 */
struct pebs_schedule {
	u64	taken;
	u64	allowed[PEBS_NR_SLOTS];
};

int pebs_schedule_find(const struct pebs_schedule *schedule, u64 allowed,
		       u8 chain[PEBS_MAX_EVENTS]);
void pebs_schedule_commit(struct pebs_schedule *schedule, u64 allowed,
			  const u8 *chain, int length);

#endif /* PEBS_ASSIGN_H */
