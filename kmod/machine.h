/* SPDX-License-Identifier: GPL-2.0 */
/* What the machine's CPUs can do. */
#ifndef PEBS_MACHINE_H
#define PEBS_MACHINE_H

#include "compat.h"
#include "../lib/cpu.h"

#define PEBS_MAX_BRANCHES	32

/* Counters are numbered by their bit in a status word; we call that a slot. */
#define pebs_for_each_slot(slot, rest, mask)				\
	for (u64 rest = (mask); rest && ((slot) = __ffs64(rest), true);	\
	     rest &= rest - 1)

/**
 * struct pebs_machine - what holds for all CPUs
 * @caps:	of the CPU that loaded the module
 * @counters:	those that we may use on each kind of core; 0 until a core of
 *		the kind has been online
 * @samplers:	those of them that can write records
 * @max_period:	the longest period that every counter can be given
 * @branches:	the depth of the LBR; 0 if our events cannot have branch stacks
 */
struct pebs_machine {
	struct pebs_caps	caps;
	u64			counters[PEBS_NR_KINDS];
	u64			samplers[PEBS_NR_KINDS];
	u64			max_period;
	unsigned int		branches;
};

extern struct pebs_machine pebs_machine;

int pebs_machine_init(void);
int pebs_machine_refuse(const char *why, const char *remedy);
void pebs_machine_probe_cpu(struct pebs_caps *caps, u64 usable);

/* Return: the end of a message that says why shared mode does not work. */
static inline const char *pebs_machine_other_mode(void)
{
	return pebs_machine.caps.reservable ? "; mode=exclusive does without that driver" : "";
}

/* A KVM guest's records have only an IP and a time. */
static inline bool pebs_machine_basic_only(void)
{
	return pebs_machine.caps.format >= 4 && !pebs_machine.caps.baseline;
}

#endif /* PEBS_MACHINE_H */
