// SPDX-License-Identifier: GPL-2.0
/* What DWARF says of a function's variables and calls, inlined ones included. */
#include "debuginfo/die.h"

#define MAX_DEPTH	256
#define MAX_VARIABLES	(512 * 1024)

struct known_origin {
	struct hash_key key;	/* where the DIE is */
	debug_ref type;
	bool is_number;
};

struct reader {
	struct function_info *function;
	size_t variables_room, calls_room;
	u8 frame_base;
	struct hash origins;
};

/*
 * We follow a register, or a register plus a constant, and nothing harder.  A
 * variable that is passed by reference becomes the pointer that leads to it.
 */
static bool read_piece(const struct reader *reader, const Dwarf_Op *op, size_t nr,
		       struct variable *variable)
{
	bool is_value = nr == 2 && op[1].atom == DW_OP_stack_value;

	if (nr == 2 && op[1].atom == DW_OP_deref && !variable->piece_size)
		variable->type |= REF_POINTER;
	else if (nr != 1 && !is_value)
		return false;
	variable->in_memory = !is_value;
	variable->offset = op->number;
	if (op->atom >= DW_OP_reg0 && op->atom < DW_OP_reg0 + NR_GPRS) {
		variable->base = op->atom - DW_OP_reg0;
		variable->offset = 0;
		variable->in_memory = false;
	} else if (op->atom >= DW_OP_breg0 && op->atom < DW_OP_breg0 + NR_GPRS) {
		variable->base = op->atom - DW_OP_breg0;
	} else if (op->atom == DW_OP_fbreg) {
		variable->base = reader->frame_base;
	} else if (op->atom == DW_OP_call_frame_cfa) {
		variable->base = GPR_CFA;
		variable->offset = 0;
	} else {
		return false;
	}
	return variable->base != GPR_NONE;
}

static void add_location(struct reader *reader, debug_ref type, u64 start, u64 end,
			 const Dwarf_Op *ops, size_t nr)
{
	struct variable variable = { type, start, end };
	struct function_info *fn = reader->function;
	size_t from = 0;

	for (size_t i = 0; i <= nr && from < nr && fn->nr_variables < MAX_VARIABLES; i++) {
		if (i < nr && ops[i].atom == DW_OP_bit_piece)
			return;
		if (i < nr && ops[i].atom != DW_OP_piece)
			continue;
		variable.piece_size = i < nr ? ops[i].number : 0;
		if (read_piece(reader, ops + from, i - from, &variable)) {
			fn->variables = egrow(fn->variables, fn->nr_variables,
					      &reader->variables_room, sizeof(variable));
			fn->variables[fn->nr_variables++] = variable;
		}
		variable.piece += variable.piece_size;
		from = i + 1;
	}
}

/* Each inlined copy of a variable refers to one origin, which has its type. */
static const struct known_origin *origin_of(struct reader *reader, Dwarf_Die *variable)
{
	Dwarf_Die origin = *variable, type, named;
	struct known_origin *known;
	Dwarf_Attribute attr;

	if (!dwarf_hasattr(variable, DW_AT_type))
		dwarf_formref_die(dwarf_attr(variable, DW_AT_abstract_origin, &attr), &origin);
	known = hash_get(&reader->origins, die_ref(&origin), 0);
	if (!known->type && die_reference(&origin, DW_AT_type, &type)) {
		known->type = die_ref(&type);
		known->is_number = die_peel(&type, &named) && dwarf_tag(&type) == DW_TAG_base_type;
	}
	return known;
}

static void add_variable(struct reader *reader, Dwarf_Die *die, Dwarf_Die *scope)
{
	const struct known_origin *origin;
	Dwarf_Addr base, start, end;
	Dwarf_Attribute attr;
	ptrdiff_t pos = 0;
	Dwarf_Op *ops;
	size_t nr;

	if (!dwarf_hasattr(die, DW_AT_location))
		return;
	origin = origin_of(reader, die);
	if (!origin->type || !die_location(die, DW_AT_location, &attr))
		return;
	if (attr.form == DW_FORM_exprloc) {
		if (dwarf_getlocation(&attr, &ops, &nr))
			return;
		/* A single location holds throughout the scope. */
		while ((pos = dwarf_ranges(scope, pos, &base, &start, &end)) > 0)
			add_location(reader, origin->type, start, end, ops, nr);
		return;
	}
	/* Numbers lead to no object, and their location lists are most of the work. */
	while (!origin->is_number &&
	       (pos = dwarf_getlocations(&attr, pos, &base, &start, &end, &ops, &nr)) > 0)
		if (start < end && end != U64_MAX)
			add_location(reader, origin->type, start, end, ops, nr);
}

/* Go lists a function's results among its parameters. */
static debug_ref first_go_result(Dwarf_Die *function)
{
	Dwarf_Attribute attr;
	bool is_result;
	Dwarf_Die die;

	for_each_child(&die, function)
		if (dwarf_attr_integrate(&die, DW_AT_variable_parameter, &attr) &&
		    !dwarf_formflag(&attr, &is_result) && is_result)
			return die_type(&die);
	return 0;
}

static struct callee callee_of(Dwarf_Die *function)
{
	return (struct callee){
		die_language(function) == DW_LANG_Go ? first_go_result(function) :
						       die_type(function),
		dwarf_hasattr_integrate(function, DW_AT_noreturn),
	};
}

static void add_call(struct reader *reader, Dwarf_Die *die)
{
	struct function_info *fn = reader->function;
	Dwarf_Attribute attr;
	Dwarf_Die callee;
	Dwarf_Addr after;

	if ((dwarf_formaddr(dwarf_attr(die, DW_AT_call_return_pc, &attr), &after) &&
	     dwarf_lowpc(die, &after)) ||
	    !(die_reference(die, DW_AT_call_origin, &callee) ||
	      die_reference(die, DW_AT_abstract_origin, &callee)))
		return;
	fn->calls = egrow(fn->calls, fn->nr_calls, &reader->calls_room, sizeof(*fn->calls));
	fn->calls[fn->nr_calls++] = (struct call){ after, callee_of(&callee) };
}

static void add_scope(struct reader *reader, Dwarf_Die *scope, int depth)
{
	Dwarf_Die die;

	for_each_child(&die, scope) {
		switch (dwarf_tag(&die)) {
		case DW_TAG_variable:
		case DW_TAG_formal_parameter:
			add_variable(reader, &die, scope);
			break;
		case DW_TAG_call_site:
		case DW_TAG_GNU_call_site:
			add_call(reader, &die);
			break;
		case DW_TAG_lexical_block:
		case DW_TAG_inlined_subroutine:
		case DW_TAG_GNU_formal_parameter_pack:
			if (depth < MAX_DEPTH)
				add_scope(reader, &die, depth + 1);
		}
	}
}

static u8 frame_base(Dwarf_Die *die)
{
	Dwarf_Attribute attr;
	Dwarf_Op *op;
	size_t nr;

	if (!die_location(die, DW_AT_frame_base, &attr) || dwarf_getlocation(&attr, &op, &nr) ||
	    nr != 1)
		return GPR_NONE;
	if (op->atom == DW_OP_reg6 || op->atom == DW_OP_reg7)
		return op->atom - DW_OP_reg0;
	return op->atom == DW_OP_call_frame_cfa ? GPR_CFA : GPR_NONE;
}

void subprogram_read(struct debuginfo *info, debug_ref function, struct function_info *result)
{
	struct reader reader = { result };
	Dwarf_Addr base, start, end;
	ptrdiff_t pos = 0;
	size_t room = 0;
	Dwarf_Die die;

	*result = (struct function_info){};
	if (!die_by_ref(to_dwarf(info), function, &die))
		return;
	result->abi = die_language(&die) == DW_LANG_Go ? ABI_GO : ABI_SYSTEM_V;
	result->is_merged = index_is_folded(to_dwarf(info), &die);
	while ((pos = dwarf_ranges(&die, pos, &base, &start, &end)) > 0) {
		result->ranges = egrow(result->ranges, result->nr_ranges, &room,
				       sizeof(*result->ranges));
		result->ranges[result->nr_ranges++] = (struct code_range){ start, end };
	}
	reader.frame_base = frame_base(&die);
	hash_init(&reader.origins, sizeof(struct known_origin));
	add_scope(&reader, &die, 0);
	hash_free(&reader.origins);
}

struct callee subprogram_read_callee(struct debuginfo *info, debug_ref function)
{
	Dwarf_Die die;

	if (!die_by_ref(to_dwarf(info), function, &die) || index_is_folded(to_dwarf(info), &die))
		return (struct callee){};
	return callee_of(&die);
}
