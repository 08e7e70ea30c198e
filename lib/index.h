/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A buffer that the CPU is writing to: finding its records, even when its index
 * is broken, and giving the space back. It touches no register itself, so it
 * can be tested anywhere.
 */
#ifndef PEBS_INDEX_H
#define PEBS_INDEX_H

#include "record.h"

/* Room above the threshold, for records that come before the interrupt does. */
#define PEBS_HEADROOM	16

#define PEBS_KEPT_SHIFT	48
#define PEBS_KEPT_MARK	0x003eULL

struct pebs_buffer;

/**
 * struct pebs_buffer_ops - one kind of buffer; all offsets are from its base
 * @index:	for pebs_buffer_peek(), unless the index is in memory
 * @move:	change the index, unless it is no longer @from: a record has come
 * @threshold:	the index at which the CPU interrupts
 * @set_threshold: change that; the counters must be stopped
 */
struct pebs_buffer_ops {
	s64	(*index)(struct pebs_buffer *buffer);
	bool	(*move)(struct pebs_buffer *buffer, s64 from, s64 to);
	u32	(*threshold)(struct pebs_buffer *buffer);
	void	(*set_threshold)(struct pebs_buffer *buffer, u32 threshold);
};

/**
 * struct pebs_buffer - the buffer of one CPU
 * @ops:	its kind
 * @area:	for @ops: the DS area, if that kind has one
 * @index:	the word in memory that has the address of the next record, or NULL
 * @base:	the address by which the CPU knows the buffer
 * @data:	the buffer itself
 * @limit:	its size
 * @stride:	the size of the records that the CPU has been asked for.
 *		Architectural records can be larger.
 * @ip:		where the eventing IP is in a record
 * @status:	where the status is
 * @kept:	the records below this offset are another driver's, and have been
 *		checked. That driver rewinds the index when it has read them.
 * @marked:	from this offset on, no record has been kept since the buffer was zeroed
 * @dirty:	the buffer is all zeroes from this offset on
 * @arch:	the records are those of architectural PEBS
 * @refused:	set by @ops->index(): the CPU says that a record found no room
 */
struct pebs_buffer {
	const struct pebs_buffer_ops	*ops;
	void				*area;
	const u64			*index;
	unsigned long			base;
	u8				*data;
	u32				limit;
	u32				stride;
	u32				ip;
	u32				status;
	u32				kept;
	u32				marked;
	u32				dirty;
	bool				arch;
	bool				refused;
};

/**
 * struct pebs_span - records that have not been seen before
 * @from:	the offset of the first
 * @top:	the offset behind the last
 * @wild:	the index was broken, so @top comes from the records themselves
 * @full:	there is no room for another
 */
struct pebs_span {
	u32	from;
	u32	top;
	bool	wild;
	bool	full;
};

/*
 * Deals with a span, and may call pebs_buffer_keep().
 * Return: whether it held nothing but whole records of the expected size.
 */
typedef bool (*pebs_span_fn)(struct pebs_buffer *buffer, const struct pebs_span *span);

void pebs_buffer_set_layout(struct pebs_buffer *buffer, unsigned int format, u32 stride);
bool pebs_buffer_written(const struct pebs_buffer *buffer, u32 offset);
bool pebs_buffer_beyond(struct pebs_buffer *buffer, u32 offset);
void pebs_buffer_check_kept(struct pebs_buffer *buffer, s64 index);
void pebs_buffer_keep(struct pebs_buffer *buffer, u32 offset, u32 size, u64 not_theirs);
bool pebs_buffer_zero(struct pebs_buffer *buffer, pebs_span_fn take);

/* Whether anything may have been written since the buffer was last zeroed. */
static inline bool pebs_buffer_is_used(const struct pebs_buffer *buffer)
{
	return buffer->dirty || pebs_load(buffer->data + buffer->ip);
}

/* Return: where the CPU would write next. This may be any number. */
static __always_inline s64 pebs_buffer_peek(struct pebs_buffer *buffer)
{
	if (buffer->index)
		return __atomic_load_n(buffer->index, __ATOMIC_RELAXED) - buffer->base;
	return buffer->ops->index(buffer);
}

/* The longer steps of pebs_buffer_drain(). */
u32 pebs_buffer_find_top(const struct pebs_buffer *buffer, u32 top);
bool pebs_buffer_zero_irregular(struct pebs_buffer *buffer, u32 start, u32 top);
void pebs_buffer_spoil_arch(struct pebs_buffer *buffer, u32 from, u32 top);
void pebs_buffer_reset(struct pebs_buffer *buffer);

/* Return: the index. Whatever lies between @buffer->kept and there is new. */
static inline s64 pebs_buffer_index(struct pebs_buffer *buffer)
{
	s64 index = pebs_buffer_peek(buffer);

	if (buffer->kept)
		pebs_buffer_check_kept(buffer, index);
	return index;
}

static inline bool pebs_buffer_pending(struct pebs_buffer *buffer)
{
	s64 index = pebs_buffer_index(buffer);

	return index != buffer->kept;
}

/* Garbage can look like the mark, so that counts only where we may have put one. */
static inline bool pebs_buffer_is_kept(const struct pebs_buffer *buffer, u32 offset)
{
	return offset < buffer->marked &&
	       pebs_load(buffer->data + offset + buffer->status) >> PEBS_KEPT_SHIFT ==
	       PEBS_KEPT_MARK;
}

static inline bool pebs_buffer_has_new_ip(const struct pebs_buffer *buffer, u32 offset)
{
	return pebs_load(buffer->data + offset + buffer->ip) &&
	       !pebs_buffer_is_kept(buffer, offset);
}

/* An index must be in bounds, and must not have jumped over whole records. */
static __always_inline bool pebs_index_credible(const struct pebs_buffer *buffer, u32 from,
						s64 index)
{
	if (index < from || index > buffer->limit)
		return false;
	return index == from || buffer->arch || (u32)(index - from) % buffer->stride ||
	       pebs_buffer_has_new_ip(buffer, index - buffer->stride);
}

static __always_inline void pebs_buffer_spoil(struct pebs_buffer *buffer, u32 from, u32 top)
{
	u8 *first = buffer->data + buffer->kept + buffer->ip;
	u8 *ip = buffer->data + top + buffer->ip;
	size_t stride = buffer->stride;

	if (buffer->arch) {
		pebs_buffer_spoil_arch(buffer, from, top);
		return;
	}
	for (first += stride; ip >= first; ) {
		ip -= stride;
		pebs_store(ip, 0);
	}
}

/**
 * pebs_buffer_drain() - give each new record to @take once, and free its space
 * @buffer:	the buffer
 * @start:	where the new records start
 * @index:	the index, as it was just read
 * @take:	a constant, so that an interrupt's whole path is one function
 *
 * A record can come at any moment: from a counter that has just stopped, or one
 * that the kernel's driver starts in an NMI. So only what lies below the index
 * is spoilt, and the index is rewound only if it has not moved. Each turn starts
 * further up. A wild or short index takes a reset instead.
 */
static __always_inline void pebs_buffer_drain(struct pebs_buffer *buffer, u32 start, s64 index,
					      pebs_span_fn take)
{
	struct pebs_span span = { .top = start };
	bool regular = true;

	for (;; index = pebs_buffer_peek(buffer)) {
		span.from = span.top;
		span.wild = !pebs_index_credible(buffer, span.from, index);
		span.top = span.wild ? pebs_buffer_find_top(buffer, span.from) : index;
		span.full = buffer->arch ? buffer->refused :
					   buffer->limit - span.top < buffer->stride;
		regular &= take(buffer, &span);
		if (regular && !span.wild) {
			pebs_buffer_spoil(buffer, span.from, span.top);
		} else if (span.wild || !pebs_buffer_zero_irregular(buffer, start, span.top)) {
			pebs_buffer_reset(buffer);
			return;
		}
		if (buffer->ops->move(buffer, index, buffer->kept))
			break;
	}
	if (span.top > buffer->dirty)
		buffer->dirty = span.top;
}

#endif /* PEBS_INDEX_H */
