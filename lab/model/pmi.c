// SPDX-License-Identifier: GPL-2.0
/*
 * The performance interrupt.  QEMU takes it at the end of the translation
 * block, which gives it a natural skid of a few instructions.
 */

#include "pmu.h"
#include "qemu/main-loop.h"
#include "hw/i386/apic.h"
#include "hw/i386/apic_internal.h"

#define DEBUGCTL_FREEZE_ON_PMI	BIT_ULL(12)

static APICCommonState *apic_of(struct pmu *pmu)
{
	return APIC_COMMON(env_archcpu(pmu->env)->apic_state);
}

bool pmi_is_masked(struct pmu *pmu)
{
	return apic_of(pmu)->lvt[APIC_LVT_PERFORM] & APIC_LVT_MASKED;
}

static void deliver(struct pmu *pmu, u8 mode, u8 vector)
{
	CPUState *cpu = env_cpu(pmu->env);
	bool locked = qemu_mutex_iothread_locked();
	u32 can_do_io = cpu->can_do_io;

	if (!locked)
		qemu_mutex_lock_iothread();
	cpu->can_do_io = true;	/* or -icount refuses an interrupt in mid-block */
	if (mode == APIC_DM_NMI)
		cpu_interrupt(cpu, CPU_INTERRUPT_NMI);
	else
		apic_deliver_irq(apic_of(pmu)->id, 0, mode, vector, APIC_TRIGGER_EDGE);
	cpu->can_do_io = can_do_io;
	if (!locked)
		qemu_mutex_unlock_iothread();

	pmu->total[PMULAB_INTERRUPTS]++;
}

static void deliver_nmi(struct pmu *pmu)
{
	pmu->s.second_nmi |= fault_due(PMULAB_FAULT_DOUBLE_NMI);
	deliver(pmu, APIC_DM_NMI, 0);
}

static void freeze_counters(struct pmu *pmu)
{
	if (profile->version >= 4)
		pmu->s.status |= STATUS_FROZEN;
	else
		pmu->s.global_ctrl = 0;
	pmu_configure(pmu);
}

/* @causes are the bits of GLOBAL_STATUS that ask for the interrupt. */
void pmi_raise(struct pmu *pmu, u64 causes)
{
	u32 *lvt = &apic_of(pmu)->lvt[APIC_LVT_PERFORM];
	struct pmu_state *s = &pmu->s;
	u8 mode = extract32(*lvt, 8, 3);

	if (s->debugctl & DEBUGCTL_FREEZE_ON_PMI)
		freeze_counters(pmu);
	lbr_freeze(pmu);

	/*
	 * Linux restarts the counters before it unmasks the entry, and on
	 * silicon it loses no overflow in between.  So the request stands for
	 * as long as its cause does.
	 */
	if (*lvt & APIC_LVT_MASKED) {
		s->masked_pmi |= causes;
		s->has_deferred = true;
		return;
	}

	*lvt |= APIC_LVT_MASKED;
	s->masked_pmi = 0;
	if (mode != APIC_DM_NMI) {
		deliver(pmu, mode, *lvt);
	} else if (!s->nmi_delay && fault_strikes(PMULAB_FAULT_LATE_NMI)) {
		s->nmi_delay = fault_between(1, 16 << fault_between(0, 7));
		s->has_deferred = true;
	} else {
		deliver_nmi(pmu);
	}
}

/* NMIs are blocked now, so a second one waits for the handler's return. */
void pmi_nmi_taken(struct pmu *pmu)
{
	if (pmu->s.second_nmi) {
		pmu->s.second_nmi = false;
		fault_injected[PMULAB_FAULT_DOUBLE_NMI]++;
		deliver(pmu, APIC_DM_NMI, 0);
	}
}

/* Called after each instruction; returns whether it needs to be called again. */
bool pmi_run_deferred(struct pmu *pmu)
{
	struct pmu_state *s = &pmu->s;

	if (s->nmi_delay && !--s->nmi_delay)
		deliver_nmi(pmu);

	s->masked_pmi &= s->status;
	if (s->masked_pmi && !pmi_is_masked(pmu))
		pmi_raise(pmu, s->masked_pmi);
	return s->nmi_delay || s->masked_pmi;
}
