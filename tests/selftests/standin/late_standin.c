// SPDX-License-Identifier: GPL-2.0
/*
 * Stands in for an NMI that comes just after the exclusive back end has looked
 * for one, and before it is no longer busy. That is a few instructions, which the
 * model's late interrupts never hit. So a breakpoint waits for the look, and then
 * does what the NMI would do.
 */
#include <linux/hw_breakpoint.h>
#include <linux/module.h>

#include "event_fd.h"
#include "exclusive/exclusive.h"

static unsigned long cpus;
module_param(cpus, ulong, 0200);
MODULE_PARM_DESC(cpus, "The address of pebs_cpus, from /proc/kallsyms");

static bool armed;

static struct pebs_cpu *standin_this_cpu(void)
{
	return raw_cpu_ptr(*(struct pebs_cpu __percpu **)cpus);
}

static void standin_interrupt(struct perf_event *breakpoint, struct perf_sample_data *data,
			      struct pt_regs *regs)
{
	struct pebs_cpu *cpu = standin_this_cpu();

	if (cpu->busy && xchg(&armed, false))
		cpu->drain_due = true;
}

static int standin_race(struct perf_event *event)
{
	struct perf_event *breakpoint;
	struct perf_event_attr attr;
	int err = 0;

	hw_breakpoint_init(&attr);
	attr.bp_addr = (unsigned long)&standin_this_cpu()->drain_due;
	attr.bp_len = HW_BREAKPOINT_LEN_1;
	attr.bp_type = HW_BREAKPOINT_RW;
	breakpoint = perf_event_create_kernel_counter(&attr, raw_smp_processor_id(), NULL,
						      standin_interrupt, NULL);
	if (IS_ERR(breakpoint))
		return PTR_ERR(breakpoint);

	local_irq_disable();
	WRITE_ONCE(armed, true);
	event->pmu->read(event);
	if (xchg(&armed, false))
		err = -ENODATA;
	else if (READ_ONCE(standin_this_cpu()->drain_due))
		err = -EINPROGRESS;
	local_irq_enable();

	perf_event_release_kernel(breakpoint);
	return err;
}

static int standin_read(const char *text, const struct kernel_param *param)
{
	return cpus ? standin_use_event(text, standin_race) : -EINVAL;
}

static const struct kernel_param_ops standin_ops = {
	.set = standin_read,
};

module_param_cb(read, &standin_ops, NULL, 0200);
MODULE_PARM_DESC(read, "A pinned writer's running event; EINPROGRESS if a drain is left undone");
MODULE_DESCRIPTION("Stand-in for an NMI at the worst moment, for the pebs selftests");
MODULE_LICENSE("GPL");
