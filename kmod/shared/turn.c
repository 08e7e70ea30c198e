// SPDX-License-Identifier: GPL-2.0
/*
 * An event's running time. The core takes it for running from add() to del(), and
 * whenever it updates the times it adds all that has passed since event->tstamp.
 * We take away again the time for which the event has waited for its leases. An
 * event that never waits has its times left alone.
 *
 * All of this runs on the event's CPU, with interrupts off.
 */
#include <linux/sched/clock.h>

#include "shared.h"

static u64 pebs_turn_clock(const struct perf_event *event)
{
	return local_clock() - pebs_guest_time(event);
}

/* Return: the time of the event's context, or a little less. */
static u64 pebs_turn_now(struct perf_event *event)
{
	return pebs_turn_clock(event) + pebs_turn_of(event)->clock_offset;
}

/* From add(). The core has just set the stamp. */
void pebs_turn_begin(struct perf_event *event)
{
	struct pebs_turn *turn = pebs_turn_of(event);

	turn->clock_offset = event->tstamp - pebs_turn_clock(event);
	turn->state = PEBS_TURN_ARRIVED;
}

static void pebs_turn_note_wait(struct pebs_turn *turn, u64 until)
{
	if ((s64)(until - turn->waiting_since) <= 0)
		return;
	turn->waited += until - turn->waiting_since;
	turn->waiting_since = until;
}

/* Never below zero. The core is about to add at least @due. */
static void pebs_turn_deduct(struct perf_event *event, u64 due)
{
	struct pebs_turn *turn = pebs_turn_of(event);
	u64 time = min(turn->waited, event->total_time_running + due);

	event->total_time_running -= time;
	turn->waited -= time;
}

void pebs_turn_wait(struct perf_event *event)
{
	struct pebs_turn *turn = pebs_turn_of(event);

	if (turn->state == PEBS_TURN_WAITING)
		return;
	turn->waiting_since = event->tstamp;
	if (turn->state == PEBS_TURN_SERVED)
		turn->waiting_since = max(event->tstamp, pebs_turn_now(event));
	turn->state = PEBS_TURN_WAITING;
}

void pebs_turn_serve(struct perf_event *event)
{
	struct pebs_turn *turn = pebs_turn_of(event);

	if (unlikely(turn->state == PEBS_TURN_WAITING))
		pebs_turn_note_wait(turn, pebs_turn_now(event));
	turn->state = PEBS_TURN_SERVED;
}

/* From read(), before which the core has updated the times. */
void pebs_turn_read(struct perf_event *event)
{
	struct pebs_turn *turn = pebs_turn_of(event);

	if (turn->state == PEBS_TURN_WAITING)
		pebs_turn_note_wait(turn, event->tstamp);
	pebs_turn_deduct(event, 0);
}

/*
 * From del(). The core updates the times afterwards, as it changes the state. For
 * an event that is waiting, we could not make that come out at exactly nothing. So
 * we make both changes in its place.
 */
void pebs_turn_end(struct perf_event *event, bool by_core)
{
	struct pebs_turn *turn = pebs_turn_of(event);
	u64 now, passed;

	if (likely(turn->state != PEBS_TURN_WAITING && !turn->waited))
		return;
	now = max(event->tstamp, pebs_turn_now(event));
	passed = now - event->tstamp;
	if (turn->state != PEBS_TURN_WAITING || !by_core) {
		pebs_turn_deduct(event, passed);
		return;
	}

	pebs_turn_note_wait(turn, now);
	pebs_turn_deduct(event, passed);
	event->total_time_running += passed;
	event->total_time_enabled += passed;
	event->tstamp = now;
	WRITE_ONCE(event->state, PERF_EVENT_STATE_INACTIVE);
}
