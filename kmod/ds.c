// SPDX-License-Identifier: GPL-2.0
/*
 * A buffer that the DS area describes: record formats 2 to 6. Its bounds are
 * kept apart from the area, where the CPU could spoil them.
 */
#include <linux/mm.h>

#include "buffer.h"
#include "compat.h"

struct pebs_ds_area {
	u64	bts[4];
	u64	base;
	u64	index;
	u64	maximum;
	u64	threshold;
	u64	reset[48];
};

static struct pebs_ds_area *pebs_ds_area(const struct pebs_buffer *buffer)
{
	return buffer->area;
}

/* One instruction, so no record can come between the test and the store. */
static bool pebs_ds_move(struct pebs_buffer *buffer, s64 from, s64 to)
{
	u64 old = buffer->base + from;

	return cmpxchg_local(&pebs_ds_area(buffer)->index, old, buffer->base + to) == old;
}

static u32 pebs_ds_threshold(struct pebs_buffer *buffer)
{
	return READ_ONCE(pebs_ds_area(buffer)->threshold) - buffer->base;
}

static void pebs_ds_set_threshold(struct pebs_buffer *buffer, u32 threshold)
{
	WRITE_ONCE(pebs_ds_area(buffer)->threshold, buffer->base + threshold);
}

static const struct pebs_buffer_ops pebs_ds_ops = {
	.move		= pebs_ds_move,
	.threshold	= pebs_ds_threshold,
	.set_threshold	= pebs_ds_set_threshold,
};

/**
 * pebs_ds_create() - describe a buffer of our own; it has no room until given a limit
 * @buffer:	the result
 * @area:	an idle DS area
 * @base:	the address that the CPU is to write to
 * @data:	the same memory, zeroed, as we are to read it
 */
void pebs_ds_create(struct pebs_buffer *buffer, void *area, unsigned long base, void *data)
{
	*buffer = (struct pebs_buffer){
		.ops = &pebs_ds_ops, .area = area, .base = base, .data = data,
	};
	buffer->index = &pebs_ds_area(buffer)->index;
	*pebs_ds_area(buffer) = (struct pebs_ds_area){
		.base = base, .index = base, .maximum = base,
	};
}

/* Leave the area as the kernel's driver expects to find it. */
void pebs_ds_destroy(struct pebs_buffer *buffer)
{
	if (buffer->area)
		memset(buffer->area, 0, sizeof(struct pebs_ds_area));
	memset(buffer, 0, sizeof(*buffer));
}

void pebs_ds_set_limit(struct pebs_buffer *buffer, u32 limit)
{
	buffer->limit = limit;
	pebs_ds_area(buffer)->maximum = buffer->base + limit;
}

/* Where the fixed counters' values start is all that tells format 5 from 4. */
void pebs_ds_set_reload(struct pebs_buffer *buffer, unsigned int format, unsigned int slot,
			u64 value)
{
	if (slot >= PEBS_FIXED_BASE && format < 5)
		slot -= PEBS_FIXED_BASE - 8;
	pebs_ds_area(buffer)->reset[slot] = value;
}

/* Describe the buffer that the kernel's driver has given this CPU, if any. */
bool pebs_ds_adopt(struct pebs_buffer *buffer)
{
	struct pebs_ds_area *area = (void *)__rdmsr(MSR_IA32_DS_AREA);
	u64 limit = area ? area->maximum - area->base : 0;

	if (limit < SZ_16K || limit > PEBS_BUFFER_BYTES)
		return false;
	*buffer = (struct pebs_buffer){
		.ops = &pebs_ds_ops, .area = area, .index = &area->index, .base = area->base,
		.data = (u8 *)area->base, .limit = limit, .marked = limit, .dirty = limit,
	};
	return true;
}
