// SPDX-License-Identifier: GPL-2.0
/* Each CPU's list of events; see resident.h. */
#include "resident.h"

DEFINE_PER_CPU(struct list_head, pebs_residents);

void __init pebs_residents_init(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		INIT_LIST_HEAD(per_cpu_ptr(&pebs_residents, cpu));
}
