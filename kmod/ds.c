// SPDX-License-Identifier: GPL-2.0
/*
 * The DS area and the drain.
 *
 * The CPU owns the index and everything below it, and none of that is trusted.
 * The buffer's bounds are kept here, and only ever written to the area. A drain
 * has two passes, because a sample may carry counts and those depend on all the
 * records: the first judges each record, and the second delivers the sound ones.
 */
#include <linux/vmalloc.h>
#include <asm/tsc.h>

#include "pebs.h"

struct pebs_ds_area {
	u64	bts[4];
	u64	base;
	u64	index;
	u64	maximum;
	u64	threshold;
	u64	reset[48];
};

/* Room above the threshold, for records that come before the interrupt does. */
#define HEADROOM	16

/* How often a sweep starts over for a record that has interrupted it. */
#define SWEEP_TURNS	16

static void pebs_ds_rewind(struct pebs_ds *ds)
{
	ds->area->base = ds->base;
	ds->area->maximum = ds->base + ds->limit;
	WRITE_ONCE(ds->area->index, ds->base);
}

/* The buffer is in every task's page tables, so its pages hold nothing else. */
int pebs_ds_create(struct pebs_cpu *cpu)
{
	struct pebs_ds *ds = &cpu->ds;
	int node = cpu_to_node(cpu->id);
	int err;

	ds->buffer = vzalloc_node(PEBS_BUFFER_BYTES, node);
	ds->scratch = kvmalloc_node(sizeof(*ds->scratch), GFP_KERNEL, node);
	if (!ds->buffer || !ds->scratch)
		return -ENOMEM;
	err = pebs_map(cpu);
	if (err)
		return err;

	memset(ds->area, 0, sizeof(*ds->area));
	pebs_ds_rewind(ds);
	return 0;
}

/* Also undoes a pebs_ds_create() that failed. The buffer must be unmapped. */
void pebs_ds_destroy(struct pebs_cpu *cpu)
{
	struct pebs_ds *ds = &cpu->ds;

	if (ds->area)
		memset(ds->area, 0, sizeof(*ds->area));
	kvfree(ds->scratch);
	vfree(ds->buffer);
	memset(ds, 0, sizeof(*ds));
}

bool pebs_ds_empty(const struct pebs_cpu *cpu)
{
	return READ_ONCE(cpu->ds.area->index) == cpu->ds.base;
}

/* Where the fixed counters' slots start is all that tells format 5 from 4. */
void pebs_ds_set_period(struct pebs_cpu *cpu, unsigned int slot, u64 reset)
{
	if (slot >= PEBS_FIXED_BASE && cpu->caps.format < 5)
		slot -= PEBS_FIXED_BASE - 8;
	cpu->ds.area->reset[slot] = reset;
}

/* The buffer must have been swept. */
void pebs_ds_set_groups(struct pebs_cpu *cpu, u32 groups)
{
	struct pebs_ds *ds = &cpu->ds;
	struct pebs_layout layout;

	if (cpu->caps.format < PEBS_FORMAT_ADAPTIVE) {
		pebs_layout_fixed(&layout, cpu->caps.format, false);
		ds->stride = layout.size;
		ds->ip_offset = layout.ip;
	} else {
		ds->stride = pebs_adaptive_size(groups);
		ds->ip_offset = offsetof(struct pebs_basic_group, ip);
	}
	ds->limit = rounddown(PEBS_BUFFER_BYTES, ds->stride);
	ds->area->maximum = ds->base + ds->limit;
}

/* Return: the batch in force, which the buffer and a bulk sample both hold. */
u32 pebs_ds_set_batch(struct pebs_cpu *cpu, u32 batch)
{
	struct pebs_ds *ds = &cpu->ds;

	batch = min3(batch, ds->limit / ds->stride - HEADROOM,
		     (u32)PEBS_BULK_MAX / ds->stride);
	ds->area->threshold = ds->base + batch * ds->stride;
	return batch;
}

/* Unless the CPU has written a record here since, its IP has been zeroed. */
static bool pebs_ds_written(const struct pebs_ds *ds, u32 offset)
{
	return offset + ds->stride <= ds->limit &&
	       pebs_load(ds->buffer + offset + ds->ip_offset);
}

static void pebs_ds_consume(struct pebs_ds *ds, u32 top)
{
	u8 *ip = ds->buffer + ds->ip_offset, *end = ip + top;
	size_t stride = ds->stride;

	for (; ip < end; ip += stride)
		pebs_store(ip, 0);
}

/* The last resort. The CPU finds the buffer full meanwhile, so book a gap first. */
static void pebs_ds_reset(struct pebs_ds *ds)
{
	WRITE_ONCE(ds->area->index, ds->base + ds->limit);
	barrier();
	memset(ds->buffer, 0, ds->limit);
	ds->soiled = 0;
	barrier();
	pebs_ds_rewind(ds);
}

/* Fails if the CPU has moved the index, by writing a record. */
static bool pebs_ds_move(struct pebs_ds *ds, u64 from, u64 to)
{
	return cmpxchg_local(&ds->area->index, from, to) == from;
}

/*
 * Clear out records that were out of step.
 *
 * Return: false if the last was cut short, and its IP is still there beyond
 * @top. The index is then at the limit, as only a reset can get at that safely.
 */
static bool pebs_ds_scrub(struct pebs_ds *ds, u32 top)
{
	memset(ds->buffer, 0, top);
	ds->soiled = ds->limit;
	return !pebs_ds_written(ds, rounddown(top, ds->stride)) ||
	       !pebs_ds_move(ds, ds->base + top, ds->base + ds->limit);
}

/* An index must be in bounds, and must not have jumped over whole records. */
static bool pebs_ds_credible(const struct pebs_ds *ds, u32 from, u64 top)
{
	if (top < from || top > ds->limit)
		return false;
	return top == from || (u32)(top - from) % ds->stride ||
	       pebs_ds_written(ds, top - ds->stride);
}

/* Whether the CPU has written records from @offset on, by now. */
bool pebs_ds_beyond(const struct pebs_cpu *cpu, u32 offset)
{
	u64 top = READ_ONCE(cpu->ds.area->index) - cpu->ds.base;

	if (!pebs_ds_credible(&cpu->ds, offset, top))
		return pebs_ds_written(&cpu->ds, offset);
	return top != offset;
}

/* Without an index, the records still show how far the CPU has got. */
static u32 pebs_ds_find_top(const struct pebs_ds *ds, u32 from)
{
	u32 top = from;

	while (pebs_ds_written(ds, top))
		top += ds->stride;
	return top;
}

static __always_inline void
pebs_note_reloads(struct pebs_cpu *cpu, u64 counters, u32 nr)
{
	unsigned int slot;

	pebs_for_each_slot(slot, rest, counters)
		cpu->counters[slot].reloads += nr;
}

static noinline __cold void
pebs_reject(struct pebs_cpu *cpu, const struct pebs_record *record)
{
	u32 offset = record->data - cpu->ds.buffer;
	u64 enabled = cpu->walk.enabled;

	/*
	 * No record starts here: the index has slipped, and this is what is over.
	 * An adaptive record's IP lies so early that any slip could supply one, and
	 * so could a record that has come since the index was read.
	 */
	if (record->size < cpu->ds.stride && pebs_reason_is_gap(record->reason) &&
	    (cpu->caps.format >= PEBS_FORMAT_ADAPTIVE || !pebs_ds_written(&cpu->ds, offset) ||
	     pebs_ds_beyond(cpu, offset + record->size))) {
		pebs_book_gap(cpu, PEBS_GAP_INDEX);
		return;
	}

	pebs_book_reject(cpu, record);
	/* Whatever it says, a lone counter wrote it, and was reloaded. */
	pebs_note_reloads(cpu, pebs_several_bits(enabled) ? record->owners : enabled, 1);
	if (pebs_reason_is_gap(record->reason))
		pebs_book_gap(cpu, record->reason == PEBS_REASON_BAD_SIZE ?
			      PEBS_GAP_SIZE : PEBS_GAP_INDEX);
}

static void pebs_accept(struct pebs_cpu *cpu, const struct pebs_record *record,
			struct pebs_run *run)
{
	struct pebs_walk *walk = &cpu->walk;
	u64 owners = record->owners;

	run->owners = owners;
	run->offset = record->data - cpu->ds.buffer;
	run->nr = 1;
	run->side = pebs_record_side(record->data, &walk->layout);
	run->repaired = record->verdict == PEBS_REPAIRED;
	if (walk->at != walk->end && !pebs_several_bits(owners)) {
		struct perf_event *event = cpu->counters[__ffs64(owners)].event;
		u32 room = READ_ONCE(pebs_event_of(event)->bulk_bytes) / record->size;

		run->nr += pebs_walk_skip_alike(walk, record, room - 1);
	}
	pebs_note_reloads(cpu, owners, run->nr);
}

static __always_inline void
pebs_finish(struct pebs_cpu *cpu, unsigned int nr_runs, u32 judged, bool overrun)
{
	/* An interrupt leaves the reloads to add up, unless the counts are needed now. */
	if (!cpu->out.iregs || overrun || cpu->eager)
		pebs_counters_update(cpu, judged, overrun);
	if (nr_runs)
		pebs_deliver(cpu, nr_runs);
}

/* Return: whether every record had the size that the CPU was asked for. */
static bool pebs_process(struct pebs_cpu *cpu, u32 from, u32 top, bool overrun)
{
	struct pebs_run *runs = cpu->ds.scratch->runs;
	struct pebs_walk *walk = &cpu->walk;
	struct pebs_record record;
	unsigned int nr_runs = 0;
	bool regular = true;
	u64 shape = 0;

	pebs_walk_start(walk, cpu->ds.buffer + from, top - from);
	while (walk->at != walk->end && pebs_walk_next(walk, &record)) {
		if (unlikely(record.size != cpu->ds.stride)) {
			regular = false;
			/* Unknown groups have made it too large to pass on. */
			if (record.size > PEBS_RECORD_MAX && !record.reason)
				record.reason = PEBS_REASON_BAD_SIZE;
		}
		if (unlikely(record.reason)) {
			pebs_reject(cpu, &record);
			continue;
		}

		/* The second pass takes records of one layout at a time. */
		if (unlikely(nr_runs && walk->shape != shape)) {
			pebs_finish(cpu, nr_runs, record.data - cpu->ds.buffer, false);
			nr_runs = 0;
		}
		if (!nr_runs) {
			shape = walk->shape;
			cpu->out.layout = walk->layout;
		}
		pebs_accept(cpu, &record, &runs[nr_runs++]);
	}
	pebs_finish(cpu, nr_runs, top, overrun || !regular);
	return regular;
}

/* The records start at the offset @done. */
static void pebs_empty_buffer(struct pebs_cpu *cpu, u32 done, u64 pebs_enable)
{
	struct pebs_ds *ds = &cpu->ds;
	bool regular = true, wild, full;
	u64 index;
	u32 top;

	if (cpu->walk.format != cpu->caps.format || cpu->walk_enable != pebs_enable) {
		pebs_walk_init(&cpu->walk, cpu->caps.format, pebs_enable, false);
		cpu->walk_enable = pebs_enable;
	}
	cpu->walk.stride = ds->stride;

	/*
	 * A record can come at any moment: from a counter that has just stopped, or
	 * one that the kernel's driver starts in an NMI. So only what lies below the
	 * index is cleared, and then the index is rewound only if it has not moved.
	 * Each turn starts further up. A wild or short index takes a reset instead.
	 */
	do {
		index = READ_ONCE(ds->area->index);
		barrier();
		wild = !pebs_ds_credible(ds, done, index - ds->base);
		top = unlikely(wild) ? pebs_ds_find_top(ds, done) : index - ds->base;
		/* In a sweep the counters are no longer those that filled it. */
		full = unlikely(ds->limit - top < ds->stride) &&
		       (!pebs_enable || pebs_counters_overflowed(cpu));
		if (unlikely(wild || full))
			pebs_book_gap(cpu, wild ? PEBS_GAP_INDEX : PEBS_GAP_FULL);
		regular &= pebs_process(cpu, done, top, wild || full);
		if (likely(regular && !wild)) {
			pebs_ds_consume(ds, top);
		} else if (wild || !pebs_ds_scrub(ds, top)) {
			pebs_ds_reset(ds);
			return;
		}
		done = top;
	} while (!pebs_ds_move(ds, index, ds->base));

	ds->soiled = max(ds->soiled, top);
}

/**
 * pebs_drain() - deliver what is buffered, and update the counts
 * @cpu:	this CPU, entered
 * @iregs:	the NMI's frame, if that is where this is called from
 */
void pebs_drain(struct pebs_cpu *cpu, struct pt_regs *iregs)
{
	/* After pebs_change() the counters have not run, and have new owners. */
	if (!cpu->live || cpu->dirty)
		return;

	cpu->ds.drained = rdtsc();
	if (pebs_ds_empty(cpu)) {
		pebs_counters_update(cpu, 0, false);
		/* A last record may have come in the meantime. */
		if (likely(pebs_ds_empty(cpu)))
			return;
	}
	cpu->out.iregs = iregs;
	pebs_empty_buffer(cpu, 0, cpu->pebs_enable);
	/* An interrupt is charged as a whole. */
	if (!iregs)
		cpu->budget.debt += rdtsc() - cpu->ds.drained;
}

/*
 * Zero a drained buffer, keeping clear of the next HEADROOM records that the CPU
 * would write: the index is parked further up while their places are cleared.
 *
 * Return: false if a record has come. It has been dealt with.
 */
static bool pebs_wipe(struct pebs_cpu *cpu)
{
	struct pebs_ds *ds = &cpu->ds;
	u32 park = HEADROOM * ds->stride;

	if (ds->soiled > park) {
		memset(ds->buffer + park, 0, ds->soiled - park);
		ds->soiled = park;
	}
	if (!pebs_ds_move(ds, ds->base, ds->base + park)) {
		pebs_empty_buffer(cpu, 0, 0);
		return false;
	}

	memset(ds->buffer, 0, ds->soiled);
	ds->soiled = 0;
	if (!pebs_ds_move(ds, ds->base + park, ds->base)) {
		pebs_empty_buffer(cpu, park, 0);
		return false;
	}
	return true;
}

/**
 * pebs_sweep() - clear the buffer out for a new set of events
 * @cpu: this CPU, entered and drained
 *
 * A record that has come since the drain is rejected, as no counter is enabled
 * for the walk: the repair must not hand it to the next event. Nor may an index
 * that jumps ahead expose the records of the previous one.
 */
void pebs_sweep(struct pebs_cpu *cpu)
{
	struct pebs_ds *ds = &cpu->ds;
	unsigned int turn;

	cpu->out.iregs = NULL;
	if (!pebs_ds_empty(cpu))
		pebs_empty_buffer(cpu, 0, 0);
	/* An index that fell short has left records that no drain has seen. */
	ds->soiled = pebs_ds_find_top(ds, ds->soiled);
	if (!ds->soiled)
		return;

	for (turn = 0; turn < SWEEP_TURNS; turn++)
		if (pebs_wipe(cpu))
			return;
	pebs_book_gap(cpu, PEBS_GAP_INDEX);
	pebs_ds_reset(ds);
}
