/* SPDX-License-Identifier: GPL-2.0 */
/* Record layouts: how long a record is, and where its fields are. */
#ifndef PEBS_RECORD_H
#define PEBS_RECORD_H

#include "base.h"

#define PEBS_FORMAT_ADAPTIVE	4	/* the first with a size in each record */
#define PEBS_FORMAT_ARCH	15	/* architectural PEBS */

/* In status words and counter masks, fixed counter n is this bit plus n. */
#define PEBS_FIXED_BASE		32

#define PEBS_MIN_RECORD_SIZE	((u32)sizeof(struct pebs_basic_group))

/* Where these are in an architectural record, whatever its groups. */
#define PEBS_ARCH_IP		16
#define PEBS_ARCH_STATUS	24

/* Why a record was rejected. The values are ABI: pebs_reject carries them. */
enum pebs_reason {
	PEBS_REASON_NONE,
	PEBS_REASON_COLLISION,
	PEBS_REASON_STALE,
	PEBS_REASON_NO_OWNER,
	PEBS_REASON_TRUNCATED,
	PEBS_REASON_BAD_SIZE,
	PEBS_NR_REASONS
};

/* Registers in the order of the adaptive GPR group. */
enum pebs_reg {
	PEBS_REG_FLAGS, PEBS_REG_IP,	/* the next instruction to run */
	PEBS_REG_AX, PEBS_REG_CX, PEBS_REG_DX, PEBS_REG_BX,
	PEBS_REG_SP, PEBS_REG_BP, PEBS_REG_SI, PEBS_REG_DI,
	PEBS_REG_R8, PEBS_REG_R9, PEBS_REG_R10, PEBS_REG_R11,
	PEBS_REG_R12, PEBS_REG_R13, PEBS_REG_R14, PEBS_REG_R15,
	PEBS_NR_REGS
};

/**
 * struct pebs_layout - where the fields of one record are
 * @size:	its length as stored
 * @status:	offset of the status word, or of the applicable counters
 * @ip:		offset of the eventing IP
 * @tsc:	offset of the TSC
 * @addr:	offset of the data address
 * @source:	offset of the data source word
 * @latency:	offset of the latency word
 * @tsx:	offset of the TSX word
 * @retire:	offset of the 16-bit retire latency. In formats 4 to 6 it is
 *		always there, and reads 0 on a CPU that does not measure it.
 * @regs:	offset of the registers; read them with pebs_record_reg()
 * @xmm:	offset of XMM0 to XMM15
 * @lbr:	offset of @nr_lbr branches, each three words: from, to, info
 * @counters:	offset of a counter snapshot; see pebs_record_snapshot()
 * @nr_lbr:	number of branches
 * @fixed:	the record is of format 1 to 3
 * @unknown:	header bits that this code has no meaning for; worth a warning
 *
 * An offset is PEBS_ABSENT if the record lacks the field. Any other lies, with
 * all that it stands for, inside @size. Consecutive records with the same
 * header share a layout, so the walker computes it once for all of them.
 */
struct pebs_layout {
	u32	size;
	int	status;
	int	ip;
	int	tsc;
	int	addr;
	int	source;
	int	latency;
	int	tsx;
	int	retire;
	int	regs;
	int	xmm;
	int	lbr;
	int	counters;
	u16	nr_lbr;
	bool	fixed;
	u64	unknown;
};

#define PEBS_ABSENT		(-1)

#define PEBS_LBR_SIZE		24

/**
 * struct pebs_snapshot - counter values held by a record
 * @counters:	which counters, as in a status word
 * @values:	one word for each, in ascending order of their bits
 * @metrics:	the two topdown words, or NULL
 */
struct pebs_snapshot {
	u64		counters;
	const u8	*values;
	const u8	*metrics;
};

#define PEBS_ARCH_SHAPES	4
#define PEBS_SHAPE_FRAGMENTS	3

/**
 * struct pebs_arch_shape - the layout of architectural records with these headers
 * @header:	the header word of each fragment, then the LBR's depth, if any; then 0
 * @offset:	where each is
 * @layout:	the layout; its size is 0 while the entry is unused
 */
struct pebs_arch_shape {
	u64			header[PEBS_SHAPE_FRAGMENTS];
	u32			offset[PEBS_SHAPE_FRAGMENTS];
	struct pebs_layout	layout;
};

/**
 * struct pebs_arch_cache - the last few layouts, as the CPU takes turns with them
 * @shapes:	the entries
 * @victim:	the one to replace next
 * @met_branches: some record so far has had an LBR group
 * @other:	the layout of the last record whose headers do not decide it
 */
struct pebs_arch_cache {
	struct pebs_arch_shape	shapes[PEBS_ARCH_SHAPES];
	unsigned int		victim;
	bool			met_branches;
	struct pebs_layout	other;
};

/* Return: the cached layout of the record, its retire latency apart, or NULL. */
static __always_inline struct pebs_layout *
pebs_arch_cached(struct pebs_arch_cache *cache, const u8 *record, size_t left)
{
	struct pebs_arch_shape *shape = cache->shapes;
	u64 header = pebs_load(record);

	for (; shape < cache->shapes + PEBS_ARCH_SHAPES && shape->layout.size; shape++) {
		if (shape->header[0] != header || shape->layout.size > left)
			continue;
		if (!shape->header[1] ||
		    (shape->header[1] == pebs_load(record + shape->offset[1]) &&
		     (!shape->header[2] ||
		      shape->header[2] == pebs_load(record + shape->offset[2]))))
			return &shape->layout;
	}
	return NULL;
}

/* Return: the first entry with a single fragment; any entry if there is none. */
static inline const struct pebs_arch_shape *
pebs_arch_plain_shape(const struct pebs_arch_cache *cache)
{
	const struct pebs_arch_shape *shape = cache->shapes;

	while (shape->header[1] && shape < cache->shapes + PEBS_ARCH_SHAPES - 1)
		shape++;
	return shape;
}

static inline bool pebs_format_known(unsigned int format)
{
	return (format >= 1 && format <= 6) || format == PEBS_FORMAT_ARCH;
}

/* The word at an offset from a layout, or 0 if the field is absent. */
static inline u64 pebs_field(const void *record, int offset)
{
	return offset < 0 ? 0 : pebs_load((const u8 *)record + offset);
}

/* The record must have registers. */
static inline u64 pebs_record_reg(const void *record,
				  const struct pebs_layout *layout,
				  enum pebs_reg reg)
{
	/* Fixed formats go AX, BX, CX, DX, SI, DI, BP, SP. */
	static const u8 fixed_order[PEBS_NR_REGS] = {
		0, 1, 2, 4, 5, 3, 9, 8, 6, 7, 10, 11, 12, 13, 14, 15, 16, 17
	};
	unsigned int slot = layout->fixed ? fixed_order[reg] : (u8)reg;

	return pebs_load((const u8 *)record + layout->regs + 8 * slot);
}

static inline u16 pebs_record_retire(const void *record,
				     const struct pebs_layout *layout)
{
	return pebs_field(record, layout->retire) & 0xffff;
}

/* What decides an adaptive layout: the header word less its retire latency. */
static inline u64 pebs_adaptive_shape(const void *record)
{
	return pebs_load(record) & ~(0xffffULL << 32);
}

void pebs_layout_clear(struct pebs_layout *layout);
void pebs_layout_fixed(struct pebs_layout *layout, unsigned int format,
		       bool compact);
enum pebs_reason pebs_layout_adaptive(struct pebs_layout *layout,
				      const u8 *record, size_t left,
				      unsigned int format, bool compact);
enum pebs_reason pebs_layout_arch(struct pebs_layout *layout,
				  const u8 *record, size_t left);
const struct pebs_layout *pebs_arch_lookup(struct pebs_arch_cache *cache,
					   const u8 *record, size_t left);
size_t pebs_arch_filler(const u8 *bytes, size_t left);
bool pebs_arch_opens_record(const u8 *bytes, size_t left);
size_t pebs_arch_resync(const u8 *bytes, size_t left);
size_t pebs_arch_extent(const u8 *record, size_t left);
u32 pebs_arch_size(u32 groups);
size_t pebs_arch_compact(u8 *to, const u8 *record, const struct pebs_layout *layout);
u32 pebs_adaptive_size(u32 groups);
u32 pebs_snapshot_size(const u8 *group, size_t left);
void pebs_record_snapshot(const void *record, const struct pebs_layout *layout,
			  struct pebs_snapshot *snapshot);

#endif /* PEBS_RECORD_H */
