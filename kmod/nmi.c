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
#include <linux/jiffies.h>
#include <asm/apic.h>
#include <asm/nmi.h>
#include <asm/tsc.h>

#include "pebs.h"

#define STATUS_THRESHOLD	BIT_ULL(62)

/* Any value above 1 has the kernel forgive one empty NMI right behind this. */
#define NMI_HANDLED_MAY_REPEAT	2

/* Nothing bounds how late a PMI can be, least of all across a sleep state. */
#define STRAGGLER_JIFFIES	HZ

/* apic_read() and apic_write() do not link in a module after 6.1. */
u32 pebs_lvt_read(void)
{
	return apic->read(APIC_LVTPC);
}

void pebs_lvt_write(u32 value)
{
	apic->write(APIC_LVTPC, value);
}

static bool pebs_threshold_reached(void)
{
	u64 status;

	rdmsrq(MSR_CORE_PERF_GLOBAL_STATUS, status);
	return status & STATUS_THRESHOLD;
}

/*
 * Overflow bits are left alone: on a PEBS counter one means that a record is
 * still to come, and the other bits are not ours.
 */
void pebs_ack_threshold(void)
{
	wrmsrq(MSR_CORE_PERF_GLOBAL_OVF_CTRL, STATUS_THRESHOLD);
}

/* A PMI masks its LVT entry, even one whose cause has been dealt with. */
static bool pebs_lvt_fired(void)
{
	return (pebs_lvt_read() & (APIC_LVT_MASKED | APIC_MODE_MASK)) ==
	       (APIC_LVT_MASKED | APIC_DM_NMI);
}

static void pebs_expect_straggler(struct pebs_cpu *cpu)
{
	WRITE_ONCE(cpu->straggler_until, get_jiffies_64() + STRAGGLER_JIFFIES);
}

/*
 * Call before the LVT entry is rewritten or @lingering is cleared. An NMI that
 * is still on its way will then find nothing to show that it is ours.
 */
void pebs_nmi_let_go(struct pebs_cpu *cpu)
{
	if (cpu->lingering && cpu->live && pebs_lvt_fired())
		pebs_expect_straggler(cpu);
}

static int pebs_nmi_first(unsigned int type, struct pt_regs *regs)
{
	struct pebs_cpu *cpu = pebs_this_cpu();

	if (!READ_ONCE(cpu->live) ||
	    !(READ_ONCE(cpu->running) || READ_ONCE(cpu->lingering)))
		return NMI_DONE;

	cpu->nmi_start = rdtsc();
	wrmsrq(MSR_CORE_PERF_GLOBAL_CTRL, 0);
	cpu->nmi_seen = true;
	/* The status is read second, to give a last record the time to land. */
	cpu->nmi_ours = pebs_lvt_fired() || pebs_threshold_reached();
	if (!cpu->nmi_ours)
		return NMI_DONE;

	/* Right behind another, this may be its echo, with the real one to come. */
	if (unlikely(regs->ip == cpu->nmi_ip))
		pebs_expect_straggler(cpu);
	cpu->nmi_ip = regs->ip;

	cpu->books[PEBS_INTERRUPTS]++;
	if (pebs_enter_stopped(cpu)) {
		pebs_drain(cpu, regs);
		pebs_leave_stopped(cpu);
	} else {
		WRITE_ONCE(cpu->drain_due, true);
	}
	/* After the drain, during which such a record may have set it again. */
	pebs_ack_threshold();
	return NMI_HANDLED_MAY_REPEAT;
}

static int pebs_nmi_last(unsigned int type, struct pt_regs *regs)
{
	struct pebs_cpu *cpu = pebs_this_cpu();
	bool atom;

	if (!cpu->nmi_seen)
		return NMI_DONE;
	cpu->nmi_seen = false;

	/* Big cores repeat the PMI unless they are unmasked last; Atom loses it. */
	atom = !pebs_core_has(cpu->caps.core, PEBS_FEAT_LATE_ACK);
	if (cpu->nmi_ours && atom)
		pebs_lvt_write(APIC_DM_NMI);
	wrmsrq(MSR_CORE_PERF_GLOBAL_CTRL, cpu->global_ctrl);
	if (cpu->nmi_ours && !atom)
		pebs_lvt_write(APIC_DM_NMI);
	if (cpu->nmi_ours)
		pebs_budget_charge_nmi(cpu, cpu->nmi_start);
	return NMI_DONE;
}

/* Only an NMI that no handler and no chipset reason explains gets this far. */
static int pebs_nmi_unknown(unsigned int type, struct pt_regs *regs)
{
	return time_before64(get_jiffies_64(), READ_ONCE(pebs_this_cpu()->straggler_until)) ?
	       NMI_HANDLED : NMI_DONE;
}

int __init pebs_nmi_init(void)
{
	int err;

	err = register_nmi_handler(NMI_UNKNOWN, pebs_nmi_unknown, NMI_FLAG_FIRST, "pebs_late");
	if (err)
		return err;
	err = register_nmi_handler(NMI_LOCAL, pebs_nmi_last, 0, "pebs_last");
	if (err)
		goto out_unknown;
	err = register_nmi_handler(NMI_LOCAL, pebs_nmi_first, NMI_FLAG_FIRST, "pebs");
	if (err)
		goto out_last;
	return 0;

out_last:
	unregister_nmi_handler(NMI_LOCAL, "pebs_last");
out_unknown:
	unregister_nmi_handler(NMI_UNKNOWN, "pebs_late");
	return err;
}

void pebs_nmi_exit(void)
{
	unregister_nmi_handler(NMI_LOCAL, "pebs");
	unregister_nmi_handler(NMI_LOCAL, "pebs_last");
	unregister_nmi_handler(NMI_UNKNOWN, "pebs_late");
}
