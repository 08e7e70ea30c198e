// SPDX-License-Identifier: GPL-2.0
/*
 * Event codes: what each counts, on which counters, and where it has PEBS.
 * A code that is not listed counts nothing.
 */

#include "pmu.h"

#define CODE(event, umask)	((umask) << 8 | (event))
#define UMASK2(bits)		((u64)(bits) << 40)

/* "Fewer than 16 retired" holds in every cycle, which is how old cores sample cycles. */
#define CYCLE_ALIAS(event, umask)	(CODE(event, umask) | SELECT_INV | 16 << 24)

#define ANY		0x3ff
#define GP(first, last)	((2 << (last)) - BIT(first))
#define NO_PEBS		0
#define RSP(n)		((n) + 1)

static const struct event_rule architectural_rules[] = {
	{ CODE(0x3c, 0x00), EV_CYCLE,			ANY, ANY },
	{ CODE(0x3c, 0x01), EV_CYCLE,			ANY, ANY },
	{ CODE(0xc0, 0x00), EV_INSTRUCTION,		ANY, ANY },
	{ CODE(0xc4, 0x00), EV_BRANCH,			ANY, ANY },
	{ CODE(0xc5, 0x00), EV_MISS,			ANY, ANY },
	{ CODE(0x2e, 0x4f), EV_L2_MISS,			ANY, ANY },
	{ CODE(0x2e, 0x41), EV_L3_MISS,			ANY, ANY },
	{}
};

/* What all big cores share. */
static const struct event_rule big_core_rules[] = {
	{ CODE(0xc4, 0x02), EV_CALL,			ANY, ANY },
	{ CODE(0xc4, 0x08), EV_RETURN,			ANY, ANY },
	{ CODE(0xc4, 0x20), EV_TAKEN,			ANY, ANY },
	{ CODE(0xc5, 0x20), EV_TAKEN_MISS,		ANY, ANY },
	{ CODE(0xd0, 0x11), EV_LOAD_STLB_MISS,		GP(0, 3), ANY },
	{ CODE(0xd0, 0x12), EV_STORE_STLB_MISS,		GP(0, 3), ANY },
	{ CODE(0xd0, 0x21), EV_LOCKED_LOAD,		GP(0, 3), ANY },
	{ CODE(0xd0, 0x81), EV_LOAD,			GP(0, 3), ANY },
	{ CODE(0xd0, 0x82), EV_STORE,			GP(0, 3), ANY },
	{ CODE(0xd1, 0x01), EV_L1_HIT,			GP(0, 3), ANY },
	{ CODE(0xd1, 0x02), EV_L2_HIT,			GP(0, 3), ANY },
	{ CODE(0xd1, 0x04), EV_L3_HIT | EV_HITM,	GP(0, 3), ANY },
	{ CODE(0xd1, 0x08), EV_L1_MISS,			GP(0, 3), ANY },
	{ CODE(0xd1, 0x10), EV_L2_MISS,			GP(0, 3), ANY },
	{ CODE(0xd1, 0x20), EV_L3_MISS,			GP(0, 3), ANY },
	{ CODE(0xd1, 0x40), EV_LFB_HIT,			GP(0, 3), ANY },
	{ CODE(0xd2, 0x04), EV_HITM,			GP(0, 3), ANY },
	{ CODE(0xd3, 0x01), EV_RAM,			GP(0, 3), ANY },
	{}
};

/* Before Ice Lake the architectural codes count, but cannot be sampled. */
static const struct event_rule haswell_rules[] = {
	{ CODE(0x3c, 0x00), EV_CYCLE,			ANY, NO_PEBS },
	{ CODE(0x3c, 0x01), EV_CYCLE,			ANY, NO_PEBS },
	{ CODE(0xc0, 0x00), EV_INSTRUCTION,		ANY, NO_PEBS },
	{ CODE(0xc4, 0x00), EV_BRANCH,			ANY, NO_PEBS },
	{ CODE(0xc5, 0x00), EV_MISS,			ANY, NO_PEBS },
	{ CODE(0x2e, 0x4f), EV_L2_MISS,			ANY, NO_PEBS },
	{ CODE(0x2e, 0x41), EV_L3_MISS,			ANY, NO_PEBS },
	{ CODE(0xb7, 0x01), EV_L2_MISS,			ANY, NO_PEBS, RSP(0) },
	{ CODE(0xbb, 0x01), EV_L2_MISS,			ANY, NO_PEBS, RSP(1) },
	{ CODE(0xc0, 0x01), EV_INSTRUCTION,		ANY, GP(1, 1) },
	{ CODE(0xc2, 0x01), EV_INSTRUCTION,		ANY, ANY },
	{ CODE(0xc2, 0x02), EV_INSTRUCTION,		ANY, ANY },
	{ CODE(0xc4, 0x01), EV_CONDITIONAL,		ANY, ANY },
	{ CODE(0xc4, 0x04), EV_BRANCH,			ANY, ANY },
	{ CODE(0xc4, 0x40), EV_FAR,			ANY, NO_PEBS },
	{ CODE(0xc5, 0x01), EV_CONDITIONAL_MISS,	ANY, ANY },
	{ CODE(0xc5, 0x04), EV_MISS,			ANY, ANY },
	{ CODE(0xcd, 0x01), EV_LOAD_LATENCY,		GP(0, 3), ANY },
	{ CYCLE_ALIAS(0xc0, 0x01), EV_CYCLE,		ANY, GP(1, 1) },
	{ CYCLE_ALIAS(0xc2, 0x01), EV_CYCLE,		ANY, ANY },
	{}
};

static const struct event_rule skylake_rules[] = {
	{ CODE(0xc2, 0x01), EV_INSTRUCTION,		ANY, NO_PEBS },
	{ CODE(0xc2, 0x02), EV_INSTRUCTION,		ANY, NO_PEBS },
	{ CODE(0xc4, 0x40), EV_FAR,			ANY, ANY },
	{ CODE(0xd0, 0x83), EV_LOAD | EV_STORE,		GP(0, 3), ANY },
	{ CYCLE_ALIAS(0xc0, 0x00), EV_CYCLE,		ANY, ANY },
	{ CYCLE_ALIAS(0xc2, 0x01), EV_CYCLE,		ANY, NO_PEBS },
	{}
};

/* What all big cores share from Ice Lake on. */
static const struct event_rule adaptive_rules[] = {
	{ CODE(0xc2, 0x02), EV_INSTRUCTION,		ANY, ANY },
	{ CODE(0xc4, 0x11), EV_CONDITIONAL,		ANY, ANY },
	{ CODE(0xc4, 0x40), EV_FAR,			ANY, ANY },
	{ CODE(0xc5, 0x11), EV_CONDITIONAL_MISS,	ANY, ANY },
	{ CODE(0xcd, 0x01), EV_LOAD_LATENCY,		ANY, ANY },
	{ CODE(0xd0, 0x83), EV_LOAD | EV_STORE,		GP(0, 3), ANY },
	{}
};

static const struct event_rule icelake_rules[] = {
	{ CODE(0xb7, 0x01), EV_L2_MISS,			GP(0, 3), GP(0, 0), RSP(0) },
	{ CODE(0xbb, 0x01), EV_L2_MISS,			GP(0, 3), GP(0, 0), RSP(1) },
	{}
};

/*
 * The host runs these on a fixed counter, and KVM then withholds their records.
 * A fixed counter has no cmask or edge, so with those they stay where they are.
 */
static const struct event_rule guest_rules[] = {
	{ CODE(0x3c, 0x00), EV_CYCLE,			ANY, NO_PEBS, .plain_only = true },
	{ CODE(0xc0, 0x00), EV_INSTRUCTION,		ANY, NO_PEBS, .plain_only = true },
	{}
};

static const struct event_rule golden_cove_rules[] = {
	{ CODE(0x2a, 0x01), EV_L2_MISS,			GP(0, 3), GP(0, 0), RSP(0) },
	{ CODE(0x2b, 0x01), EV_L2_MISS,			GP(0, 3), GP(0, 0), RSP(1) },
	{ CODE(0x03, 0x82), EV_LATENCY_AUX,		GP(0, 3), ANY },
	{ CODE(0xc0, 0x00), EV_INSTRUCTION,		ANY, GP(1, 7) },
	{ CODE(0xcd, 0x01), EV_LOAD_LATENCY,		GP(1, 7), ANY },
	{ CODE(0xcd, 0x02), EV_STORE_LATENCY,		GP(0, 0), ANY },
	{}
};

static const struct event_rule lion_cove_rules[] = {
	{ CODE(0x2a, 0x01), EV_L2_MISS,			ANY, GP(0, 0), RSP(0) },
	{ CODE(0x2b, 0x01), EV_L2_MISS,			ANY, GP(0, 0), RSP(1) },
	{ CODE(0xc4, 0x11) | UMASK2(1), EV_CONDITIONAL,	ANY, ANY },
	{ CODE(0xd1, 0x01) | UMASK2(1), EV_L1_HIT,	GP(0, 3), ANY },
	{ CODE(0xcd, 0x01), EV_LOAD_LATENCY,		GP(2, 9), ANY },
	{ CODE(0xcd, 0x02), EV_STORE_LATENCY,		GP(0, 1), ANY },
	{}
};

static const struct event_rule atom_rules[] = {
	{ CODE(0xb7, 0x01), EV_L2_MISS,			ANY, GP(0, 0), RSP(0) },
	{ CODE(0xb7, 0x02), EV_L2_MISS,			ANY, GP(0, 0), RSP(1) },
	{ CODE(0xd0, 0x05), EV_LOAD_LATENCY,		GP(0, 1), ANY },
	{ CODE(0xd0, 0x06), EV_STORE_LATENCY,		ANY, ANY },
	{ CODE(0xd0, 0x11), EV_LOAD_STLB_MISS,		ANY, ANY },
	{ CODE(0xd0, 0x12), EV_STORE_STLB_MISS,		ANY, ANY },
	{ CODE(0xd0, 0x21), EV_LOCKED_LOAD,		ANY, ANY },
	{ CODE(0xd0, 0x81), EV_LOAD,			ANY, ANY },
	{ CODE(0xd0, 0x82), EV_STORE,			ANY, ANY },
	{}
};

static const struct event_rule gracemont_rules[] = {
	{ CODE(0xd1, 0x08), EV_L1_MISS,			ANY, ANY },
	{ CODE(0xd1, 0x10), EV_L2_MISS,			ANY, ANY },
	{ CODE(0xd1, 0x80), EV_RAM,			ANY, ANY },
	{}
};

static const struct event_rule later_atom_rules[] = {
	{ CODE(0xd1, 0x40), EV_L1_MISS,			ANY, ANY },
	{ CODE(0xd1, 0x80), EV_L2_MISS,			ANY, ANY },
	{}
};

/* What lies past L2 has its codes from the product: Meteor Lake's are Arrow Lake's. */
static const struct event_rule crestmont_rules[] = {
	{ CODE(0xd4, 0x02), EV_RAM,			ANY, ANY },
	{}
};

static const struct event_rule lunar_skymont_rules[] = {
	{ CODE(0xd3, 0x01), EV_RAM,			ANY, ANY },
	{}
};

static const struct event_rule darkmont_rules[] = {
	{ CODE(0xd0, 0x05), EV_LOAD_LATENCY,		ANY, ANY },
	{ CODE(0xd3, 0x01), EV_RAM,			ANY, ANY },
	{ CODE(0xd3, 0xff), EV_RAM,			ANY, ANY },
	{}
};

static const struct event_table architectural_events = { architectural_rules };
static const struct event_table big_core_events = { big_core_rules, &architectural_events };
static const struct event_table adaptive_events = { adaptive_rules, &big_core_events };
static const struct event_table atom_events = { atom_rules, &architectural_events };
static const struct event_table later_atom_events = { later_atom_rules, &atom_events };

const struct event_table haswell_events = { haswell_rules, &big_core_events };
const struct event_table skylake_events = { skylake_rules, &haswell_events };
const struct event_table icelake_events = { icelake_rules, &adaptive_events };
const struct event_table guest_events = { guest_rules, &adaptive_events };
const struct event_table golden_cove_events = { golden_cove_rules, &adaptive_events };
const struct event_table lion_cove_events = { lion_cove_rules, &adaptive_events };
const struct event_table gracemont_events = { gracemont_rules, &atom_events };
const struct event_table crestmont_events = { crestmont_rules, &later_atom_events };
const struct event_table lunar_skymont_events = { lunar_skymont_rules, &later_atom_events };
const struct event_table darkmont_events = { darkmont_rules, &later_atom_events };

const struct event_rule *event_find(const struct event_table *table, u64 code)
{
	for (; table; table = table->parent)
		for (const struct event_rule *rule = table->rules; rule->code; rule++)
			if (rule->code == code)
				return rule;
	return NULL;
}
