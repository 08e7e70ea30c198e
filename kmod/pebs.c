// SPDX-License-Identifier: GPL-2.0
/*
 * The perf PMU. The core calls all of these with interrupts off, on the CPU
 * that the event is on. stop() and read() may also come from an NMI, or from
 * inside our own drain, and then find the CPU's state busy.
 */
#include <linux/delay.h>
#include <linux/module.h>

#include "pebs.h"

static void pebs_pmu_disable(struct pmu *pmu)
{
	struct pebs_cpu *cpu = pebs_this_cpu();
	bool entered = pebs_enter(cpu);

	cpu->paused = true;
	if (!entered)
		return;
	/* The core may be about to give the running events to another task. */
	if (cpu->sampling && !pebs_ds_empty(cpu))
		pebs_drain(cpu, NULL);
	pebs_leave(cpu);
}

static void pebs_pmu_enable(struct pmu *pmu)
{
	struct pebs_cpu *cpu = pebs_this_cpu();
	bool entered = pebs_enter(cpu);

	cpu->paused = false;
	if (entered)
		pebs_leave(cpu);
}

static void pebs_start_entered(struct pebs_cpu *cpu, struct perf_event *event)
{
	if (!(event->hw.state & PERF_HES_STOPPED))
		return;

	pebs_change(cpu);
	/* A stop that is still pending must not undo this start. */
	pebs_counters_reap(cpu);
	event->hw.state = 0;
	cpu->started |= BIT_ULL(event->hw.idx);
	pebs_timer_arm(cpu);
}

/* What is buffered is delivered first, while the counter still has an owner. */
static void pebs_stop_entered(struct pebs_cpu *cpu, struct perf_event *event)
{
	pebs_change(cpu);
	pebs_counter_stop_later(cpu, event);
	pebs_counters_reap(cpu);
}

static void pebs_pmu_start(struct perf_event *event, int flags)
{
	struct pebs_cpu *cpu = pebs_this_cpu();

	if (WARN_ON_ONCE(!pebs_enter(cpu)))
		return;
	pebs_start_entered(cpu, event);
	pebs_leave(cpu);
}

static void pebs_pmu_stop(struct perf_event *event, int flags)
{
	struct pebs_cpu *cpu = pebs_this_cpu();

	if (!pebs_enter(cpu)) {
		pebs_counter_stop_later(cpu, event);
		return;
	}
	pebs_stop_entered(cpu, event);
	pebs_leave(cpu);
}

/*
 * The counter is assigned here rather than in a transaction, which 6.1 would
 * not pass on. The core rolls a group that does not fit back through del().
 */
static int pebs_pmu_add(struct perf_event *event, int flags)
{
	struct pebs_cpu *cpu = pebs_this_cpu();
	int err;

	if (WARN_ON_ONCE(!pebs_enter(cpu)))
		return -EBUSY;

	event->hw.state = PERF_HES_STOPPED | PERF_HES_UPTODATE;
	/* Time off the CPU says nothing about the event's rate. */
	event->hw.freq_time_stamp = 0;
	err = pebs_seat(cpu, event);
	if (!err && flags & PERF_EF_START)
		pebs_start_entered(cpu, event);
	pebs_leave(cpu);
	return err;
}

static void pebs_pmu_del(struct perf_event *event, int flags)
{
	struct pebs_cpu *cpu = pebs_this_cpu();

	if (WARN_ON_ONCE(!pebs_enter(cpu)))
		return;
	pebs_stop_entered(cpu, event);
	pebs_unseat(cpu, event);
	pebs_leave(cpu);
}

/*
 * Each buffered record stands for a reload, so a count needs a drain. Inside a
 * drain, as for PERF_SAMPLE_READ, the counts have just been brought up to date.
 */
static void pebs_pmu_read(struct perf_event *event)
{
	struct pebs_cpu *cpu = pebs_this_cpu();

	if (!pebs_enter(cpu))
		return;
	pebs_drain(cpu, NULL);
	pebs_leave(cpu);
}

/*
 * Why the software context: 6.1 has room for only one hardware PMU. Later
 * kernels move a software event into the context of the hardware PMU that it is
 * grouped with, where it stays, without pinning the module, after the group is
 * gone. They multiplex either kind.
 */
static struct pmu pebs_pmu = {
	.module		= THIS_MODULE,
	.attr_groups	= pebs_attr_groups,
	.task_ctx_nr	= perf_sw_context,
	.capabilities	= PERF_PMU_CAP_MEDIATED_VPMU,
	.event_init	= pebs_event_init,
	.check_period	= pebs_event_check_period,
	.pmu_enable	= pebs_pmu_enable,
	.pmu_disable	= pebs_pmu_disable,
	.add		= pebs_pmu_add,
	.del		= pebs_pmu_del,
	.start		= pebs_pmu_start,
	.stop		= pebs_pmu_stop,
	.read		= pebs_pmu_read,
};

int __init pebs_pmu_init(void)
{
	if (pebs_machine.caps.baseline)
		pebs_pmu.capabilities |= PERF_PMU_CAP_EXTENDED_REGS;
	return perf_pmu_register(&pebs_pmu, KBUILD_MODNAME, -1);
}

void pebs_pmu_exit(void)
{
	/*
	 * The core's multiplexing timer outlives the last event by one interval,
	 * and perf_pmu_unregister() frees it without cancelling it.
	 */
	msleep(2 * pebs_pmu.hrtimer_interval_ms);
	perf_pmu_unregister(&pebs_pmu);
}
