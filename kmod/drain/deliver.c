// SPDX-License-Identifier: GPL-2.0
/* The second pass of a drain: who gets which record, and in what sample. */
#include "sample.h"

static void pebs_settle(struct pebs_run *run, enum pebs_book outcome)
{
	if (outcome < run->outcome)
		run->outcome = outcome;
}

/*
 * The counter's ring filter decides what is counted, not what a record shows.
 * An event that does not exclude the kernel has passed the core's check for it.
 */
static enum pebs_book pebs_screen(const struct pebs_output *out, enum pebs_side side)
{
	const struct perf_event *event = out->event;

	if (event->attr.exclude_kernel && side >= PEBS_SIDE_ENTERING)
		return PEBS_FILTERED_KERNEL;
	if (event->attr.exclude_user && side != PEBS_SIDE_KERNEL)
		return PEBS_FILTERED_USER;
	if (pebs_event_stopped(event) || out->relabelled)
		return PEBS_DROPPED_STOPPED;
	return PEBS_DELIVERED;
}

/* Return: whether the current owner is to have the run; if not, it is booked. */
static __always_inline bool pebs_admit(struct pebs_output *out, struct pebs_run *run)
{
	enum pebs_book outcome = pebs_screen(out, run->side);

	if (likely(outcome == PEBS_DELIVERED))
		return true;

	pebs_settle(run, outcome);
	out->totals->found += run->nr;
	if (outcome == PEBS_DROPPED_STOPPED) {
		out->totals->dropped += run->nr;
		atomic64_add(run->nr, &out->pe->root->lost_samples);
	} else {
		out->totals->filtered += run->nr;
	}
	return false;
}

/*
 * Send one sample for @nr records, which are in the runs from @first to @last
 * that are marked as taken. The totals in a sample include its own records, so
 * they are booked as delivered first.
 */
static __always_inline enum pebs_book
pebs_send(struct pebs_drain *drain, const struct pebs_run *first,
	  const struct pebs_run *last, u32 nr, u32 repaired)
{
	struct pebs_output *out = drain->out;
	struct pebs_raw_totals *totals = out->totals;

	totals->found += nr;
	if (out->pe->rate)
		pebs_rate_charge(drain, nr);
	pebs_sample_fill(drain, last->last, last->side, nr * out->header.period);
	if (unlikely(pebs_has_program(out->event)) && !pebs_program_passes(drain, last)) {
		totals->filtered += nr;
		return PEBS_FILTERED_BPF;
	}

	totals->delivered += nr;
	totals->repaired += repaired;
	if (out->event->attr.sample_type & PERF_SAMPLE_RAW)
		pebs_raw_attach(drain, first, last);
	if (likely(pebs_sample_send(drain))) {
		drain->stats->books[PEBS_SAMPLES]++;
		return PEBS_DELIVERED;
	}

	totals->delivered -= nr;
	totals->repaired -= repaired;
	totals->dropped += nr;
	/* The sample has been counted as lost, but only as one. */
	atomic64_add(nr - 1, &out->pe->root->lost_samples);
	return PEBS_DROPPED_RING;
}

/*
 * Make a sample of each record. They may fare differently, so all but the last
 * are booked at once and cut off the run. That is safe, as a run of several
 * records has only one owner.
 */
static void pebs_deliver_each(struct pebs_drain *drain, struct pebs_run *run,
			      unsigned int slot)
{
	u32 left = run->nr;

	if (drain->out->slot != slot)
		pebs_sample_begin(drain, slot);
	for (run->nr = 1; ; run->offset += run->size) {
		run->last = run->offset;
		run->size = pebs_output_layout(drain, run->offset)->size;
		run->taken = pebs_admit(drain->out, run);
		if (run->taken)
			pebs_settle(run, pebs_send(drain, run, run, 1, run->repaired));
		if (!--left)
			break;
		drain->stats->books[run->outcome]++;
		run->outcome = PEBS_NR_BOOKS;
	}
}

/* Make one bulk sample of the runs from @run on. Return: the first left over. */
static noinline struct pebs_run *
pebs_deliver_bulk(struct pebs_drain *drain, struct pebs_run *run, const struct pebs_run *end)
{
	struct pebs_output *out = drain->out;
	u32 room = pebs_bulk_room(out->pe);
	struct pebs_run *first = NULL, *last = NULL;
	u32 size = 0, nr = 0, repaired = 0;
	enum pebs_book outcome;

	for (; run < end; run++) {
		bool owned = run->owners & BIT_ULL(out->slot);

		if (owned && nr && size + run->size > room)
			break;
		run->taken = owned && pebs_admit(out, run);
		if (!run->taken)
			continue;
		first = first ?: run;
		last = run;
		size += run->size;
		nr += run->nr;
		repaired += run->repaired;
	}
	if (!first)
		return run;

	outcome = pebs_send(drain, first, last, nr, repaired);
	for (; first <= last; first++)
		if (first->taken)
			pebs_settle(first, outcome);
	return run;
}

static noinline void pebs_deliver_runs(struct pebs_drain *drain)
{
	struct pebs_run *runs = drain->out->runs, *end = runs + drain->out->nr_runs, *run;
	s64 index = unlikely(drain->reading) ? pebs_drain_hide(drain) : 0;
	unsigned int slot;
	u64 owners = 0;

	drain->out->slot = -1;
	for (run = runs; run < end; run++) {
		run->outcome = PEBS_NR_BOOKS;
		owners |= run->owners;
		drain->stats->books[PEBS_FOUND] += run->nr;
		pebs_for_each_slot(slot, rest, run->owners & ~drain->bulk)
			pebs_deliver_each(drain, run, slot);
	}

	pebs_for_each_slot(slot, rest, owners & drain->bulk) {
		pebs_sample_begin(drain, slot);
		for (run = runs; run < end; )
			run = pebs_deliver_bulk(drain, run, end);
	}

	for (run = runs; run < end; run++) {
		drain->stats->books[run->outcome] += run->nr;
		drain->stats->books[PEBS_REPAIRS] += run->repaired;
	}

	if (unlikely(index))
		pebs_drain_show(drain, index);
	pebs_for_each_slot(slot, rest, owners & drain->freq)
		pebs_counter_follow_freq(drain, slot);
}

/* Deliver and book the runs that the first pass has found. */
void pebs_deliver(struct pebs_drain *drain)
{
	struct pebs_output *out = drain->out;
	u64 *books = drain->stats->books;
	struct pebs_run *run = out->runs;

	if (out->nr_runs > 1 || run->nr > 1 || pebs_several_bits(run->owners) ||
	    drain->bulk | drain->freq | drain->reading) {
		pebs_deliver_runs(drain);
		return;
	}

	/* What comes of an interrupt for each record: the same, without the loops. */
	pebs_sample_begin(drain, __ffs64(run->owners));
	run->outcome = PEBS_NR_BOOKS;
	run->taken = pebs_admit(out, run);
	books[run->taken ? pebs_send(drain, run, run, 1, run->repaired) : run->outcome]++;
	books[PEBS_FOUND]++;
	books[PEBS_REPAIRS] += run->repaired;
}
