// SPDX-License-Identifier: GPL-2.0
/*
 * Layout of architectural PEBS records. One record is a chain of fragments,
 * each with its own header and some of the groups.
 */
#include "record.h"

#define HEADER_SIZE	16

#define HEADER_LENGTH	0xffffULL
#define HEADER_64BIT	BIT_ULL(30)
#define HEADER_MORE	BIT_ULL(31)
#define HEADER_COUNTERS	(0x1fULL << 35)
#define HEADER_LBR_SHIFT 40
#define HEADER_LBR	(3ULL << HEADER_LBR_SHIFT)
#define HEADER_XMM	BIT_ULL(49)
#define HEADER_WIDE	(BIT_ULL(50) | (7ULL << 53))	/* YMM, opmask, ZMM */
#define HEADER_GPR	BIT_ULL(61)
#define HEADER_MEMORY	BIT_ULL(62)
#define HEADER_BASIC	BIT_ULL(63)
#define HEADER_KNOWN	(HEADER_LENGTH | HEADER_64BIT | HEADER_MORE |	\
			 HEADER_COUNTERS | HEADER_LBR | HEADER_XMM |	\
			 HEADER_GPR | HEADER_MEMORY | HEADER_BASIC)

#define BASIC_SIZE	48
#define BASIC_RETIRE	24
#define RETIRE_VALID	BIT_ULL(16)
#define MEMORY_SIZE	64
#define GPR_SIZE	160
#define XMM_HEADER_SIZE	16
#define LBR_HEADER_SIZE	48
#define LBR_DEPTH	16
#define LBR_VARIABLE	3

/* Far more than every group in a fragment of its own; keeps offsets small. */
#define MAX_RECORD_SIZE	0x10000

struct fragment {
	const u8	*record;
	u64		header;
	u32		at;	/* offsets from the record's start */
	u32		end;
	bool		overrun;
};

/* Return: the offset of the next @size bytes, if the fragment has them. */
static int take(struct fragment *frag, u32 size)
{
	int at = frag->at;

	if (frag->overrun || size > frag->end - frag->at) {
		frag->overrun = true;
		return PEBS_ABSENT;
	}
	frag->at += size;
	return at;
}

static void place_basic(struct pebs_layout *layout, struct fragment *frag)
{
	int at = take(frag, BASIC_SIZE);

	if (at < 0)
		return;
	layout->ip = at;
	layout->status = at + 8;
	layout->tsc = at + 16;
	if (pebs_load(frag->record + at + BASIC_RETIRE) & RETIRE_VALID)
		layout->retire = at + BASIC_RETIRE;
}

static void place_lbr(struct pebs_layout *layout, struct fragment *frag)
{
	u32 code = (frag->header & HEADER_LBR) >> HEADER_LBR_SHIFT;
	int at = take(frag, LBR_HEADER_SIZE);

	if (at < 0)
		return;
	layout->nr_lbr = code == LBR_VARIABLE ?
			 frag->record[at + LBR_DEPTH] : 8 * code;
	layout->lbr = take(frag, layout->nr_lbr * PEBS_LBR_SIZE);
}

/* Return: whether the fragment's length agrees with its groups. */
static bool place_fragment(struct pebs_layout *layout, struct fragment *frag)
{
	u64 header = frag->header;

	if (header & HEADER_BASIC)
		place_basic(layout, frag);
	if (header & HEADER_MEMORY) {
		layout->addr = take(frag, MEMORY_SIZE);
		layout->source = layout->addr + 40;
		layout->latency = layout->addr + 48;
		layout->tsx = layout->addr + 56;
	}
	if (header & HEADER_GPR)
		layout->regs = take(frag, GPR_SIZE);
	if (header & HEADER_XMM) {
		take(frag, XMM_HEADER_SIZE);
		layout->xmm = take(frag, PEBS_GROUP_XMM_SIZE);
	}

	/* Wide vectors come next, and their size is not known here. */
	layout->unknown |= header & ~HEADER_KNOWN;
	if (header & HEADER_WIDE)
		return !frag->overrun;

	if (header & HEADER_LBR)
		place_lbr(layout, frag);
	if (header & HEADER_COUNTERS)
		layout->counters = take(frag, pebs_snapshot_size(frag->record + frag->at,
								 frag->end - frag->at));

	/* The CPU's write offset counts 16-byte units, so allow for padding. */
	return !frag->overrun &&
	       (frag->end - frag->at < 16 || header & ~HEADER_KNOWN);
}

static enum pebs_reason place_chain(struct pebs_layout *layout,
				    const u8 *record, size_t left)
{
	struct fragment frag = { .record = record };
	bool filler;

	do {
		u32 start = frag.end, size;

		if (left - start < HEADER_SIZE)
			return PEBS_REASON_TRUNCATED;
		frag.header = pebs_load(record + start);
		size = frag.header & HEADER_LENGTH;
		if (size < HEADER_SIZE || size % 8 ||
		    start + size > MAX_RECORD_SIZE)
			return PEBS_REASON_BAD_SIZE;
		if (size > left - start)
			return PEBS_REASON_TRUNCATED;
		frag.at = start + HEADER_SIZE;
		frag.end = start + size;

		filler = !(frag.header & ~HEADER_LENGTH);
		if (filler)
			continue;
		/* The basic group opens a record, and nothing else does. */
		if ((frag.header & HEADER_BASIC ? layout->ip >= 0 : layout->ip < 0) ||
		    !place_fragment(layout, &frag))
			return PEBS_REASON_BAD_SIZE;
	} while (filler || frag.header & HEADER_MORE);

	layout->size = frag.end;
	return PEBS_REASON_NONE;
}

/* Like pebs_layout_adaptive(), for a whole chain of fragments. */
enum pebs_reason pebs_layout_arch(struct pebs_layout *layout,
				  const u8 *record, size_t left)
{
	enum pebs_reason reason;

	pebs_layout_clear(layout);
	reason = place_chain(layout, record, left);
	if (reason)
		pebs_layout_clear(layout);
	return reason;
}

/* Return: the length of the null fragments that @bytes starts with. */
size_t pebs_arch_filler(const u8 *bytes, size_t left)
{
	size_t at = 0;

	while (left - at >= HEADER_SIZE) {
		u64 header = pebs_load(bytes + at);

		if (header & ~HEADER_LENGTH || header < HEADER_SIZE ||
		    header % 8 || header > left - at)
			break;
		at += header;
	}
	return at;
}
