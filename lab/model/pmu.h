/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A model of the Intel core PMU for QEMU's software CPU.
 *
 * All virtual CPUs take turns on one host thread, so nothing here is locked.
 */
#ifndef PMULAB_PMU_H
#define PMULAB_PMU_H

#include "qemu/osdep.h"
#include "cpu.h"

#include "pmulab.h"
#include "profile.h"

/* Counters are numbered as in GLOBAL_CTRL. */
#define FIXED			32
#define NR_COUNTERS		48
#define COUNTER_WIDTH		48
#define COUNTER_MASK		MAKE_64BIT_MASK(0, COUNTER_WIDTH)

#define SELECT_UMASK2		MAKE_64BIT_MASK(40, 8)
#define SELECT_CODE		(SELECT_UMASK2 | 0xffff)
#define SELECT_USR		BIT_ULL(16)
#define SELECT_OS		BIT_ULL(17)
#define SELECT_EDGE		BIT_ULL(18)
#define SELECT_INT		BIT_ULL(20)
#define SELECT_ANY		BIT_ULL(21)
#define SELECT_EN		BIT_ULL(22)
#define SELECT_INV		BIT_ULL(23)
#define SELECT_CMASK		MAKE_64BIT_MASK(24, 8)
#define SELECT_ADAPTIVE		BIT_ULL(34)

#define STATUS_METRICS		BIT_ULL(48)
#define STATUS_ARCH_THRESHOLD	BIT_ULL(54)
#define STATUS_LBR_FROZEN	BIT_ULL(58)
#define STATUS_FROZEN		BIT_ULL(59)
#define STATUS_DS_THRESHOLD	BIT_ULL(62)

/* PEBS_DATA_CFG, and the header of an adaptive record. */
#define GROUP_MEMORY		BIT_ULL(0)
#define GROUP_GPRS		BIT_ULL(1)
#define GROUP_XMM		BIT_ULL(2)
#define GROUP_LBR		BIT_ULL(3)
#define GROUP_COUNTERS		BIT_ULL(4)
#define GROUP_METRICS		BIT_ULL(5)

/* A counter's CFG_C, and the header of an architectural record. */
#define ARCH_RELOAD		MAKE_64BIT_MASK(0, 32)
#define ARCH_IN_SNAPSHOT	BIT_ULL(35)
#define ARCH_GP_VALUES		BIT_ULL(36)
#define ARCH_FIXED_VALUES	BIT_ULL(37)
#define ARCH_METRICS		BIT_ULL(38)
#define ARCH_LBR		MAKE_64BIT_MASK(40, 2)
#define ARCH_XMM		BIT_ULL(49)
#define ARCH_GPRS		BIT_ULL(61)
#define ARCH_MEMORY		BIT_ULL(62)
#define ARCH_ENABLE		BIT_ULL(63)
#define ARCH_SNAPSHOT		(ARCH_GP_VALUES | ARCH_FIXED_VALUES | ARCH_METRICS)
#define ARCH_GROUPS		(ARCH_SNAPSHOT | ARCH_LBR | ARCH_XMM | ARCH_GPRS | ARCH_MEMORY)

/* PEBS_INDEX: offset and threshold are in bytes, once masked. */
#define ARCH_INDEX_OFFSET	MAKE_64BIT_MASK(4, 23)
#define ARCH_INDEX_FULL		BIT_ULL(31)
#define ARCH_INDEX_ENABLE	BIT_ULL(32)
#define ARCH_INDEX_THRESHOLD	(ARCH_INDEX_OFFSET << 32)

/* Not one tick a nanosecond, which would hide a missing conversion. */
#define TSC_TICKS		5
#define TSC_NANOSECONDS		2

/* A retired instruction, as a record describes it. */
struct retired {
	u64 ip;
	u32 events;
	struct access load;
	struct access store;
};

struct counter {
	u64 value;
	u64 select;		/* for a fixed counter, made from FIXED_CTR_CTRL */
	u64 config_c;

	/* Worked out by pmu_configure(). */
	u32 events;
	bool inverted;
};

#define LBR_MAX_DEPTH		32
#define LBR_ARCH_DEPTHS		0xb	/* bit n stands for 8 * (n + 1) entries */

struct lbr_entry {
	u64 from;
	u64 to;
	u64 info;
};

struct lbr {
	struct lbr_entry entry[LBR_MAX_DEPTH];
	u64 top;		/* the newest entry */
	u64 depth;
	u64 control;		/* LBR_SELECT, or LBR_CTL in the architectural form */

	bool running;		/* enabled, and not frozen */
	u64 last_cycle;		/* of the last entry, or of the start */
	bool interrupted;	/* on the way from @interrupted_ip to a handler */
	u64 interrupted_ip;
};

/* The state that reset and INIT clear. */
struct pmu_state {
	struct counter counter[NR_COUNTERS];
	u64 fixed_ctrl;
	u64 global_ctrl;
	u64 status;
	u64 debugctl;
	u64 metrics;
	u64 pebs_enable;
	u64 data_config;
	u64 latency_threshold;
	u64 frontend;
	u64 offcore[2];
	u64 ds_area;
	u64 arch_base;
	u64 arch_index;
	u64 pt[4];

	/* Worked out by pmu_configure(); the arrays are indexed by "user". */
	u64 counting[2];
	u32 wanted[2];		/* the events that some counter is after */
	u64 sampling;		/* counters whose overflow leads to a record */

	u64 armed;		/* overflowed; the next event writes the record */
	bool guest_mode;

	/* The buffer since software last rewound it. */
	struct {
		u64 index;
		bool crossed;		/* it has reached its threshold */
		bool signalled;
		unsigned int withheld;	/* records until that is signalled */
	} fill;

	/* Work that is due some instructions from now. */
	bool has_deferred;
	u64 masked_pmi;		/* the causes of a PMI that found the LVT masked */
	unsigned int nmi_delay;
	bool second_nmi;
	bool empty_interrupt;
	struct {
		unsigned int delay;
		unsigned int counter;
		bool reloads;
	} late_record;
	struct retired last_event[NR_COUNTERS];

	struct lbr lbr;
};

struct pmu {
	CPUX86State *env;
	const struct core *core;
	struct pmu_state s;

	/* The instruction that is retiring, and the CPU just after it. */
	struct retired now;
	u64 next_ip;
	int cc_op;

	unsigned int turn;	/* instructions until another CPU gets to run */
	u64 total[PMULAB_NR_TOTALS];
	struct caches *caches;
	u64 cycle;		/* runs only while instructions are instrumented */
	u64 caches_cycle;	/* when the caches last saw an access */
	u8 direction[4096];
	u64 target[512];
};

#define RECORD_MAX_WORDS	1024

struct record {
	u64 word[RECORD_MAX_WORDS];
	unsigned int words;
	unsigned int status_word;
};

/* The PEBS buffer, whether the DS area or MSRs describe it. */
struct buffer {
	u64 base;
	u64 index;
	u64 maximum;
	u64 threshold;
};

extern const struct profile *profile;
extern struct cache_sizes cache_sizes;
/* Set by QEMU while it resets the machine to wake it from a suspend. */
extern bool pmulab_waking;

static inline bool is_arch_pebs(void)
{
	return profile->format == FORMAT_ARCH && profile->version >= 6;
}

static inline bool is_adaptive(void)
{
	return profile->format >= 4 && profile->format <= 6;
}

static inline bool has_baseline(void)
{
	return profile->baseline && profile->format >= 4;
}

static inline u64 gp_counters(const struct pmu *pmu)
{
	return MAKE_64BIT_MASK(0, pmu->core->nr_gp);
}

static inline u64 all_counters(const struct pmu *pmu)
{
	return gp_counters(pmu) | MAKE_64BIT_MASK(FIXED, pmu->core->nr_fixed) |
	       (u64)pmu->core->more_fixed << FIXED;
}

static inline u64 pebs_counters(const struct pmu *pmu)
{
	if (profile->format < 4)
		return 0xf;
	return has_baseline() ? all_counters(pmu) : gp_counters(pmu);
}

/* The counters that are running and will write records. */
static inline u64 recording_counters(const struct pmu *pmu)
{
	return pmu->s.sampling & (pmu->s.counting[0] | pmu->s.counting[1]);
}

/* Remove the lowest counter from a set that is not empty, and return it. */
static inline unsigned int take_counter(u64 *counters)
{
	unsigned int i = ctz64(*counters);

	*counters &= *counters - 1;
	return i;
}

/* buffer.c */
void buffer_get(struct pmu *pmu, struct buffer *buffer);
void buffer_write(struct pmu *pmu, u64 address, struct record *record);
void buffer_set_index(struct pmu *pmu, const struct buffer *buffer);
u64 buffer_reset_value(struct pmu *pmu, unsigned int counter);

/* control.c */
bool control_call(struct pmu *pmu, enum pmulab_op op, u32 a, u32 b, u64 *result);

/* count.c */
void pmu_configure(struct pmu *pmu);
void pmu_select_translations(struct pmu *pmu);

/* cpuid.c */
void cpuid_identify(CPUX86State *env);

/* fault.c */
extern unsigned int fault_percent[PMULAB_NR_FAULTS];
extern u64 fault_injected[PMULAB_NR_FAULTS];
void fault_seed(u32 seed);
u64 fault_random(void);
unsigned int fault_between(unsigned int low, unsigned int high);
bool fault_due(enum pmulab_fault fault);
bool fault_strikes(enum pmulab_fault fault);

/* lbr.c */
unsigned int lbr_max_depth(void);
void lbr_set_depth(struct lbr *lbr, unsigned int depth);
struct lbr_entry *lbr_by_age(struct lbr *lbr, unsigned int age);
void lbr_configure(struct pmu *pmu);
void lbr_freeze(struct pmu *pmu);
void lbr_retire(struct pmu *pmu, u32 events);
void lbr_leave(struct pmu *pmu, u64 from);
void lbr_arrive(struct pmu *pmu, u64 to);

/* machine.c */
struct pmu *machine_pmu(unsigned int cpu);
u64 machine_tsc(struct pmu *pmu);
void machine_end_turn(struct pmu *pmu);
void machine_maybe_switch(struct pmu *pmu);
G_NORETURN void G_GNUC_PRINTF(2, 3) machine_violation(struct pmu *pmu, const char *format, ...);

/* memory.c */
struct caches *memory_new_caches(struct pmu *pmu);
void memory_access(struct pmu *pmu, struct access *access, enum access_kind kind);

/* msr.c */
bool msr_peek(struct pmu *pmu, u32 address, u64 *value);

/* pebs.c */
void pebs_trigger(struct pmu *pmu, u64 counters);
void pebs_stopped(struct pmu *pmu, u64 counters);
bool pebs_run_deferred(struct pmu *pmu);

/* pmi.c */
void pmi_raise(struct pmu *pmu, u64 causes);
bool pmi_is_masked(struct pmu *pmu);
void pmi_nmi_taken(struct pmu *pmu);
bool pmi_run_deferred(struct pmu *pmu);

/* record.c */
void record_build(struct pmu *pmu, struct record *record, u64 counters,
		  const struct retired *insn);

#endif /* PMULAB_PMU_H */
