// SPDX-License-Identifier: GPL-2.0
/* Asking the CPUs what they can do. */
#include <asm/processor.h>
#include <asm/tsc.h>

#include "machine.h"
#include "../lib/record.h"

struct pebs_machine pebs_machine __read_mostly;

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

/**
 * pebs_machine_probe_cpu() - probe this CPU; the cores of a hybrid part differ
 * @caps:	the result; it has no counters if the CPU cannot be used
 * @usable:	the counters that the back end can drive
 */
void pebs_machine_probe_cpu(struct pebs_caps *caps, u64 usable)
{
	const struct pebs_caps *first = &pebs_machine.caps;

	if (pebs_probe_cpu(&pebs_cpu_ops, caps) || caps->info != first->info ||
	    caps->format != first->format || caps->baseline != first->baseline ||
	    caps->full_width != first->full_width) {
		pr_warn("CPU %u differs from the others and will not be used\n",
			smp_processor_id());
		caps->kind = PEBS_KIND_MAIN;
		caps->counters = 0;
		caps->samplers = 0;
		return;
	}
	caps->counters &= usable;
	caps->samplers &= usable;
	WRITE_ONCE(pebs_machine.samplers[caps->kind], caps->samplers);
	WRITE_ONCE(pebs_machine.counters[caps->kind], caps->counters);
}

/* Say why the module will not load. Return: the error for that. */
int __init pebs_machine_refuse(const char *why, const char *remedy)
{
	const struct pebs_caps *caps = &pebs_machine.caps;

	pr_err("cannot drive this CPU (%s, family %u model 0x%x, PEBS format %u): %s%s\n",
	       caps->info->name, caps->family, caps->model, caps->format, why, remedy);
	return -ENODEV;
}

int __init pebs_machine_init(void)
{
	struct pebs_caps *caps = &pebs_machine.caps;
	enum pebs_probe result;
	unsigned int width;

	preempt_disable();
	result = pebs_probe_cpu(&pebs_cpu_ops, caps);
	preempt_enable();
	if (result)
		return pebs_machine_refuse(pebs_probe_text(result, caps), "");
	if (!boot_cpu_has(X86_FEATURE_APIC) || tsc_khz < 100000)
		return pebs_machine_refuse("the kernel runs without the local APIC or the TSC", "");

	/* Architectural PEBS has 32 bits for the value that it reloads. */
	width = caps->full_width && caps->format != PEBS_FORMAT_ARCH ? caps->width : 32;
	if (caps->counters >> PEBS_FIXED_BASE)
		width = min_t(unsigned int, width, caps->fixed_width);
	/* One bit for the sign, and one so that a late reload is no wrap. */
	pebs_machine.max_period = BIT_ULL(min(width - 1, 46U)) - 1;
	return 0;
}
