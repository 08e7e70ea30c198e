// SPDX-License-Identifier: GPL-2.0
/* Layouts of the records that go to a DS buffer: formats 1 to 6. */
#include "record.h"

#define TAIL(field)	((int)offsetof(struct pebs_fixed_tail, field))
#define BASIC(field)	((int)offsetof(struct pebs_basic_group, field))
#define MEMORY(field)	((int)offsetof(struct pebs_memory_group, field))

#define GROUPS_REGS	(PEBS_GROUP_GPR | PEBS_GROUP_XMM)
#define GROUPS_SNAPSHOT	(PEBS_GROUP_COUNTERS | PEBS_GROUP_METRICS)
#define GROUPS_FORMAT4	(PEBS_GROUP_MEMORY | GROUPS_REGS | PEBS_GROUP_LBR)
#define GROUPS_LBR_SHIFT 24
#define GROUPS_LBR_DEPTH (0xffU << GROUPS_LBR_SHIFT)

#define SNAPSHOT_HEADER_SIZE	16
#define SNAPSHOT_HAS_METRICS	3

void pebs_layout_clear(struct pebs_layout *layout)
{
	*layout = (struct pebs_layout){
		.status = PEBS_ABSENT, .ip = PEBS_ABSENT, .tsc = PEBS_ABSENT,
		.addr = PEBS_ABSENT, .source = PEBS_ABSENT,
		.latency = PEBS_ABSENT, .tsx = PEBS_ABSENT,
		.retire = PEBS_ABSENT, .regs = PEBS_ABSENT, .xmm = PEBS_ABSENT,
		.lbr = PEBS_ABSENT, .counters = PEBS_ABSENT,
	};
}

/* The layout that all records of format 1, 2 or 3 share. */
void pebs_layout_fixed(struct pebs_layout *layout, unsigned int format,
		       bool compact)
{
	int tail = compact ? 0 : PEBS_FIXED_REGS_SIZE;

	pebs_layout_clear(layout);
	layout->fixed = true;
	layout->regs = compact ? PEBS_ABSENT : 0;
	layout->status = tail + TAIL(status);
	layout->addr = tail + TAIL(addr);
	layout->source = tail + TAIL(source);
	layout->latency = tail + TAIL(latency);
	layout->size = tail + TAIL(ip);
	if (format >= 2) {
		layout->ip = tail + TAIL(ip);
		layout->tsx = tail + TAIL(tsx);
		layout->size = tail + TAIL(tsc);
	}
	if (format >= 3) {
		layout->tsc = tail + TAIL(tsc);
		layout->size = tail + sizeof(struct pebs_fixed_tail);
	}
}

static u32 lbr_depth(u32 groups)
{
	return groups & PEBS_GROUP_LBR ? (groups >> GROUPS_LBR_SHIFT) + 1 : 0;
}

/* Size of an adaptive record with these groups, less any counter snapshot. */
u32 pebs_adaptive_size(u32 groups)
{
	u32 size = sizeof(struct pebs_basic_group);

	if (groups & PEBS_GROUP_MEMORY)
		size += sizeof(struct pebs_memory_group);
	if (groups & PEBS_GROUP_GPR)
		size += PEBS_GROUP_GPR_SIZE;
	if (groups & PEBS_GROUP_XMM)
		size += PEBS_GROUP_XMM_SIZE;
	return size + lbr_depth(groups) * PEBS_LBR_SIZE;
}

static bool snapshot_has_metrics(const u8 *group)
{
	return (u32)pebs_load(group + 8) == SNAPSHOT_HAS_METRICS;
}

/* Size of the snapshot at @group, of which @left bytes may be read. */
u32 pebs_snapshot_size(const u8 *group, size_t left)
{
	if (left < SNAPSHOT_HEADER_SIZE)
		return SNAPSHOT_HEADER_SIZE;
	return SNAPSHOT_HEADER_SIZE + 8 * pebs_count_bits(pebs_load(group)) +
	       (snapshot_has_metrics(group) ? 16 : 0);
}

/* The record must have a snapshot. */
void pebs_record_snapshot(const void *record, const struct pebs_layout *layout,
			  struct pebs_snapshot *snapshot)
{
	const u8 *group = (const u8 *)record + layout->counters;

	snapshot->counters = pebs_load(group);
	snapshot->values = group + SNAPSHOT_HEADER_SIZE;
	snapshot->metrics = NULL;
	if (snapshot_has_metrics(group))
		snapshot->metrics = snapshot->values +
				    8 * pebs_count_bits(snapshot->counters);
}

static void place_groups(struct pebs_layout *layout, u32 groups)
{
	int at = sizeof(struct pebs_basic_group);

	layout->retire = BASIC(retire_latency);
	layout->ip = BASIC(ip);
	layout->status = BASIC(status);
	layout->tsc = BASIC(tsc);
	if (groups & PEBS_GROUP_MEMORY) {
		layout->addr = at + MEMORY(addr);
		layout->source = at + MEMORY(source);
		layout->latency = at + MEMORY(latency);
		layout->tsx = at + MEMORY(tsx);
		at += sizeof(struct pebs_memory_group);
	}
	if (groups & PEBS_GROUP_GPR) {
		layout->regs = at;
		at += PEBS_GROUP_GPR_SIZE;
	}
	if (groups & PEBS_GROUP_XMM) {
		layout->xmm = at;
		at += PEBS_GROUP_XMM_SIZE;
	}
	if (groups & PEBS_GROUP_LBR) {
		layout->lbr = at;
		layout->nr_lbr = lbr_depth(groups);
		at += layout->nr_lbr * PEBS_LBR_SIZE;
	}
	if (groups & GROUPS_SNAPSHOT)
		layout->counters = at;
}

/**
 * pebs_layout_adaptive() - lay out one record of format 4, 5 or 6
 * @layout:	the result; on failure all is absent and the size is 0
 * @record:	its first byte
 * @left:	bytes that may be read from there
 * @format:	the record format
 * @compact:	the register groups were left out
 *
 * A record states its length twice, as a size and as a list of groups. Where
 * the two disagree, neither tells where the next record starts. The exception
 * is a group that this code does not know: it may make the record longer.
 *
 * Return: PEBS_REASON_NONE, or why the record cannot be read.
 */
enum pebs_reason pebs_layout_adaptive(struct pebs_layout *layout,
				      const u8 *record, size_t left,
				      unsigned int format, bool compact)
{
	u32 known = GROUPS_FORMAT4 | GROUPS_LBR_DEPTH;
	u32 groups, unknown, size, need, omitted = 0;

	pebs_layout_clear(layout);
	if (left < 8)
		return PEBS_REASON_TRUNCATED;

	if (format >= 6)
		known |= GROUPS_SNAPSHOT;
	groups = (u32)pebs_load(record) & known;
	unknown = (u32)pebs_load(record) & ~known;
	size = pebs_load(record) >> 48;

	need = pebs_adaptive_size(groups);
	if (size % 8 || size < need)
		return PEBS_REASON_BAD_SIZE;
	if (compact) {
		groups &= ~GROUPS_REGS;
		omitted = need - pebs_adaptive_size(groups);
	}
	size -= omitted;
	need -= omitted;

	if (groups & GROUPS_SNAPSHOT) {
		if (size < need + SNAPSHOT_HEADER_SIZE)
			return PEBS_REASON_BAD_SIZE;
		if (left < need + SNAPSHOT_HEADER_SIZE)
			return PEBS_REASON_TRUNCATED;
		need += pebs_snapshot_size(record + need, left - need);
	}
	if (size < need || (size > need && !unknown))
		return PEBS_REASON_BAD_SIZE;
	if (size > left)
		return PEBS_REASON_TRUNCATED;

	place_groups(layout, groups);
	layout->size = size;
	layout->unknown = unknown;
	return PEBS_REASON_NONE;
}
