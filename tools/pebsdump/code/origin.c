// SPDX-License-Identifier: GPL-2.0
/* Could an address have been known some iterations earlier?  That depends on its inputs. */
#include "code/loop.h"

#define MAX_INPUTS	64

/**
 * struct inputs - the instructions of a loop that an address depends on, in any iteration
 * @loop:	that loop
 * @nodes:	the instructions, but for those whose results never change
 * @nr:		their number
 * @is_unknown:	there may be others
 * @is_conditional: some register is carried over in a way that depends on a branch
 */
struct inputs {
	const struct loop *loop;
	u32 nodes[MAX_INPUTS];
	unsigned int nr;
	bool is_unknown, is_conditional;
};

static void add_node(struct inputs *inputs, u32 node)
{
	for (unsigned int i = 0; i < inputs->nr; i++)
		if (inputs->nodes[i] == node)
			return;
	if (inputs->nr == MAX_INPUTS || inputs->loop->fn->nodes[node].insn.has_other_inputs)
		inputs->is_unknown = true;
	else if (!loop_result_is_fixed(inputs->loop, node))
		inputs->nodes[inputs->nr++] = node;
}

static void add_writers(struct inputs *inputs, const struct writers *writers)
{
	inputs->is_unknown |= writers->is_unknown;
	for (unsigned int i = 0; i < writers->nr; i++)
		add_node(inputs, writers->nodes[i]);
}

static void add_registers(struct inputs *inputs, u32 node, u32 mask)
{
	for (u8 reg = 0; reg < NR_GPRS; reg++) {
		struct sum value = sum_of_source(reg);
		struct writers writers;

		if (!(mask & inputs->loop->written & BIT(reg)))
			continue;
		writers = loop_writers(inputs->loop, node, reg);
		add_writers(inputs, &writers);
		if (!writers.is_inherited)
			continue;
		writers = loop_writers_at_end(inputs->loop, reg);
		add_writers(inputs, &writers);
		/* Compilers copy a counter's increment into each branch. */
		inputs->is_conditional |= writers.nr + writers.is_inherited > 1 &&
					  !loop_step_of(inputs->loop, &value).is_known;
	}
}

static struct inputs inputs_of(const struct loop *loop, u32 node)
{
	const struct node *nodes = loop->fn->nodes;
	const struct address *address = &nodes[node].insn.address;
	struct inputs inputs = { loop };

	add_registers(&inputs, node, BIT(address->base) | BIT(address->index));
	for (unsigned int i = 0; i < inputs.nr && !inputs.is_unknown; i++)
		add_registers(&inputs, inputs.nodes[i], nodes[inputs.nodes[i]].insn.read);
	return inputs;
}

static bool depends_on_itself(const struct loop *loop, u32 node)
{
	struct inputs inputs = inputs_of(loop, node);

	for (unsigned int i = 0; i < inputs.nr; i++)
		if (inputs.nodes[i] == node)
			return true;
	return false;
}

/* Nothing but loads of one link, which an unrolled loop has several of, and constant offsets. */
static bool is_chase(const struct inputs *inputs, u32 link)
{
	const struct node *nodes = inputs->loop->fn->nodes;

	for (unsigned int i = 0; i < inputs->nr; i++) {
		const struct insn *insn = &nodes[inputs->nodes[i]].insn;

		if (insn->address.index != GPR_NONE ||
		    (insn->op == OP_LOAD ? insn->address.disp != nodes[link].insn.address.disp :
					   insn->op != OP_COPY && insn->op != OP_SUM))
			return false;
	}
	return depends_on_itself(inputs->loop, link);
}

enum address_origin loop_origin(const struct loop *loop, u32 node, u32 *feeder)
{
	struct inputs inputs = inputs_of(loop, node);
	bool all_step = true;

	*feeder = NO_NODE;
	if (inputs.is_unknown || !inputs.nr || loop_step(loop, node).is_known)
		return ORIGIN_UNKNOWN;
	for (unsigned int i = 0; i < inputs.nr; i++) {
		struct sum step;

		if (!loop->fn->nodes[inputs.nodes[i]].insn.size)
			continue;
		*feeder = inputs.nodes[i];
		step = loop_step(loop, *feeder);
		all_step &= step.is_known && (step.constant || step.nr_terms);
	}
	if (*feeder != NO_NODE && is_chase(&inputs, *feeder))
		return ORIGIN_CHASED;
	if (!all_step || inputs.is_conditional)
		return ORIGIN_UNKNOWN;
	return *feeder == NO_NODE ? ORIGIN_COMPUTED : ORIGIN_INDEXED;
}
