// SPDX-License-Identifier: GPL-2.0
/* The layouts of a PEBS record: fixed, adaptive and architectural. */

#include "pmu.h"

#define HEADER_64_BIT		BIT_ULL(30)
#define HEADER_CONTINUED	BIT_ULL(31)
#define HEADER_BASIC		BIT_ULL(63)
#define RETIRE_LATENCY_VALID	BIT_ULL(16)

/* What an instruction takes on top of its access, where the two are told apart. */
#define ISSUE_LATENCY		2

struct memory_fields {
	u64 address;
	u64 source;
	u64 latency;
};

static void put(struct record *record, u64 word)
{
	assert(record->words < RECORD_MAX_WORDS);
	record->word[record->words++] = word;
}

static void put_zeroes(struct record *record, unsigned int words)
{
	while (words--)
		put(record, 0);
}

static void put_status(struct record *record, u64 status)
{
	record->status_word = record->words;
	put(record, status);
}

/* Registers are trap-like: they show the state after the instruction. */
static void put_registers(struct pmu *pmu, struct record *record)
{
	static const u8 fixed_order[8] = {
		R_EAX, R_EBX, R_ECX, R_EDX, R_ESI, R_EDI, R_EBP, R_ESP
	};
	CPUX86State *env = pmu->env;
	int cc_op = pmu->cc_op == CC_OP_DYNAMIC ? env->cc_op : pmu->cc_op;

	put(record, env->eflags | cpu_cc_compute_all(env, cc_op) | (env->df & DF_MASK));
	put(record, pmu->next_ip);
	for (int i = 0; i < 16; i++)
		put(record, env->regs[profile->format < 4 && i < 8 ? fixed_order[i] : i]);
}

static void put_xmm(struct pmu *pmu, struct record *record)
{
	for (int i = 0; i < 16; i++) {
		put(record, pmu->env->xmm_regs[i].ZMM_Q(0));
		put(record, pmu->env->xmm_regs[i].ZMM_Q(1));
	}
}

/* The newest first, and zeroes for more than the LBR holds. */
static void put_branches(struct pmu *pmu, struct record *record, unsigned int entries)
{
	for (unsigned int age = 0; age < entries; age++) {
		struct lbr_entry entry = {};

		if (age < pmu->s.lbr.depth)
			entry = *lbr_by_age(&pmu->s.lbr, age);
		put(record, entry.from);
		put(record, entry.to);
		put(record, entry.info);
	}
}

static void put_snapshot(struct pmu *pmu, struct record *record, u64 counters, bool metrics)
{
	put(record, counters);
	put(record, metrics ? 3 : 0);
	while (counters)
		put(record, pmu->s.counter[take_counter(&counters)].value);
	if (metrics) {
		put(record, pmu->s.counter[FIXED + 3].value);
		put(record, pmu->s.metrics);
	}
}

static u64 data_source(const struct core *core, const struct access *access, bool complete)
{
	const struct source_encoding *encoding = core->sources;

	return (complete ? encoding->level[access->level] : 0) |
	       (u64)access->stlb_miss << encoding->stlb_miss_bit |
	       (u64)access->locked << encoding->locked_bit;
}

/* Which fields mean anything depends on the event, not on the instruction. */
static struct memory_fields memory_fields(struct pmu *pmu, u64 counters,
					  const struct retired *insn)
{
	const struct access *load = &insn->load, *store = &insn->store;
	const struct core *core = pmu->core;
	u32 events = 0;

	while (counters)
		events |= pmu->s.counter[take_counter(&counters)].events & insn->events;

	if (events & EV_LOAD_LATENCY) {
		bool aux = (pmu->s.wanted[0] | pmu->s.wanted[1]) & EV_LATENCY_AUX;
		u64 latency = load->latency;

		return (struct memory_fields){
			load->address, data_source(core, load, aux || !core->needs_latency_aux),
			core->split_latency ? latency << 32 | (latency + ISSUE_LATENCY) : latency
		};
	}
	if (events & EV_STORE_LATENCY)
		return (struct memory_fields){
			store->address, data_source(core, store, true),
			store->latency + ISSUE_LATENCY
		};
	if (events & EV_LOADS)
		return (struct memory_fields){ load->address };
	if (events & EV_STORES)
		return (struct memory_fields){ store->address, store->level == LEVEL_L1 };
	return (struct memory_fields){};
}

static u64 retire_latency(u64 counters, const struct retired *insn)
{
	if (!profile->retire_latency || counters == BIT_ULL(FIXED))
		return 0;
	return 1 + (insn->events & EV_LOAD ? insn->load.latency : 0);
}

static void build_fixed(struct pmu *pmu, struct record *record, u64 counters,
			const struct retired *insn)
{
	static const unsigned int bytes[] = { 144, 176, 192, 200 };
	struct memory_fields memory = memory_fields(pmu, counters, insn);

	put_registers(pmu, record);
	put_status(record, profile->format < 3 ? pmu->s.status | counters : counters);
	put(record, memory.address);
	put(record, memory.source);
	put(record, memory.latency);
	put(record, insn->ip);
	put(record, 0);		/* TSX */
	put(record, machine_tsc(pmu));

	/* Each of these formats only adds to the one before. */
	record->words = bytes[profile->format] / 8;
}

static u64 adaptive_groups(struct pmu *pmu, u64 counters)
{
	while (counters)
		if (pmu->s.counter[take_counter(&counters)].select & SELECT_ADAPTIVE)
			return pmu->s.data_config;
	return 0;
}

static void build_adaptive(struct pmu *pmu, struct record *record, u64 counters,
			   const struct retired *insn)
{
	struct memory_fields memory = memory_fields(pmu, counters, insn);
	u64 groups = adaptive_groups(pmu, counters);

	put(record, (u32)groups | retire_latency(counters, insn) << 32);
	put(record, insn->ip);
	put_status(record, counters);
	put(record, machine_tsc(pmu));

	if (groups & GROUP_MEMORY) {
		put(record, memory.address);
		put(record, memory.source);
		put(record, memory.latency);
		put(record, 0);		/* TSX */
	}
	if (groups & GROUP_GPRS)
		put_registers(pmu, record);
	if (groups & GROUP_XMM)
		put_xmm(pmu, record);
	if (groups & GROUP_LBR)
		put_branches(pmu, record, extract64(groups, 24, 8) + 1);
	if (groups & (GROUP_COUNTERS | GROUP_METRICS)) {
		u64 listed = extract64(groups, 32, 16) | extract64(groups, 48, 8) << FIXED;

		put_snapshot(pmu, record, groups & GROUP_COUNTERS ? listed : 0,
			     groups & GROUP_METRICS);
	}
	record->word[0] |= (u64)record->words * 8 << 48;
}

static unsigned int begin_fragment(struct record *record, u64 header)
{
	put(record, header);
	put(record, 0);
	return record->words - 2;
}

static void end_fragment(struct record *record, unsigned int start)
{
	put_zeroes(record, record->words % 2);
	record->word[start] |= (record->words - start) * 8;
}

static u64 snapshot_counters(struct pmu *pmu, u64 groups)
{
	u64 listed = 0;

	for (u64 counters = all_counters(pmu); counters;) {
		unsigned int i = take_counter(&counters);

		if (pmu->s.counter[i].config_c & ARCH_IN_SNAPSHOT &&
		    groups & (i < FIXED ? ARCH_GP_VALUES : ARCH_FIXED_VALUES))
			listed |= BIT_ULL(i);
	}
	return listed;
}

static void put_arch_groups(struct pmu *pmu, struct record *record, u64 groups,
			    struct memory_fields memory)
{
	if (groups & ARCH_MEMORY) {
		put(record, memory.address);
		put_zeroes(record, 4);
		put(record, memory.source);
		put(record, memory.latency);
		put(record, 0);		/* TSX */
	}
	if (groups & ARCH_GPRS) {
		put_registers(pmu, record);
		put_zeroes(record, 2);	/* shadow stack pointer, reserved */
	}
	if (groups & ARCH_XMM) {
		put(record, XSTATE_SSE_MASK);
		put(record, 0);
		put_xmm(pmu, record);
	}
	if (groups & ARCH_LBR) {
		unsigned int eights = extract64(groups, 40, 2);

		put(record, 0);
		put(record, pmu->s.lbr.control);
		put(record, pmu->s.lbr.depth);
		put_zeroes(record, 3);	/* the last event record */
		put_branches(pmu, record, eights < 3 ? 8 * eights : pmu->s.lbr.depth);
	}
	if (groups & ARCH_SNAPSHOT)
		put_snapshot(pmu, record, snapshot_counters(pmu, groups), groups & ARCH_METRICS);
}

/*
 * When silicon splits a record is not published.  So that readers meet every
 * shape, each fourth record is split after its basic group, and each eighth has
 * a null fragment in between.
 */
static void build_arch(struct pmu *pmu, struct record *record, u64 counters,
		       const struct retired *insn)
{
	u64 mode = pmu->env->hflags & HF_CS64_MASK ? HEADER_64_BIT : 0;
	u64 latency = retire_latency(counters, insn);
	u64 number = pmu->total[PMULAB_RECORDS] + 1;
	unsigned int fragment;
	u64 groups = 0;

	for (u64 rest = counters; rest;)
		groups |= pmu->s.counter[take_counter(&rest)].config_c & ARCH_GROUPS;

	fragment = begin_fragment(record, HEADER_BASIC | mode);
	put(record, insn->ip);
	put_status(record, counters);
	put(record, machine_tsc(pmu));
	put(record, latency ? latency | RETIRE_LATENCY_VALID : 0);
	put_zeroes(record, 2);

	if (groups && number % 4 == 0) {
		record->word[fragment] |= HEADER_CONTINUED;
		end_fragment(record, fragment);
		if (number % 8 == 0)
			end_fragment(record, begin_fragment(record, 0));
		fragment = begin_fragment(record, mode);
	}
	record->word[fragment] |= groups;
	put_arch_groups(pmu, record, groups, memory_fields(pmu, counters, insn));
	end_fragment(record, fragment);
}

/* Describe @insn for @counters, with the registers as they are now. */
void record_build(struct pmu *pmu, struct record *record, u64 counters,
		  const struct retired *insn)
{
	record->words = 0;
	if (is_arch_pebs())
		build_arch(pmu, record, counters, insn);
	else if (is_adaptive())
		build_adaptive(pmu, record, counters, insn);
	else
		build_fixed(pmu, record, counters, insn);
}
