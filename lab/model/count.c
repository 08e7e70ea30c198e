// SPDX-License-Identifier: GPL-2.0
/*
 * From instructions to counters.  An instruction retires when the next one
 * starts or an interrupt comes: only then is it known not to have faulted.
 */

#include "pmu.h"
#include "exec/helper-proto.h"

#define SELECT_MODIFIERS	(SELECT_EDGE | SELECT_ANY | SELECT_INV | SELECT_CMASK)

/* In OFFCORE_RSP_n. Other requests and responses match nothing in the model. */
#define DEMAND_DATA_READ	BIT_ULL(0)
#define ANY_RESPONSE		BIT_ULL(16)

/* Slots pass with cycles. None is wasted, and each instruction retires in one. */
static const u32 fixed_events[NR_COUNTERS - FIXED] = {
	EV_INSTRUCTION, EV_CYCLE, EV_CYCLE, EV_CYCLE, [6] = EV_INSTRUCTION,
};

/* Spell out a fixed counter's four control bits as a PERFEVTSEL. */
static u64 fixed_select(u64 fixed_ctrl, unsigned int n)
{
	u64 bits = fixed_ctrl >> 4 * n;

	return SELECT_EN | (bits & 1 ? SELECT_OS : 0) | (bits & 2 ? SELECT_USR : 0) |
	       (bits & 8 ? SELECT_INT : 0) | (bits & BIT_ULL(32) ? SELECT_ADAPTIVE : 0);
}

/* Set what GP counter @i counts, and return whether that can be sampled there. */
static bool decode_event(struct pmu *pmu, unsigned int i)
{
	struct counter *counter = &pmu->s.counter[i];
	u64 modifiers = counter->select & SELECT_MODIFIERS;
	u64 code = counter->select & SELECT_CODE;
	unsigned int cmask = extract64(counter->select, 24, 8);
	const struct event_rule *rule = event_find(pmu->core->events, code | modifiers);
	bool modified = !rule;

	if (modified)
		rule = event_find(pmu->core->events, code);
	if (!rule || !(rule->counters & BIT(i)))
		return false;

	if (rule->offcore &&
	    ~pmu->s.offcore[rule->offcore - 1] & (DEMAND_DATA_READ | ANY_RESPONSE))
		return false;

	/* Before the adaptive formats, load latency has an enable bit of its own. */
	if (rule->events == EV_LOAD_LATENCY && profile->format < 4 &&
	    !(pmu->s.pebs_enable & BIT_ULL(32 + i)))
		return false;

	counter->events = rule->events;
	if (modified && cmask) {
		/* No event happens twice in a cycle. */
		if (cmask > 1)
			counter->events = 0;
		counter->inverted = counter->select & SELECT_INV;
	}
	if (modified && rule->plain_only)
		return true;
	return rule->pebs_counters & BIT(i) && !(modified && profile->format < 4);
}

static bool pebs_enabled(struct pmu *pmu, unsigned int i)
{
	if (is_arch_pebs())
		return pmu->s.counter[i].config_c & ARCH_ENABLE &&
		       pmu->s.arch_index & ARCH_INDEX_ENABLE;
	return profile->format <= 6 && pmu->s.pebs_enable & pebs_counters(pmu) & BIT_ULL(i);
}

static void configure_counter(struct pmu *pmu, unsigned int i)
{
	struct pmu_state *s = &pmu->s;
	struct counter *counter = &s->counter[i];
	bool can_sample = true;

	counter->events = 0;
	counter->inverted = false;
	if (i >= FIXED) {
		counter->select = fixed_select(s->fixed_ctrl, i - FIXED);
		counter->events = fixed_events[i - FIXED];
		can_sample = counter->select & (SELECT_OS | SELECT_USR);
	} else if (counter->select & SELECT_EN) {
		can_sample = decode_event(pmu, i);
	} else {
		return;
	}

	if (can_sample && pebs_enabled(pmu, i))
		s->sampling |= BIT_ULL(i);
	if (!(s->global_ctrl & BIT_ULL(i)) || s->status & STATUS_FROZEN)
		return;

	for (int user = 0; user < 2; user++) {
		if (counter->select & (user ? SELECT_USR : SELECT_OS)) {
			s->counting[user] |= BIT_ULL(i);
			s->wanted[user] |= counter->events | (counter->inverted ? EV_CYCLE : 0);
		}
	}
}

/* Work out, after a change to the registers, what the fast path needs to know. */
void pmu_configure(struct pmu *pmu)
{
	struct pmu_state *s = &pmu->s;

	memset(s->counting, 0, sizeof(s->counting));
	memset(s->wanted, 0, sizeof(s->wanted));
	s->sampling = 0;
	for (u64 counters = all_counters(pmu); counters;)
		configure_counter(pmu, take_counter(&counters));
	lbr_configure(pmu);
}

/*
 * Run instrumented code only while there is something to count, record or wait for.
 * Call this only where a translation block ends unchained, as at WRMSR or an
 * interrupt; elsewhere QEMU would link the two kinds of block for good.
 */
void pmu_select_translations(struct pmu *pmu)
{
	CPUX86State *env = pmu->env;

	if (pmu->s.counting[0] || pmu->s.counting[1] || pmu->s.lbr.running || pmu->s.has_deferred) {
		env->hflags |= HF_PMULAB_MASK;
	} else {
		env->hflags &= ~HF_PMULAB_MASK;
		env->pmulab_insn.started = false;
	}
}

/* Two-bit counters for directions, the last target for indirect branches. */
static bool mispredicted(struct pmu *pmu, const struct pmulab_insn *insn, bool taken)
{
	u8 *direction = &pmu->direction[insn->ip % ARRAY_SIZE(pmu->direction)];
	u64 *target = &pmu->target[insn->ip % ARRAY_SIZE(pmu->target)];
	bool missed;

	switch (insn->branch) {
	case BRANCH_CONDITIONAL:
		missed = taken != (*direction >= 2);
		*direction = taken ? MIN(*direction + 1, 3) : MAX(*direction - 1, 0);
		return missed;
	case BRANCH_INDIRECT_JUMP:
	case BRANCH_INDIRECT_CALL:
		missed = *target != pmu->next_ip;
		*target = pmu->next_ip;
		return missed;
	default:
		return false;
	}
}

static u32 branch_events(struct pmu *pmu, const struct pmulab_insn *insn, u32 wanted)
{
	static const u32 kind[] = {
		[BRANCH_CONDITIONAL]	= EV_CONDITIONAL,
		[BRANCH_JUMP]		= EV_TAKEN,
		[BRANCH_CALL]		= EV_TAKEN | EV_CALL,
		[BRANCH_RETURN]		= EV_TAKEN | EV_RETURN,
		[BRANCH_INDIRECT_JUMP]	= EV_TAKEN,
		[BRANCH_INDIRECT_CALL]	= EV_TAKEN | EV_CALL,
		[BRANCH_FAR]		= EV_FAR,
	};
	u32 events = EV_INSTRUCTION | EV_BRANCH | kind[insn->branch];

	if (events & EV_CONDITIONAL && pmu->next_ip != insn->ip + insn->length)
		events |= EV_TAKEN;
	if (wanted & EV_MISPREDICTS && mispredicted(pmu, insn, events & EV_TAKEN))
		events |= EV_MISS | (events & EV_CONDITIONAL ? EV_CONDITIONAL_MISS : 0) |
			  (events & EV_TAKEN ? EV_TAKEN_MISS : 0);
	return events;
}

static u32 memory_events(struct pmu *pmu, u32 wanted)
{
	const struct pmulab_insn *insn = &pmu->env->pmulab_insn;
	/* The caches cost time, and counting plain loads can do without them. */
	bool detailed = wanted & (EV_LOAD_DETAILS | EV_STORES);
	struct access *load = &pmu->now.load, *store = &pmu->now.store;
	u32 events = 0;

	if (insn->prefetch && detailed) {
		struct access hint = { .address = insn->load_address };
		bool to_l1 = insn->prefetch == PREFETCH_TO_L1;

		memory_access(pmu, &hint, to_l1 ? ACCESS_PREFETCH : ACCESS_PREFETCH_L2);
	}
	if (insn->loaded) {
		*load = (struct access){ .address = insn->load_address, .locked = insn->locked };
		events |= EV_LOAD | EV_LATENCY_AUX | (insn->locked ? EV_LOCKED_LOAD : 0);
	}
	if (insn->loaded && detailed) {
		memory_access(pmu, load, ACCESS_LOAD);
		events |= EV_L1_HIT << load->level | (load->stlb_miss ? EV_LOAD_STLB_MISS : 0);
		if (load->latency > pmu->s.latency_threshold)
			events |= EV_LOAD_LATENCY;
	}
	if (insn->stored && detailed) {
		*store = (struct access){ .address = insn->store_address, .locked = insn->locked };
		memory_access(pmu, store, ACCESS_STORE);
		events |= EV_STORE | EV_STORE_LATENCY | (store->stlb_miss ? EV_STORE_STLB_MISS : 0);
	}
	return events;
}

static void count(struct pmu *pmu, u64 counters)
{
	struct pmu_state *s = &pmu->s;
	u64 triggered = 0, interrupting = 0;

	while (counters) {
		unsigned int i = take_counter(&counters);
		struct counter *counter = &s->counter[i];
		bool happened = pmu->now.events & counter->events;
		u64 bit = BIT_ULL(i);

		if (happened == counter->inverted)
			continue;

		pmu->total[PMULAB_EVENTS]++;
		if (unlikely(fault_percent[PMULAB_FAULT_LATE_RECORD] |
			     fault_percent[PMULAB_FAULT_LATE_RELOAD]))
			s->last_event[i] = pmu->now;

		counter->value = (counter->value + 1) & COUNTER_MASK;
		if (unlikely(s->armed & bit)) {
			s->armed &= ~bit;
			triggered |= bit & s->sampling;
		} else if (unlikely(!counter->value)) {
			s->status |= bit;
			s->armed |= bit & s->sampling & ~pmu->core->pdist;
			triggered |= bit & s->sampling & pmu->core->pdist;
			if (counter->select & SELECT_INT)
				interrupting |= bit;
		}
	}

	if (unlikely(triggered))
		pebs_trigger(pmu, triggered);
	if (unlikely(interrupting))
		pmi_raise(pmu, interrupting);
}

static inline void retire(struct pmu *pmu, const struct pmulab_insn *insn, u64 next_ip, int cc_op)
{
	u32 wanted = pmu->s.wanted[insn->user];
	u32 events = EV_CYCLE;

	pmu->next_ip = next_ip;
	pmu->cc_op = cc_op;
	pmu->cycle++;

	/* A REP instruction comes by once for each round, and retires after the last. */
	if (next_ip != insn->ip)
		events |= EV_INSTRUCTION;
	if (insn->branch) {
		events |= branch_events(pmu, insn, wanted);
		if (unlikely(wanted & EV_LBR))
			lbr_retire(pmu, events);
	}
	if (wanted & (EV_LOADS | EV_STORES) && (insn->loaded || insn->stored || insn->prefetch))
		events |= memory_events(pmu, wanted);

	if (events & wanted) {
		pmu->now.ip = insn->ip;
		pmu->now.events = events;
		count(pmu, pmu->s.counting[insn->user]);
	}

	if (unlikely(pmu->s.has_deferred)) {
		bool more = pebs_run_deferred(pmu);

		pmu->s.has_deferred = pmi_run_deferred(pmu) || more;
	}
}

/* An instruction starts, @offset bytes after the stale EIP. */
void helper_pmulab_step(CPUX86State *env, int offset, int cc_op)
{
	struct pmulab_insn *insn = &env->pmulab_insn;
	struct pmu *pmu = env->pmulab;
	u64 ip = env->eip + offset;

	if (likely(insn->started))
		retire(pmu, insn, ip, cc_op);
	else
		lbr_arrive(pmu, ip);

	insn->ip = ip;
	insn->notes = 0;
	insn->user = env->hflags & HF_CPL_MASK;
	insn->started = true;

	if (unlikely(!pmu->turn--))
		machine_end_turn(pmu);
}

void pmulab_interrupt(CPUX86State *env, int vector, bool exception)
{
	struct pmulab_insn *insn = &env->pmulab_insn;
	struct pmu *pmu = env->pmulab;
	bool faulted = exception && env->eip == insn->ip;

	if (insn->started && !faulted)
		retire(pmu, insn, env->eip, CC_OP_DYNAMIC);
	insn->started = false;

	/* One interrupt may follow another before its handler has begun. */
	lbr_arrive(pmu, env->eip);
	lbr_leave(pmu, env->eip);

	if (vector == EXCP02_NMI)
		pmi_nmi_taken(pmu);
	pmu_select_translations(pmu);
}
