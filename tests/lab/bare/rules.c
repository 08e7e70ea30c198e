// SPDX-License-Identifier: GPL-2.0
/* The model is strict: what would not work on silicon does not work here. */

#include <asm/apic.h>
#include <asm/msr.h>
#include <asm/perf_event.h>

#include "rig.h"

#define BRANCHES	(rig.format < 4 ? 0x04c4 : 0x00c4)

static bool absent(u32 msr)
{
	u64 value;

	return rdmsrl_safe(msr, &value) && wrmsrl_safe(msr, 0);
}

static void test_registers(void)
{
	u64 value;

	rig_start(LOADS, 10, 20);
	check(wrmsrl_safe(MSR_IA32_PEBS_ENABLE, BIT_ULL(63)) &&
	      wrmsrl_safe(MSR_CORE_PERF_GLOBAL_CTRL, BIT_ULL(20)) &&
	      wrmsrl_safe(MSR_ARCH_PERFMON_EVENTSEL0, BIT_ULL(50)) &&
	      wrmsrl_safe(MSR_IA32_PMC0, -1ULL) &&
	      wrmsrl_safe(MSR_IA32_DS_AREA, BIT_ULL(60)), "reserved bits fault");
	check(wrmsrl_safe(MSR_CORE_PERF_GLOBAL_STATUS, 0), "a read-only register faults");
	check(rig_total(PMULAB_MSR_FAULTS) == 6, "faults are counted");
	check(absent(MSR_CORE_PERF_FIXED_CTR0 + 4) && absent(MSR_IA32_PMC_V6_GP0_CTR) &&
	      absent(MSR_PEBS_DATA_CFG) == (rig.format < 4) &&
	      absent(MSR_PEBS_FRONTEND) == (rig.format < 3), "absent registers fault");

	wrmsrl(MSR_IA32_PERFCTR0, 0x1280000000);
	rdmsrl(MSR_IA32_PERFCTR0, value);
	check(value == 0xffff80000000, "a narrow counter write extends bit 31");
}

static void test_period(void)
{
	rig_start(LOADS, 20, 30);
	rig_run(10 * (PERIOD + 1) - 1);
	check(rig_records() == 9, "a record comes every N + 1 events");
	rig_run(1);
	check(rig_records() == 10 && rig_status(9) == BIT(COUNTER), "an armed counter stays armed");
	check(rig_total(PMULAB_EVENTS) == 10 * (PERIOD + 1) && rig_total(PMULAB_RECORDS) == 10 &&
	      rig_total(PMULAB_BYTES) == 10 * rig.record_size, "the totals are true");

	pmulab_guest_mode(true);
	rig_run(3 * (PERIOD + 1));
	pmulab_guest_mode(false);
	rig_run(PERIOD + 1);
	check(rig_total(PMULAB_GUEST_RECORDS) == 3, "records in guest mode are counted");
}

static void test_constraints(void)
{
	if (rig.format < 4) {
		rig_start(0x00c4, 10, 20);
		rig_add(0, 0x01c0, PERIOD);
		rig_run(5 * PERIOD);
		check(!rig_records() && rig_total(PMULAB_EVENTS) > 20 * PERIOD - 10,
		      "an event without PEBS on its counter makes no record");
	} else {
		rig_start(0, 10, 20);
		rig_add(4, LOADS, PERIOD);
		rig_run(5 * PERIOD);
		check(!rig_total(PMULAB_EVENTS), "an event on the wrong counter counts nothing");
	}
}

static void test_collisions(void)
{
	rig_start(LOADS, 10, 20);
	rig_add(2, LOADS, PERIOD);
	rig_run(PERIOD + 1);
	check(rig_records() == 1 && rig_status(0) == (BIT(COUNTER) | BIT(2)),
	      "counters that trigger together share a record");

	/* The branch before the triggering load overflows counter 2. */
	rig_start(LOADS, 10, 20);
	rig_add(2, BRANCHES, PERIOD);
	rig_run(PERIOD + 1);
	if (rig.format < 3)
		check(rig_records() == 1 && rig_status(0) == (BIT(COUNTER) | BIT(2)),
		      "an armed counter collides with a triggered one");
	else
		check(rig_records() == 2 && rig_status(0) == BIT(COUNTER) &&
		      rig_status(1) == BIT(2), "an armed counter waits for its own record");
}

static void test_buffer(void)
{
	rig_start(LOADS, 5, 20);
	rig_run(20 * PERIOD);
	check(rig_records() == 5 && !rig_status(5) && rig_total(PMULAB_DROPPED) == 1,
	      "a full buffer drops a record, and its counter is not reloaded");

	rig_start(LOADS, 100, 3);
	rig_run(3 * (PERIOD + 1) - 1);
	check(!rig.nmis, "nothing interrupts below the threshold");
	rig_run(1);
	check(rig.nmis == 1, "the threshold interrupts");
	rig_run(20 * PERIOD);
	check(rig.nmis == 1 && rig_records() > 10 &&
	      native_apic_mem_read(APIC_LVTPC) & APIC_LVT_MASKED,
	      "the LVT entry masks itself");
}

static void test_without_smap(void)
{
	unsigned long cr4 = __read_cr4(), flags;

	rig_start(LOADS, 10, 20);
	rig_use_user_page();
	/* The kernel's own helper would not let the bit be cleared. */
	local_irq_save(flags);
	asm volatile("mov %0, %%cr4" : : "r" (cr4 & ~X86_CR4_SMAP) : "memory");
	rig_run(3 * (PERIOD + 1));
	asm volatile("mov %0, %%cr4" : : "r" (cr4) : "memory");
	local_irq_restore(flags);
	check(rig_records() == 3, "without SMAP the buffer may be in a user page");
}

/* Stock QEMU 7.2 fails this, and one boot in some dozens then crashes. */
static void test_cmpxchg16b(void)
{
	unsigned long flags, low = 0, high = 0;
	u64 pair[2] __aligned(16) = {};

	asm volatile("pushf; popf; cmp $0x4000000, %1; cmpxchg16b %3; pushf; pop %0"
		     : "=r" (flags), "+a" (low), "+d" (high), "+m" (pair)
		     : "b" (0), "c" (0));
	check(flags & X86_EFLAGS_CF && !(flags >> 22), "CMPXCHG16B keeps the other flags");
}

void test_rules(void)
{
	test_cmpxchg16b();
	test_registers();
	test_period();
	test_constraints();
	test_collisions();
	test_buffer();
	test_without_smap();
}
