// SPDX-License-Identifier: GPL-2.0
#include <dwarf.h>
#include <stdlib.h>

#include "code/function.h"

#define MAX_NODES	262144

static void decode_range(struct function *fn, u64 start, u64 end)
{
	u8 *code = fn->nr_nodes < MAX_NODES ? image_code(fn->image, start, end - start) : NULL;
	struct insn insn;

	for (u64 pc = start; code && fn->nr_nodes < MAX_NODES; pc += insn.length) {
		if (!insn_decode(&insn, code + (pc - start), end - pc, pc))
			break;
		fn->nodes = egrow(fn->nodes, fn->nr_nodes, &fn->nodes_room, sizeof(*fn->nodes));
		fn->nodes[fn->nr_nodes++] = (struct node){ insn, NO_NODE, NO_NODE };
	}
	free(code);
}

static int by_pc(const void *a, const void *b)
{
	return cmp_u64(((const struct node *)a)->insn.pc, ((const struct node *)b)->insn.pc);
}

/* The first node at or after @pc; the number of nodes if there is none. */
u32 function_node_from(const struct function *fn, u64 pc)
{
	u32 low = 0, high = fn->nr_nodes;

	while (low < high) {
		u32 middle = low + (high - low) / 2;

		if (fn->nodes[middle].insn.pc < pc)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

u32 function_node_at(const struct function *fn, u64 pc)
{
	u32 node = function_node_from(fn, pc);

	return node < fn->nr_nodes && fn->nodes[node].insn.pc == pc ? node : NO_NODE;
}

static bool falls_through(const struct node *node, const struct node *next)
{
	if (node->insn.pc + node->insn.length != next->insn.pc)
		return false;
	if (node->insn.op == OP_CALL)
		return !node->callee || !dwarf_hasattr_integrate(node->callee, DW_AT_noreturn);
	return node->insn.op != OP_JUMP && node->insn.op != OP_STOP;
}

/* Indirect jumps and exceptions are left out, so some nodes have no way in. */
static void link_nodes(struct function *fn)
{
	for (u32 i = 0; i < fn->nr_nodes; i++) {
		struct node *node = &fn->nodes[i];
		u32 target = node->insn.op == OP_JUMP || node->insn.op == OP_BRANCH ?
			     function_node_at(fn, node->insn.imm) : NO_NODE;

		node->follows = i && falls_through(node - 1, node);
		if (target != NO_NODE) {
			node->next_jump = fn->nodes[target].first_jump;
			fn->nodes[target].first_jump = i;
		}
	}
}

struct function *function_load(struct image *image, Dwarf_Die *die)
{
	struct function *fn = ezalloc(sizeof(*fn));
	Dwarf_Addr base, start, end;
	ptrdiff_t pos = 0;

	fn->image = image;
	while ((pos = dwarf_ranges(die, pos, &base, &start, &end)) > 0)
		decode_range(fn, start, end);
	/* The first range has the entry; a later one is the cold part. */
	if (fn->nr_nodes)
		fn->nodes->is_entry = true;
	sort(fn->nodes, fn->nr_nodes, sizeof(*fn->nodes), by_pc);
	fn->buckets = ezalloc((fn->nr_nodes / BUCKET_NODES + 1) * sizeof(*fn->buckets));
	fn->bytes = sizeof(*fn) + fn->nodes_room * sizeof(*fn->nodes);
	variables_load(fn, die);
	link_nodes(fn);
	return fn;
}

void function_free(struct function *fn)
{
	for (size_t i = 0; i < fn->nr_nodes; i++)
		free(fn->nodes[i].callee);
	for (size_t i = 0; i <= fn->nr_nodes / BUCKET_NODES; i++)
		free(fn->buckets[i].bindings);
	free(fn->buckets);
	free(fn->bindings);
	free(fn->nodes);
	free(fn);
}

/* Puts a place in the frame in terms of the CFA, which pushes do not move. */
struct location function_locate(struct function *fn, u32 index, u8 base, s64 offset)
{
	struct node *node = &fn->nodes[index];
	s64 cfa_offset = 0;

	if (base != GPR_SP && base != GPR_BP)
		return (struct location){ base, offset };
	if (!node->has_cfa) {
		if (!image_cfa(fn->image, node->insn.pc, &node->cfa_reg, &cfa_offset))
			node->cfa_reg = GPR_NONE;
		node->cfa_offset = cfa_offset;
		node->has_cfa = true;
	}
	if (base != node->cfa_reg)
		return (struct location){ base, offset };
	return (struct location){ GPR_CFA, offset - node->cfa_offset };
}
