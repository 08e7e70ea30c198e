// SPDX-License-Identifier: GPL-2.0
/*
 * What an index is a multiple of.  That tells p[i], which steps by whole
 * elements, from (char *)p + n, which could be anywhere.
 */
#include <stdlib.h>

#include "code/object.h"

#define MAX_STEPS	200
#define MAX_CHAIN	8	/* instructions that stand for one multiplication */
#define MAX_STRIDE	BIT_ULL(31)

struct search {
	struct function *fn;
	struct visit {
		u32 node;
		u8 reg;
		u64 stride;	/* 0 while it is being worked out, which ends a loop */
	} visits[MAX_STEPS];
	unsigned int nr;
};

/* Exactly @factor times what @reg held before @node.  A factor of 0 means unknown. */
struct multiple {
	u32 node;
	u8 reg;
	s64 factor;
};

static u64 before(struct search *search, u32 node, u8 reg);

/* Either factor alone is right too, and is used if the product is too large. */
static u64 times(u64 stride, s64 factor)
{
	u64 size = factor < 0 ? -(u64)factor : (u64)factor;

	if (size >= MAX_STRIDE)
		return stride;
	return stride * size < MAX_STRIDE ? stride * size : size;
}

static struct multiple scaled(struct multiple value, s64 by)
{
	if (__builtin_mul_overflow(value.factor, by, &value.factor) ||
	    (u64)value.factor + MAX_STRIDE >= 2 * MAX_STRIDE)
		value.factor = 0;
	return value;
}

/* Of the registers in @sum, without its displacement. */
static struct multiple added(const struct multiple *regs, const struct address *sum)
{
	struct multiple base = regs[sum->base], index = scaled(regs[sum->index], sum->scale);

	if (sum->base == GPR_NONE)
		return index;
	if (sum->index == GPR_NONE)
		return base;
	if (!index.factor || base.node != index.node || base.reg != index.reg)
		return (struct multiple){};
	base.factor += index.factor;
	return base;
}

static void execute(struct multiple *regs, const struct insn *insn, u32 next)
{
	struct multiple result = {};

	if (insn->op == OP_COPY || insn->op == OP_EXTEND)
		result = regs[insn->source];
	else if (insn->op == OP_MULTIPLY)
		result = scaled(regs[insn->source], insn->imm);
	else if (insn->op == OP_SUM && !insn->address.disp)
		result = added(regs, &insn->address);

	for (u8 reg = 0; reg < NR_GPRS; reg++)
		if (insn->written & BIT(reg) || insn->op == OP_CALL)
			regs[reg] = (struct multiple){ next, reg, 1 };
	if (result.factor)
		regs[insn->dest] = result;
}

/*
 * Compilers multiply by shifting and adding, as in 8 * i - i.  The two terms
 * share no factor, so it takes the instructions before them to see 7 * i.
 */
static struct multiple product_at(const struct function *fn, u32 node)
{
	struct multiple regs[GPR_NONE + 1] = {};
	const struct node *nodes = fn->nodes;
	u32 first = node;

	while (node - first < MAX_CHAIN && nodes[first].follows && !nodes[first].is_entry &&
	       nodes[first].first_jump == NO_NODE)
		first--;
	for (u8 reg = 0; reg < NR_GPRS; reg++)
		regs[reg] = (struct multiple){ first, reg, 1 };
	for (; first < node; first++)
		execute(regs, &nodes[first].insn, first + 1);
	return added(regs, &nodes[node].insn.address);
}

static u64 of_sum(struct search *search, u32 node, const struct address *sum)
{
	struct multiple product = product_at(search->fn, node);
	u64 stride = times(1, sum->disp);

	if (product.factor)
		return gcd(stride,
			   times(before(search, product.node, product.reg), product.factor));
	if (sum->base != GPR_NONE)
		stride = gcd(stride, before(search, node, sum->base));
	if (sum->index != GPR_NONE)
		stride = gcd(stride, times(before(search, node, sum->index), sum->scale));
	return stride;
}

static u64 after(struct search *search, u32 node, u8 reg)
{
	const struct insn *insn = &search->fn->nodes[node].insn;

	if (!(function_written(search->fn, node) & BIT(reg)))
		return before(search, node, reg);
	switch (insn->op) {
	case OP_CONSTANT:
		return times(1, insn->imm);
	case OP_COPY:
	case OP_EXTEND:
		return before(search, node, insn->source);
	case OP_MULTIPLY:
		return times(before(search, node, insn->source), insn->imm);
	case OP_SUM:
		return of_sum(search, node, &insn->address);
	default:
		return 1;
	}
}

static u64 before(struct search *search, u32 index, u8 reg)
{
	const struct node *nodes = search->fn->nodes, *node = &nodes[index];
	struct visit *visit = search->visits;
	u64 stride = 0;

	for (; visit < search->visits + search->nr; visit++)
		if (visit->node == index && visit->reg == reg)
			return visit->stride;
	if (reg == GPR_NONE || search->nr == MAX_STEPS || node->is_entry ||
	    (!node->follows && node->first_jump == NO_NODE && node->insn.op != OP_NOP))
		return 1;
	search->visits[search->nr++] = (struct visit){ index, reg };
	if (node->follows)
		stride = after(search, index - 1, reg);
	for (u32 jump = node->first_jump; jump != NO_NODE && stride != 1;
	     jump = nodes[jump].next_jump)
		stride = gcd(stride, after(search, jump, reg));
	visit->stride = stride;
	return stride;
}

/* What @reg is a multiple of before @node; 1 if nothing is known. */
u64 stride_of(struct function *fn, u32 node, u8 reg)
{
	struct search search = { .fn = fn };

	return before(&search, node, reg) ?: 1;
}

/* The constant term of what @reg holds before @node, as far as the straight line shows. */
static u64 constant_in(const struct function *fn, u32 node, u8 reg, unsigned int *steps)
{
	const struct insn *insn;

	do {
		if (reg == GPR_NONE || !fn->nodes[node].follows ||
		    fn->nodes[node].first_jump != NO_NODE || ++*steps > MAX_STEPS)
			return 0;
	} while (!(function_written(fn, --node) & BIT(reg)));
	insn = &fn->nodes[node].insn;
	switch (insn->op) {
	case OP_CONSTANT:
		return insn->imm;
	case OP_COPY:
	case OP_EXTEND:
		return constant_in(fn, node, insn->source, steps);
	case OP_MULTIPLY:
		return insn->imm * constant_in(fn, node, insn->source, steps);
	case OP_SUM:
		return insn->address.disp + constant_in(fn, node, insn->address.base, steps) +
		       insn->address.scale * constant_in(fn, node, insn->address.index, steps);
	default:
		return 0;
	}
}

/*
 * The constant that was just added to the index in @reg; 0 if there is none.
 * Compilers can reach s->array[i] as element i + n from the start of s.
 */
s64 addend_of(const struct function *fn, u32 node, u8 reg)
{
	unsigned int steps = 0;
	u64 addend = constant_in(fn, node, reg, &steps);

	return addend + MAX_STRIDE < 2 * MAX_STRIDE ? addend : 0;
}
