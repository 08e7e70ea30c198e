/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the CPU can do, and so which tests apply. The driver under test is not
 * asked: if it lost a feature, that feature's tests would go with it.
 */
#ifndef CPU_H
#define CPU_H

#include <stdbool.h>

/*
 * Whether IA32_PERF_CAPABILITIES can be read, from the lab's model or the msr
 * module. If not, the format and the groups are the driver's word after all.
 */
bool has_capabilities_msr(void);
int pebs_format(void);
bool has_tsc(void);
bool has_global_status(void);
bool has_sizes(void);
bool has_arch_pebs(void);
bool has_groups(void);
bool has_retire_latency(void);
bool has_addresses(void);
bool has_pt(void);
/* A guest cannot sample the events that its host puts on fixed counters. */
bool has_fixed_events(void);

/* Every named event that there is on any CPU; ends with NULL. */
extern const char * const event_names[];

/* Whether the driver ought to list any named event, or this one. */
bool has_names(void);
bool has_event(const char *name);
bool has_load_latency(void);

#endif /* CPU_H */
