// SPDX-License-Identifier: GPL-2.0
/* The shared back end's operations. */
#include "shared.h"

/* Return: NULL if the event has no lease on this CPU. */
static struct pebs_lease *pebs_lease_of(struct pebs_host *host, const struct perf_event *event)
{
	return READ_ONCE(*pebs_lease_slot(pebs_event_of(event), host->drain.cpu));
}

/* The host may be in the middle of anything, or we in the middle of a drain. */
static bool pebs_must_defer(const struct pebs_host *host)
{
	return in_nmi() || host->draining;
}

static void pebs_shared_disable(struct pmu *pmu)
{
	pebs_this_host()->paused = true;
}

static void pebs_shared_enable(struct pmu *pmu)
{
	struct pebs_host *host = pebs_this_host();

	host->paused = false;
	pebs_host_end(host);
}

static bool pebs_is_excluded(struct pebs_host *host, const struct perf_event *event)
{
	struct pebs_lease *lease;

	pebs_for_each_lease(lease, host)
		if (pebs_event_excludes(event, lease->counter.event))
			return true;
	return false;
}

/* The lease gets its counter here, and is started when our PMU is enabled. */
static int pebs_shared_add(struct perf_event *event, int flags)
{
	struct pebs_host *host = pebs_this_host();
	struct pebs_lease *lease = pebs_lease_of(host, event);
	int err;

	if (!lease || !host->ready || host->holds & PEBS_HOLD_OFFLINE ||
	    pebs_is_excluded(host, event))
		return -EAGAIN;

	event->hw.state = flags & PERF_EF_START ? 0 : PERF_HES_STOPPED | PERF_HES_UPTODATE;
	/* Time off the CPU says nothing about the event's rate. */
	event->hw.freq_time_stamp = 0;
	if (!lease->main)
		return 0;

	pebs_host_begin(host);
	err = pebs_crowd_add(host, lease, event);
	if (!err) {
		lease->counter.event = event;
		pebs_timer_arm(&host->drain);
	}
	pebs_host_end(host);
	return err;
}

static void pebs_shared_del(struct perf_event *event, int flags)
{
	struct pebs_host *host = pebs_this_host();
	struct pebs_lease *lease = pebs_lease_of(host, event);

	if (!lease->main)
		return;
	pebs_host_begin(host);
	pebs_lease_stop(host, lease);
	event->hw.state |= PERF_HES_STOPPED | PERF_HES_UPTODATE;
	lease->counter.event = NULL;
	lease->used = true;
	/* A lease that never started has still ended the host's draining at task switches. */
	if (unlikely(host->holds & PEBS_HOLD_NO_PROBE))
		pebs_host_drain(host);
	if (!lease->keep || host->holds)
		pebs_lease_del(lease);
	pebs_host_end(host);
}

static void pebs_shared_start(struct perf_event *event, int flags)
{
	struct pebs_host *host = pebs_this_host();

	if (!pebs_event_stopped(event))
		return;
	/* If its stop was deferred it is still running, with the old period. */
	pebs_lease_of(host, event)->restart = true;
	event->hw.state = 0;
	if (pebs_must_defer(host)) {
		pebs_timer_kick(&host->drain);
		return;
	}
	pebs_host_begin(host);
	pebs_host_end(host);
}

static void pebs_shared_stop(struct perf_event *event, int flags)
{
	struct pebs_host *host = pebs_this_host();

	/* Unless the core has disabled us first, this is a sibling being throttled. */
	if (!host->paused || pebs_must_defer(host)) {
		pebs_drain_stop_event(&host->drain, event);
		pebs_timer_kick(&host->drain);
		return;
	}
	pebs_host_begin(host);
	pebs_lease_stop(host, pebs_lease_of(host, event));
	event->hw.state |= PERF_HES_STOPPED | PERF_HES_UPTODATE;
}

/*
 * Stopping the host makes the probe drain, and bring the counts up to date. If
 * it is stopped already that has been done, and it may be in a drain of its own.
 */
static void pebs_drain_now(struct pebs_host *host)
{
	if (!host->counting || pebs_must_defer(host))
		return;
	pebs_host_disable(host);
	pebs_host_enable(host);
}

static void pebs_shared_read(struct perf_event *event)
{
	struct pebs_host *host = pebs_this_host();

	/* For a sample of the host's. Our drain in this NMI has left the counts for later. */
	if (host->nmi_regs && !host->counting && !host->draining)
		pebs_leases_update(&host->drain, host->drain.buffer.kept, false);
	else
		pebs_drain_now(host);
}

static void pebs_shared_flush(void)
{
	struct pebs_host *host = pebs_this_host();

	if (host->threshold.batch && pebs_buffer_pending(&host->drain.buffer))
		pebs_drain_now(host);
}

static bool pebs_needs_timer(const struct pebs_host *host)
{
	return !host->holds && (!list_empty(&host->leases) || host->drain.budget.throttled);
}

static void pebs_shared_tick(struct pebs_drain *drain)
{
	struct pebs_host *host = pebs_host_of(drain);

	if (!host->ready)
		return;
	pebs_host_begin(host);
	if (!pebs_budget_exceeded(&drain->budget) && drain->budget.throttled)
		pebs_budget_set_throttled(drain, false);
	pebs_crowd_age(host);
	if (pebs_needs_timer(host))
		pebs_timer_renew(drain);
	pebs_host_end(host);
}

static void pebs_shared_kick(struct pebs_drain *drain)
{
	struct pebs_host *host = pebs_host_of(drain);

	if (!host->ready)
		return;
	pebs_crowd_kick(host);
	if (pebs_needs_timer(host))
		pebs_timer_arm(drain);
	pebs_host_begin(host);
	pebs_host_end(host);
}

/* A restart costs an interrupt. Small changes can wait for the core's next tick. */
static void pebs_shared_set_period(struct pebs_drain *drain, unsigned int slot)
{
	struct pebs_counter *counter = drain->counters[slot];

	if (pebs_counter_is_off_period(counter))
		pebs_lease_ask_restart(drain, container_of(counter, struct pebs_lease, counter));
}

static const struct pebs_drain_ops pebs_shared_drain_ops = {
	.update		= pebs_leases_update,
	.overflowed	= pebs_leases_overflowed,
	.set_period	= pebs_shared_set_period,
	.tick		= pebs_shared_tick,
	.kick		= pebs_shared_kick,
};

/* Leases stop for as long as the hold lasts, and are programmed afresh after it. */
static void pebs_shared_hold(enum pebs_hold hold, bool held)
{
	struct pebs_host *host = pebs_this_host();

	if (!held && hold == PEBS_HOLD_OFFLINE) {
		/* It may get a new buffer; pebs_leases_online() makes it ready again. */
		pebs_probe_set_ready(host, false);
		pebs_machine_probe_cpu(&host->drain.caps, ~0ULL);
	}
	if (hold == PEBS_HOLD_SUSPEND && host->drain.caps.format == PEBS_FORMAT_ARCH) {
		if (held)
			pebs_arch_suspend();
		else
			pebs_arch_resume();
	}
	host->holds = held ? host->holds | hold : host->holds & ~hold;
	if (!host->ready)
		return;

	if (!held)
		pebs_probe_read_state(host);
	pebs_host_begin(host);
	pebs_crowd_age(host);
	if (pebs_needs_timer(host))
		pebs_timer_arm(&host->drain);
	pebs_host_end(host);
}

static void pebs_shared_offline(unsigned int cpu)
{
	pebs_timer_cancel(&per_cpu_ptr(pebs_hosts, cpu)->drain);
}

static int pebs_shared_init(void)
{
	unsigned int cpu;
	int err;

	pebs_hosts = alloc_percpu(struct pebs_host);
	if (!pebs_hosts)
		return -ENOMEM;
	for_each_possible_cpu(cpu) {
		struct pebs_host *host = per_cpu_ptr(pebs_hosts, cpu);

		host->holds = PEBS_HOLD_OFFLINE;
		host->drain.shared = true;
		INIT_LIST_HEAD(&host->leases);
		pebs_drain_init(&host->drain, cpu, &pebs_shared_drain_ops);
		pebs_crowd_init(host);
	}
	err = pebs_probe_init();
	if (err)
		free_percpu(pebs_hosts);
	return err;
}

static void pebs_shared_exit(void)
{
	unsigned int cpu;

	pebs_probe_exit();
	for_each_possible_cpu(cpu)
		cancel_work_sync(&per_cpu_ptr(pebs_hosts, cpu)->make_room);
	free_percpu(pebs_hosts);
}

/* KVM stops the host's counters for a guest, and so our leases. */
const struct pebs_backend pebs_shared_backend = {
	.name		= "shared",
	.init		= pebs_shared_init,
	.exit		= pebs_shared_exit,
	.open		= pebs_leases_open,
	.close		= pebs_leases_close,
	.online		= pebs_leases_online,
	.offline	= pebs_shared_offline,
	.suspend	= pebs_leases_suspend,
	.resume		= pebs_leases_resume,
	.hold		= pebs_shared_hold,
	.flush		= pebs_shared_flush,
	.guest_enter	= pebs_shared_flush,
	.pmu_enable	= pebs_shared_enable,
	.pmu_disable	= pebs_shared_disable,
	.add		= pebs_shared_add,
	.del		= pebs_shared_del,
	.start		= pebs_shared_start,
	.stop		= pebs_shared_stop,
	.read		= pebs_shared_read,
	.limits_rate	= true,
};
