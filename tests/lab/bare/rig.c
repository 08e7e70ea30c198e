// SPDX-License-Identifier: GPL-2.0

#include <linux/mm.h>
#include <linux/mman.h>
#include <linux/module.h>
#include <asm/apic.h>
#include <asm/msr.h>
#include <asm/nmi.h>
#include <asm/perf_event.h>

#include "rig.h"

#define COUNTER_MASK	GENMASK_ULL(47, 0)
#define SETTLE_ROUNDS	4096	/* longer than any fault waits */

static char *misdeed = "";
module_param(misdeed, charp, 0);
MODULE_PARM_DESC(misdeed, "Instead of the tests: warn, nmi, hidden-buffer or user-buffer");

struct rig rig;
static u64 buffer[8192];

void check(bool passed, const char *name)
{
	pr_info("bare: %s %s\n", passed ? "ok" : "not ok", name);
}

unsigned int rig_records(void)
{
	return (READ_ONCE(rig.ds.index) - rig.ds.base) / rig.record_size;
}

u64 *rig_record(unsigned int n)
{
	return &buffer[n * rig.record_size / 8];
}

u64 rig_status(unsigned int n)
{
	return rig_record(n)[(rig.format < 4 ? 0x90 : 0x10) / 8];
}

u64 rig_total(enum pmulab_total what)
{
	return pmulab_total(PMULAB_ALL_CPUS, what) - rig.totals[what];
}

static void clear_status(void)
{
	u64 status;

	rdmsrl(MSR_CORE_PERF_GLOBAL_STATUS, status);
	wrmsrl(MSR_CORE_PERF_GLOBAL_OVF_CTRL, status);
}

static int handle_nmi(unsigned int type, struct pt_regs *regs)
{
	rig.nmis++;
	if (rig.serve) {
		WRITE_ONCE(rig.ds.index, rig.ds.base);
		clear_status();
		native_apic_mem_write(APIC_LVTPC, APIC_DM_NMI);
	}
	return NMI_HANDLED;
}

/* Sample @event in the kernel, unless it names its own rings. */
void rig_add(unsigned int counter, u64 event, u64 first_period)
{
	if (!(event & ARCH_PERFMON_EVENTSEL_USR))
		event |= ARCH_PERFMON_EVENTSEL_OS;

	rig.ds.reset[counter] = -PERIOD & COUNTER_MASK;
	rig.counters |= BIT(counter);
	wrmsrl(MSR_IA32_PMC0 + counter, -first_period & COUNTER_MASK);
	wrmsrl(MSR_ARCH_PERFMON_EVENTSEL0 + counter, event | ARCH_PERFMON_EVENTSEL_ENABLE);
	wrmsrl(MSR_IA32_PEBS_ENABLE, rig.counters);
}

static void rig_stop(void)
{
	wrmsrl(MSR_CORE_PERF_GLOBAL_CTRL, 0);
	wrmsrl(MSR_IA32_PEBS_ENABLE, 0);
	for (; rig.counters; rig.counters &= rig.counters - 1)
		wrmsrl(MSR_ARCH_PERFMON_EVENTSEL0 + __ffs(rig.counters), 0);
	clear_status();
}

/* @capacity and @threshold are in records. */
void rig_start(u64 event, unsigned int capacity, unsigned int threshold)
{
	rig_stop();
	memset(buffer, 0, sizeof(buffer));
	rig.ds.base = (u64)buffer;
	rig.ds.index = rig.ds.base;
	rig.ds.maximum = rig.ds.base + capacity * rig.record_size;
	rig.ds.threshold = rig.ds.base + threshold * rig.record_size;
	rig.nmis = 0;
	rig.serve = false;
	for (int i = 0; i < PMULAB_NR_TOTALS; i++)
		rig.totals[i] = pmulab_total(PMULAB_ALL_CPUS, i);

	wrmsrl(MSR_IA32_DS_AREA, (u64)&rig.ds);
	native_apic_mem_write(APIC_LVTPC, APIC_DM_NMI);
	rig_add(COUNTER, event, PERIOD);
}

/* Move the buffer of rig_start() to a page of the process that is loading us. */
void rig_use_user_page(void)
{
	u64 page = vm_mmap(NULL, 0, PAGE_SIZE, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, 0);

	rig.ds.maximum += page - rig.ds.base;
	rig.ds.threshold += page - rig.ds.base;
	rig.ds.base = page;
	rig.ds.index = page;
}

/* The counters see nothing but this loop of a load and a branch, and any NMI. */
void rig_run(unsigned long loads)
{
	u32 counters = rig.counters;
	unsigned long flags;

	local_irq_save(flags);
	asm volatile("	wrmsr\n"
		     "1:	mov	(%%rsp), %%rax\n"
		     "	dec	%0\n"
		     "	jnz	1b\n"
		     "	xor	%%eax, %%eax\n"
		     "	wrmsr\n"
		     : "+r" (loads), "+a" (counters)
		     : "c" (MSR_CORE_PERF_GLOBAL_CTRL), "d" (0)
		     : "memory");
	for (int i = 0; i < SETTLE_ROUNDS; i++)
		barrier();
	local_irq_restore(flags);
}

/* Each of these must make lab/run fail. */
static int misbehave(void)
{
	if (!strcmp(misdeed, "warn")) {
		WARN(true, "as asked");
	} else if (!strcmp(misdeed, "nmi")) {
		rig_start(LOADS, 10, 1);
		rig_run(2 * PERIOD);
	} else if (!strcmp(misdeed, "hidden-buffer")) {
		rig_start(LOADS | ARCH_PERFMON_EVENTSEL_USR, 10, 20);
		wrmsrl(MSR_CORE_PERF_GLOBAL_CTRL, rig.counters);
	} else if (!strcmp(misdeed, "user-buffer")) {
		rig_start(LOADS, 10, 20);
		rig_use_user_page();
		rig_run(2 * PERIOD);
	} else {
		return -EINVAL;
	}
	return 0;
}

static int __init bare_init(void)
{
	u64 capabilities;
	int error;

	if (!pmulab_present() || num_online_cpus() > 1)
		return -ENODEV;

	rdmsrl(MSR_IA32_PERF_CAPABILITIES, capabilities);
	rig.format = capabilities >> 8 & 0xf;
	rig.record_size = rig.format == 2 ? 192 : rig.format == 3 ? 200 : 32;
	if (*misdeed)
		return misbehave();

	error = register_nmi_handler(NMI_LOCAL, handle_nmi, 0, "bare");
	if (error)
		return error;
	test_rules();
	test_faults();
	rig_stop();
	wrmsrl(MSR_IA32_DS_AREA, 0);
	native_apic_mem_write(APIC_LVTPC, APIC_DM_NMI);
	unregister_nmi_handler(NMI_LOCAL, "bare");
	return 0;
}
module_init(bare_init);

MODULE_DESCRIPTION("Tests of the lab's PMU model");
MODULE_LICENSE("GPL");
