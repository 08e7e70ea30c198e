/* SPDX-License-Identifier: GPL-2.0 */
/* Fitting events onto counters. */
#ifndef PEBS_ASSIGN_H
#define PEBS_ASSIGN_H

#include "cpu.h"
#include "record.h"

/* Counters are numbered by their status bit, so the numbering has a hole. */
#define PEBS_NR_SLOTS	(PEBS_FIXED_BASE + PEBS_MAX_FIXED)
#define PEBS_MAX_EVENTS	(PEBS_MAX_GP + PEBS_MAX_FIXED)

/**
 * struct pebs_seating - who sits on which counter
 * @taken:	the counters in use
 * @allowed:	for each of them, where else its occupant could sit
 */
struct pebs_seating {
	u64	taken;
	u64	allowed[PEBS_NR_SLOTS];
};

int pebs_find_seat(const struct pebs_seating *seating, u64 allowed,
		   u8 chain[PEBS_MAX_EVENTS]);
void pebs_take_seat(struct pebs_seating *seating, u64 allowed, const u8 *chain,
		    int length);

#endif /* PEBS_ASSIGN_H */
