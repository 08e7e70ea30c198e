/* SPDX-License-Identifier: GPL-2.0 */
/*
 * PEBS programmed by hand, to reach the rules and faults of the model that
 * Linux's driver never runs into.  For the formats from 2 to 5.
 */
#ifndef RIG_H
#define RIG_H

#include <linux/types.h>

#include "pmulab.h"

#define LOADS		0x81d0
#define PERIOD		100

/* The counter that rig_start() programs; it never has precise distribution. */
#define COUNTER		1

struct ds_area {
	u64 bts[4];
	u64 base, index, maximum, threshold;
	u64 reset[48];
};

extern struct rig {
	struct ds_area ds;
	unsigned int format;
	unsigned int record_size;
	u64 counters;

	/* Since rig_start(): */
	unsigned int nmis;
	u64 totals[PMULAB_NR_TOTALS];

	bool serve;	/* whether the NMI handler drains and unmasks */
} rig;

void check(bool passed, const char *name);

void rig_start(u64 event, unsigned int capacity, unsigned int threshold);
void rig_add(unsigned int counter, u64 event, u64 first_period);
void rig_run(unsigned long loads);
void rig_use_user_page(void);
unsigned int rig_records(void);
u64 *rig_record(unsigned int n);
u64 rig_status(unsigned int n);
u64 rig_total(enum pmulab_total what);

void test_rules(void);
void test_faults(void);

#endif /* RIG_H */
