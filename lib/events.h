/* SPDX-License-Identifier: GPL-2.0 */
/* From what a user asks for to what a core's counters need. */
#ifndef PEBS_EVENTS_H
#define PEBS_EVENTS_H

#include "source.h"

/* The bits of an event select that are the user's to choose. */
#define PEBS_CONFIG_EDGE	BIT(18)
#define PEBS_CONFIG_INV		BIT(23)
#define PEBS_CONFIG_CMASK_SHIFT	24
#define PEBS_CONFIG_MASK	(PEBS_TERM_UMASK2 | 0xff84ffff)

#define PEBS_MSR_OFFCORE_0	0x1a6
#define PEBS_MSR_OFFCORE_1	0x1a7
#define PEBS_MSR_OMR_0		0x3e0	/* and three more; only on architectural PEBS */
#define PEBS_MSR_LDLAT		0x3f6
#define PEBS_MSR_FRONTEND	0x3f7

/* What must count beside load latency on Golden Cove, and where it can. */
#define PEBS_AUX_CONFIG		0x8203
#define PEBS_AUX_COUNTERS	0xfULL

#define PEBS_DEFAULT_LDLAT	3

/* Values of the "generic" term. They are ABI. */
enum pebs_generic {
	PEBS_GENERIC_NONE,
	PEBS_GENERIC_INSTRUCTIONS,
	PEBS_GENERIC_CYCLES,
	PEBS_GENERIC_BRANCHES,
	PEBS_GENERIC_BRANCH_MISSES,
	PEBS_GENERIC_LOADS,
	PEBS_GENERIC_STORES,
	PEBS_GENERIC_LOAD_LATENCY,
	PEBS_GENERIC_STORE_LATENCY,
	PEBS_GENERIC_L1_MISSES,
	PEBS_GENERIC_L2_MISSES,
	PEBS_GENERIC_L3_MISSES,
	PEBS_GENERIC_TLB_LOAD_MISSES,
	PEBS_GENERIC_TLB_STORE_MISSES,
	PEBS_NR_GENERIC
};

/**
 * struct pebs_request - an event as the user gave it
 * @config:	bits of PEBS_CONFIG_MASK
 * @generic:	an enum pebs_generic, in place of an event and a umask
 * @extra:	the ldlat, frontend or offcore_rsp term
 * @sampling:	it is to write records
 * @distributed: precise level 3
 * @weights:	its samples have a weight, which includes the retire latency
 */
struct pebs_request {
	u64	config;
	u32	generic;
	u64	extra;
	bool	sampling;
	bool	distributed;
	bool	weights;
};

/**
 * struct pebs_encoding - that event on one core
 * @config:	its bits in an event select
 * @counters:	where it may go, if the CPU has such a counter
 * @pdist:	counters that write the record at the overflow. The others write
 *		it at the next event, which makes their period one longer.
 * @extra_msr:	a register that it shares with its like, or 0
 * @extra:	the value for that register, which has no reserved bit set
 * @min_period:	the shortest period that no erratum forbids
 * @period_step: periods must be a multiple of this power of two
 * @ldlat_bit:	it needs PEBS_ENABLE bit 32 + n as well
 * @needs_aux:	it needs PEBS_AUX_CONFIG on another counter
 * @precise_ip:	a record's IP is that of the instruction that caused the event.
 *		Otherwise it is that of one that retired soon after.
 * @idle:	the code is meant for another kind of core, and is to count
 *		nothing on this one. @config is then 0.
 * @access:	what its records say about memory
 */
struct pebs_encoding {
	u64			config;
	u64			counters;
	u64			pdist;
	u32			extra_msr;
	u64			extra;
	u16			min_period;
	u16			period_step;
	bool			ldlat_bit;
	bool			needs_aux;
	bool			precise_ip;
	bool			idle;
	enum pebs_access	access;
};

/**
 * struct pebs_extra_reg - a register that says what an event code counts
 * @code:	umask << 8 | event
 * @msr:	the register; 0 for one that no term can set
 * @valid:	its bits; writing any other would fault
 * @preset:	its value if the user gives none; 0 if the user must choose
 */
struct pebs_extra_reg {
	u16	code;
	u16	msr;
	u64	valid;
	u64	preset;
};

/* event_tables.c. Only the event and the umask of a @config matter here. */
u32 pebs_generic_config(enum pebs_core core, unsigned int generic);
bool pebs_can_sample(enum pebs_core core, u32 config);
bool pebs_is_precise(enum pebs_core core, u32 config);
u64 pebs_gp_constraint(enum pebs_core core, u32 config);
u64 pebs_pdist_counters(enum pebs_core core);
const struct pebs_extra_reg *pebs_extra_reg(enum pebs_core core, u32 config);

int pebs_encode(const struct pebs_caps *caps, enum pebs_core core,
		const struct pebs_request *request, struct pebs_encoding *enc,
		const char **why);
int pebs_encode_kinds(const struct pebs_caps *caps, const struct pebs_request *request,
		      struct pebs_encoding enc[PEBS_NR_KINDS], const char **why);

/* The nearest period, or first period, that the hardware may be given. */
static inline u64 pebs_legal_period(const struct pebs_encoding *enc, u64 period)
{
	period &= ~(u64)(enc->period_step - 1);
	return period < enc->min_period ? enc->min_period : period;
}

#endif /* PEBS_EVENTS_H */
