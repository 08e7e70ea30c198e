// SPDX-License-Identifier: GPL-2.0
/*
 * A buffer of architectural PEBS, which two MSRs describe. It is always the
 * kernel driver's. This runs inside the probe of MSR writes, so it uses the
 * accessors that are not traced.
 */
#include <linux/io.h>
#include <linux/mm.h>

#include "buffer.h"
#include "compat.h"

#define BASE_ORDER		GENMASK_ULL(11, 0)

/* Both count units of 16 bytes; with four zero bits below, they count bytes. */
#define INDEX_OFFSET		GENMASK_ULL(26, 4)
#define INDEX_THRESHOLD		GENMASK_ULL(58, 36)
#define THRESHOLD_SHIFT		32
#define INDEX_FULL		BIT_ULL(31)

static s64 pebs_arch_index(struct pebs_buffer *buffer)
{
	u64 value = __rdmsr(PEBS_MSR_ARCH_INDEX);

	buffer->refused = value & INDEX_FULL;
	return value & INDEX_OFFSET;
}

/* An MSR has no compare-and-exchange, so the counters must be stopped. */
static bool pebs_arch_move(struct pebs_buffer *buffer, s64 from, s64 to)
{
	u64 value = __rdmsr(PEBS_MSR_ARCH_INDEX);

	if ((value & INDEX_OFFSET) != from)
		return false;
	pebs_wrmsr_untraced(PEBS_MSR_ARCH_INDEX,
			    (value & ~(INDEX_OFFSET | INDEX_FULL)) | (to & INDEX_OFFSET));
	return true;
}

static u32 pebs_arch_threshold(struct pebs_buffer *buffer)
{
	return (__rdmsr(PEBS_MSR_ARCH_INDEX) & INDEX_THRESHOLD) >> THRESHOLD_SHIFT;
}

static void pebs_arch_set_threshold(struct pebs_buffer *buffer, u32 threshold)
{
	u64 value = __rdmsr(PEBS_MSR_ARCH_INDEX) & ~INDEX_THRESHOLD;

	pebs_wrmsr_untraced(PEBS_MSR_ARCH_INDEX,
			    value | ((u64)threshold << THRESHOLD_SHIFT & INDEX_THRESHOLD));
}

static const struct pebs_buffer_ops pebs_arch_ops = {
	.index		= pebs_arch_index,
	.move		= pebs_arch_move,
	.threshold	= pebs_arch_threshold,
	.set_threshold	= pebs_arch_set_threshold,
};

/* Describe the buffer that the kernel's driver has given this CPU, if any. */
bool pebs_arch_adopt(struct pebs_buffer *buffer)
{
	u64 value = __rdmsr(PEBS_MSR_ARCH_BASE);
	u64 base = value & ~BASE_ORDER;

	if (!base || (value & BASE_ORDER) != get_order(PEBS_BUFFER_BYTES))
		return false;
	*buffer = (struct pebs_buffer){
		.ops = &pebs_arch_ops, .base = base, .data = phys_to_virt(base),
		.limit = PEBS_BUFFER_BYTES, .marked = PEBS_BUFFER_BYTES,
		.dirty = PEBS_BUFFER_BYTES,
	};
	return true;
}
