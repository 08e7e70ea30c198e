// SPDX-License-Identifier: GPL-2.0
/* Event codes and counter rules for each core. A config is umask << 8 | event. */
#include "events.h"
#include "record.h"

/*
 * In the order of enum pebs_generic: after the 0 come instructions, cycles,
 * branches and misses; then loads, stores, their latencies, L1 to L3 misses,
 * and TLB misses of loads and of stores.
 *
 * Before Ice Lake the architectural codes write no records. Cycles there are
 * "fewer than 16 retired", which holds in every cycle. For L3 misses on Atom
 * cores, see also struct pebs_model.
 */
static const u32 generic_configs[PEBS_NR_CORES][PEBS_NR_GENERIC] = {
	[PEBS_CORE_HASWELL] = {
		0, 0x01c0, 0x108001c2, 0x04c4, 0x04c5,
		0x81d0, 0x82d0, 0x01cd, 0, 0x08d1, 0x10d1, 0x20d1, 0x11d0, 0x12d0,
	},
	[PEBS_CORE_BROADWELL] = {
		0, 0x01c0, 0x108001c2, 0x04c4, 0x04c5,
		0x81d0, 0x82d0, 0x01cd, 0, 0x08d1, 0x10d1, 0x20d1, 0x11d0, 0x12d0,
	},
	[PEBS_CORE_SKYLAKE] = {
		0, 0x01c0, 0x108000c0, 0x04c4, 0x04c5,
		0x81d0, 0x82d0, 0x01cd, 0, 0x08d1, 0x10d1, 0x20d1, 0x11d0, 0x12d0,
	},
	[PEBS_CORE_ICELAKE] = {
		0, 0x00c0, 0x003c, 0x00c4, 0x00c5,
		0x81d0, 0x82d0, 0x01cd, 0, 0x08d1, 0x10d1, 0x20d1, 0x11d0, 0x12d0,
	},
	[PEBS_CORE_GOLDEN_COVE] = {
		0, 0x00c0, 0x003c, 0x00c4, 0x00c5,
		0x81d0, 0x82d0, 0x01cd, 0x02cd, 0x08d1, 0x10d1, 0x20d1, 0x11d0, 0x12d0,
	},
	[PEBS_CORE_REDWOOD_COVE] = {
		0, 0x00c0, 0x003c, 0x00c4, 0x00c5,
		0x81d0, 0x82d0, 0x01cd, 0x02cd, 0x08d1, 0x10d1, 0x20d1, 0x11d0, 0x12d0,
	},
	[PEBS_CORE_LION_COVE] = {
		0, 0x00c0, 0x003c, 0x00c4, 0x00c5,
		0x81d0, 0x82d0, 0x01cd, 0x02cd, 0x08d1, 0x10d1, 0x20d1, 0x11d0, 0x12d0,
	},
	[PEBS_CORE_TREMONT] = {
		0, 0x00c0, 0x003c, 0x00c4, 0x00c5,
		0x81d0, 0x82d0, 0, 0, 0x08d1, 0x10d1, 0x80d1, 0x11d0, 0x12d0,
	},
	[PEBS_CORE_GRACEMONT] = {
		0, 0x00c0, 0x003c, 0x00c4, 0x00c5,
		0x81d0, 0x82d0, 0x05d0, 0x06d0, 0x08d1, 0x10d1, 0x80d1, 0x11d0, 0x12d0,
	},
	[PEBS_CORE_CRESTMONT] = {
		0, 0x00c0, 0x003c, 0x00c4, 0x00c5,
		0x81d0, 0x82d0, 0x05d0, 0x06d0, 0x40d1, 0x80d1, 0xffd3, 0x11d0, 0x12d0,
	},
	[PEBS_CORE_SKYMONT] = {
		0, 0x00c0, 0x003c, 0x00c4, 0x00c5,
		0x81d0, 0x82d0, 0x05d0, 0x06d0, 0x40d1, 0x80d1, 0, 0x11d0, 0x12d0,
	},
	[PEBS_CORE_DARKMONT] = {
		0, 0x00c0, 0x003c, 0x00c4, 0x00c5,
		0x81d0, 0x82d0, 0x05d0, 0x06d0, 0x40d1, 0x80d1, 0xffd3, 0x11d0, 0x12d0,
	},
};

/* Return: the event's config on this core, or 0 if the core lacks it. */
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

	if (!pebs_core_has(core, PEBS_FEAT_FEW_EVENTS))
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
	u16	counters;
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
	CODE(0xa3, 0x04, 0xff),
	CODE(0xa3, 0x10, 0xff),
	CODE(0xa3, 0x14, 0xff),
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
	CODE(0xa3, 0x04, 0xff),
	CODE(0xa3, 0x10, 0xff),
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
	CODE(0x48, 0x01, 0x04),
	CODE(0x75, 0x01, 0x04),
	CODE(0xa3, 0x08, 0x04),
	CODE(0xa3, 0x0c, 0x04),
	CODE(0xa4, 0x04, 0x01),
	CODE(0xa4, 0x08, 0x01),
	CODE(0xa4, 0x10, 0x08),
	CODE(0xb1, 0x01, 0x08),
	CODE(0xcd, 0x01, 0x3fc),
	CODE(0xcd, 0x02, 0x03),
	CODE(0xd0, 0x87, 0x3ff),
	RANGE(0xd0, 0xdf, 0x0f),
	OTHERS(0x3ff),
};

static const struct rule panther_cove_rules[] = {
	RANGE(0x20, 0x20, 0x0f),
	RANGE(0x46, 0x48, 0x0f),
	RANGE(0x75, 0x79, 0x0f),
	CODE(0xa4, 0x04, 0x01),
	CODE(0xa4, 0x08, 0x01),
	CODE(0xa4, 0x10, 0x08),
	CODE(0xb1, 0x01, 0x08),
	RANGE(0xb2, 0xb2, 0x0f),
	CODE(0xcd, 0x01, 0xfc),
	CODE(0xcd, 0x02, 0x03),
	RANGE(0xce, 0xce, 0x01),
	RANGE(0xd0, 0xdf, 0x0f),
	OTHERS(0xff),
};

static const struct rule atom_rules[] = {
	CODE(0xd0, 0x05, 0x03),
	OTHERS(0xff),
};

static const struct rule darkmont_rules[] = {
	OTHERS(0xff),
};

static const struct rule arctic_wolf_rules[] = {
	CODE(0x75, 0x01, 0x01),
	CODE(0x75, 0x02, 0x02),
	CODE(0xb7, 0x01, 0x01),
	CODE(0xb7, 0x02, 0x02),
	CODE(0xb7, 0x04, 0x04),
	CODE(0xb7, 0x08, 0x08),
	CODE(0xd3, 0x21, 0x01),
	CODE(0xd3, 0x22, 0x01),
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

#define OFFCORE(code, n, valid)	{ (code), PEBS_MSR_OFFCORE_0 + (n), (valid), 0 }
#define OMR(code, n, valid)	{ (code), PEBS_MSR_OMR_0 + (n), (valid), 0 }
#define BIG_OMR(code, n)	OMR(code, n, 0x40ffffff0000ffff)
#define ATOM_OMR(code, n)	OMR(code, n, 0xc0ffffffffffffff)
#define LDLAT(code)		{ (code), PEBS_MSR_LDLAT, 0xffff, PEBS_DEFAULT_LDLAT }
#define FRONTEND(code, valid)	{ (code), PEBS_MSR_FRONTEND, (valid), 0 }
/* The code has only one meaning, which needs this value. */
#define PRESET(code, value)	{ (code), PEBS_MSR_FRONTEND, (value), (value) }
#define SNOOP(code)		{ (code), 0, 0, 0 }

/* Each ends with code 0. */
static const struct pebs_extra_reg haswell_regs[] = {
	OFFCORE(0x01b7, 0, 0x3fffff8fff), OFFCORE(0x01bb, 1, 0x3fffff8fff),
	LDLAT(0x01cd),
	{ 0 }
};

static const struct pebs_extra_reg skylake_regs[] = {
	OFFCORE(0x01b7, 0, 0x3fffff8fff), OFFCORE(0x01bb, 1, 0x3fffff8fff),
	LDLAT(0x01cd), FRONTEND(0x01c6, 0x7fff17),
	{ 0 }
};

static const struct pebs_extra_reg icelake_regs[] = {
	OFFCORE(0x01b7, 0, 0x3fffffbfff), OFFCORE(0x01bb, 1, 0x3fffffbfff),
	LDLAT(0x01cd), FRONTEND(0x01c6, 0x7fff17),
	{ 0 }
};

static const struct pebs_extra_reg golden_cove_regs[] = {
	OFFCORE(0x012a, 0, 0x3fffffffff), OFFCORE(0x012b, 1, 0x3fffffffff),
	LDLAT(0x01cd), FRONTEND(0x01c6, 0x7fff1f),
	PRESET(0x40ad, 0x7), PRESET(0x04c2, 0x8),
	{ 0 }
};

static const struct pebs_extra_reg redwood_cove_regs[] = {
	OFFCORE(0x012a, 0, 0x3fffffffff), OFFCORE(0x012b, 1, 0x3fffffffff),
	LDLAT(0x01cd), FRONTEND(0x03c6, 0x7fff1f),
	PRESET(0x02c6, 0x9), PRESET(0x40ad, 0x7), PRESET(0x04c2, 0x8),
	{ 0 }
};

static const struct pebs_extra_reg lion_cove_regs[] = {
	OFFCORE(0x012a, 0, 0xfffffffffff), OFFCORE(0x012b, 1, 0xfffffffffff),
	LDLAT(0x01cd), FRONTEND(0x03c6, 0x7fff1f),
	PRESET(0x02c6, 0x9), PRESET(0x40ad, 0xf), PRESET(0x04c2, 0x8),
	{ 0 }
};

static const struct pebs_extra_reg panther_cove_regs[] = {
	BIG_OMR(0x012a, 0), BIG_OMR(0x022a, 1), BIG_OMR(0x042a, 2), BIG_OMR(0x082a, 3),
	BIG_OMR(0x014f, 0), BIG_OMR(0x024f, 1), BIG_OMR(0x044f, 2), BIG_OMR(0x084f, 3),
	BIG_OMR(0x01d6, 0), BIG_OMR(0x02d6, 1), BIG_OMR(0x04d6, 2), BIG_OMR(0x08d6, 3),
	LDLAT(0x01cd), FRONTEND(0x03c6, 0x7fff1f),
	PRESET(0x02c6, 0x9), PRESET(0x40ad, 0xf), PRESET(0x04c2, 0x8),
	{ 0 }
};

static const struct pebs_extra_reg tremont_regs[] = {
	OFFCORE(0x01b7, 0, 0x800ff0ffffff9fff), OFFCORE(0x02b7, 1, 0xff0ffffff9fff),
	{ 0 }
};

static const struct pebs_extra_reg gracemont_regs[] = {
	OFFCORE(0x01b7, 0, 0x8003f03fffffffff), OFFCORE(0x02b7, 1, 0x3f03fffffffff),
	LDLAT(0x05d0),
	{ 0 }
};

static const struct pebs_extra_reg crestmont_regs[] = {
	OFFCORE(0x01b7, 0, 0x800ff3ffffffffff), OFFCORE(0x02b7, 1, 0xff3ffffffffff),
	LDLAT(0x05d0), SNOOP(0x0127), SNOOP(0x0227),
	{ 0 }
};

static const struct pebs_extra_reg arctic_wolf_regs[] = {
	ATOM_OMR(0x01b7, 0), ATOM_OMR(0x02b7, 1), ATOM_OMR(0x04b7, 2), ATOM_OMR(0x08b7, 3),
	LDLAT(0x05d0), SNOOP(0x0127), SNOOP(0x0227),
	{ 0 }
};

/* What no known big core faults on. */
static const struct pebs_extra_reg cautious_regs[] = {
	LDLAT(0x01cd), FRONTEND(0x01c6, 0x7fff17), FRONTEND(0x03c6, 0x7fff17),
	{ 0 }
};

/* The events that Intel's lists call precise, as strings of event numbers. */
#define COMMON_PRECISE		"\xc0\xc4\xc5\xd0\xd1"
#define ICELAKE_PRECISE		COMMON_PRECISE "\xc6\xcd\xd2\xd3\xd4"
#define LION_COVE_PRECISE	ICELAKE_PRECISE "\xe4"
#define PANTHER_COVE_PRECISE	LION_COVE_PRECISE "\xd6"
#define TREMONT_PRECISE		COMMON_PRECISE "\x03\x13\xc2"
#define GRACEMONT_PRECISE	COMMON_PRECISE "\x03\xc2\xd2\xe4"
#define LATER_ATOM_PRECISE	TREMONT_PRECISE "\xc6\xc7\xc8\xd3\xd4\xe0\xe1\xe4"
#define CRESTMONT_PRECISE	LATER_ATOM_PRECISE "\x72"
#define SKYMONT_PRECISE		LATER_ATOM_PRECISE "\xc9"

#define FIXED_INSTRUCTIONS	0x0100
#define RTM_ABORTED		0x04c9

/*
 * @pdist has the general counters with precise distribution. The PDIR of older
 * cores aims at the overflowing instruction too, but is not documented to
 * shorten the period.
 */
static const struct {
	const struct rule		*rules;
	const struct pebs_extra_reg	*regs;
	const char			*precise;
	u8				pdist;
} cores[PEBS_NR_CORES] = {
	[PEBS_CORE_UNKNOWN]	 = { cautious_rules, cautious_regs, COMMON_PRECISE, 0 },
	[PEBS_CORE_HASWELL]	 = { haswell_rules, haswell_regs, "", 0 },
	[PEBS_CORE_BROADWELL]	 = { haswell_rules, haswell_regs, "", 0 },
	[PEBS_CORE_SKYLAKE]	 = { skylake_rules, skylake_regs, "", 0 },
	[PEBS_CORE_ICELAKE]	 = { icelake_rules, icelake_regs, ICELAKE_PRECISE, 0 },
	[PEBS_CORE_GOLDEN_COVE]	 = { golden_cove_rules, golden_cove_regs, ICELAKE_PRECISE, 1 },
	[PEBS_CORE_REDWOOD_COVE] = { golden_cove_rules, redwood_cove_regs, ICELAKE_PRECISE, 1 },
	[PEBS_CORE_LION_COVE]	 = { lion_cove_rules, lion_cove_regs, LION_COVE_PRECISE, 3 },
	[PEBS_CORE_PANTHER_COVE] = { panther_cove_rules, panther_cove_regs,
				     PANTHER_COVE_PRECISE, 3 },
	[PEBS_CORE_OLD_ATOM]	 = { atom_rules, tremont_regs, COMMON_PRECISE, 0 },
	[PEBS_CORE_TREMONT]	 = { atom_rules, tremont_regs, TREMONT_PRECISE, 1 },
	[PEBS_CORE_GRACEMONT]	 = { atom_rules, gracemont_regs, GRACEMONT_PRECISE, 1 },
	[PEBS_CORE_CRESTMONT]	 = { atom_rules, crestmont_regs, CRESTMONT_PRECISE, 3 },
	[PEBS_CORE_SKYMONT]	 = { atom_rules, crestmont_regs, SKYMONT_PRECISE, 3 },
	[PEBS_CORE_DARKMONT]	 = { darkmont_rules, crestmont_regs, SKYMONT_PRECISE, 3 },
	[PEBS_CORE_ARCTIC_WOLF]	 = { arctic_wolf_rules, arctic_wolf_regs, SKYMONT_PRECISE, 3 },
};

/* From Ice Lake on: whether a record names the instruction that caused the event. */
bool pebs_is_precise(enum pebs_core core, u32 config)
{
	u16 code = config & 0xffff;
	u8 event = config & 0xff;

	if (code == FIXED_INSTRUCTIONS || (code == RTM_ABORTED && !pebs_core_is_atom(core)))
		return true;
	return event && strchr(cores[core].precise, (char)event);
}

/* Return: the counters with precise distribution, as in a status word. */
u64 pebs_pdist_counters(enum pebs_core core)
{
	return cores[core].pdist ? cores[core].pdist | BIT_ULL(PEBS_FIXED_BASE) : 0;
}

/* Return: the register that the event needs, or NULL. */
const struct pebs_extra_reg *pebs_extra_reg(enum pebs_core core, u32 config)
{
	const struct pebs_extra_reg *reg;

	for (reg = cores[core].regs; reg->code; reg++)
		if (reg->code == (config & 0xffff))
			return reg;
	return NULL;
}

/* Return: the general-purpose counters on which the event counts. */
u64 pebs_gp_constraint(enum pebs_core core, u32 config)
{
	u8 event = config & 0xff, umask = config >> 8 & 0xff;
	const struct rule *rule = cores[core].rules;

	while (event < rule->first || event > rule->last ||
	       (rule->umask != ANY_UMASK && rule->umask != umask))
		rule++;
	return rule->counters;
}
