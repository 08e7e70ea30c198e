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
#define LBR_ENTRIES	32	/* on every CPU so far */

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
		/* What a misaligned index has stepped over can look like this, too. */
		if (pebs_arch_resync(bytes + at, header) < header)
			break;
		at += header;
	}
	return at;
}

/* Whether a first fragment's length is what its groups take, as far as its header tells. */
static bool length_agrees(u64 header)
{
	u32 size = header & HEADER_LENGTH;
	u32 least = pebs_arch_size((header & HEADER_MEMORY ? PEBS_GROUP_MEMORY : 0) |
				   (header & HEADER_GPR ? PEBS_GROUP_GPR : 0) |
				   (header & HEADER_XMM ? PEBS_GROUP_XMM : 0));

	if (header & (HEADER_WIDE | HEADER_LBR | HEADER_COUNTERS))
		return size > least && size % 8 == 0;
	return size == least;
}

/*
 * Whether these bytes start like a record. One from 64-bit code may claim any size.
 * Without that bit a header is just the top bit and a small number, as a register
 * in an old record may be, so the rest of it must be right.
 */
bool pebs_arch_opens_record(const u8 *bytes, size_t left)
{
	u64 header = left < HEADER_SIZE ? 0 : pebs_load(bytes);

	if ((header & (HEADER_BASIC | ~(HEADER_KNOWN | HEADER_WIDE))) != HEADER_BASIC)
		return false;
	return header & HEADER_64BIT || (length_agrees(header) && !pebs_load(bytes + 8));
}

/* Return: the distance to the next thing that starts like a record, or @left. */
size_t pebs_arch_resync(const u8 *bytes, size_t left)
{
	size_t at;

	for (at = HEADER_SIZE; at < left; at += HEADER_SIZE)
		if (pebs_arch_opens_record(bytes + at, left - at))
			return at;
	return left;
}

/* Return: the length of a record and the filler behind it, even if it is damaged. */
size_t pebs_arch_extent(const u8 *record, size_t left)
{
	struct pebs_layout layout;

	if (pebs_layout_arch(&layout, record, left))
		return pebs_arch_resync(record, left);
	return layout.size + pebs_arch_filler(record + layout.size, left - layout.size);
}

/* Return: the size of a record in one fragment, with these PEBS_GROUP_* groups. */
u32 pebs_arch_size(u32 groups)
{
	return HEADER_SIZE + BASIC_SIZE + (groups & PEBS_GROUP_MEMORY ? MEMORY_SIZE : 0) +
	       (groups & PEBS_GROUP_GPR ? GPR_SIZE : 0) +
	       (groups & PEBS_GROUP_XMM ? XMM_HEADER_SIZE + PEBS_GROUP_XMM_SIZE : 0) +
	       (groups & PEBS_GROUP_LBR ? LBR_HEADER_SIZE + LBR_ENTRIES * PEBS_LBR_SIZE : 0);
}

/* Return: false if these words alone do not decide the layout, or are too many. */
static bool note_headers(struct pebs_arch_shape *shape, const u8 *record)
{
	unsigned int i;
	u32 at = 0;

	for (i = 0; i < PEBS_SHAPE_FRAGMENTS; i++) {
		shape->offset[i] = at;
		shape->header[i] = at < shape->layout.size ? pebs_load(record + at) : 0;
		at += shape->header[i] & HEADER_LENGTH;
	}
	if (at != shape->layout.size || shape->layout.counters >= 0)
		return false;
	if (shape->layout.lbr < 0)
		return true;

	i = shape->header[1] ? 2 : 1;
	if (shape->header[i])
		return false;
	shape->offset[i] = shape->layout.lbr - LBR_HEADER_SIZE + LBR_DEPTH;
	shape->header[i] = pebs_load(record + shape->offset[i]);
	return shape->header[i];
}

/* Return: the layout of a sound record, valid until the next call; else NULL. */
const struct pebs_layout *pebs_arch_lookup(struct pebs_arch_cache *cache,
					   const u8 *record, size_t left)
{
	const int retire = HEADER_SIZE + BASIC_RETIRE;
	struct pebs_layout *layout;
	struct pebs_arch_shape shape;

	layout = left < HEADER_SIZE ? NULL : pebs_arch_cached(cache, record, left);
	if (layout) {
		layout->retire = pebs_load(record + retire) & RETIRE_VALID ? retire : PEBS_ABSENT;
		return layout;
	}

	if (pebs_layout_arch(&cache->other, record, left))
		return NULL;
	cache->met_branches |= cache->other.lbr >= 0;
	shape.layout = cache->other;
	if (shape.layout.ip == PEBS_ARCH_IP && note_headers(&shape, record))
		cache->shapes[cache->victim++ % PEBS_ARCH_SHAPES] = shape;
	return &cache->other;
}

/**
 * pebs_arch_compact() - copy a record without its registers
 * @to:		where to
 * @record:	a sound record
 * @layout:	its layout
 *
 * The copy's headers are corrected, so it reads like any other record.
 *
 * Return: the size of the copy.
 */
size_t pebs_arch_compact(u8 *to, const u8 *record, const struct pebs_layout *layout)
{
	const u8 *end = record + layout->size;
	u8 *start = to;

	while (record < end) {
		u64 header = pebs_load(record);
		u32 size = header & HEADER_LENGTH;
		u32 head = HEADER_SIZE + (header & HEADER_BASIC ? BASIC_SIZE : 0) +
			   (header & HEADER_MEMORY ? MEMORY_SIZE : 0);
		u32 hole = (header & HEADER_GPR ? GPR_SIZE : 0) +
			   (header & HEADER_XMM ? XMM_HEADER_SIZE + PEBS_GROUP_XMM_SIZE : 0);

		memcpy(to, record, head);
		memcpy(to + head, record + head + hole, size - head - hole);
		/* With no bit left, the last fragment would read as filler. */
		header = (header & ~(HEADER_GPR | HEADER_XMM)) - hole;
		pebs_store(to, hole && !(header & ~HEADER_LENGTH) ? header | HEADER_64BIT : header);
		record += size;
		to += size - hole;
	}
	return to - start;
}
