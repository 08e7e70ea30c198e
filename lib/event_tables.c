// SPDX-License-Identifier: GPL-2.0
/* Event codes and counter rules for each core. A config is umask << 8 | event. */
#include "events.h"

#define G(name)		[PEBS_GENERIC_##name]

#define MEMORY_OPS							\
	G(LOADS) = 0x81d0, G(STORES) = 0x82d0,				\
	G(TLB_LOAD_MISSES) = 0x11d0, G(TLB_STORE_MISSES) = 0x12d0
#define BIG_CORE							\
	MEMORY_OPS, G(LOAD_LATENCY) = 0x01cd,				\
	G(L1_MISSES) = 0x08d1, G(L2_MISSES) = 0x10d1, G(L3_MISSES) = 0x20d1
#define ARCHITECTURAL							\
	G(INSTRUCTIONS) = 0x00c0, G(CYCLES) = 0x003c,			\
	G(BRANCHES) = 0x00c4, G(BRANCH_MISSES) = 0x00c5
/* Before Ice Lake the architectural codes write no records. */
#define PRECISE_TWINS							\
	G(INSTRUCTIONS) = 0x01c0, G(BRANCHES) = 0x04c4, G(BRANCH_MISSES) = 0x04c5
#define SMALL_CORE							\
	ARCHITECTURAL, MEMORY_OPS
#define SMALL_CORE_LATENCY						\
	G(LOAD_LATENCY) = 0x05d0, G(STORE_LATENCY) = 0x06d0

/* Cycles there are "fewer than 16 retired", which holds in every cycle. */
static const u32 generic_configs[PEBS_NR_CORES][PEBS_NR_GENERIC] = {
	[PEBS_CORE_HASWELL]	 = { BIG_CORE, PRECISE_TWINS, G(CYCLES) = 0x108001c2 },
	[PEBS_CORE_BROADWELL]	 = { BIG_CORE, PRECISE_TWINS, G(CYCLES) = 0x108001c2 },
	[PEBS_CORE_SKYLAKE]	 = { BIG_CORE, PRECISE_TWINS, G(CYCLES) = 0x108000c0 },
	[PEBS_CORE_ICELAKE]	 = { BIG_CORE, ARCHITECTURAL },
	[PEBS_CORE_GOLDEN_COVE]	 = { BIG_CORE, ARCHITECTURAL, G(STORE_LATENCY) = 0x02cd },
	[PEBS_CORE_REDWOOD_COVE] = { BIG_CORE, ARCHITECTURAL, G(STORE_LATENCY) = 0x02cd },
	[PEBS_CORE_LION_COVE]	 = { BIG_CORE, ARCHITECTURAL, G(STORE_LATENCY) = 0x02cd },
	[PEBS_CORE_TREMONT]	 = { SMALL_CORE, G(L1_MISSES) = 0x08d1,
				     G(L2_MISSES) = 0x10d1, G(L3_MISSES) = 0x80d1 },
	[PEBS_CORE_GRACEMONT]	 = { SMALL_CORE, SMALL_CORE_LATENCY, G(L1_MISSES) = 0x08d1,
				     G(L2_MISSES) = 0x10d1, G(L3_MISSES) = 0x80d1 },
	[PEBS_CORE_CRESTMONT]	 = { SMALL_CORE, SMALL_CORE_LATENCY, G(L1_MISSES) = 0x40d1,
				     G(L2_MISSES) = 0x80d1 },
};

u32 pebs_generic_config(enum pebs_core core, unsigned int generic)
{
	return generic < PEBS_NR_GENERIC ? generic_configs[core][generic] : 0;
}

/* Any other event counts on these cores, but never writes a record. */
struct capable {
	u8	event;
	u8	umasks[9];	/* ends with 0 */
};

static const struct capable haswell_capable[] = {
	{ 0xc0, { 0x01 } },
	{ 0xc2, { 0x01, 0x02 } },
	{ 0xc4, { 0x01, 0x02, 0x04, 0x08, 0x20 } },
	{ 0xc5, { 0x01, 0x04, 0x08, 0x20 } },
	{ 0xc8, { 0x04 } },
	{ 0xc9, { 0x04 } },
	{ 0xcd, { 0x01 } },
	{ 0xd0, { 0x11, 0x12, 0x21, 0x41, 0x42, 0x81, 0x82 } },
	{ 0xd1, { 0x01, 0x02, 0x04, 0x08, 0x10, 0x20, 0x40 } },
	{ 0xd2, { 0x01, 0x02, 0x04, 0x08 } },
	{ 0xd3, { 0x01, 0x04, 0x10, 0x20 } },
	{ 0 }
};

static const struct capable skylake_capable[] = {
	{ 0xc0, { 0x01, 0x02 } },
	{ 0xc1, { 0x3f } },
	{ 0xc4, { 0x01, 0x02, 0x04, 0x08, 0x20, 0x40 } },
	{ 0xc5, { 0x01, 0x02, 0x04, 0x08, 0x20 } },
	{ 0xc6, { 0x01 } },
	{ 0xc8, { 0x04 } },
	{ 0xc9, { 0x04 } },
	{ 0xcd, { 0x01 } },
	{ 0xd0, { 0x11, 0x12, 0x21, 0x41, 0x42, 0x81, 0x82, 0x83 } },
	{ 0xd1, { 0x01, 0x02, 0x04, 0x08, 0x10, 0x20, 0x40, 0x80 } },
	{ 0xd2, { 0x01, 0x02, 0x04, 0x08 } },
	{ 0xd3, { 0x01, 0x02, 0x04, 0x08, 0x10 } },
	{ 0xd4, { 0x04 } },
	{ 0 }
};

/* Whether the event and umask of @config write records on this core. */
bool pebs_can_sample(enum pebs_core core, u32 config)
{
	u8 event = config & 0xff, umask = config >> 8 & 0xff;
	const struct capable *row;
	const u8 *listed;

	if (core == PEBS_CORE_UNKNOWN || core >= PEBS_CORE_ICELAKE)
		return true;
	/* Haswell has no precise event for mispredicted returns. */
	if (core == PEBS_CORE_HASWELL && event == 0xc5 && umask == 0x08)
		return false;

	row = core == PEBS_CORE_SKYLAKE ? skylake_capable : haswell_capable;
	for (; row->event; row++)
		for (listed = row->umasks; *listed; listed++)
			if (row->event == event && *listed == umask)
				return true;
	return false;
}

/* The first rule that matches gives the counters. The last matches all. */
struct rule {
	u8	first;
	u8	last;
	short	umask;
	u8	counters;
};

#define ANY_UMASK			(-1)
#define CODE(event, umask, counters)	{ (event), (event), (umask), (counters) }
#define RANGE(first, last, counters)	{ (first), (last), ANY_UMASK, (counters) }
#define OTHERS(counters)		RANGE(0x00, 0xff, counters)

static const struct rule haswell_rules[] = {
	CODE(0x48, 0x01, 0x04),
	CODE(0xa3, 0x08, 0x04),
	CODE(0xa3, 0x0c, 0x04),
	CODE(0xa3, 0x04, 0x0f),
	CODE(0xc0, 0x01, 0x02),
	RANGE(0xcd, 0xcd, 0x08),
	RANGE(0xd0, 0xd3, 0x0f),
	OTHERS(0xff),
};

static const struct rule skylake_rules[] = {
	CODE(0xc0, 0x01, 0x02),
	RANGE(0xc6, 0xc6, 0x0f),
	RANGE(0xcd, 0xd4, 0x0f),
	OTHERS(0xff),
};

static const struct rule icelake_rules[] = {
	RANGE(0x03, 0x0a, 0x0f),
	RANGE(0x1f, 0x28, 0x0f),
	RANGE(0x32, 0x32, 0x0f),
	RANGE(0x48, 0x56, 0x0f),
	RANGE(0x60, 0x8b, 0x0f),
	RANGE(0xa3, 0xa3, 0x0f),
	RANGE(0xa8, 0xb0, 0x0f),
	RANGE(0xb7, 0xbd, 0x0f),
	RANGE(0xd0, 0xe6, 0x0f),
	RANGE(0xef, 0xf4, 0x0f),
	OTHERS(0xff),
};

static const struct rule golden_cove_rules[] = {
	RANGE(0x2e, 0x2e, 0xff),
	RANGE(0x3c, 0x3c, 0xff),
	RANGE(0x01, 0x8f, 0x0f),
	RANGE(0xa3, 0xa3, 0x0f),
	CODE(0xa4, 0x04, 0x01),
	CODE(0xa4, 0x08, 0x01),
	RANGE(0xc0, 0xc0, 0xfe),
	CODE(0xcd, 0x01, 0xfe),
	CODE(0xcd, 0x02, 0x01),
	RANGE(0xce, 0xce, 0x01),
	RANGE(0xd0, 0xdf, 0x0f),
	OTHERS(0xff),
};

static const struct rule lion_cove_rules[] = {
	RANGE(0x20, 0x20, 0x0f),
	CODE(0xcd, 0x01, 0xfc),
	CODE(0xcd, 0x02, 0x03),
	RANGE(0xd0, 0xdf, 0x0f),
	OTHERS(0xff),
};

static const struct rule atom_rules[] = {
	CODE(0xd0, 0x05, 0x03),
	OTHERS(0xff),
};

/* What is allowed on every known big core. */
static const struct rule cautious_rules[] = {
	CODE(0xc0, 0x01, 0x02),
	RANGE(0xc0, 0xc0, 0x0e),
	CODE(0xcd, 0x01, 0x08),
	CODE(0xcd, 0x02, 0x01),
	OTHERS(0x0f),
};

static const struct rule *rules_of(enum pebs_core core)
{
	switch (core) {
	case PEBS_CORE_HASWELL:
	case PEBS_CORE_BROADWELL:
		return haswell_rules;
	case PEBS_CORE_SKYLAKE:
		return skylake_rules;
	case PEBS_CORE_ICELAKE:
		return icelake_rules;
	case PEBS_CORE_GOLDEN_COVE:
	case PEBS_CORE_REDWOOD_COVE:
		return golden_cove_rules;
	case PEBS_CORE_LION_COVE:
		return lion_cove_rules;
	default:
		return pebs_core_is_atom(core) ? atom_rules : cautious_rules;
	}
}

/* Return: the general-purpose counters on which the event counts. */
u64 pebs_gp_constraint(enum pebs_core core, u32 config)
{
	u8 event = config & 0xff, umask = config >> 8 & 0xff;
	const struct rule *rule = rules_of(core);

	while (event < rule->first || event > rule->last ||
	       (rule->umask != ANY_UMASK && rule->umask != umask))
		rule++;
	return rule->counters;
}
