// SPDX-License-Identifier: GPL-2.0
/* The second pass of a drain: who gets which record, and in what sample. */
#include "pebs.h"

static void pebs_settle(struct pebs_run *run, enum pebs_book fate)
{
	if (fate < run->fate)
		run->fate = fate;
}

/*
 * The counter's ring filter decides what is counted, not what a record shows.
 * An event that does not exclude the kernel has passed the core's check for it.
 */
static enum pebs_book pebs_screen(const struct perf_event *event,
				  enum pebs_side side)
{
	if (event->attr.exclude_kernel && side >= PEBS_SIDE_ENTERING)
		return PEBS_FILTERED_KERNEL;
	if (event->attr.exclude_user && side != PEBS_SIDE_KERNEL)
		return PEBS_FILTERED_USER;
	if (READ_ONCE(event->hw.state) & PERF_HES_STOPPED)
		return PEBS_DROPPED_STOPPED;
	return PEBS_DELIVERED;
}

/* Return: whether the current owner is to have the run; if not, it is booked. */
static __always_inline bool pebs_admit(struct pebs_output *out, struct pebs_run *run)
{
	enum pebs_book fate = pebs_screen(out->event, run->side);

	if (likely(fate == PEBS_DELIVERED))
		return true;

	pebs_settle(run, fate);
	out->totals->found += run->nr;
	if (fate == PEBS_DROPPED_STOPPED) {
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
pebs_send(struct pebs_cpu *cpu, const struct pebs_run *first,
	  const struct pebs_run *last, u32 nr, u32 repaired)
{
	struct pebs_output *out = &cpu->out;
	struct pebs_raw_totals *totals = out->totals;
	const u8 *newest = cpu->ds.buffer + last->offset +
			   (last->nr - 1) * out->layout.size;

	totals->found += nr;
	totals->delivered += nr;
	totals->repaired += repaired;
	pebs_sample_fill(cpu, newest, last->side, nr * out->header.period);
	if (out->event->attr.sample_type & PERF_SAMPLE_RAW)
		pebs_raw_attach(cpu, first, last);
	if (likely(pebs_sample_send(cpu))) {
		cpu->books[PEBS_SAMPLES]++;
		return PEBS_DELIVERED;
	}

	totals->delivered -= nr;
	totals->repaired -= repaired;
	totals->dropped += nr;
	return PEBS_DROPPED_RING;
}

/*
 * Make a sample of each record. They may fare differently, so all but the last
 * are booked at once and cut off the run; one that is that long has no other
 * owner.
 */
static void pebs_deliver_each(struct pebs_cpu *cpu, struct pebs_run *run,
			      unsigned int slot)
{
	u32 left = run->nr;

	if (cpu->out.slot != slot)
		pebs_sample_begin(cpu, slot);
	for (run->nr = 1; ; run->offset += cpu->out.layout.size) {
		run->taken = pebs_admit(&cpu->out, run);
		if (run->taken)
			pebs_settle(run, pebs_send(cpu, run, run, 1, run->repaired));
		if (!--left)
			break;
		cpu->books[run->fate]++;
		run->fate = PEBS_NR_BOOKS;
	}
}

/* A sample that is larger than the user's ring would never get into it. */
static void pebs_resize_bulk(struct pebs_event *pe, bool fitted)
{
	u32 bytes = READ_ONCE(pe->bulk_bytes);

	if (fitted && bytes == PEBS_BULK_MAX)
		return;
	WRITE_ONCE(pe->bulk_bytes, clamp_t(u32, fitted ? bytes * 2 : bytes / 2,
					   PEBS_RECORD_MAX, PEBS_BULK_MAX));
}

/* Make one bulk sample of the runs from @run on. Return: the first left over. */
static noinline struct pebs_run *
pebs_deliver_bulk(struct pebs_cpu *cpu, struct pebs_run *run, const struct pebs_run *end)
{
	struct pebs_output *out = &cpu->out;
	u32 room = READ_ONCE(out->pe->bulk_bytes) / out->layout.size;
	struct pebs_run *first = NULL, *last = NULL;
	u32 nr = 0, repaired = 0;
	enum pebs_book fate;

	for (; run < end; run++) {
		bool owned = run->owners & BIT_ULL(out->slot);

		if (owned && nr && nr + run->nr > room)
			break;
		run->taken = owned && pebs_admit(out, run);
		if (!run->taken)
			continue;
		first = first ?: run;
		last = run;
		nr += run->nr;
		repaired += run->repaired;
	}
	if (!first)
		return run;

	fate = pebs_send(cpu, first, last, nr, repaired);
	pebs_resize_bulk(out->pe, fate == PEBS_DELIVERED);
	for (; first <= last; first++)
		if (first->taken)
			pebs_settle(first, fate);
	return run;
}

/* Deliver and book the runs that the first pass has left in the scratch area. */
void pebs_deliver(struct pebs_cpu *cpu, unsigned int nr_runs)
{
	struct pebs_run *runs = cpu->ds.scratch->runs, *end = runs + nr_runs, *run;
	unsigned int slot;
	u64 owners = 0;

	cpu->out.slot = -1;
	for (run = runs; run < end; run++) {
		run->fate = PEBS_NR_BOOKS;
		owners |= run->owners;
		cpu->books[PEBS_FOUND] += run->nr;
		pebs_for_each_slot(slot, rest, run->owners & ~cpu->bulk)
			pebs_deliver_each(cpu, run, slot);
	}

	pebs_for_each_slot(slot, rest, owners & cpu->bulk) {
		pebs_sample_begin(cpu, slot);
		for (run = runs; run < end; )
			run = pebs_deliver_bulk(cpu, run, end);
	}

	for (run = runs; run < end; run++) {
		cpu->books[run->fate] += run->nr;
		cpu->books[PEBS_REPAIRS] += run->repaired;
	}

	pebs_for_each_slot(slot, rest, cpu->eager ? owners : 0)
		if (cpu->counters[slot].event->attr.freq)
			pebs_counter_follow_freq(cpu, slot);
}
