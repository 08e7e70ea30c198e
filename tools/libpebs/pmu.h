/* SPDX-License-Identifier: GPL-2.0 */
/* From the name of an event to its attributes, on the PMUs that sysfs lists. */
#ifndef LIBPEBS_PMU_H
#define LIBPEBS_PMU_H

#include <cpu.h>

#include "perf_format.h"
#include "problem.h"

#define CPU_LIMIT	8192

struct cpu_list {
	u64 words[CPU_LIMIT / 64];
};

/**
 * struct pmu_event - an event on one PMU
 * @pmu: its name
 * @cpus: those that it serves
 * @attr: with the type, the configs, the precise level and any period
 * @is_module: the PMU is "pebs"
 * @needs_aux: it has to be in a group that PEBS_AUX_CONFIG leads
 */
struct pmu_event {
	char pmu[64];
	struct cpu_list cpus;
	struct perf_event_attr attr;
	bool is_module;
	bool needs_aux;
};

/* A hybrid CPU has a PMU for each kind of core.  Returns how many, or -1. */
int pmu_find_event(const char *name, struct pmu_event found[PEBS_NR_KINDS],
		   struct problems *problems);
/* Returns an enum pebs_generic, which is 0 unless the name is one of the module's. */
unsigned int generic_event_of(const char *name);
bool cpu_list_parse(struct cpu_list *list, const char *text);
bool cpu_list_online(struct cpu_list *list);

static inline bool cpu_list_has(const struct cpu_list *list, unsigned int cpu)
{
	return list->words[cpu / 64] & BIT_ULL(cpu % 64);
}

#endif /* LIBPEBS_PMU_H */
