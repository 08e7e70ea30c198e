// SPDX-License-Identifier: GPL-2.0
/* How far an address moves in one iteration, from the arithmetic that leads to it. */
#include "code/loop.h"

/* A register that an inner loop changes leads in a circle, which this ends. */
#define MAX_STEPS	100

struct walk {
	const struct loop *loop;
	unsigned int steps;
};

static const struct sum unknown;

static struct sum constant(s64 value)
{
	return (struct sum){ true, value };
}

static bool add_term(struct sum *sum, u32 source, s64 factor)
{
	struct term *term = sum->terms, *end = term + sum->nr_terms;

	while (term < end && term->source < source)
		term++;
	if (term == end || term->source != source) {
		if (sum->nr_terms == MAX_TERMS)
			return false;
		memmove(term + 1, term, (end++ - term) * sizeof(*term));
		*term = (struct term){ source };
		sum->nr_terms++;
	}
	term->factor += (u64)factor;
	if (!term->factor) {
		memmove(term, term + 1, (end - term - 1) * sizeof(*term));
		sum->nr_terms--;
	}
	return true;
}

/* @sum + @more * @factor.  It wraps, as registers do. */
struct sum sum_add(struct sum sum, const struct sum *more, s64 factor)
{
	if (!sum.is_known || !more->is_known)
		return unknown;
	sum.constant += (u64)more->constant * factor;
	for (const struct term *term = more->terms; term < more->terms + more->nr_terms; term++)
		if (!add_term(&sum, term->source, (u64)term->factor * factor))
			return unknown;
	return sum;
}

static struct sum result_of(struct walk *walk, u32 node, u8 reg);

/* All that can have set @reg must agree. */
static struct sum value_of(struct walk *walk, struct writers writers, u8 reg)
{
	struct sum value, other;

	if (writers.is_unknown || ++walk->steps > MAX_STEPS)
		return unknown;
	value = writers.is_inherited ? sum_of_source(reg) :
		writers.nr ? result_of(walk, writers.nodes[--writers.nr], reg) : unknown;
	while (writers.nr && value.is_known) {
		other = sum_add(result_of(walk, writers.nodes[--writers.nr], reg), &value, -1);
		if (!sum_is_constant(&other) || other.constant)
			return unknown;
	}
	return value;
}

/* If the branch at @end repeats a loop until @reg has stepped to another register, that one. */
static u8 limit_of(const struct function *fn, u32 end, u8 reg)
{
	const struct node *branch = &fn->nodes[end];
	const struct insn *test = branch->follows ? &branch[-1].insn : NULL;
	u32 written = 0;
	u8 limit;

	if (!branch->insn.is_if_unequal || branch->first_jump != NO_NODE || !test ||
	    !test->is_compare || (test->dest != reg && test->source != reg))
		return GPR_NONE;
	limit = test->dest == reg ? test->source : test->dest;
	for (u32 node = function_node_at(fn, branch->insn.imm); node < end; node++)
		written |= function_written(fn, node);
	return written & BIT(reg) && !(written & BIT(limit)) ? limit : GPR_NONE;
}

static struct sum before(struct walk *walk, u32 node, u8 reg)
{
	const struct loop *loop = walk->loop;
	const struct function *fn = loop->fn;

	if (reg == GPR_NONE)
		return constant(0);
	/* Compilers go on from the last value of an inner loop's pointer, which is its limit. */
	for (u32 at = node; at != loop->header && fn->nodes[at].follows &&
	     fn->nodes[at].first_jump == NO_NODE && !(function_written(fn, --at) & BIT(reg));) {
		u8 limit = limit_of(fn, at, reg);

		if (limit != GPR_NONE)
			return value_of(walk, loop_writers(loop, at, limit), limit);
	}
	return value_of(walk, loop_writers(loop, node, reg), reg);
}

static struct sum address_of(struct walk *walk, u32 node)
{
	const struct address *address = &walk->loop->fn->nodes[node].insn.address;
	struct sum base = before(walk, node, address->base);
	struct sum index = before(walk, node, address->index);

	return sum_add(sum_add(constant(address->disp), &base, 1), &index, address->scale);
}

static struct sum result_of(struct walk *walk, u32 node, u8 reg)
{
	const struct insn *insn = &walk->loop->fn->nodes[node].insn;
	struct sum value;

	/* The two results of a division, say, cannot both be known by their node. */
	if (function_written(walk->loop->fn, node) != BIT(reg))
		return unknown;
	switch (insn->op) {
	case OP_CONSTANT:
		return constant(insn->imm);
	case OP_COPY:
	case OP_EXTEND:
		return before(walk, node, insn->source);
	case OP_SUM:
		return address_of(walk, node);
	case OP_MULTIPLY:
		if (insn->size)
			return sum_of_source(NR_GPRS + node);
		value = before(walk, node, insn->source);
		return sum_add(constant(0), &value, insn->imm);
	default:
		return sum_of_source(NR_GPRS + node);
	}
}

static bool is_fixed(const struct loop *loop, u32 source)
{
	return source < NR_GPRS ? !(loop->written & BIT(source)) :
				  loop_result_is_fixed(loop, source - NR_GPRS);
}

static struct sum step_of_source(const struct loop *loop, u32 source)
{
	struct sum start = sum_of_source(source), step;
	struct walk walk = { loop };

	if (is_fixed(loop, source))
		return constant(0);
	if (source >= NR_GPRS)
		return unknown;
	step = sum_add(value_of(&walk, loop_writers_at_end(loop, source), source), &start, -1);
	for (unsigned int i = 0; i < step.nr_terms; i++)
		if (!is_fixed(loop, step.terms[i].source))
			return unknown;
	return step;
}

static struct sum step_of(const struct loop *loop, const struct sum *value,
			  struct sum (*of_source)(const struct loop *loop, u32 source))
{
	struct sum step = { value->is_known };

	for (unsigned int i = 0; i < value->nr_terms && step.is_known; i++) {
		struct sum part = of_source(loop, value->terms[i].source);

		step = sum_add(step, &part, value->terms[i].factor);
	}
	return step;
}

/* What each iteration adds to @value. */
struct sum loop_step_of(const struct loop *loop, const struct sum *value)
{
	return step_of(loop, value, step_of_source);
}

/* That of the access at @node. */
struct sum loop_address(const struct loop *loop, u32 node)
{
	return address_of(&(struct walk){ loop }, node);
}

/* What each iteration adds to that. */
struct sum loop_step(const struct loop *loop, u32 node)
{
	struct sum address = loop_address(loop, node);

	return loop_step_of(loop, &address);
}

static struct sum outer_step_of_source(const struct loop *loop, u32 source)
{
	struct walk walk = { loop->outer };
	struct sum value;

	if (source < NR_GPRS) {
		value = value_of(&walk, loop_writers_on_entry(loop, source), source);
		return loop_step_of(loop->outer, &value);
	}
	/* What is loaded from the same places as last time is taken to be the same. */
	if (loop->fn->nodes[source - NR_GPRS].insn.op != OP_LOAD)
		return unknown;
	value = loop_outer_step(loop, source - NR_GPRS);
	return sum_is_constant(&value) && !value.constant ? value : unknown;
}

/* How far the first address of @node moves from one run of @loop to the next. */
struct sum loop_outer_step(const struct loop *loop, u32 node)
{
	struct sum address = loop_address(loop, node);

	if (!loop->outer || loop->header == NO_NODE)
		return unknown;
	return step_of(loop, &address, outer_step_of_source);
}
