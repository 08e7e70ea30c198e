/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The events that are on this CPU: the perf core has added them, and has not
 * deleted them yet. Only the CPU itself changes its list, with interrupts off.
 * An NMI may walk it at any moment.
 */
#ifndef PEBS_RESIDENT_H
#define PEBS_RESIDENT_H

#include <linux/rculist.h>

#include "compat.h"

DECLARE_PER_CPU(struct list_head, pebs_residents);

void pebs_residents_init(void);

static inline struct list_head *pebs_these_residents(void)
{
	return this_cpu_ptr(&pebs_residents);
}

#define pebs_for_each_resident(event) \
	list_for_each_entry_lockless(event, pebs_these_residents(), active_entry)

static inline bool pebs_has_residents(void)
{
	return !list_empty(pebs_these_residents());
}

/* The core leaves active_entry to the PMU, and starts it out empty. */
static inline bool pebs_is_resident(const struct perf_event *event)
{
	return !list_empty(&event->active_entry);
}

static inline void pebs_resident_add(struct perf_event *event)
{
	list_add_tail_rcu(&event->active_entry, pebs_these_residents());
}

static inline void pebs_resident_del(struct perf_event *event)
{
	list_del_init(&event->active_entry);
}

#endif /* PEBS_RESIDENT_H */
