// SPDX-License-Identifier: GPL-2.0
/*
 * The first pass of a drain, which judges each record. Delivery is a second
 * pass, because a sample may carry counts and those depend on all the records.
 */
#include <linux/slab.h>
#include <asm/tsc.h>

#include "output.h"

#define TSC_SHIFT	26

void pebs_drain_init(struct pebs_drain *drain, unsigned int cpu,
		     const struct pebs_drain_ops *ops)
{
	drain->ops = ops;
	drain->cpu = cpu;
	drain->stats = per_cpu_ptr(pebs_stats, cpu);
	pebs_budget_init(&drain->budget);
	pebs_timer_init(drain);
	pebs_signal_init(&drain->signal);
}

/* The working memory is large, so it exists only while events do. */
int pebs_drain_alloc(struct pebs_drain *drain)
{
	struct pebs_output *out = kvmalloc_node(sizeof(*out), GFP_KERNEL, cpu_to_node(drain->cpu));

	if (!out)
		return -ENOMEM;
	memset(out, 0, offsetof(struct pebs_output, runs));
	out->header.tsc_mult = div_u64((u64)NSEC_PER_MSEC << TSC_SHIFT, tsc_khz);
	out->header.tsc_shift = TSC_SHIFT;
	drain->out = out;
	return 0;
}

void pebs_drain_free(struct pebs_drain *drain)
{
	irq_work_sync(&drain->signal.work);
	kvfree(drain->out);
	drain->out = NULL;
}

static __always_inline void pebs_note_reloads(struct pebs_drain *drain, u64 counters, u32 nr)
{
	unsigned int slot;

	pebs_for_each_slot(slot, rest, counters)
		drain->counters[slot]->reloads += nr;
}

static void pebs_note_foreign(struct pebs_drain *drain, const struct pebs_record *record)
{
	struct pebs_output *out = drain->out;

	out->foreign[out->nr_foreign++] = (struct pebs_foreign){
		.offset		= record->data - drain->buffer.data,
		.size		= record->size,
		.collision	= record->reason == PEBS_REASON_COLLISION,
	};
}

/*
 * Whether these bytes are what a misaligned index leaves over, and no record.
 * An adaptive record's IP lies so early that any such bytes could supply one,
 * and so could a record that has come since the index was read.
 */
static bool pebs_is_leftover(struct pebs_drain *drain, const struct pebs_record *record)
{
	struct pebs_buffer *buffer = &drain->buffer;
	u32 offset = record->data - buffer->data;

	if (!pebs_reason_is_gap(record->reason))
		return false;
	if (buffer->arch)
		return record->reason == PEBS_REASON_TRUNCATED ||
		       !pebs_arch_opens_record(record->data, record->size);
	return record->size < buffer->stride &&
	       (drain->caps.format >= PEBS_FORMAT_ADAPTIVE ||
		!pebs_buffer_written(buffer, offset) ||
		pebs_buffer_beyond(buffer, offset + record->size));
}

static noinline __cold void pebs_reject(struct pebs_drain *drain, const struct pebs_record *record)
{
	u64 enabled = drain->out->walk.enabled;

	if (pebs_is_leftover(drain, record)) {
		pebs_account_gap(drain, PEBS_GAP_INDEX);
		return;
	}

	/* The kernel's driver reports a collision to its own events. */
	if (record->reason == PEBS_REASON_COLLISION && record->owners & ~drain->ours) {
		pebs_note_foreign(drain, record);
		if (!(record->owners & drain->sampling))
			return;
	}
	pebs_account_reject(drain, record);
	/* Whatever it says, a lone counter wrote it, and was reloaded. */
	pebs_note_reloads(drain, drain->sampling &
			  (pebs_several_bits(enabled) ? record->owners : enabled), 1);
	if (pebs_reason_is_gap(record->reason))
		pebs_account_gap(drain, record->reason == PEBS_REASON_BAD_SIZE ?
				 PEBS_GAP_SIZE : PEBS_GAP_INDEX);
}

/* For a record that is not just for our events. Return: whether it is for any. */
static noinline bool pebs_share_out(struct pebs_drain *drain, const struct pebs_record *record)
{
	if (record->owners & ~drain->ours)
		pebs_note_foreign(drain, record);
	else if (!(record->owners & drain->sampling))
		pebs_account_unwanted(drain, record);
	return record->owners & drain->sampling;
}

static noinline u32 pebs_extend_run(struct pebs_drain *drain, const struct pebs_record *record)
{
	struct perf_event *event = drain->counters[__ffs64(record->owners)]->event;
	u32 room = pebs_bulk_room(pebs_event_of(event)) / record->size;

	return pebs_walk_skip_alike(&drain->out->walk, record, room - 1);
}

static __always_inline void pebs_accept(struct pebs_drain *drain, const struct pebs_record *record)
{
	struct pebs_output *out = drain->out;
	struct pebs_run *run = &out->runs[out->nr_runs++];
	struct pebs_walk *walk = &out->walk;

	run->owners = record->owners & drain->sampling;
	run->offset = record->data - drain->buffer.data;
	run->nr = 1;
	run->sparse = false;
	run->side = pebs_record_side(record->data, &walk->layout);
	run->repaired = record->verdict == PEBS_REPAIRED;
	if (walk->at != walk->end && !pebs_several_bits(record->owners))
		run->nr += pebs_extend_run(drain, record);
	run->last = walk->last - drain->buffer.data;
	run->size = walk->at - record->data;
	pebs_note_reloads(drain, run->owners, run->nr);
}

static __always_inline void pebs_second_pass(struct pebs_drain *drain, u32 judged, bool overrun)
{
	/* An interrupt leaves the reloads to add up, unless the counts are needed now. */
	if (!drain->iregs || overrun || (drain->freq | drain->reading))
		drain->ops->update(drain, judged, overrun);
	if (drain->out->nr_runs)
		pebs_deliver(drain);
	drain->out->nr_runs = 0;
}

static noinline void pebs_change_layout(struct pebs_drain *drain, const struct pebs_record *record)
{
	struct pebs_output *out = drain->out;

	if (out->nr_runs && out->walk.shape != out->shape)
		pebs_second_pass(drain, record->data - drain->buffer.data, false);
	out->shape = out->walk.shape;
	out->layout = out->walk.layout;
}

/* Return: whether the record's size is one that the CPU was asked for. */
static noinline bool pebs_check_size(struct pebs_drain *drain, struct pebs_record *record)
{
	bool foreign = record->owners & ~drain->ours;

	if (record->reason)
		return drain->buffer.arch;
	/*
	 * Unknown groups have made it too large to pass on; or it is for the
	 * kernel's driver, which steps by the size that it has asked for.
	 */
	if (foreign ? !drain->buffer.arch : record->size > PEBS_RECORD_MAX)
		record->reason = PEBS_REASON_BAD_SIZE;
	return drain->buffer.arch;
}

/* After our own records are delivered, as these are packed over them. */
static noinline void pebs_keep_foreign(struct pebs_drain *drain)
{
	struct pebs_output *out = drain->out;
	const struct pebs_foreign *record;

	for (record = out->foreign; record < out->foreign + out->nr_foreign; record++)
		pebs_buffer_keep(&drain->buffer, record->offset, record->size,
				 record->collision ? 0 : drain->ours);
	out->nr_foreign = 0;
}

/* Return: whether the buffer may have refused records. */
static noinline bool pebs_check_span(struct pebs_drain *drain, bool wild)
{
	/* A buffer can be just full. With no counter enabled, there is no telling. */
	if (!wild && !drain->buffer.arch && drain->out->walk_enable &&
	    !drain->ops->overflowed(drain))
		return false;
	pebs_account_gap(drain, wild ? PEBS_GAP_INDEX : PEBS_GAP_FULL);
	return true;
}

static __always_inline bool pebs_take_span(struct pebs_buffer *buffer,
					   const struct pebs_span *span)
{
	struct pebs_drain *drain = container_of(buffer, struct pebs_drain, buffer);
	bool overrun = unlikely(span->wild || span->full) && pebs_check_span(drain, span->wild);
	struct pebs_output *out = drain->out;
	struct pebs_walk *walk = &out->walk;
	struct pebs_record *record = &out->record;
	bool regular = true;

	walk->stride = buffer->stride;
	pebs_walk_start(walk, buffer->data + span->from, span->top - span->from);
	while (walk->at != walk->end && pebs_walk_next(walk, record)) {
		if (unlikely(record->size != buffer->stride))
			regular &= pebs_check_size(drain, record);
		if (unlikely(record->reason)) {
			/* Marking architectural records as read steps by their sizes. */
			regular &= !buffer->arch || !pebs_reason_is_gap(record->reason);
			pebs_reject(drain, record);
			continue;
		}
		if (unlikely(record->owners & ~drain->sampling) && !pebs_share_out(drain, record))
			continue;

		/* The second pass takes adaptive records of one layout at a time. */
		if (unlikely(!walk->layout.fixed && (!walk->shape || walk->shape != out->shape)))
			pebs_change_layout(drain, record);
		if (walk->at == walk->end || !pebs_several_bits(drain->bulk) ||
		    !pebs_accept_mixed(drain, record))
			pebs_accept(drain, record);
	}
	pebs_second_pass(drain, span->top, overrun || !regular);
	if (unlikely(out->nr_foreign))
		pebs_keep_foreign(drain);
	return regular;
}

static noinline __cold bool pebs_take_stale(struct pebs_buffer *buffer,
					    const struct pebs_span *span)
{
	return pebs_take_span(buffer, span);
}

static __always_inline void pebs_prepare_walk(struct pebs_drain *drain, u64 enabled)
{
	struct pebs_output *out = drain->out;

	if (out->walk.format != drain->caps.format || out->walk_enable != enabled) {
		pebs_walk_init(&out->walk, drain->caps.format, enabled, false);
		out->walk_enable = enabled;
		if (out->walk.layout.fixed)
			out->layout = out->walk.layout;
	}
}

/**
 * pebs_drain() - deliver what is buffered, and update the counts
 * @drain:	this CPU's; the counters must be stopped
 * @iregs:	the NMI's frame, if that is where this is called from
 */
void pebs_drain(struct pebs_drain *drain, struct pt_regs *iregs)
{
	struct pebs_buffer *buffer = &drain->buffer;
	s64 index = pebs_buffer_index(buffer);

	if (unlikely(index == buffer->kept)) {
		if (!iregs || !drain->shared)
			drain->ops->update(drain, buffer->kept, false);
		/* A last record may have come in the meantime. */
		index = pebs_buffer_index(buffer);
		if (index == buffer->kept)
			return;
	}
	if (!iregs || drain->freq)
		drain->tsc = rdtsc();
	drain->iregs = iregs;
	pebs_prepare_walk(drain, drain->enabled);
	pebs_buffer_drain(buffer, buffer->kept, index, pebs_take_span);
	/* An interrupt is charged as a whole. */
	if (!iregs)
		drain->budget.debt += rdtsc() - drain->tsc;
}

/**
 * pebs_drain_discard() - discard stale records, for a new set of events
 * @drain: this CPU's, drained
 *
 * A record that has come since the drain is rejected, as no counter is enabled
 * for the walk: the repair must not hand it to the next event.
 */
void pebs_drain_discard(struct pebs_drain *drain)
{
	struct pebs_buffer *buffer = &drain->buffer;
	s64 index = pebs_buffer_index(buffer);
	bool pending = index != buffer->kept;

	if (!pending && !buffer->dirty && !pebs_buffer_written(buffer, 0))
		return;
	drain->iregs = NULL;
	pebs_prepare_walk(drain, 0);
	if (pending)
		pebs_buffer_drain(buffer, buffer->kept, index, pebs_take_stale);
	if (!pebs_buffer_zero(buffer, pebs_take_stale))
		pebs_account_gap(drain, PEBS_GAP_INDEX);
}
