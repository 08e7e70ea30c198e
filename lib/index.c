// SPDX-License-Identifier: GPL-2.0
/*
 * The CPU owns the index and everything below it, and none of that is trusted.
 *
 * We spoil each record that we have seen, so a record that looks whole is new.
 * That lets us check the index, and find the records when it is broken. Ours
 * lose their IP, or their headers if they are architectural. Those that we leave to
 * another driver get a mark in their status, in bits that name no counter.
 */
#include "index.h"

/* How often zeroing starts over because a record has come in between. */
#define ZERO_TRIES	16

/* The buffer must hold no record that is still to be seen. */
void pebs_buffer_set_layout(struct pebs_buffer *buffer, unsigned int format, u32 stride)
{
	struct pebs_layout layout;

	buffer->arch = format == PEBS_FORMAT_ARCH;
	buffer->stride = stride;
	if (buffer->arch) {
		buffer->ip = PEBS_ARCH_IP;
		buffer->status = PEBS_ARCH_STATUS;
	} else if (format >= PEBS_FORMAT_ADAPTIVE) {
		buffer->ip = offsetof(struct pebs_basic_group, ip);
		buffer->status = offsetof(struct pebs_basic_group, status);
	} else {
		pebs_layout_fixed(&layout, format, false);
		buffer->stride = layout.size;
		buffer->ip = layout.ip;
		buffer->status = layout.status;
	}
}

/* Whether a record that has not been seen starts at @offset. */
bool pebs_buffer_written(const struct pebs_buffer *buffer, u32 offset)
{
	if (offset + buffer->stride > buffer->limit)
		return false;
	if (!buffer->arch)
		return pebs_buffer_has_new_ip(buffer, offset);
	return pebs_arch_opens_record(buffer->data + offset, buffer->limit - offset) &&
	       !pebs_buffer_is_kept(buffer, offset);
}

/* Whether the CPU has written records from @offset on, by now. */
bool pebs_buffer_beyond(struct pebs_buffer *buffer, u32 offset)
{
	s64 index = pebs_buffer_peek(buffer);

	if (!pebs_index_credible(buffer, offset, index))
		return pebs_buffer_written(buffer, offset);
	return index != offset;
}

/* Without an index, the records still show how far the CPU has got. */
u32 pebs_buffer_find_top(const struct pebs_buffer *buffer, u32 top)
{
	while (pebs_buffer_written(buffer, top))
		top += buffer->arch ? pebs_arch_extent(buffer->data + top, buffer->limit - top) :
				      buffer->stride;
	return top;
}

/*
 * Notice if the other driver has read what we kept for it. It has then rewound
 * the index, and any record since has overwritten the first mark.
 */
void pebs_buffer_check_kept(struct pebs_buffer *buffer, s64 index)
{
	if (!index || !pebs_buffer_is_kept(buffer, 0))
		buffer->kept = 0;
}

/**
 * pebs_buffer_keep() - leave a record to the other driver
 * @buffer:	the buffer
 * @offset:	where the record is. Records below it may be overwritten.
 * @size:	its size
 * @not_theirs:	bits to clear in its status
 */
void pebs_buffer_keep(struct pebs_buffer *buffer, u32 offset, u32 size, u64 not_theirs)
{
	u8 *to = buffer->data + buffer->kept;
	u64 status = pebs_load(buffer->data + offset + buffer->status);

	if (offset != buffer->kept)
		memmove(to, buffer->data + offset, size);
	status &= ~not_theirs & (BIT_ULL(PEBS_KEPT_SHIFT) - 1);
	pebs_store(to + buffer->status, status | PEBS_KEPT_MARK << PEBS_KEPT_SHIFT);
	buffer->kept += size;
	if (buffer->kept > buffer->marked)
		buffer->marked = buffer->kept;
}

/* The span must hold sound records only. */
void pebs_buffer_spoil_arch(struct pebs_buffer *buffer, u32 from, u32 top)
{
	u8 *at = buffer->data + from, *end = buffer->data + top;
	u16 size = 1;

	/* Kept records have been packed over the others. */
	if (buffer->kept) {
		memset(buffer->data + buffer->kept, 0, top - buffer->kept);
		return;
	}
	for (; at < end && size; at += size) {
		size = pebs_load(at);
		pebs_store(at, 0);
	}
}

static void force_index(struct pebs_buffer *buffer, u32 to)
{
	while (!buffer->ops->move(buffer, pebs_buffer_peek(buffer), to))
		;
}

/* The last resort. The CPU finds the buffer full meanwhile, so it needs a gap. */
void pebs_buffer_reset(struct pebs_buffer *buffer)
{
	force_index(buffer, buffer->limit);
	memset(buffer->data + buffer->kept, 0, buffer->limit - buffer->kept);
	buffer->dirty = buffer->kept;
	buffer->marked = buffer->kept;
	force_index(buffer, buffer->kept);
}

/*
 * Zero records that were out of step.
 *
 * Return: false if the last was truncated, and its IP is still there beyond
 * @top. The index is then at the limit: only a reset can get at that safely.
 */
bool pebs_buffer_zero_irregular(struct pebs_buffer *buffer, u32 start, u32 top)
{
	u32 last = top - (top - start) % buffer->stride;

	memset(buffer->data + buffer->kept, 0, top - buffer->kept);
	buffer->dirty = buffer->limit;
	return buffer->arch || !pebs_buffer_written(buffer, last) ||
	       !buffer->ops->move(buffer, top, buffer->limit);
}

/*
 * Keep clear of the next PEBS_HEADROOM records that the CPU would write: the
 * index is parked further up while their places are zeroed.
 *
 * Return: false if a record has come. It has been given to @take.
 */
static bool try_zero(struct pebs_buffer *buffer, pebs_span_fn take)
{
	u32 park = PEBS_HEADROOM * buffer->stride, from = 0;

	if (buffer->dirty > park) {
		memset(buffer->data + park, 0, buffer->dirty - park);
		buffer->dirty = park;
	}
	if (buffer->ops->move(buffer, 0, park)) {
		memset(buffer->data, 0, buffer->dirty);
		buffer->dirty = 0;
		buffer->marked = 0;
		if (buffer->ops->move(buffer, park, 0))
			return true;
		from = park;
	}
	pebs_buffer_drain(buffer, from, pebs_buffer_peek(buffer), take);
	return false;
}

/**
 * pebs_buffer_zero() - clear a drained buffer out for a new set of events
 * @buffer:	the buffer; it is left alone while it holds kept records
 * @take:	gets any record that comes meanwhile
 *
 * An index that jumps ahead must not expose the records of earlier events.
 *
 * Return: false if it took a reset, during which records may have been lost.
 */
bool pebs_buffer_zero(struct pebs_buffer *buffer, pebs_span_fn take)
{
	unsigned int tries = ZERO_TRIES;

	/* An index that fell short has left records that no drain has seen. */
	buffer->dirty = pebs_buffer_find_top(buffer, buffer->dirty);
	while (buffer->dirty && !buffer->kept && !try_zero(buffer, take)) {
		if (!--tries) {
			pebs_buffer_reset(buffer);
			return false;
		}
	}
	return true;
}
