// SPDX-License-Identifier: GPL-2.0
/*
 * A lease while the core runs it on this CPU: setting its period, and reading it.
 * All of this runs with the host's counters stopped.
 */
#include <linux/math64.h>

#include "shared.h"

/* The first period of a lease that we park. The host shortens it if it has to. */
#define PARKED_LEFT	BIT_ULL(46)

/* The core's mark on an event that it has stopped for interrupting too often. */
#define MAX_INTERRUPTS	U64_MAX

/* Whether hw.idx is the lease's counter: the host has not yet read it for the last time. */
static bool pebs_loan_is_live(const struct pebs_loan *loan)
{
	return !(READ_ONCE(loan->lease->hw.state) & PERF_HES_UPTODATE);
}

/* Only the core may start such a lease again, which it does at the next tick. */
static bool pebs_loan_is_throttled(const struct pebs_loan *loan)
{
	return loan->lease->hw.interrupts == MAX_INTERRUPTS;
}

/* The host may drain in these two; see pebs_host_drain() for the lock. */
void pebs_loan_stop(struct pebs_loan *loan)
{
	if (pebs_loan_is_throttled(loan))
		return;
	rcu_read_lock();
	loan->lease->pmu->stop(loan->lease, PERF_EF_UPDATE);
	rcu_read_unlock();
}

/* Only for a lease that we have stopped. */
void pebs_loan_start(struct pebs_loan *loan)
{
	if (pebs_loan_is_throttled(loan))
		return;
	rcu_read_lock();
	loan->lease->pmu->start(loan->lease, PERF_EF_RELOAD);
	rcu_read_unlock();
}

static bool pebs_loan_is_wanted(const struct pebs_host *host, const struct pebs_loan *loan)
{
	return loan->state == PEBS_LOAN_SERVING && !host->drain.budget.throttled;
}

/* Whether the lease is armed with the period that its event wants, or else parked. */
bool pebs_loan_is_tuned(const struct pebs_host *host, const struct pebs_loan *loan)
{
	if (!is_sampling_event(loan->lease) || pebs_loan_is_throttled(loan))
		return true;
	if (!pebs_loan_is_wanted(host, loan))
		return !pebs_loan_is_armed(loan);
	return pebs_loan_is_armed(loan) && !pebs_turn_of(loan->counter.event)->restart &&
	       !pebs_counter_is_off_period(&loan->counter);
}

/*
 * Make it so, as the core changes a period: by a stop and a start. If the core has
 * only just added the lease, the host will start it when it is next enabled.
 */
void pebs_loan_tune(const struct pebs_host *host, struct pebs_loan *loan)
{
	bool live = pebs_loan_is_live(loan), armed = pebs_loan_is_wanted(host, loan);
	struct hw_perf_event *hw = &loan->lease->hw;
	struct pebs_counter *counter = &loan->counter;
	u64 period = PEBS_PARKED_PERIOD;
	s64 left = PARKED_LEFT;

	if (live)
		pebs_loan_stop(loan);
	if (armed) {
		local64_t *events_left = &counter->event->hw.period_left;

		left = pebs_counter_load_period(counter, local64_read(events_left));
		local64_set(events_left, left);
		period = counter->period;
		pebs_turn_of(counter->event)->restart = false;
	}
	hw->freq_count_stamp = armed;
	hw->sample_period = period;
	hw->last_period = period;
	local64_set(&hw->period_left, left);
	local64_set(&loan->lease->count, 0);
	if (live)
		pebs_loan_start(loan);
}

/* Whether the host takes a task's lease for one that cannot be batched, though it can. */
bool pebs_loan_hinders_batching(const struct pebs_loan *loan)
{
	const struct perf_event *lease = loan->lease;

	return lease->hw.target && is_sampling_event(loan->lease) &&
	       !(lease->attr.sample_type & PERF_SAMPLE_RAW) &&
	       ~lease->hw.flags & pebs_batching_flag;
}

/*
 * The core has just taken this lease off. While all its precise events are batched,
 * the host does extra work at each task switch, which we have no need of. While one
 * is not, none of them is. So a task's lease keeps the flag only for the sake of
 * the host's own events. The host counts the flags of the events that it has added,
 * so this is the only time to change one.
 */
void pebs_loan_left(const struct pebs_host *host, struct pebs_loan *loan)
{
	struct hw_perf_event *hw = &loan->lease->hw;

	/*
	 * If it gets its next turn in the middle of a time slice, the LBR may still have
	 * another task's branches. The host clears those only for an event that has not run.
	 */
	if (has_branch_stack(loan->lease))
		loan->lease->total_time_running = 0;

	if (!host->threshold.neighbours && hw->target)
		hw->flags &= ~pebs_batching_flag;
	else if (pebs_loan_hinders_batching(loan))
		hw->flags |= pebs_batching_flag;
}

static s64 pebs_sign_extend(const struct pebs_drain *drain, u64 value)
{
	return sign_extend64(value, drain->caps.width - 1);
}

/*
 * If the host has added to a count that we had taken, a record came after our
 * drain. If the host has read that record, the count is right, and is left for the
 * next update. If it has only seen the counter reloaded, the count is negative.
 *
 * An NMI can do the same check in the middle of this, and then have the host add
 * to the count for no such reason; hence the order.
 */
void pebs_loan_check_taken(struct pebs_host *host, struct pebs_loan *loan)
{
	s64 count = local64_read(&loan->lease->count);
	struct pebs_event *pe;

	barrier();
	if (unlikely(count) && xchg(&loan->counted, false)) {
		pe = READ_ONCE(loan->leases->pe);
		count = pebs_sign_extend(&host->drain, count);
		if (count < 0)
			local64_set(&loan->lease->count, 0);
		else if (pe)
			pebs_account_taken(&host->drain, pe->root,
					   div64_u64(count, loan->counter.period) ?: 1);
	}
	WRITE_ONCE(loan->counted, false);
}

/* Tell the drain where our counters are. Call this before it can be interrupted. */
void pebs_loans_attach(struct pebs_host *host)
{
	struct pebs_drain *drain = &host->drain;
	struct pebs_loan *loan;
	u64 silent = 0;

	pebs_drain_detach(drain, ~0ULL);
	pebs_for_each_loan(loan, host) {
		if (!is_sampling_event(loan->lease))
			continue;
		if (!pebs_loan_is_live(loan)) {
			silent |= loan->slot;
			continue;
		}
		if (loan->counted)
			pebs_loan_check_taken(host, loan);
		loan->slot = BIT_ULL(loan->lease->hw.idx);
		if (loan->state == PEBS_LOAN_SERVING)
			pebs_drain_attach(drain, loan->lease->hw.idx, &loan->counter);
		else if (pebs_loan_is_armed(loan))
			drain->ours |= loan->slot;
		else
			silent |= loan->slot;
	}
	/* A record that names one of those is stale, and one without a status is not theirs. */
	drain->enabled = (pebs_host_samplers(host) & ~silent) | drain->ours;
}

static s64 pebs_loan_read(const struct pebs_drain *drain, const struct pebs_loan *loan)
{
	return pebs_sign_extend(drain, native_read_pmc(loan->lease->hw.event_base_rdpmc));
}

/* Return: the events to go until the next record, for a counter that has passed its end. */
static noinline s64 pebs_loan_overdue(struct pebs_drain *drain, struct pebs_loan *loan, s64 left,
				      bool overrun)
{
	struct pebs_counter *counter = &loan->counter;

	/* A parked lease's period exists only here. Unless throttled, it is about to be armed. */
	if (!pebs_loan_is_armed(loan) && drain->budget.throttled)
		return pebs_counter_catch_up(drain, counter, -left, true);
	if (!pebs_loan_is_armed(loan))
		return 1;
	/* A small value alone means just that the record comes with the next event. */
	if (!overrun && -left <= counter->period)
		return 1;
	pebs_turn_of(counter->event)->restart = true;
	pebs_timer_kick(drain);
	return pebs_counter_catch_up(drain, counter, -left, false);
}

static void pebs_loan_update(struct pebs_drain *drain, struct pebs_loan *loan, u32 judged,
			     bool overrun)
{
	s64 value = pebs_loan_read(drain, loan), moved, left;
	struct perf_event *event = loan->counter.event;
	struct perf_event *lease = loan->lease;

	/*
	 * Update the lease as the host would, so that it finds nothing left to do.
	 * If it does the same from an NMI in between, the sum is still right.
	 */
	moved = pebs_sign_extend(drain, value - local64_xchg(&lease->hw.prev_count, value));
	local64_set(&lease->hw.period_left, -value);
	moved += local64_xchg(&lease->count, 0);

	if (loan->state != PEBS_LOAN_SERVING)
		return;
	if (!is_sampling_event(lease)) {
		local64_add(moved, &event->count);
		return;
	}
	if (!pebs_counter_account(drain, &loan->counter, lease->hw.idx, moved, judged)) {
		loan->counted = false;
		local64_add(moved, &lease->count);
		return;
	}

	/* In an NMI, pebs_lease_overflow() hears of what the host meets. */
	loan->counted = !pebs_host_of(drain)->nmi.regs;

	/* The value for a restart has been chosen already. */
	if (unlikely(pebs_turn_of(event)->restart) && !drain->budget.throttled)
		return;
	left = pebs_loan_is_armed(loan) ? -value : local64_read(&event->hw.period_left) - moved;
	if (unlikely(left <= 0))
		left = pebs_loan_overdue(drain, loan, left, overrun);
	local64_set(&event->hw.period_left, left);
}

void pebs_loans_update(struct pebs_drain *drain, u32 judged, bool overrun)
{
	struct pebs_host *host = pebs_host_of(drain);
	struct pebs_loan *loan;

	pebs_for_each_loan(loan, host)
		if (pebs_loan_is_live(loan))
			pebs_loan_update(drain, loan, judged, overrun);
}

/* A record that finds no room does not reload its counter, which stays past zero. */
bool pebs_loans_overflowed(struct pebs_drain *drain)
{
	unsigned int slot;

	pebs_for_each_slot(slot, rest, drain->sampling)
		if (pebs_loan_read(drain, container_of(drain->counters[slot], struct pebs_loan,
						       counter)) >= 0)
			return true;
	return false;
}
