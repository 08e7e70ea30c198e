// SPDX-License-Identifier: GPL-2.0
/*
 * The outermost loop around a node is all that both reaches it and is reached
 * from it.  Cutting the edges back to that loop's start leaves the next one in.
 */
#include "code/loop.h"

/* Following registers through a larger loop would take long, and seldom succeed. */
#define MAX_LOOP_NODES	2048
#define MAX_NESTING	16
#define MAX_FIXED_STEPS	32

u32 node_next_source(const struct function *fn, u32 node, u32 previous)
{
	const struct node *nodes = fn->nodes;
	u32 next = previous == NO_NODE ? NO_NODE : nodes[previous].next_jump;

	if (previous == NO_NODE && nodes[node].follows)
		return node - 1;
	if (previous == NO_NODE || (previous == node - 1 && nodes[node].follows))
		next = nodes[node].first_jump;
	/* A branch to the next instruction has been given already. */
	return next == node - 1 && next != NO_NODE && nodes[node].follows ?
	       nodes[next].next_jump : next;
}

/* Alignment after a jump falls into the next block, but nothing leads to it. */
bool node_is_padding(const struct function *fn, u32 node)
{
	for (const struct node *at = &fn->nodes[node];
	     at->insn.op == OP_NOP && at->first_jump == NO_NODE && !at->is_entry; at--)
		if (!at->follows)
			return true;
	return false;
}

/* A search that stays among the @allowed nodes, and takes each once. */
struct search {
	const bool *allowed;
	bool *found;
	u32 *stack;
	size_t depth;
};

static struct search search_begin(const struct function *fn, const bool *allowed)
{
	return (struct search){
		allowed, ezalloc(fn->nr_nodes), ereallocarray(NULL, fn->nr_nodes, sizeof(u32))
	};
}

static void search_add(struct search *search, u32 node)
{
	if (node == NO_NODE || !search->allowed[node] || search->found[node])
		return;
	search->found[node] = true;
	search->stack[search->depth++] = node;
}

static void add_sources(struct search *search, const struct function *fn, u32 node)
{
	for_each_source(source, fn, node)
		search_add(search, source);
}

static void add_targets(struct search *search, const struct function *fn, u32 node)
{
	const struct insn *insn = &fn->nodes[node].insn;

	if (node + 1 < fn->nr_nodes && fn->nodes[node + 1].follows)
		search_add(search, node + 1);
	if (insn->op == OP_JUMP || insn->op == OP_BRANCH)
		search_add(search, function_node_at(fn, insn->imm));
}

static bool *reach(const struct function *fn, const bool *allowed, u32 node,
		   void (*add)(struct search *search, const struct function *fn, u32 node))
{
	struct search search = search_begin(fn, allowed);

	add(&search, fn, node);
	while (search.depth)
		add(&search, fn, search.stack[--search.depth]);
	free(search.stack);
	return search.found;
}

static bool is_way_in(const struct loop *loop, u32 node)
{
	for_each_source(source, loop->fn, node)
		if (!loop->has[source] && !node_is_padding(loop->fn, source))
			return true;
	return loop->fn->nodes[node].is_entry;
}

/* Leaves in @allowed the nodes that can be in a loop inside the new one. */
static struct loop *loop_new(struct function *fn, bool *allowed, u32 node)
{
	bool *ahead = reach(fn, allowed, node, add_targets);
	struct loop loop = { fn, NO_NODE, reach(fn, ahead, node, add_sources) };
	size_t room = 0, nr_ways_in = 0;

	free(ahead);
	for (u32 i = 0; i < fn->nr_nodes; i++) {
		allowed[i] = loop.has[i] && !is_way_in(&loop, i);
		if (!loop.has[i])
			continue;
		if (!allowed[i])
			loop.header = nr_ways_in++ ? NO_NODE : i;
		loop.nodes = egrow(loop.nodes, loop.nr_nodes, &room, sizeof(*loop.nodes));
		loop.nodes[loop.nr_nodes++] = i;
		loop.written |= function_written(fn, i);
	}
	/* Only a table of jumps leads into this one. */
	if (!nr_ways_in)
		allowed[node] = false;
	if (loop.nr_nodes)
		return ememdup(&loop, sizeof(loop));
	free(loop.has);
	return NULL;
}

struct loop *loop_around(struct function *fn, u32 node)
{
	bool *allowed = memset(emalloc(fn->nr_nodes), true, fn->nr_nodes);
	struct loop *loop = NULL, *inner;

	for (int depth = 0; depth < MAX_NESTING && allowed[node]; depth++) {
		inner = loop_new(fn, allowed, node);
		if (!inner)
			break;
		inner->outer = loop;
		loop = inner;
	}
	free(allowed);
	return loop;
}

void loop_free(struct loop *loop)
{
	if (!loop)
		return;
	loop_free(loop->outer);
	free(loop->has);
	free(loop->nodes);
	free(loop);
}

bool loop_has_inner_loop(const struct loop *loop)
{
	const struct function *fn = loop->fn;
	bool *allowed = ememdup(loop->has, fn->nr_nodes), found = false;
	u32 node;

	allowed[loop->header] = false;
	for_each_loop_node(node, loop) {
		const struct insn *insn = &fn->nodes[node].insn;
		bool *ahead;

		/* Every circle has a jump backwards. */
		if (found || (insn->op != OP_BRANCH && insn->op != OP_JUMP) ||
		    (u64)insn->imm > insn->pc)
			continue;
		ahead = reach(fn, allowed, node, add_targets);
		found = ahead[node];
		free(ahead);
	}
	free(allowed);
	return found;
}

/* The instructions on the shortest way round, with each call counted as @call_length. */
u32 loop_length(const struct loop *loop, u32 call_length)
{
	const struct function *fn = loop->fn;
	u32 *ends = ezalloc(fn->nr_nodes * sizeof(*ends)), shortest = U32_MAX, node;

	for (bool has_changed = true; has_changed;) {
		has_changed = false;
		for_each_loop_node(node, loop) {
			u32 own = fn->nodes[node].insn.op == OP_CALL ? call_length : 1;
			u32 start = U32_MAX;

			for_each_source(source, fn, node)
				start = min_u64(start, ends[source] ?: U32_MAX);
			if (node == loop->header) {
				shortest = start;
				start = 0;
			}
			if (start == U32_MAX || ends[node] == start + own)
				continue;
			ends[node] = start + own;
			has_changed = true;
		}
	}
	free(ends);
	return shortest;
}

/* Look back from just before @node, as far as the header, but not first into @avoided. */
static struct writers find_writers(const struct loop *loop, u32 node, u8 reg,
				   const struct loop *avoided)
{
	const struct function *fn = loop->fn;
	struct writers writers = {};
	struct search search;

	if (loop->header == NO_NODE || loop->nr_nodes > MAX_LOOP_NODES)
		return (struct writers){ .is_unknown = true };
	if (!(loop->written & BIT(reg)))
		return (struct writers){ .is_inherited = true };
	search = search_begin(fn, loop->has);
	for_each_source(source, fn, node)
		if (!avoided || !avoided->has[source])
			search_add(&search, source);
	while (search.depth) {
		node = search.stack[--search.depth];
		if (function_written(fn, node) & BIT(reg) && writers.nr == MAX_WRITERS)
			writers.is_unknown = true;
		else if (function_written(fn, node) & BIT(reg))
			writers.nodes[writers.nr++] = node;
		else if (node == loop->header)
			writers.is_inherited = true;
		else
			add_sources(&search, fn, node);
	}
	free(search.found);
	free(search.stack);
	return writers;
}

/* Of @reg as @node finds it. */
struct writers loop_writers(const struct loop *loop, u32 node, u8 reg)
{
	return node == loop->header ? (struct writers){ .is_inherited = true } :
				      find_writers(loop, node, reg, NULL);
}

/* Of @reg as an iteration leaves it to the next. */
struct writers loop_writers_at_end(const struct loop *loop, u8 reg)
{
	return find_writers(loop, loop->header, reg, NULL);
}

/* Of @reg as the first iteration of @inner finds it, within the loop around that. */
struct writers loop_writers_on_entry(const struct loop *inner, u8 reg)
{
	return find_writers(inner->outer, inner->header, reg, inner);
}

/* Only a store with the same operand is noticed, as to a counter that lives in the frame. */
static bool is_stored_to(const struct loop *loop, const struct address *address)
{
	u32 node;

	for_each_loop_node(node, loop) {
		const struct insn *insn = &loop->fn->nodes[node].insn;

		if (insn->stores && insn->address.base == address->base &&
		    insn->address.index == address->index && insn->address.disp == address->disp)
			return true;
	}
	return false;
}

static bool is_fixed(const struct loop *loop, u32 node, unsigned int *steps)
{
	const struct insn *insn = &loop->fn->nodes[node].insn;

	if (insn->has_other_inputs || ++*steps > MAX_FIXED_STEPS ||
	    (insn->size && is_stored_to(loop, &insn->address)))
		return false;
	for (u8 reg = 0; reg < NR_GPRS; reg++) {
		struct writers writers;

		if (!(insn->read & loop->written & BIT(reg)))
			continue;
		writers = loop_writers(loop, node, reg);
		if (writers.is_unknown || writers.is_inherited || writers.nr != 1 ||
		    !is_fixed(loop, writers.nodes[0], steps))
			return false;
	}
	return true;
}

/* Does the instruction at @node give the same result in every iteration? */
bool loop_result_is_fixed(const struct loop *loop, u32 node)
{
	unsigned int steps = 0;

	return is_fixed(loop, node, &steps);
}
