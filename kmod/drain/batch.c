// SPDX-License-Identifier: GPL-2.0
/*
 * How many records may wait for an interrupt, and go into one sample. A batch
 * reaches the ring all at once, before its reader can make room.
 */
#include "output.h"

/* The reader is woken when the ring is half full, so a quarter always fits. */
#define RING_SHARE	4

/* More than a bulk sample has besides its records. */
#define BULK_OVERHEAD	512

/* With physical addresses, each record of 32 bytes or more brings another word. */
static u32 pebs_bulk_limit(const struct pebs_event *pe)
{
	if (pe->bulk && pe->root->attr.sample_type & PERF_SAMPLE_PHYS_ADDR)
		return PEBS_BULK_MAX - PEBS_BULK_MAX / 5;
	return PEBS_BULK_MAX;
}

/* Return: about how much of the ring one record takes. */
static u32 pebs_record_cost(const struct pebs_event *pe, u32 stride)
{
	const struct perf_event *root = pe->root;
	u32 bytes = sizeof(struct perf_event_header) + root->header_size + root->id_header_size;

	if (pe->bulk)
		return stride;
	if (root->attr.sample_type & PERF_SAMPLE_RAW)
		bytes += sizeof(struct pebs_raw_header) + stride;
	if (root->attr.sample_type & PERF_SAMPLE_BRANCH_STACK)
		bytes += PEBS_MAX_BRANCHES * sizeof(struct perf_branch_entry);
	if (root->attr.sample_type & (PERF_SAMPLE_REGS_INTR | PERF_SAMPLE_REGS_USER))
		bytes += sizeof(struct pt_regs);
	return bytes;
}

/* Return: the event's batch, which the buffer and a bulk sample both hold. */
u32 pebs_event_batch(const struct pebs_drain *drain, const struct perf_event *event)
{
	const struct pebs_event *pe = pebs_event_of(event);
	u32 batch = pe->batch, stride = drain->buffer.stride, room;
	size_t ring;

	if (batch == 1 || atomic_read(&event->event_limit))
		return 1;
	/* What a program asks of its helpers is of the moment of the drain. */
	if (unlikely(pebs_has_program(event)) && !pe->batch_given && !pe->bulk)
		return 1;
	if (event->attr.freq)
		batch = min(batch, READ_ONCE(pe->freq_batch));
	ring = pe->batch_given ? 0 : pebs_ring_size(pe->root);
	if (ring)
		batch = clamp_t(size_t, ring / RING_SHARE / pebs_record_cost(pe, stride), 1, batch);
	room = min_t(u32, drain->buffer.limit - PEBS_HEADROOM * stride, pebs_bulk_limit(pe));
	return min(batch, room / stride);
}

/* Return: the most bytes of records in one sample; always enough for one record. */
u32 pebs_bulk_room(const struct pebs_event *pe)
{
	size_t ring = pe->bulk ? pebs_ring_size(pe->root) : 0;

	if (!ring)
		return pebs_bulk_limit(pe);
	/* A ring that overwrites itself keeps only samples that are whole. */
	return clamp_t(size_t, ring / 2 - BULK_OVERHEAD, PEBS_RECORD_MAX, pebs_bulk_limit(pe));
}
