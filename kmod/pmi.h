/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Telling the PMU's interrupts from other NMIs. A PMI can arrive after its cause
 * has been dealt with, and then looks like any stray NMI; we call it a straggler.
 */
#ifndef PEBS_PMI_H
#define PEBS_PMI_H

#include <linux/jiffies.h>
#include <asm/apic.h>
#include <asm/mach_traps.h>
#include <asm/nmi.h>
#include <asm/x86_init.h>

/* Any value above 1 has the kernel forgive one empty NMI right behind this. */
#define PEBS_NMI_HANDLED	2

/* Nothing bounds how late a PMI can be, least of all across a sleep state. */
#define PEBS_STRAGGLER_JIFFIES	HZ

/**
 * struct pebs_pmi - one CPU's recent PMIs
 * @ip:		what the last one interrupted
 * @late_until:	up to this time, in jiffies, a straggler may come
 */
struct pebs_pmi {
	unsigned long	ip;
	u64		late_until;
};

/* apic_read() and apic_write() do not link in a module after 6.1. */
static inline u32 pebs_lvt_read(void)
{
	return apic->read(APIC_LVTPC);
}

static inline void pebs_lvt_write(u32 value)
{
	apic->write(APIC_LVTPC, value);
}

/* A PMI masks its LVT entry, even one whose cause has been dealt with. */
static inline bool pebs_pmi_fired(void)
{
	return (pebs_lvt_read() & (APIC_LVT_MASKED | APIC_MODE_MASK)) ==
	       (APIC_LVT_MASKED | APIC_DM_NMI);
}

static inline void pebs_pmi_expect_straggler(struct pebs_pmi *pmi)
{
	WRITE_ONCE(pmi->late_until, get_jiffies_64() + PEBS_STRAGGLER_JIFFIES);
}

static inline void pebs_pmi_note(struct pebs_pmi *pmi, const struct pt_regs *regs)
{
	/* Same IP as the last PMI, so this may be a duplicate. Expect one more. */
	if (unlikely(regs->ip == pmi->ip))
		pebs_pmi_expect_straggler(pmi);
	pmi->ip = regs->ip;
}

/*
 * Return: what an NMI_LOCAL handler should, for an NMI that shows no sign of
 * being a PMI. NMI_UNKNOWN would be too late to claim it: every handler there
 * runs, and a watchdog's would panic. The chipset's errors are left alone.
 */
static inline int pebs_pmi_claim_straggler(const struct pebs_pmi *pmi)
{
	if (time_after_eq64(get_jiffies_64(), READ_ONCE(pmi->late_until)))
		return NMI_DONE;
	return x86_platform.get_nmi_reason() & NMI_REASON_MASK ? NMI_DONE : NMI_HANDLED;
}

#endif /* PEBS_PMI_H */
