/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The top layer, which perf and the rest of the kernel see.
 * Documentation/internals.rst lists the layers, who owns which state, and what
 * may interrupt what.
 */
#ifndef PEBS_KMOD_H
#define PEBS_KMOD_H

#include "backend.h"

#define PEBS_MAX_PRECISE	3

/* mode.c */
extern const struct pebs_backend *pebs_backend;
int pebs_mode_choose(void);

/* pebs.c */
int pebs_pmu_init(void);
void pebs_pmu_exit(void);

/* event.c */
int pebs_event_init(struct perf_event *event);
int pebs_event_check_period(struct perf_event *event, u64 period);

/* group.c */
int pebs_group_join(struct pebs_event *pe);
void pebs_group_leave(struct pebs_event *pe);

/* limit.c */
void pebs_limit_init(struct pebs_event *pe);
void pebs_limit_take_over(struct perf_event *event);
void pebs_limit_exit(struct pebs_event *pe);

/* hooks.c */
int pebs_hooks_init(void);
void pebs_hooks_exit(void);
bool pebs_guests_unguarded(void);

/* power.c */
int pebs_power_init(void);
void pebs_power_exit(void);
void pebs_power_watch(struct device *dev);

/* sysfs.c */
extern const struct attribute_group *pebs_attr_groups[];

#endif /* PEBS_KMOD_H */
