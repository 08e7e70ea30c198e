// SPDX-License-Identifier: GPL-2.0
/* Loading and unloading: the probe, then each part, and the same in reverse. */
#include <linux/module.h>
#include <asm/processor.h>
#include <asm/tsc.h>

#include "pebs.h"

#define PEBS_TSC_SHIFT	26

struct pebs_machine pebs_machine __read_mostly;
struct pebs_cpu __percpu *pebs_cpus __read_mostly;

static void pebs_cpuid(u32 leaf, u32 subleaf, u32 regs[4])
{
	cpuid_count(leaf, subleaf, &regs[0], &regs[1], &regs[2], &regs[3]);
}

static bool pebs_rdmsr(u32 msr, u64 *value)
{
	return !rdmsrq_safe(msr, value);
}

static const struct pebs_cpu_ops pebs_cpu_ops = {
	.cpuid	= pebs_cpuid,
	.rdmsr	= pebs_rdmsr,
};

/* Runs on each CPU as it comes online: the cores of a hybrid part differ. */
void pebs_probe_this_cpu(struct pebs_cpu *cpu)
{
	const struct pebs_caps *first = &pebs_machine.caps;
	struct pebs_caps *caps = &cpu->caps;

	if (pebs_probe_cpu(&pebs_cpu_ops, caps) || caps->info != first->info ||
	    caps->format != first->format || caps->baseline != first->baseline ||
	    caps->full_width != first->full_width) {
		pr_warn("CPU %u differs from the others and will not be used\n",
			cpu->id);
		caps->kind = PEBS_KIND_MAIN;
		caps->counters = 0;
		caps->samplers = 0;
		return;
	}
	caps->counters &= PEBS_LEGACY_COUNTERS;
	caps->samplers &= PEBS_LEGACY_COUNTERS;
	WRITE_ONCE(pebs_machine.samplers[caps->kind], caps->samplers);
	WRITE_ONCE(pebs_machine.counters[caps->kind], caps->counters);
}

static int __init pebs_probe_machine(void)
{
	struct pebs_caps *caps = &pebs_machine.caps;
	enum pebs_probe result;
	unsigned int width;

	preempt_disable();
	result = pebs_probe_cpu(&pebs_cpu_ops, caps);
	preempt_enable();
	if (result || !caps->reservable) {
		pr_err("cannot drive this CPU (%s, family %u model 0x%x, PEBS format %u): %s\n",
		       caps->info->name, caps->family, caps->model, caps->format,
		       result ? pebs_probe_text(result, caps) :
		       "its counters cannot be reserved against the kernel's own driver");
		return -ENODEV;
	}
	if (!boot_cpu_has(X86_FEATURE_APIC) || tsc_khz < 100000) {
		pr_err("cannot drive this CPU: the kernel runs without the local APIC or the TSC\n");
		return -ENODEV;
	}

	width = caps->full_width ? caps->width : 32;
	if (caps->counters >> PEBS_FIXED_BASE)
		width = min_t(unsigned int, width, caps->fixed_width);
	/* One bit for the sign, and one so that a late reload is no wrap. */
	pebs_machine.max_period = BIT_ULL(min(width - 1, 46U)) - 1;
	return 0;
}

static int __init pebs_cpus_create(void)
{
	unsigned int id;

	pebs_cpus = alloc_percpu(struct pebs_cpu);
	if (!pebs_cpus)
		return -ENOMEM;

	for_each_possible_cpu(id) {
		struct pebs_cpu *cpu = per_cpu_ptr(pebs_cpus, id);

		cpu->id = id;
		cpu->holds = PEBS_HOLD_OFFLINE;
		cpu->out.header.tsc_mult = div_u64((u64)NSEC_PER_MSEC << PEBS_TSC_SHIFT, tsc_khz);
		cpu->out.header.tsc_shift = PEBS_TSC_SHIFT;
		pebs_timer_init(cpu);
	}
	return 0;
}

static void __init pebs_announce(void)
{
	const struct pebs_caps *caps = &pebs_machine.caps;

	pr_info("%s, record format %u%s\n", caps->info->name, caps->format,
		caps->format >= PEBS_FORMAT_ADAPTIVE && !caps->baseline ?
		", basic records only" : "");
	if (caps->core == PEBS_CORE_UNKNOWN)
		pr_notice("family %u model 0x%x is unknown: raw event codes only, and no data sources\n",
			  caps->family, caps->model);
}

static int __init pebs_init(void)
{
	int err;

	pebs_books_init();
	err = pebs_probe_machine();
	if (err)
		return err;
	err = pebs_cpus_create();
	if (err)
		return err;
	err = pebs_nmi_init();
	if (err)
		goto free_cpus;
	err = pebs_power_init();
	if (err)
		goto exit_nmi;
	err = pebs_hooks_init();
	if (err)
		goto exit_power;
	err = pebs_pmu_init();
	if (err)
		goto exit_hooks;

	pebs_announce();
	return 0;

exit_hooks:
	pebs_hooks_exit();
exit_power:
	pebs_power_exit();
exit_nmi:
	pebs_nmi_exit();
free_cpus:
	free_percpu(pebs_cpus);
	return err;
}

/* Each event pins the module, so the hardware has been given back by now. */
static void __exit pebs_exit(void)
{
	pebs_pmu_exit();
	pebs_hooks_exit();
	pebs_power_exit();
	pebs_nmi_exit();
	/* The perf core frees events and contexts through RCU. */
	rcu_barrier();
	free_percpu(pebs_cpus);
}

module_init(pebs_init);
module_exit(pebs_exit);

MODULE_DESCRIPTION("Intel PEBS sampling for perf, with every record validated and accounted for");
MODULE_AUTHOR("The pebs developers");
MODULE_LICENSE("GPL");
MODULE_VERSION(PEBS_VERSION);
