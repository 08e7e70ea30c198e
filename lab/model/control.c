// SPDX-License-Identifier: GPL-2.0
/* The model's side of pmulab.h. */

#include "pmu.h"

static bool read_total(u32 what, u32 cpu, u64 *result)
{
	if (what >= PMULAB_NR_TOTALS)
		return false;

	if (cpu != (u32)PMULAB_ALL_CPUS) {
		if (!machine_pmu(cpu))
			return false;
		*result = machine_pmu(cpu)->total[what];
		return true;
	}

	*result = 0;
	for (cpu = 0; machine_pmu(cpu); cpu++)
		*result += machine_pmu(cpu)->total[what];
	return true;
}

/* Return whether the arguments made sense. */
bool control_call(struct pmu *pmu, enum pmulab_op op, u32 a, u32 b, u64 *result)
{
	switch (op) {
	case PMULAB_OP_PRESENT:
		return true;
	case PMULAB_OP_TOTAL:
		return read_total(a, b, result);
	case PMULAB_OP_INJECTED:
		if (a >= PMULAB_NR_FAULTS)
			return false;
		*result = fault_injected[a];
		return true;
	case PMULAB_OP_SET_FAULT:
		if (a >= PMULAB_NR_FAULTS || b > 100)
			return false;
		fault_percent[a] = b;
		return true;
	case PMULAB_OP_SEED:
		fault_seed(a);
		return true;
	case PMULAB_OP_GUEST_MODE:
		pmu->s.guest_mode = a;
		return true;
	case PMULAB_OP_PEEK_MSR:
		return machine_pmu(b) && msr_peek(machine_pmu(b), a, result);
	default:
		return false;
	}
}
