/* SPDX-License-Identifier: GPL-2.0 */
/* What a CPU can do, by its own account, and what its model number adds. */
#ifndef PEBS_CPU_H
#define PEBS_CPU_H

#include "base.h"

/* Cores that differ in event codes, counter rules or data sources. */
enum pebs_core {
	PEBS_CORE_UNKNOWN,
	PEBS_CORE_HASWELL,
	PEBS_CORE_BROADWELL,
	PEBS_CORE_SKYLAKE,
	PEBS_CORE_ICELAKE,
	PEBS_CORE_GOLDEN_COVE,
	PEBS_CORE_REDWOOD_COVE,
	PEBS_CORE_LION_COVE,
	PEBS_CORE_PANTHER_COVE,
	PEBS_CORE_OLD_ATOM,	/* Silvermont to Goldmont Plus, and Xeon Phi */
	PEBS_CORE_TREMONT,
	PEBS_CORE_GRACEMONT,
	PEBS_CORE_CRESTMONT,
	PEBS_CORE_ARCTIC_WOLF,
	PEBS_NR_CORES
};

/* A hybrid part has two kinds of core; any other has only the first. */
enum pebs_kind {
	PEBS_KIND_MAIN,
	PEBS_KIND_ATOM,
	PEBS_NR_KINDS
};

#define PEBS_CORE_TYPE_ATOM	0x20	/* CPUID 0x1a EAX[31:24] */

/**
 * struct pebs_model - a row of the model table
 * @name:	the product's code name, in lower case and without spaces
 * @core:	the core of each kind; PEBS_CORE_UNKNOWN for a kind it lacks
 * @pmem:	data sources 8 and 9 mean persistent memory rather than L4
 */
struct pebs_model {
	const char	*name;
	enum pebs_core	core[PEBS_NR_KINDS];
	bool		pmem;
};

/* Never NULL: a model that the table lacks gets a row named "unknown". */
const struct pebs_model *pebs_model_find(unsigned int family,
					 unsigned int model);

static inline bool pebs_model_is_hybrid(const struct pebs_model *model)
{
	return model->core[PEBS_KIND_ATOM] != PEBS_CORE_UNKNOWN;
}

static inline enum pebs_kind pebs_model_kind(const struct pebs_model *model,
					     unsigned int core_type)
{
	return pebs_model_is_hybrid(model) && core_type == PEBS_CORE_TYPE_ATOM ?
	       PEBS_KIND_ATOM : PEBS_KIND_MAIN;
}

static inline bool pebs_core_is_atom(enum pebs_core core)
{
	return core >= PEBS_CORE_OLD_ATOM;
}

/* The most counters that are used: those with legacy MSRs and a reset slot. */
#define PEBS_MAX_GP		8
#define PEBS_MAX_FIXED		3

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
 * @counters:	usable counters, as in a status word
 * @samplers:	those of them that can write records
 * @baseline:	adaptive groups and PEBS on every counter
 * @full_width:	counters can be written at their full width
 * @retire_latency: adaptive records hold the retire latency
 * @guest:	it is a virtual CPU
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
	PEBS_PROBE_NO_EXCLUSION,
};

/* On failure, @caps holds what was learnt up to that point. */
enum pebs_probe pebs_probe_cpu(const struct pebs_cpu_ops *ops,
			       struct pebs_caps *caps);
/* A clause that says why the module cannot drive the CPU. */
const char *pebs_probe_text(enum pebs_probe result, const struct pebs_caps *caps);

#endif /* PEBS_CPU_H */
