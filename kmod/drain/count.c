// SPDX-License-Identifier: GPL-2.0
/* Counts and periods of sampling counters. None of this touches a register. */
#include <linux/math64.h>
#include <asm/tsc.h>

#include "output.h"

/* Frequency mode goes an eighth of the way to the ideal period for each record. */
#define FREQ_STEPS	8

/* A period that is steered may be off by this share, since to change it takes time. */
#define PERIOD_TOLERANCE 12

/**
 * pebs_counter_account() - add to the count of a sampling event
 * @drain:	this CPU's
 * @counter:	the event
 * @slot:	its counter
 * @moved:	how far the counter's value has changed since the last success
 * @judged:	how far the records in the buffer have been counted as reloads
 *
 * Return: false if that has to wait for a record that the drain has yet to meet.
 */
bool pebs_counter_account(struct pebs_drain *drain, struct pebs_counter *counter,
			  unsigned int slot, s64 moved, u32 judged)
{
	u64 lap = counter->period + !(counter->enc->pdist & BIT_ULL(slot));
	s64 delta = moved + counter->reloads * lap;

	if (unlikely(delta < 0)) {
		if (pebs_buffer_beyond(&drain->buffer, judged))
			return false;
		/* We missed a reload because its record had a bad status. Add one period. */
		delta = max_t(s64, delta + lap, 0);
	}
	local64_add(delta, &counter->event->count);
	counter->drained = counter->reloads;
	counter->reloads = 0;
	return true;
}

static s64 pebs_legal_left(const struct pebs_counter *counter, s64 left)
{
	return pebs_legal_period(counter->enc, clamp_t(s64, left, 1, counter->period));
}

static u64 pebs_wanted_period(const struct pebs_counter *counter)
{
	const struct pebs_rate *rate = pebs_event_of(counter->event)->rate;
	u64 period = min(counter->event->hw.sample_period, pebs_machine.max_period);

	return pebs_legal_period(counter->enc, rate ? pebs_rate_stretch(rate, period) : period);
}

static noinline bool pebs_wants_other_period(const struct pebs_counter *counter)
{
	const struct perf_event *event = counter->event;
	u64 wanted = pebs_wanted_period(counter);
	s64 change = wanted - counter->period;

	if (!event->attr.freq && wanted <= event->hw.sample_period)
		return change;
	return abs(change) > counter->period / PERIOD_TOLERANCE;
}

/* Whether it is time for pebs_counter_load_period(). Safe in any context. */
bool pebs_counter_is_off_period(const struct pebs_counter *counter)
{
	const struct perf_event *event = counter->event;

	/* This is asked at each task switch. A period that has been loaded is legal. */
	if (likely(counter->period == event->hw.sample_period && !pebs_event_of(event)->rate))
		return false;
	return pebs_wants_other_period(counter);
}

/**
 * pebs_counter_load_period() - take up the event's period
 * @counter:	the event
 * @left:	events to go in the present period. The core zeroes period_left to
 *		ask for a fresh one.
 *
 * Return: the events to go in the new period.
 */
s64 pebs_counter_load_period(struct pebs_counter *counter, s64 left)
{
	struct hw_perf_event *hw = &counter->event->hw;
	u64 period = pebs_wanted_period(counter);

	counter->period = period;
	left = left ? left + period - hw->last_period : period;
	hw->last_period = period;
	return pebs_legal_left(counter, left);
}

/**
 * pebs_counter_catch_up() - a counter has overflowed and written no record
 * @drain:	this CPU's
 * @counter:	the event
 * @value:	how far past zero the counter is
 * @throttled:	that is why; otherwise a gap has been booked
 *
 * Return: the events to go until its next record.
 */
s64 pebs_counter_catch_up(struct pebs_drain *drain, struct pebs_counter *counter, s64 value,
			  bool throttled)
{
	u64 passed, periods = div64_u64_rem(value, counter->period, &passed) + 1;

	if (throttled)
		pebs_account_skipped(drain, counter->event, periods);
	return pebs_legal_left(counter, counter->period - passed);
}

/**
 * pebs_counter_follow_freq() - move a period towards the requested frequency
 * @drain:	this CPU's
 * @slot:	the counter of an event in frequency mode
 *
 * The core corrects the period only once a tick for a module, far too slowly
 * when it starts out orders of magnitude too short. A whole batch at such a
 * period would overshoot too, so the batch grows only as the period settles.
 */
void pebs_counter_follow_freq(struct pebs_drain *drain, unsigned int slot)
{
	struct pebs_counter *counter = drain->counters[slot];
	struct pebs_event *pe = pebs_event_of(counter->event);
	struct hw_perf_event *hw = &counter->event->hw;
	u64 now = drain->tsc, then = hw->freq_time_stamp;
	s64 period = counter->period, ideal;
	u64 due, took;

	hw->freq_time_stamp = now;
	if (!then)
		return;

	due = div64_u64(1000ULL * tsc_khz * counter->drained,
			counter->event->attr.sample_freq);
	/* Bounds the step, and with it the quotient below. */
	took = max(now - then, due / 64 + 1);
	ideal = mul_u64_u64_div_u64(period, due, took);
	hw->sample_period = period + ((ideal - period) * min_t(u32, counter->drained, FREQ_STEPS) +
				      FREQ_STEPS - 1) / FREQ_STEPS;
	WRITE_ONCE(pe->freq_batch, ideal > period + period / 2 ? 1 :
				   min(2 * READ_ONCE(pe->freq_batch), pe->batch));
	drain->ops->set_period(drain, slot);
}
