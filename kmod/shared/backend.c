// SPDX-License-Identifier: GPL-2.0
/* The shared back end's operations. */
#include "shared.h"

/* The host may be in the middle of anything, or we in the middle of a drain. */
static bool pebs_must_defer(const struct pebs_host *host)
{
	return in_nmi() || host->state == PEBS_HOST_BUSY;
}

static void pebs_shared_disable(struct pmu *pmu)
{
	pebs_this_host()->paused = true;
}

static void pebs_shared_enable(struct pmu *pmu)
{
	struct pebs_host *host = pebs_this_host();

	host->paused = false;
	if (host->holding)
		pebs_host_end(host);
}

/*
 * Some kernels forget that a group belongs to the host when a child inherits it from
 * a leader of ours (CVE-2026-31528). Its members are then added with no transaction,
 * and if one does not fit, the host writes out of bounds as it takes the others off.
 */
static bool pebs_leads_misplaced_group(struct perf_event *event)
{
	struct perf_event *sibling;

	if (likely(event->group_caps & PERF_EV_CAP_SOFTWARE) ||
	    pebs_scheduling_pmu(event) != event->pmu)
		return false;
	for_each_sibling_event(sibling, event)
		if (!is_software_event(sibling))
			return true;
	return false;
}

/* An event does not need a counter to be let on. It is its leases that may have to wait. */
static int pebs_shared_add(struct perf_event *event, int flags)
{
	struct pebs_turn *turn = pebs_turn_of(event);
	struct pebs_host *host = pebs_this_host();
	struct pebs_buffer *buffer = &host->drain.buffer;
	bool first = turn->state == PEBS_TURN_FIRST;

	if (unlikely(turn->failed || pebs_leads_misplaced_group(event))) {
		turn->failed = false;
		return -EAGAIN;
	}
	event->hw.state = flags & PERF_EF_START ? 0 : PERF_HES_STOPPED | PERF_HES_UPTODATE;
	/* Time off the CPU says nothing about the event's rate. */
	event->hw.freq_time_stamp = 0;
	/* That is how the core asks for a fresh period. */
	turn->restart |= !local64_read(&event->hw.period_left);
	pebs_turn_begin(event);
	if (!pebs_host_is_probed(host)) {
		pebs_turn_wait(event);
		return 0;
	}

	/* If the core has stopped the host, it will start it again, and so have us pair. */
	if (host->state == PEBS_HOST_COUNTING || first)
		pebs_host_begin(host);
	pebs_timer_arm(&host->drain);

	/* No old record may turn up under this event. The host gets its own first. */
	if (pebs_buffer_is_used(buffer) || pebs_buffer_peek(buffer)) {
		pebs_probe_catch_up(host);
		if (pebs_buffer_peek(buffer))
			pebs_host_drain(host);
		pebs_probe_discard(host);
	}
	return 0;
}

static void pebs_shared_del(struct perf_event *event, int flags)
{
	struct pebs_host *host = pebs_this_host();

	/* With a DS area the probe has had a second look already, at PEBS_ENABLE. */
	if (host->state == PEBS_HOST_COUNTING)
		pebs_host_begin(host);
	else if (host->drain.buffer.arch)
		pebs_probe_catch_up(host);
	pebs_unpair(host, event);
	event->hw.state |= PERF_HES_STOPPED | PERF_HES_UPTODATE;
	pebs_stamp(&pebs_leases_of(event)->needed_at);
	pebs_turn_end(event, !(flags & PEBS_EF_EVICT));
}

static void pebs_shared_start(struct perf_event *event, int flags)
{
	struct pebs_host *host = pebs_this_host();

	if (!pebs_event_stopped(event))
		return;
	/* If its stop was deferred, its lease is still running with the old period. */
	pebs_turn_of(event)->restart = true;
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
	pebs_unpair(host, event);
	event->hw.state |= PERF_HES_STOPPED | PERF_HES_UPTODATE;
}

/*
 * Stopping the host makes the probe drain, and bring the counts up to date. If
 * it is stopped already that has been done, and it may be in a drain of its own.
 */
static void pebs_drain_now(struct pebs_host *host)
{
	if (host->state != PEBS_HOST_COUNTING || in_nmi() || !pebs_has_loans(host))
		return;
	pebs_host_disable(host);
	pebs_host_enable(host);
}

static void pebs_shared_read(struct perf_event *event)
{
	struct pebs_host *host = pebs_this_host();

	/* For a sample of the host's. Our drain in this NMI has left the counts for later. */
	if (host->state == PEBS_HOST_IN_NMI && host->nmi.regs)
		pebs_loans_update(&host->drain, host->drain.buffer.kept, false);
	else
		pebs_drain_now(host);
	if (!in_nmi())
		pebs_turn_read(event);
}

static noinline void pebs_drain_if_pending(struct pebs_host *host)
{
	if (pebs_buffer_pending(&host->drain.buffer))
		pebs_drain_now(host);
}

static void pebs_shared_flush(void)
{
	struct pebs_host *host = pebs_this_host();

	if (host->drain.sampling)
		pebs_drain_if_pending(host);
}

static void pebs_shared_switches(void)
{
	struct pebs_host *host = pebs_this_host();

	host->leaving = current;
	if (host->drain.sampling)
		pebs_drain_if_pending(host);
}

static void pebs_shared_tick(struct pebs_drain *drain)
{
	struct pebs_host *host = pebs_host_of(drain);

	if (!pebs_host_is_probed(host))
		return;
	pebs_host_begin(host);
	if (!pebs_budget_exceeded(&drain->budget) && drain->budget.throttled)
		pebs_budget_set_throttled(drain, false);
	if (pebs_needs_timer(host))
		pebs_timer_renew(drain);
	pebs_wake_regroup(host);
	pebs_host_review(host);
}

static void pebs_shared_kick(struct pebs_drain *drain)
{
	struct pebs_host *host = pebs_host_of(drain);

	if (!pebs_host_is_probed(host))
		return;
	if (pebs_needs_timer(host))
		pebs_timer_arm(drain);
	pebs_host_review(host);
}

/* The lease cannot be restarted from a drain. */
static void pebs_shared_set_period(struct pebs_drain *drain, unsigned int slot)
{
	if (pebs_counter_is_off_period(drain->counters[slot]))
		pebs_timer_kick(drain);
}

static const struct pebs_drain_ops pebs_shared_drain_ops = {
	.update		= pebs_loans_update,
	.overflowed	= pebs_loans_overflowed,
	.set_period	= pebs_shared_set_period,
	.tick		= pebs_shared_tick,
	.kick		= pebs_shared_kick,
};

/* For as long as a hold lasts, the leases are parked and their events wait. */
static void pebs_shared_hold(enum pebs_hold hold, bool held)
{
	struct pebs_host *host = pebs_this_host();

	if (!held && hold == PEBS_HOLD_OFFLINE) {
		/* It may get a new buffer; pebs_leases_online() makes it ready again. */
		pebs_probe_set_ready(host, false);
		pebs_machine_probe_cpu(&host->drain.caps, ~0ULL);
	}
	if (!held)
		pebs_shape_restore(&host->drain.caps, hold == PEBS_HOLD_SUSPEND);

	pebs_host_begin(host);
	host->holds = held ? host->holds | hold : host->holds & ~hold;
	pebs_host_end(host);
	if (hold == PEBS_HOLD_SUSPEND && host->ready)
		pebs_host_suspend(host, held);

	if (held)
		pebs_shape_save(&host->drain.caps);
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
		host->loans_end = host->loans;
		host->drain.shared = true;
		pebs_drain_init(&host->drain, cpu, &pebs_shared_drain_ops);
	}
	err = pebs_probe_init();
	if (err)
		goto free_hosts;
	err = pebs_reserve_init();
	if (!err)
		return 0;

	pebs_probe_exit();
free_hosts:
	free_percpu(pebs_hosts);
	return err;
}

static void pebs_shared_exit(void)
{
	pebs_reserve_exit();
	pebs_probe_exit();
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
	.switches	= pebs_shared_switches,
	.guest_enter	= pebs_shared_flush,
	.pmu_enable	= pebs_shared_enable,
	.pmu_disable	= pebs_shared_disable,
	.add		= pebs_shared_add,
	.del		= pebs_shared_del,
	.start		= pebs_shared_start,
	.stop		= pebs_shared_stop,
	.read		= pebs_shared_read,
	.limits_rate	= true,
	.has_extras	= true,
};
