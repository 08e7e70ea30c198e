/* SPDX-License-Identifier: GPL-2.0 */
/* What the memory words of a record mean, for one event on one core. */
#ifndef PEBS_SOURCE_H
#define PEBS_SOURCE_H

#include "cpu.h"

enum pebs_access {
	PEBS_ACCESS_UNKNOWN,	/* an unknown core: the address may be valid */
	PEBS_ACCESS_NONE,	/* the event gives no data address */
	PEBS_ACCESS_LOAD,	/* an address, but no source or latency */
	PEBS_ACCESS_STORE,	/* an address and, on big cores, L1 hit or miss */
	PEBS_ACCESS_LOAD_LATENCY,	/* address, source and latency */
	PEBS_ACCESS_STORE_LATENCY,	/* likewise */
};

/**
 * struct pebs_source - how to read the memory words
 * @core:	the core that wrote the record
 * @access:	what the event says about memory
 * @pmem:	as in struct pebs_model
 */
struct pebs_source {
	enum pebs_core		core;
	enum pebs_access	access;
	bool			pmem;
};

/**
 * struct pebs_latency - the latency word taken apart, in core cycles
 * @cache:	until the data came
 * @instr:	of the whole instruction; 0 before Golden Cove and Gracemont
 */
struct pebs_latency {
	u32	cache;
	u16	instr;
};

/* The arguments are those of the same names in struct pebs_raw_header. */
void pebs_source_init(struct pebs_source *source, unsigned int family,
		      unsigned int model, unsigned int core_type, u32 config);
enum pebs_access pebs_access_of(enum pebs_core core, u32 config);

/* Return: a union perf_mem_data_src, as the kernel's own driver gives it. */
u64 pebs_data_source(const struct pebs_source *source, u64 word);

static inline bool pebs_access_has_latency(enum pebs_access access)
{
	return access >= PEBS_ACCESS_LOAD_LATENCY;
}

static inline struct pebs_latency pebs_latency(enum pebs_core core, u64 word)
{
	if (!pebs_core_has(core, PEBS_FEAT_SPLIT_LATENCY))
		return (struct pebs_latency){ .cache = word & 0xffffffff };
	return (struct pebs_latency){
		.cache = word >> 32 & 0xffff,
		.instr = word & 0xffff,
	};
}

/* Cycles in the last transaction. */
static inline u32 pebs_tsx_cycles(u64 tsx)
{
	return tsx & 0xffffffff;
}

/* Return: PERF_TXN_* flags, with the abort code from @ax if there is one. */
u64 pebs_transaction(u64 tsx, u64 ax);

#endif /* PEBS_SOURCE_H */
