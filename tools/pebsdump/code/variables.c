// SPDX-License-Identifier: GPL-2.0
/* What DWARF says of a function's variables and calls, inlined ones included. */
#include <dwarf.h>
#include <stdlib.h>

#include "code/function.h"

#define MAX_DEPTH	256
#define MAX_BYTES	(48 * SZ_1M)

struct loader {
	struct function *fn;
	struct location frame_base;
};

static void add_binding(struct function *fn, const struct binding *binding)
{
	if (binding->first >= binding->end || fn->bytes > MAX_BYTES)
		return;
	for (u32 i = binding->first / BUCKET_NODES; i * BUCKET_NODES < binding->end; i++) {
		struct bucket *bucket = &fn->buckets[i];

		bucket->bindings = egrow(bucket->bindings, bucket->nr, &bucket->room,
					 sizeof(*bucket->bindings));
		bucket->bindings[bucket->nr++] = fn->nr_bindings;
		fn->bytes += sizeof(*bucket->bindings);
	}
	fn->bindings = egrow(fn->bindings, fn->nr_bindings, &fn->bindings_room, sizeof(*binding));
	fn->bindings[fn->nr_bindings++] = *binding;
	fn->bytes += sizeof(*binding);
}

/* We follow a register, or a register plus a constant, and nothing harder. */
static bool read_piece(const struct loader *loader, const Dwarf_Op *op, size_t nr,
		       struct binding *binding)
{
	bool is_value = nr == 2 && op[1].atom == DW_OP_stack_value;

	if (nr != 1 && !is_value)
		return false;
	binding->in_memory = !is_value;
	binding->offset = op->number;
	if (op->atom >= DW_OP_reg0 && op->atom < DW_OP_reg0 + NR_GPRS) {
		binding->base = op->atom - DW_OP_reg0;
		binding->offset = 0;
		binding->in_memory = false;
	} else if (op->atom >= DW_OP_breg0 && op->atom < DW_OP_breg0 + NR_GPRS) {
		binding->base = op->atom - DW_OP_breg0;
	} else if (op->atom == DW_OP_fbreg) {
		binding->base = loader->frame_base.base;
		binding->offset = op->number + loader->frame_base.offset;
	} else {
		return false;
	}
	return binding->base != GPR_NONE;
}

static void add_location(const struct loader *loader, Dwarf_Die *variable, u64 start,
			 u64 end, const Dwarf_Op *ops, size_t nr)
{
	struct binding binding = { .variable = *variable };
	size_t from = 0;

	for (size_t i = 0; i <= nr && from < nr; i++) {
		if (i < nr && ops[i].atom == DW_OP_bit_piece)
			return;
		if (i < nr && ops[i].atom != DW_OP_piece)
			continue;
		binding.piece_size = i < nr ? ops[i].number : 0;
		if (read_piece(loader, ops + from, i - from, &binding)) {
			binding.first = function_node_from(loader->fn, start);
			binding.end = function_node_from(loader->fn, end);
			add_binding(loader->fn, &binding);
		}
		binding.piece += binding.piece_size;
		from = i + 1;
	}
}

/* Numbers lead to no object, and their location lists are most of the work. */
static bool is_number(Dwarf_Die *variable)
{
	Dwarf_Die type, named;

	return die_reference(variable, DW_AT_type, &type) && die_peel(&type, &named) &&
	       dwarf_tag(&type) == DW_TAG_base_type;
}

static void add_variable(const struct loader *loader, Dwarf_Die *die, Dwarf_Die *scope)
{
	Dwarf_Addr base, start, end;
	Dwarf_Attribute attr;
	ptrdiff_t pos = 0;
	Dwarf_Op *ops;
	size_t nr;

	if (!dwarf_attr(die, DW_AT_location, &attr))
		return;
	if (attr.form != DW_FORM_exprloc) {
		if (is_number(die))
			return;
		while ((pos = dwarf_getlocations(&attr, pos, &base, &start, &end, &ops, &nr)) > 0)
			if (end != U64_MAX)
				add_location(loader, die, start, end, ops, nr);
	} else if (!dwarf_getlocation(&attr, &ops, &nr)) {
		/* A single location holds throughout the scope. */
		while ((pos = dwarf_ranges(scope, pos, &base, &start, &end)) > 0)
			add_location(loader, die, start, end, ops, nr);
	}
}

static void add_call(struct function *fn, Dwarf_Die *die)
{
	Dwarf_Attribute attr;
	Dwarf_Die callee;
	Dwarf_Addr after;
	struct node *node;
	u32 next;

	if ((dwarf_formaddr(dwarf_attr(die, DW_AT_call_return_pc, &attr), &after) &&
	     dwarf_lowpc(die, &after)) ||
	    !(die_reference(die, DW_AT_call_origin, &callee) ||
	      die_reference(die, DW_AT_abstract_origin, &callee)))
		return;
	next = function_node_from(fn, after);
	node = next ? &fn->nodes[next - 1] : NULL;
	if (node && node->insn.pc + node->insn.length == after && !node->callee)
		node->callee = ememdup(&callee, sizeof(callee));
}

static void add_scope(const struct loader *loader, Dwarf_Die *scope, int depth)
{
	Dwarf_Die die;

	for_each_child(&die, scope) {
		switch (dwarf_tag(&die)) {
		case DW_TAG_variable:
		case DW_TAG_formal_parameter:
			add_variable(loader, &die, scope);
			break;
		case DW_TAG_call_site:
		case DW_TAG_GNU_call_site:
			add_call(loader->fn, &die);
			break;
		case DW_TAG_lexical_block:
		case DW_TAG_inlined_subroutine:
		case DW_TAG_GNU_formal_parameter_pack:
			if (depth < MAX_DEPTH)
				add_scope(loader, &die, depth + 1);
		}
	}
}

static struct location frame_base(Dwarf_Die *die)
{
	Dwarf_Attribute attr;
	Dwarf_Op *op;
	size_t nr;

	if (!dwarf_attr(die, DW_AT_frame_base, &attr) ||
	    dwarf_getlocation(&attr, &op, &nr) || nr != 1)
		return (struct location){ GPR_NONE };
	if (op->atom == DW_OP_reg6 || op->atom == DW_OP_reg7)
		return (struct location){ op->atom - DW_OP_reg0 };
	return (struct location){ op->atom == DW_OP_call_frame_cfa ? GPR_CFA : GPR_NONE };
}

void variables_load(struct function *fn, Dwarf_Die *die)
{
	struct loader loader = { fn, frame_base(die) };

	add_scope(&loader, die, 0);
}

const struct binding *variables_next(const struct function *fn, u32 node, size_t *pos)
{
	const struct bucket *bucket = &fn->buckets[node / BUCKET_NODES];

	while (*pos < bucket->nr) {
		const struct binding *binding = &fn->bindings[bucket->bindings[(*pos)++]];

		if (node >= binding->first && node < binding->end)
			return binding;
	}
	return NULL;
}
