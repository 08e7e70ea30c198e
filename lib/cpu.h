/* SPDX-License-Identifier: GPL-2.0 */
/* What a CPU can do, by its own account, and what its model number adds. */
#ifndef PEBS_CPU_H
#define PEBS_CPU_H

#include "base.h"

/*
 * Cores that differ in event codes, counter rules or data sources. The order
 * means nothing: ask pebs_core_has().
 */
enum pebs_core {
	PEBS_CORE_UNKNOWN,
	PEBS_CORE_HASWELL,
	PEBS_CORE_BROADWELL,
	PEBS_CORE_SKYLAKE,
	PEBS_CORE_ICELAKE,
	PEBS_CORE_GOLDEN_COVE,	/* and Raptor Cove */
	PEBS_CORE_REDWOOD_COVE,
	PEBS_CORE_LION_COVE,	/* and Cougar Cove */
	PEBS_CORE_PANTHER_COVE,	/* and Coyote Cove */
	PEBS_CORE_OLD_ATOM,	/* Silvermont to Goldmont Plus, and Xeon Phi */
	PEBS_CORE_TREMONT,
	PEBS_CORE_GRACEMONT,
	PEBS_CORE_CRESTMONT,
	PEBS_CORE_SKYMONT,
	PEBS_CORE_DARKMONT,
	PEBS_CORE_ARCTIC_WOLF,
	PEBS_NR_CORES
};

enum pebs_feature {
	PEBS_FEAT_ATOM		= 1 << 0,
	/* The PMI repeats unless LVTPC is unmasked after GLOBAL_CTRL is set. */
	PEBS_FEAT_LATE_ACK	= 1 << 1,
	/* Only some events write records, and none with edge, inv or cmask. */
	PEBS_FEAT_FEW_EVENTS	= 1 << 2,
	/* The latency word holds two latencies, and stores have them too. */
	PEBS_FEAT_SPLIT_LATENCY	= 1 << 3,
	/* A store's data source says whether it was blocked. */
	PEBS_FEAT_STORE_BLOCKS	= 1 << 4,
	/* Load latency gives whole data sources only beside another event. */
	PEBS_FEAT_LOAD_AUX	= 1 << 5,
	/* The events that count loads by cache level give no data address. */
	PEBS_FEAT_NO_LEVEL_ADDR	= 1 << 6,
	/* Precise level 3 needs a period of 128 or more. */
	PEBS_FEAT_PDIST_PERIOD	= 1 << 7,
	/* In a hybrid part, fixed counter 0 gives no retire latency. */
	PEBS_FEAT_NO_FIXED_RETIRE = 1 << 8,
	/* Linux samples instructions on general counters, below level 3. */
	PEBS_FEAT_GP_INSTRUCTIONS = 1 << 9,
	/* The umask can have eight more bits, if CPUID says so. */
	PEBS_FEAT_UMASK2	= 1 << 10,
};

extern const u16 pebs_core_features[PEBS_NR_CORES];

static inline bool pebs_core_has(enum pebs_core core, unsigned int feature)
{
	return pebs_core_features[core] & feature;
}

static inline bool pebs_core_is_atom(enum pebs_core core)
{
	return pebs_core_has(core, PEBS_FEAT_ATOM);
}

/* A hybrid part has the first two kinds of core, or all; any other the first. */
enum pebs_kind {
	PEBS_KIND_MAIN,
	PEBS_KIND_ATOM,
	PEBS_KIND_TINY,		/* Arrow Lake H's low-power Crestmont */
	PEBS_NR_KINDS
};

#define PEBS_CORE_TYPE_ATOM	0x20	/* CPUID 0x1a EAX[31:24] */

/**
 * struct pebs_model - a row of the model table
 * @name:	the product's code name, in lower case and without spaces
 * @core:	the core of each kind; PEBS_CORE_UNKNOWN for a kind it lacks
 * @pmem:	data sources 8 and 9 mean persistent memory rather than L4
 * @atom_l3_misses: the code for L3 misses on its Atom cores, if not theirs in
 *		a server. The L3 belongs to the product, not to the core.
 */
struct pebs_model {
	const char	*name;
	enum pebs_core	core[PEBS_NR_KINDS];
	bool		pmem;
	u16		atom_l3_misses;
};

/* Never NULL: a model that the table lacks gets a row named "unknown". */
const struct pebs_model *pebs_model_find(unsigned int family,
					 unsigned int model);

static inline bool pebs_model_is_hybrid(const struct pebs_model *model)
{
	return model->core[PEBS_KIND_ATOM] != PEBS_CORE_UNKNOWN;
}

static inline unsigned int pebs_model_nr_kinds(const struct pebs_model *model)
{
	if (model->core[PEBS_KIND_TINY] != PEBS_CORE_UNKNOWN)
		return 3;
	return pebs_model_is_hybrid(model) ? 2 : 1;
}

/* The type cannot tell two kinds of Atom apart, but their records read alike. */
static inline enum pebs_kind pebs_model_kind(const struct pebs_model *model,
					     unsigned int core_type)
{
	return pebs_model_is_hybrid(model) && core_type == PEBS_CORE_TYPE_ATOM ?
	       PEBS_KIND_ATOM : PEBS_KIND_MAIN;
}

/*
 * The counters that the exclusive back end uses: those with legacy MSRs and a
 * reset slot in every format.
 */
#define PEBS_MAX_GP		8
#define PEBS_MAX_FIXED		3
#define PEBS_LEGACY_COUNTERS	0x7000000ffULL

/* A status word has room for this many general counters, and as many fixed. */
#define PEBS_COUNTERS_PER_BANK	16

/**
 * struct pebs_caps - one logical CPU
 * @info:	its row in the model table
 * @core:	its core
 * @kind:	its kind of core
 * @family:	as in /proc/cpuinfo
 * @model:	as in /proc/cpuinfo
 * @stepping:	as in /proc/cpuinfo
 * @core_type:	CPUID 0x1a EAX[31:24] on a hybrid part, else 0
 * @version:	architectural perfmon version
 * @format:	PEBS record format
 * @width:	bits in a general-purpose counter
 * @fixed_width: bits in a fixed counter
 * @counters:	all its counters, as in a status word
 * @samplers:	those of them that can write records
 * @baseline:	adaptive groups and PEBS on every counter
 * @full_width:	counters can be written at their full width
 * @retire_latency: adaptive records hold the retire latency
 * @guest:	it is a virtual CPU
 * @reservable:	the exclusive back end can keep the kernel's driver off it
 * @umask2:	the machine has the umask extension, on some kind of core
 * @tsx_clobbers: a transaction clobbers counter 3 (erratum SKL179)
 */
struct pebs_caps {
	const struct pebs_model	*info;
	enum pebs_core		core;
	enum pebs_kind		kind;
	u8			family;
	u8			model;
	u8			stepping;
	u8			core_type;
	u8			version;
	u8			format;
	u8			width;
	u8			fixed_width;
	u64			counters;
	u64			samplers;
	bool			baseline;
	bool			full_width;
	bool			retire_latency;
	bool			guest;
	bool			reservable;
	bool			umask2;
	bool			tsx_clobbers;
};

/**
 * struct pebs_cpu_ops - access to the CPU that is being probed
 * @cpuid:	fills EAX, EBX, ECX and EDX
 * @rdmsr:	returns false if it cannot; only asked for MSRs that CPUID lists
 */
struct pebs_cpu_ops {
	void (*cpuid)(u32 leaf, u32 subleaf, u32 regs[4]);
	bool (*rdmsr)(u32 msr, u64 *value);
};

enum pebs_probe {
	PEBS_PROBE_OK,
	PEBS_PROBE_NOT_INTEL,
	PEBS_PROBE_NO_PMU,
	PEBS_PROBE_NO_DS,
	PEBS_PROBE_NO_MSR,	/* CPUID looks right, but @rdmsr failed */
	PEBS_PROBE_UNAVAILABLE,
	PEBS_PROBE_OLD_FORMAT,
	PEBS_PROBE_NEW_FORMAT,
	PEBS_PROBE_OLD_ATOM,
	PEBS_PROBE_NO_ARCH_LEAF,
};

/* On failure, @caps holds what was learnt up to that point. */
enum pebs_probe pebs_probe_cpu(const struct pebs_cpu_ops *ops,
			       struct pebs_caps *caps);
/* What is known of @caps->reservable after PEBS_PROBE_NO_MSR. */
bool pebs_cpuid_allows_reserving(const struct pebs_caps *caps);
/* A clause that says why the module cannot drive the CPU. */
const char *pebs_probe_text(enum pebs_probe result, const struct pebs_caps *caps);

#endif /* PEBS_CPU_H */
