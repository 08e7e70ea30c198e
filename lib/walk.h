/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The record walker. It trusts nothing in the buffer: on any bytes it ends,
 * stays in bounds, and gives every record exactly one verdict.
 */
#ifndef PEBS_WALK_H
#define PEBS_WALK_H

#include "record.h"

enum pebs_verdict {
	PEBS_OK,
	PEBS_REPAIRED,
	PEBS_REJECTED,
};

/**
 * struct pebs_walk - a position in a buffer of records
 * @first:	the first record
 * @at:		the next record
 * @end:	first byte past the records
 * @last:	the record that was last returned or stepped over
 * @format:	the record format
 * @compact:	the records lack their registers (PEBS_RAW_COMPACT)
 * @capable:	status bits that stand for PEBS-capable counters
 * @enabled:	those of them that are in use
 * @stride:	the size of adaptive record that the CPU was asked for, if the
 *		caller knows; it gets the walk past a record with a bad size
 * @shape:	the adaptive header that @layout was computed for, or 0
 * @layout:	layout of the record last returned; all absent if that one was
 *		rejected as truncated or for its size
 * @cache:	layouts of architectural records
 */
struct pebs_walk {
	u8			*first;
	u8			*at;
	u8			*end;
	u8			*last;
	unsigned int		format;
	bool			compact;
	u64			capable;
	u64			enabled;
	u32			stride;
	u64			shape;
	struct pebs_layout	layout;
	struct pebs_arch_cache	cache;
};

/**
 * struct pebs_record - one record and its verdict
 * @data:	its bytes, in the buffer
 * @size:	their number. A record that is truncated or has a bad size takes
 *		up the rest of the buffer, unless the next one can be found.
 * @owners:	the counters that it belongs to; for a collision, those it names
 * @verdict:	what to make of it
 * @reason:	why, if it is rejected
 */
struct pebs_record {
	u8			*data;
	size_t			size;
	u64			owners;
	enum pebs_verdict	verdict;
	enum pebs_reason	reason;
};

/* How much of the kernel a record shows. */
enum pebs_side {
	PEBS_SIDE_USER,		/* nothing */
	PEBS_SIDE_KERNEL_DATA,	/* a user instruction with a kernel data address */
	PEBS_SIDE_ENTERING,	/* a user instruction, and kernel state after it */
	PEBS_SIDE_KERNEL,	/* a kernel instruction */
};

void pebs_walk_init(struct pebs_walk *walk, unsigned int format,
		    u64 pebs_enable, bool compact);
bool pebs_walk_next(struct pebs_walk *walk, struct pebs_record *record);
u32 pebs_walk_skip_alike(struct pebs_walk *walk, const struct pebs_record *last,
			 u32 max);
u32 pebs_walk_skip_mixed(struct pebs_walk *walk, const struct pebs_record *last, u64 owners,
			 u32 max);
const char *pebs_verdict_name(enum pebs_verdict verdict);
const char *pebs_reason_name(enum pebs_reason reason);

/* Point an initialised walk at a buffer, which a repair will write to. */
static inline void pebs_walk_start(struct pebs_walk *walk, void *buffer,
				   size_t size)
{
	walk->first = buffer;
	walk->at = buffer;
	walk->end = walk->at + size;
}

static inline bool pebs_in_kernel(u64 address)
{
	return (s64)address < 0;
}

static inline int pebs_next_ip_offset(const struct pebs_layout *layout)
{
	return layout->regs < 0 ? PEBS_ABSENT : layout->regs + 8 * PEBS_REG_IP;
}

/* No format holds the privilege level, so it is inferred from addresses. */
static inline enum pebs_side pebs_record_side(const void *record,
					      const struct pebs_layout *layout)
{
	if (pebs_in_kernel(pebs_field(record, layout->ip)))
		return PEBS_SIDE_KERNEL;
	if (pebs_in_kernel(pebs_field(record, pebs_next_ip_offset(layout))))
		return PEBS_SIDE_ENTERING;
	if (pebs_in_kernel(pebs_field(record, layout->addr)))
		return PEBS_SIDE_KERNEL_DATA;
	return PEBS_SIDE_USER;
}

/* Whether the record may hide an unknown number of others. */
static inline bool pebs_reason_is_gap(enum pebs_reason reason)
{
	return reason == PEBS_REASON_TRUNCATED || reason == PEBS_REASON_BAD_SIZE;
}

#endif /* PEBS_WALK_H */
