// SPDX-License-Identifier: GPL-2.0
/*
 * Pairing the leases that the core runs on this CPU with our events that are here.
 * The core adds the two in either order, and on 6.1 it can give a task the lease of
 * one child and the event of another. So we start afresh whenever the host starts
 * its counters, and go only by their root. None of this calls the host.
 */
#include "shared.h"

static __always_inline void pebs_find_leases(struct pebs_host *host, struct list_head *groups)
{
	struct perf_event *lease;

	list_for_each_entry(lease, groups, active_list) {
		struct pebs_leases *leases = pebs_lease_owner(lease);
		struct pebs_loan *loan = host->loans_end;

		if (!leases || WARN_ON_ONCE(loan == host->loans + ARRAY_SIZE(host->loans)))
			continue;
		loan->counter.event = NULL;
		loan->counter.reloads = 0;
		loan->lease = lease;
		loan->leases = leases;
		loan->slot = 0;
		loan->state = PEBS_LOAN_UNCLAIMED;
		loan->counted = false;
		host->threshold.samplers += is_sampling_event(lease);
		host->loans_end++;
	}
}

static __always_inline void pebs_find_all_leases(struct pebs_host *host,
						 struct pebs_pmu_context *groups)
{
	pebs_find_leases(host, &groups->pinned_active);
	pebs_find_leases(host, &groups->flexible_active);
}

/*
 * Some events write records only on the first counter. The host does not know
 * that, so it sees to it only at precise level 3.
 */
static bool pebs_is_misplaced(const struct perf_event *lease, const struct pebs_encoding *enc)
{
	return enc->counters == BIT(0) && lease->attr.precise_ip == 2 && lease->hw.idx > 0;
}

static bool pebs_is_aux(const struct pebs_host *host, const struct pebs_loan *loan)
{
	return (loan->lease->parent ?: loan->lease) ==
	       READ_ONCE(loan->leases->aux[host->drain.caps.kind]);
}

/* Return: whether all the leases that the event needs here are running. */
static bool pebs_claim(struct pebs_host *host, struct perf_event *event)
{
	const struct pebs_event *pe = pebs_event_of(event);
	const struct pebs_encoding *enc = &pe->enc[host->drain.caps.kind];
	int missing = enc->idle ? 0 : 1 + enc->needs_aux;
	struct pebs_loan *loan;

	pebs_for_each_loan(loan, host) {
		if (loan->leases != pe->backend)
			continue;
		loan->state = PEBS_LOAN_CLAIMED;
		/* The auxiliary lease only has to be running. */
		if (enc->needs_aux && pebs_is_aux(host, loan)) {
			missing--;
			continue;
		}
		loan->counter.event = event;
		loan->counter.enc = enc;
		if (pebs_loan_is_armed(loan))
			event->hw.last_period = loan->lease->hw.sample_period;
		loan->counter.period = event->hw.last_period;
		missing -= !pebs_is_misplaced(loan->lease, enc);
	}
	return missing <= 0 && !host->holds;
}

static bool pebs_holds_up(struct perf_event *member, const struct pmu *ours)
{
	return member->pmu == ours && pebs_is_resident(member) && !pebs_turn_of(member)->served;
}

/*
 * The leases of a group take turns singly, and its members count only while all of
 * them have one. Members of other PMUs are running, or ours would not be here.
 */
static noinline bool pebs_group_is_served(struct perf_event *event)
{
	struct perf_event *leader = event->group_leader, *sibling;

	if (pebs_holds_up(leader, event->pmu))
		return false;
	list_for_each_entry(sibling, &leader->sibling_list, sibling_list)
		if (pebs_holds_up(sibling, event->pmu))
			return false;
	return true;
}

/* The buffer must have been drained, and the state be PEBS_HOST_BUSY. */
void pebs_pair(struct pebs_host *host)
{
	struct pebs_pmu_context *task_groups = pebs_task_groups(host->pmu);
	struct perf_event *event;
	struct pebs_loan *loan;

	pebs_for_each_loan(loan, host) {
		if (unlikely(local64_read(&loan->lease->count)))
			pebs_loan_check_taken(host, loan);
		if (loan->lease->state != PERF_EVENT_STATE_ACTIVE)
			pebs_loan_left(host, loan);
	}
	pebs_drain_detach(&host->drain, ~0ULL);
	barrier();
	host->loans_end = host->loans;
	host->threshold.samplers = 0;
	pebs_find_all_leases(host, pebs_cpu_groups(host->pmu));
	if (task_groups)
		pebs_find_all_leases(host, task_groups);

	pebs_for_each_resident(event)
		pebs_turn_of(event)->served = pebs_claim(host, event);
	pebs_for_each_loan(loan, host) {
		event = loan->counter.event;
		if (!event || !pebs_turn_of(event)->served)
			continue;
		if (event->group_leader->nr_siblings && !pebs_group_is_served(event))
			pebs_turn_of(event)->served = false;
		else if (!pebs_event_stopped(event))
			loan->state = PEBS_LOAN_SERVING;
	}
}

/* 6.1 takes a task's leases off first, and its events a moment later. That is no wait. */
static bool pebs_is_leaving(const struct pebs_host *host, const struct perf_event *event)
{
	return event->hw.target && (host->leaving == current || current->flags & PF_EXITING);
}

/* Return: whether an event has come and not found its leases, which may be asleep. */
static bool pebs_update_turns(struct pebs_host *host)
{
	struct perf_event *event;
	bool missed = false;

	pebs_for_each_resident(event) {
		struct pebs_turn *turn = pebs_turn_of(event);

		if (turn->served) {
			pebs_turn_serve(event);
			if (unlikely(pebs_leases_of(event)->starved_ms))
				WRITE_ONCE(pebs_leases_of(event)->starved_ms, 0);
		} else if (turn->state != PEBS_TURN_WAITING && !pebs_is_leaving(host, event)) {
			missed |= turn->state != PEBS_TURN_SERVED;
			pebs_turn_wait(event);
		}
	}
	return missed;
}

static bool pebs_loan_needs_review(const struct pebs_host *host, const struct pebs_loan *loan)
{
	if (loan->state == PEBS_LOAN_UNCLAIMED && pebs_leases_expected(loan->leases))
		return false;
	return !pebs_loan_is_tuned(host, loan) ||
	       (loan->state != PEBS_LOAN_SERVING && pebs_lease_may_sleep(host, loan));
}

/*
 * The host is starting its counters, and the state is PEBS_HOST_BUSY. Whatever a lease
 * needs of it is left to pebs_host_review(), which runs once interrupts are on.
 */
void pebs_pair_started(struct pebs_host *host)
{
	struct pebs_loan *loan;
	bool review;

	pebs_pair(host);
	if (!pebs_host_in_use(host))
		return;
	pebs_loans_attach(host);
	review = pebs_update_turns(host);
	pebs_for_each_loan(loan, host)
		review |= pebs_loan_needs_review(host, loan);
	if (review || (!host->drain.timer.interval && pebs_needs_timer(host)))
		pebs_timer_kick(&host->drain);
}

/* The event has stopped or left. The next pairing decides what becomes of its leases. */
void pebs_unpair(struct pebs_host *host, struct perf_event *event)
{
	struct pebs_loan *loan;

	pebs_for_each_loan(loan, host) {
		if (loan->counter.event != event)
			continue;
		WRITE_ONCE(loan->state, PEBS_LOAN_CLAIMED);
		pebs_drain_detach(&host->drain, loan->slot);
		barrier();
		loan->counter.event = NULL;
	}
}
