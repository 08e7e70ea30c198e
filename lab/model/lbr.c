// SPDX-License-Identifier: GPL-2.0
/*
 * The last branch record, in its two model-specific forms and its architectural
 * one.  All three are kept as a ring; msr.c numbers the entries as each form does.
 */

#include "pmu.h"

#define DEBUGCTL_LBR		BIT_ULL(0)
#define DEBUGCTL_FREEZE_LBR	BIT_ULL(11)

#define SELECT_NOT_KERNEL	BIT_ULL(0)
#define SELECT_NOT_USER		BIT_ULL(1)
#define SELECT_CALL_STACK	BIT_ULL(9)

#define CTL_ENABLE		BIT_ULL(0)
#define CTL_KERNEL		BIT_ULL(1)
#define CTL_USER		BIT_ULL(2)
#define CTL_CALL_STACK		BIT_ULL(3)

#define INFO_MAX_CYCLES		0xffff
#define INFO_TYPE_SHIFT		56
#define INFO_CYCLES_VALID	BIT_ULL(60)
#define MISPREDICTED		BIT_ULL(63)	/* in INFO, or in FROM if there is none */

#define FROM_ADDRESS_BITS	61		/* below the flags */
#define CALL_LENGTH		5

static const struct {
	u8 select_bit;		/* of LBR_SELECT, which suppresses the kind */
	u8 ctl_bit;		/* of LBR_CTL, which asks for it */
	u8 type;		/* in an architectural INFO */
} kinds[] = {
	[BRANCH_CONDITIONAL]	= { 2, 16, 0 },
	[BRANCH_INDIRECT_JUMP]	= { 6, 18, 1 },
	[BRANCH_JUMP]		= { 7, 17, 2 },
	[BRANCH_INDIRECT_CALL]	= { 4, 20, 3 },
	[BRANCH_CALL]		= { 3, 19, 4 },
	[BRANCH_RETURN]		= { 5, 21, 5 },
	[BRANCH_FAR]		= { 8, 22, 8 },
};

unsigned int lbr_max_depth(void)
{
	if (profile->lbr == LBR_NONE)
		return 0;
	return profile->lbr == LBR_FLAGS ? 16 : LBR_MAX_DEPTH;
}

/* Also empties it. */
void lbr_set_depth(struct lbr *lbr, unsigned int depth)
{
	memset(lbr->entry, 0, sizeof(lbr->entry));
	lbr->top = 0;
	lbr->depth = depth;
}

/* @age 0 is the newest. */
struct lbr_entry *lbr_by_age(struct lbr *lbr, unsigned int age)
{
	return &lbr->entry[(lbr->top - age) & (lbr->depth - 1)];
}

static bool is_enabled(const struct pmu_state *s)
{
	if (profile->lbr == LBR_ARCH)
		return s->lbr.control & CTL_ENABLE;
	return profile->lbr != LBR_NONE && s->debugctl & DEBUGCTL_LBR;
}

static bool follows_ring(const struct lbr *lbr, bool user)
{
	if (profile->lbr == LBR_ARCH)
		return lbr->control & (user ? CTL_USER : CTL_KERNEL);
	return !(lbr->control & (user ? SELECT_NOT_USER : SELECT_NOT_KERNEL));
}

/* Adds to the events that are wanted. */
void lbr_configure(struct pmu *pmu)
{
	struct lbr *lbr = &pmu->s.lbr;
	bool was_running = lbr->running;

	lbr->running = is_enabled(&pmu->s) && !(pmu->s.status & STATUS_LBR_FROZEN);
	if (!lbr->running)
		return;
	if (!was_running)
		lbr->last_cycle = pmu->cycle;

	/* A branch that starts in either ring may end in one that is followed. */
	for (int user = 0; user < 2; user++)
		pmu->s.wanted[user] |= EV_LBR | (follows_ring(lbr, user) ? EV_MISS : 0);
}

/* A PMI has been raised. */
void lbr_freeze(struct pmu *pmu)
{
	struct pmu_state *s = &pmu->s;

	if (!(s->debugctl & DEBUGCTL_FREEZE_LBR) || profile->lbr == LBR_NONE)
		return;

	if (profile->version >= 4)
		s->status |= STATUS_LBR_FROZEN;
	else
		s->debugctl &= ~DEBUGCTL_LBR;
	pmu_configure(pmu);
}

static bool follows_kind(const struct lbr *lbr, enum pmulab_branch kind)
{
	if (profile->lbr == LBR_ARCH)
		return lbr->control & BIT_ULL(kinds[kind].ctl_bit);
	return !(lbr->control & BIT_ULL(kinds[kind].select_bit));
}

static bool is_call_stack(const struct lbr *lbr)
{
	return lbr->control & (profile->lbr == LBR_ARCH ? CTL_CALL_STACK : SELECT_CALL_STACK);
}

static void push(struct pmu *pmu, enum pmulab_branch kind, u64 from, u64 to, bool missed)
{
	struct lbr *lbr = &pmu->s.lbr;
	u64 flags = missed ? MISPREDICTED : 0;
	u64 info = flags | MIN(pmu->cycle - lbr->last_cycle, INFO_MAX_CYCLES);

	if (profile->lbr == LBR_FLAGS) {
		from = extract64(from, 0, FROM_ADDRESS_BITS) | flags;
		info = 0;
	} else if (profile->lbr == LBR_ARCH) {
		info |= INFO_CYCLES_VALID | (u64)kinds[kind].type << INFO_TYPE_SHIFT;
	}

	lbr->last_cycle = pmu->cycle;
	lbr->top = (lbr->top + 1) & (lbr->depth - 1);
	*lbr_by_age(lbr, 0) = (struct lbr_entry){ from, to, info };
}

static void pop(struct lbr *lbr)
{
	*lbr_by_age(lbr, 0) = (struct lbr_entry){};
	lbr->top = (lbr->top - 1) & (lbr->depth - 1);
}

/*
 * The CPU has just arrived at @to.  The ring filter goes by where a branch ends,
 * so a record of user mode alone holds the kernel address of each return to it.
 */
static void branch(struct pmu *pmu, enum pmulab_branch kind, u64 from, u64 to, bool missed)
{
	struct lbr *lbr = &pmu->s.lbr;

	if (!follows_ring(lbr, pmu->env->hflags & HF_CPL_MASK) || !follows_kind(lbr, kind))
		return;

	/* A call of the next instruction only fetches its address, and never returns. */
	if (is_call_stack(lbr) && kind == BRANCH_CALL && to == from + CALL_LENGTH)
		return;

	if (is_call_stack(lbr) && kind == BRANCH_RETURN)
		pop(lbr);
	else
		push(pmu, kind, from, to, missed);
}

/* The instruction that is retiring is a branch, with these @events. */
void lbr_retire(struct pmu *pmu, u32 events)
{
	const struct pmulab_insn *insn = &pmu->env->pmulab_insn;

	/* INT retires where it stands, and is then recorded like any other interrupt. */
	if (events & EV_TAKEN || (events & EV_FAR && pmu->next_ip != insn->ip))
		branch(pmu, insn->branch, insn->ip, pmu->next_ip, events & EV_MISS);
}

/* An interrupt or an exception is about to be delivered. Its target is not yet known. */
void lbr_leave(struct pmu *pmu, u64 from)
{
	pmu->s.lbr.interrupted = pmu->s.lbr.running;
	pmu->s.lbr.interrupted_ip = from;
}

/* Code starts at @to, which is a handler if lbr_leave() came last. */
void lbr_arrive(struct pmu *pmu, u64 to)
{
	if (pmu->s.lbr.interrupted)
		branch(pmu, BRANCH_FAR, pmu->s.lbr.interrupted_ip, to, false);
	pmu->s.lbr.interrupted = false;
}
