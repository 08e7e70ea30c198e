// SPDX-License-Identifier: GPL-2.0
/*
 * The interrupt, in two handlers with the kernel driver's in between.
 *
 * An open Intel PT event wakes that handler although it has no counters. If it
 * saw our threshold bit it would drain through a NULL pointer, and it ends by
 * enabling every counter. Since each handler runs for each NMI, the first of
 * ours stops the counters and takes the bit away, and the last has the final
 * word on GLOBAL_CTRL.
 */
#include <asm/tsc.h>

#include "exclusive.h"

static bool pebs_threshold_reached(void)
{
	u64 status;

	rdmsrq(MSR_CORE_PERF_GLOBAL_STATUS, status);
	return status & PEBS_STATUS_THRESHOLD;
}

static int pebs_nmi_first(unsigned int type, struct pt_regs *regs)
{
	struct pebs_cpu *cpu = pebs_this_cpu();

	if (READ_ONCE(cpu->hw) == PEBS_HW_RETURNED ||
	    !(READ_ONCE(cpu->running) || READ_ONCE(cpu->lingering)))
		return pebs_pmi_claim_straggler(&cpu->pmi);

	cpu->nmi_start = rdtsc();
	wrmsrq(MSR_CORE_PERF_GLOBAL_CTRL, 0);
	/* The status is read second, to give a last record the time to land. */
	if (!pebs_pmi_fired() && !pebs_threshold_reached()) {
		cpu->nmi = PEBS_NMI_STOPPED;
		return pebs_pmi_claim_straggler(&cpu->pmi);
	}

	cpu->nmi = PEBS_NMI_CLAIMED;
	pebs_pmi_note(&cpu->pmi, regs);
	cpu->drain.stats->books[PEBS_INTERRUPTS]++;
	pebs_cpu_drain_nmi(cpu, regs);
	/* After the drain, during which such a record may have set it again. */
	pebs_ack_threshold();
	return PEBS_NMI_HANDLED;
}

static int pebs_nmi_last(unsigned int type, struct pt_regs *regs)
{
	struct pebs_cpu *cpu = pebs_this_cpu();
	bool ours = cpu->nmi == PEBS_NMI_CLAIMED, late;

	if (cpu->nmi == PEBS_NMI_IDLE)
		return NMI_DONE;
	cpu->nmi = PEBS_NMI_IDLE;

	/* Most cores repeat the PMI unless they are unmasked last; the others lose it. */
	late = pebs_core_has(cpu->drain.caps.core, PEBS_FEAT_LATE_ACK);
	if (ours && !late)
		pebs_lvt_write(APIC_DM_NMI);
	wrmsrq(MSR_CORE_PERF_GLOBAL_CTRL, cpu->global_ctrl);
	if (ours && late)
		pebs_lvt_write(APIC_DM_NMI);
	if (ours)
		pebs_budget_charge_nmi(&cpu->drain, cpu->nmi_start);
	return NMI_DONE;
}

int pebs_nmi_init(void)
{
	int err;

	err = register_nmi_handler(NMI_LOCAL, pebs_nmi_last, 0, "pebs_last");
	if (err)
		return err;
	err = register_nmi_handler(NMI_LOCAL, pebs_nmi_first, NMI_FLAG_FIRST, "pebs");
	if (err)
		unregister_nmi_handler(NMI_LOCAL, "pebs_last");
	return err;
}

void pebs_nmi_exit(void)
{
	unregister_nmi_handler(NMI_LOCAL, "pebs");
	unregister_nmi_handler(NMI_LOCAL, "pebs_last");
}
