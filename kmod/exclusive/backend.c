// SPDX-License-Identifier: GPL-2.0
/*
 * The exclusive back end's operations. stop() and read() may come from an NMI,
 * or from inside our own drain, and then find the CPU's state busy.
 */
#include "exclusive.h"

static void pebs_exclusive_disable(struct pmu *pmu)
{
	struct pebs_cpu *cpu = pebs_this_cpu();
	bool entered = pebs_cpu_enter(cpu);

	cpu->paused = pmu;
	if (!entered)
		return;
	/* The core may be about to give the running events to another task. */
	if (cpu->drain.sampling && pebs_buffer_pending(&cpu->drain.buffer))
		pebs_cpu_drain(cpu);
	pebs_cpu_leave(cpu);
}

static void pebs_exclusive_enable(struct pmu *pmu)
{
	struct pebs_cpu *cpu = pebs_this_cpu();
	bool entered = pebs_cpu_enter(cpu);

	cpu->paused = NULL;
	cpu->full_context = NULL;
	if (entered)
		pebs_cpu_leave(cpu);
}

static void pebs_start_entered(struct pebs_cpu *cpu, struct perf_event *event)
{
	if (!(event->hw.state & PERF_HES_STOPPED))
		return;

	pebs_cpu_begin_change(cpu);
	/* A stop that is still pending must not undo this start. */
	pebs_cpu_halt_stopped(cpu);
	event->hw.state = 0;
	cpu->started |= BIT_ULL(event->hw.idx);
	pebs_cpu_arm_timer(cpu);
}

/* What is buffered is delivered first, while the counter still has an owner. */
static void pebs_stop_entered(struct pebs_cpu *cpu, struct perf_event *event)
{
	pebs_cpu_begin_change(cpu);
	pebs_drain_stop_event(&cpu->drain, event);
	pebs_cpu_halt_stopped(cpu);
}

static void pebs_exclusive_start(struct perf_event *event, int flags)
{
	struct pebs_cpu *cpu = pebs_this_cpu();

	if (WARN_ON_ONCE(!pebs_cpu_enter(cpu)))
		return;
	pebs_start_entered(cpu, event);
	pebs_cpu_leave(cpu);
}

static void pebs_exclusive_stop(struct perf_event *event, int flags)
{
	struct pebs_cpu *cpu = pebs_this_cpu();

	if (!pebs_cpu_enter(cpu)) {
		pebs_drain_stop_event(&cpu->drain, event);
		return;
	}
	pebs_stop_entered(cpu, event);
	pebs_cpu_leave(cpu);
}

/*
 * The counter is assigned here rather than in a transaction, which 6.1 would
 * not pass on. The core rolls a group that does not fit back through del().
 */
static int pebs_try_add(struct pebs_cpu *cpu, struct perf_event *event, int flags)
{
	int err;

	if (WARN_ON_ONCE(!pebs_cpu_enter(cpu)))
		return -EBUSY;

	event->hw.state = PERF_HES_STOPPED | PERF_HES_UPTODATE;
	/* Time off the CPU says nothing about the event's rate. */
	event->hw.freq_time_stamp = 0;
	err = pebs_schedule_event(cpu, event);
	if (!err && flags & PERF_EF_START)
		pebs_start_entered(cpu, event);
	pebs_cpu_leave(cpu);
	/* See pebs_cpu_kick(). */
	if (err && event->group_leader->attr.pinned)
		pebs_timer_kick(&cpu->drain);
	return err;
}

/*
 * With a hardware PMU, the core gives up after the first group that does not
 * fit. In the software context it tries them all, so we give up for it.
 */
static int pebs_exclusive_add(struct perf_event *event, int flags)
{
	struct pebs_cpu *cpu = pebs_this_cpu();
	int err;

	if (event->group_leader->attr.pinned || pebs_scheduling_pmu(event) != event->pmu)
		return pebs_try_add(cpu, event, flags);
	if (cpu->full_context == event->ctx)
		return -EAGAIN;
	err = pebs_try_add(cpu, event, flags);
	if (err)
		cpu->full_context = event->ctx;
	return err;
}

static void pebs_exclusive_del(struct perf_event *event, int flags)
{
	struct pebs_cpu *cpu = pebs_this_cpu();

	if (WARN_ON_ONCE(!pebs_cpu_enter(cpu)))
		return;
	pebs_stop_entered(cpu, event);
	pebs_unschedule_event(cpu, event);
	pebs_cpu_leave(cpu);
}

/*
 * Each buffered record stands for a reload, so a count needs a drain. Inside a
 * drain, as for PERF_SAMPLE_READ, the counts have just been brought up to date.
 */
static void pebs_exclusive_read(struct perf_event *event)
{
	struct pebs_cpu *cpu = pebs_this_cpu();

	if (!pebs_cpu_enter(cpu))
		return;
	pebs_cpu_drain(cpu);
	pebs_cpu_leave(cpu);
}

static void pebs_flush(void)
{
	struct pebs_cpu *cpu = pebs_this_cpu();

	if (!cpu->running)
		return;
	/* A failed VM entry has no exit tracepoint. */
	pebs_cpu_guest_exit();
	if (!cpu->drain.sampling || !pebs_buffer_pending(&cpu->drain.buffer) ||
	    !pebs_cpu_enter(cpu))
		return;
	pebs_cpu_drain(cpu);
	pebs_cpu_leave(cpu);
}

/* The hardware is handed back for as long as the hold lasts. */
static void pebs_hold(enum pebs_hold hold, bool held)
{
	struct pebs_cpu *cpu = pebs_this_cpu();
	u64 usable = PEBS_LEGACY_COUNTERS;

	if (WARN_ON_ONCE(!pebs_cpu_enter(cpu)))
		return;
	if (held) {
		pebs_cpu_return(cpu);
		cpu->holds |= hold;
	} else {
		if (pebs_machine.caps.tsx_clobbers)
			usable &= ~BIT_ULL(3);
		if (hold == PEBS_HOLD_OFFLINE)
			pebs_machine_probe_cpu(&cpu->drain.caps, usable);
		cpu->holds &= ~hold;
		pebs_cpu_arm_timer(cpu);
	}
	pebs_cpu_leave(cpu);
}

static void pebs_offline(unsigned int id)
{
	pebs_timer_cancel(&per_cpu_ptr(pebs_cpus, id)->drain);
}

static int pebs_exclusive_init(void)
{
	unsigned int id;
	int err;

	pebs_cpus = alloc_percpu(struct pebs_cpu);
	if (!pebs_cpus)
		return -ENOMEM;
	for_each_possible_cpu(id) {
		struct pebs_cpu *cpu = per_cpu_ptr(pebs_cpus, id);

		cpu->holds = PEBS_HOLD_OFFLINE;
		pebs_drain_init(&cpu->drain, id, &pebs_cpu_drain_ops);
	}
	err = pebs_nmi_init();
	if (err)
		free_percpu(pebs_cpus);
	return err;
}

static void pebs_exclusive_exit(void)
{
	pebs_nmi_exit();
	free_percpu(pebs_cpus);
}

const struct pebs_backend pebs_exclusive_backend = {
	.name		= "exclusive",
	.init		= pebs_exclusive_init,
	.exit		= pebs_exclusive_exit,
	.open		= pebs_reserve,
	.close		= pebs_release,
	.offline	= pebs_offline,
	.hold		= pebs_hold,
	.flush		= pebs_flush,
	.switches	= pebs_flush,
	.guest_enter	= pebs_cpu_guest_enter,
	.guest_exit	= pebs_cpu_guest_exit,
	.pmu_enable	= pebs_exclusive_enable,
	.pmu_disable	= pebs_exclusive_disable,
	.add		= pebs_exclusive_add,
	.del		= pebs_exclusive_del,
	.start		= pebs_exclusive_start,
	.stop		= pebs_exclusive_stop,
	.read		= pebs_exclusive_read,
	.shares_aux	= true,
};
