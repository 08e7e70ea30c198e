// SPDX-License-Identifier: GPL-2.0
/*
 * Accounting for what is not delivered: in the CPU's statistics, in the event's
 * totals, in perf's count of lost samples, and at the tracepoints.
 */
#include "output.h"

static void pebs_count_gap(struct pebs_drain *drain, enum pebs_gap cause)
{
	unsigned int slot;

	drain->stats->books[PEBS_GAPS_FULL + cause]++;
	pebs_for_each_slot(slot, rest, drain->out->walk.enabled & drain->sampling)
		pebs_event_totals(drain, drain->counters[slot]->event)->gaps++;
}

/**
 * pebs_drain_hide() - make a shared buffer look empty, in the middle of a drain
 * @drain: this CPU's; the counters must be stopped
 *
 * The kernel's driver drains in its NMI handler, and when one of its events is
 * read, which a sample of ours or of a tracepoint can ask for. It must not find
 * records that we are still at work on. Calls may nest.
 *
 * Return: what to give to pebs_drain_show().
 */
s64 pebs_drain_hide(struct pebs_drain *drain)
{
	struct pebs_buffer *buffer = &drain->buffer;
	s64 index;

	if (!drain->shared)
		return 0;
	do {
		index = pebs_buffer_peek(buffer);
	} while (index && !buffer->ops->move(buffer, index, 0));
	return index;
}

/*
 * The same from an NMI, for a buffer that no drain has seen. To move the index of
 * architectural PEBS takes away its sign that a record has found no room.
 */
s64 pebs_drain_hide_unseen(struct pebs_drain *drain)
{
	s64 index = pebs_drain_hide(drain);

	if (drain->buffer.refused && drain->out)
		pebs_count_gap(drain, PEBS_GAP_FULL);
	return index;
}

void pebs_drain_show(struct pebs_drain *drain, s64 index)
{
	struct pebs_buffer *buffer = &drain->buffer;
	s64 from = 0;

	/* A record that came meanwhile has overwritten another. */
	while (index && !buffer->ops->move(buffer, from, index)) {
		pebs_count_gap(drain, PEBS_GAP_INDEX);
		from = pebs_buffer_peek(buffer);
	}
}

void pebs_account_gap(struct pebs_drain *drain, enum pebs_gap cause)
{
	s64 index = pebs_drain_hide(drain);

	pebs_trace_gap(cause);
	pebs_drain_show(drain, index);
	pebs_count_gap(drain, cause);
}

static void pebs_count_rejected(struct pebs_raw_totals *totals, enum pebs_reason reason)
{
	totals->found++;
	totals->rejected++;
	if (reason == PEBS_REASON_COLLISION)
		totals->collision++;
	else if (reason == PEBS_REASON_STALE)
		totals->stale++;
	else if (reason == PEBS_REASON_NO_OWNER)
		totals->no_owner++;
	else
		totals->malformed++;
}

void pebs_account_reject(struct pebs_drain *drain, const struct pebs_record *record)
{
	const struct pebs_output *out = drain->out;
	u64 ours = out->walk.enabled & drain->sampling;
	u64 *books = drain->stats->books;
	unsigned int slot;
	s64 index;

	books[PEBS_FOUND]++;
	books[PEBS_REJECTED_COLLISION + record->reason - PEBS_REASON_COLLISION]++;
	books[PEBS_REJECTED_BYTES] += record->size;

	/* Its bytes are shown only if they cannot be those of someone else's event. */
	if (!((record->owners ?: out->walk.enabled) & ~ours)) {
		index = pebs_drain_hide(drain);
		pebs_trace_reject(&drain->caps, out->walk_enable,
				  record->data - drain->buffer.data, record);
		pebs_drain_show(drain, index);
	}

	/* With no owner named, one event bears the loss, so that the sum is right. */
	pebs_for_each_slot(slot, rest, record->owners ? record->owners & ours : ours & -ours) {
		struct perf_event *event = drain->counters[slot]->event;

		pebs_count_rejected(pebs_event_totals(drain, event), record->reason);
		atomic64_inc(&pebs_event_of(event)->root->lost_samples);
	}
}

/*
 * A counter of ours wrote this while its event was not running: outside its
 * cgroup, say. Have the back end put a stop to that.
 */
void pebs_account_unwanted(struct pebs_drain *drain, const struct pebs_record *record)
{
	bool kernel = pebs_record_side(record->data, &drain->out->walk.layout) == PEBS_SIDE_KERNEL;

	drain->stats->books[PEBS_FOUND]++;
	drain->stats->books[kernel ? PEBS_FILTERED_KERNEL : PEBS_FILTERED_USER]++;
	pebs_timer_kick(drain);
}

void pebs_account_skipped(struct pebs_drain *drain, struct perf_event *event, u64 nr)
{
	drain->stats->books[PEBS_SKIPPED] += nr;
	pebs_event_totals(drain, event)->skipped += nr;
	atomic64_add(nr, &pebs_event_of(event)->root->lost_samples);
}

/* These records came after our drain, and the kernel's driver has dropped them. */
void pebs_account_taken(struct pebs_drain *drain, struct perf_event *event, u64 nr)
{
	struct pebs_raw_totals *totals = pebs_event_totals(drain, event);

	drain->stats->books[PEBS_FOUND] += nr;
	drain->stats->books[PEBS_DROPPED_STOPPED] += nr;
	totals->found += nr;
	totals->dropped += nr;
	atomic64_add(nr, &pebs_event_of(event)->root->lost_samples);
}
