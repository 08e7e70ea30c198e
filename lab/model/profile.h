/* SPDX-License-Identifier: GPL-2.0 */
/* What tells one CPU from another: plain data, in profiles.c and events.c. */
#ifndef PMULAB_PROFILE_H
#define PMULAB_PROFILE_H

#include "cache.h"

/* What an instruction can be counted as.  Each takes exactly one cycle. */
enum event {
	EV_CYCLE		= BIT(0),
	EV_INSTRUCTION		= BIT(1),
	EV_BRANCH		= BIT(2),
	EV_CONDITIONAL		= BIT(3),
	EV_TAKEN		= BIT(4),
	EV_CALL			= BIT(5),
	EV_RETURN		= BIT(6),
	EV_FAR			= BIT(7),
	EV_MISS			= BIT(8),
	EV_CONDITIONAL_MISS	= BIT(9),
	EV_TAKEN_MISS		= BIT(10),
	EV_LOAD			= BIT(11),
	EV_LOCKED_LOAD		= BIT(12),
	EV_LATENCY_AUX		= BIT(13),	/* a load, for event 03/82 */
	EV_LOAD_LATENCY		= BIT(14),	/* a load above the threshold */
	EV_LOAD_STLB_MISS	= BIT(15),
	EV_L1_HIT		= BIT(16),
	EV_LFB_HIT		= EV_L1_HIT << LEVEL_LFB,
	EV_L2_HIT		= EV_L1_HIT << LEVEL_L2,
	EV_L3_HIT		= EV_L1_HIT << LEVEL_L3,
	EV_HITM			= EV_L1_HIT << LEVEL_HITM,
	EV_RAM			= EV_L1_HIT << LEVEL_RAM,
	EV_REMOTE_HITM		= EV_L1_HIT << LEVEL_REMOTE_HITM,
	EV_REMOTE_RAM		= EV_L1_HIT << LEVEL_REMOTE_RAM,
	EV_STORE		= BIT(24),
	EV_STORE_LATENCY	= BIT(25),
	EV_STORE_STLB_MISS	= BIT(26),
	EV_LBR			= BIT(27),	/* never happens; wanted while the LBR runs */

	EV_L3_MISS		= EV_RAM | EV_REMOTE_HITM | EV_REMOTE_RAM,
	EV_L2_MISS		= EV_L3_HIT | EV_HITM | EV_L3_MISS,
	EV_L1_MISS		= EV_L2_HIT | EV_L2_MISS,	/* as on silicon, no LFB hits */
	EV_MISPREDICTS		= EV_MISS | EV_CONDITIONAL_MISS | EV_TAKEN_MISS,
	EV_LOAD_DETAILS		= EV_LOAD_LATENCY | EV_LOAD_STLB_MISS | EV_L1_HIT | EV_LFB_HIT |
				  EV_L1_MISS,
	EV_LOADS		= EV_LOAD | EV_LOCKED_LOAD | EV_LATENCY_AUX | EV_LOAD_DETAILS,
	EV_STORES		= EV_STORE | EV_STORE_LATENCY | EV_STORE_STLB_MISS,
};

struct event_rule {
	u64 code;		/* as in PERFEVTSEL */
	u32 events;
	u32 counters;		/* on the others it counts nothing */
	u32 pebs_counters;	/* on the others it writes no record */
	u8 offcore;		/* n + 1 if OFFCORE_RSP_n says what it counts */
	bool plain_only;	/* @pebs_counters does not apply with a cmask or an edge */
};

struct event_table {
	const struct event_rule *rules;		/* ends with code 0 */
	const struct event_table *parent;	/* for the codes not in @rules */
};

struct source_encoding {
	u8 level[NR_LEVELS];
	u8 stlb_miss_bit;
	u8 locked_bit;
};

#define TYPE_ATOM	0x20000000
#define TYPE_CORE	0x40000000

struct core {
	u32 type;		/* CPUID leaf 1A */
	u8 nr_gp;
	u8 nr_fixed;
	u8 more_fixed;		/* a mask of those beyond a gap, in CPUID leaf 23 only */
	u64 pdist;		/* counters that record the overflowing event */
	u32 frontend_mask;	/* 0: there is no PEBS_FRONTEND */
	u64 offcore_mask;	/* the bits of OFFCORE_RSP_n */
	bool umask2;
	bool metrics;
	bool split_latency;	/* instruction and cache latency in one word */
	bool needs_latency_aux;
	const struct event_table *events;
	const struct source_encoding *sources;
};

#define FORMAT_ARCH	0xf

/* As in PERF_CAPABILITIES. */
enum lbr_format {
	LBR_NONE	= 0,
	LBR_FLAGS	= 4,	/* 16 entries, with flags in FROM */
	LBR_INFO	= 5,	/* 32 entries, with flags and cycles in INFO */
	LBR_ARCH	= 0x3f,
};

struct profile {
	const char *name;
	u8 model;		/* in family 6 */
	u8 version;		/* of perfmon; 0: there is no PMU */
	u8 format;
	enum lbr_format lbr;
	bool baseline;
	bool retire_latency;
	bool leaf_23;
	bool pt;
	bool hypervisor;
	bool no_pebs;
	bool claims_ds;		/* in CPUID, in spite of no_pebs */
	bool amd;
	const struct core *core;
	const struct core *atom_core;	/* a hybrid part's CPUs take turns among these */
	const struct core *tiny_core;
};

extern const struct event_table haswell_events, skylake_events, icelake_events,
	guest_events, golden_cove_events, lion_cove_events, gracemont_events,
	crestmont_events, lunar_skymont_events, darkmont_events;

const struct event_rule *event_find(const struct event_table *table, u64 code);
const struct core *profile_core(unsigned int cpu);
const struct profile *profile_find(const char *name);
char *profile_names(void);

#endif /* PMULAB_PROFILE_H */
