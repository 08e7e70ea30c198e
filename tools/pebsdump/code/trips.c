// SPDX-License-Identifier: GPL-2.0
/* How long a loop runs, from the test that ends it. */
#include "code/loop.h"

/* Compilers put a few other instructions between a comparison and its branch. */
#define MAX_DISTANCE	4
#define MAX_VALUE	BIT_ULL(40)

static bool leaves(const struct loop *loop, u32 node)
{
	const struct insn *insn = &loop->fn->nodes[node].insn;
	u32 target;

	if (insn->op != OP_BRANCH)
		return false;
	target = function_node_at(loop->fn, insn->imm);
	return target == NO_NODE || node + 1 == loop->fn->nr_nodes || !loop->has[target] ||
	       !loop->has[node + 1];
}

/* What the branch at @node tests for 0: a difference, or a counter that was just changed. */
static struct sum tested_by(const struct loop *loop, u32 node)
{
	const struct node *nodes = loop->fn->nodes, *at = &nodes[node];

	for (int i = 0; i < MAX_DISTANCE && at->follows && at->first_jump == NO_NODE; i++) {
		const struct insn *insn = &(--at)->insn;
		struct sum left = sum_of_source(insn->dest), right = sum_of_source(insn->source);

		if (insn->is_compare && insn->source == GPR_NONE)
			right = (struct sum){ true, insn->imm };
		if (insn->is_compare)
			return sum_add(left, &right, -1);
		if (insn->op == OP_SUM && !i && insn->address.base == insn->dest)
			return left;
		if (insn->op == OP_OTHER && !insn->written && !insn->stores &&
		    insn->dest != GPR_NONE)
			break;
	}
	return (struct sum){};
}

struct countdown loop_countdown(const struct loop *loop)
{
	struct countdown countdown = {};
	u32 node;

	for_each_loop_node(node, loop) {
		if (!leaves(loop, node))
			continue;
		countdown.distance = tested_by(loop, node);
		countdown.step = loop_step_of(loop, &countdown.distance);
		if (countdown.step.constant || countdown.step.nr_terms)
			return countdown;
	}
	return (struct countdown){};
}

/* False if it has a term that @regs lacks, or comes to more than any size. */
bool sum_evaluate(const struct sum *sum, const struct registers *regs, s64 *value)
{
	u64 total = sum->constant;

	for (const struct term *term = sum->terms; term < sum->terms + sum->nr_terms; term++) {
		if (term->source >= NR_GPRS || !(regs->known & BIT(term->source)))
			return false;
		total += regs->value[term->source] * term->factor;
	}
	*value = total;
	return sum->is_known && total + MAX_VALUE < 2 * MAX_VALUE;
}

/* Give or take one, as @regs can be from anywhere in the loop.  False if that is unknown. */
bool countdown_left(const struct countdown *countdown, const struct registers *regs, u64 *left)
{
	s64 distance, step;

	if (!sum_evaluate(&countdown->distance, regs, &distance) ||
	    !sum_evaluate(&countdown->step, regs, &step) || !step || distance / step > 1)
		return false;
	*left = llabs(distance / step);
	return true;
}
