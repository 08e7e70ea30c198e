// SPDX-License-Identifier: GPL-2.0
#include "debuginfo/die.h"
#include "debuginfo/unwind.h"

#define STACK_DEPTH	8

/* Returns false if the sample lacks what is needed. */
bool unwind_start(struct unwinder *u, const struct sample_regs *regs, struct cursor stack)
{
	const u32 needed = BIT(GPR_SP) | BIT(REG_IP);

	*u = (struct unwinder){ .stack = stack };
	registers_from_sample(&u->regs, regs);
	u->stack_addr = u->regs.value[GPR_SP];
	return (u->regs.known & needed) == needed;
}

static bool read_stack(const struct unwinder *u, u64 addr, u64 *value)
{
	struct cursor c = u->stack;

	take(&c, addr - u->stack_addr);
	*value = take64(&c);
	return !c.overrun;
}

static bool read_reg(const struct unwinder *u, u64 reg, u64 offset, u64 *value)
{
	if (reg >= NR_REGS || !(u->regs.known & BIT(reg)))
		return false;
	*value = u->regs.value[reg] + offset;
	return true;
}

/* Operations that push a value.  @cfa is NULL while that is being worked out. */
static bool operand(const struct unwinder *u, const Dwarf_Op *op, const u64 *cfa, u64 *value)
{
	switch (op->atom) {
	case DW_OP_lit0 ... DW_OP_lit31:
		*value = op->atom - DW_OP_lit0;
		return true;
	case DW_OP_const1u ... DW_OP_consts:
		*value = op->number;
		return true;
	case DW_OP_breg0 ... DW_OP_breg31:
		return read_reg(u, op->atom - DW_OP_breg0, op->number, value);
	case DW_OP_bregx:
		return read_reg(u, op->number, op->number2, value);
	case DW_OP_call_frame_cfa:
		*value = cfa ? *cfa : 0;
		return cfa;
	default:
		return false;
	}
}

static bool combine(u8 atom, u64 *a, u64 b)
{
	switch (atom) {
	case DW_OP_plus:
		*a += b;
		return true;
	case DW_OP_minus:
		*a -= b;
		return true;
	case DW_OP_mul:
		*a *= b;
		return true;
	case DW_OP_and:
		*a &= b;
		return true;
	case DW_OP_shl:
		*a <<= b & 63;
		return true;
	case DW_OP_ge:
		*a = (s64)*a >= (s64)b;
		return true;
	default:
		return false;
	}
}

/* Enough for what compilers, PLTs and signal trampolines use. */
static bool evaluate(const struct unwinder *u, const Dwarf_Op *ops, size_t nr, const u64 *cfa,
		     u64 *result)
{
	u64 stack[STACK_DEPTH];
	size_t depth = 0;

	/* libdw gives an empty expression as NULL. */
	if (!nr)
		return false;
	for (const Dwarf_Op *op = ops; op < ops + nr; op++) {
		if (depth < STACK_DEPTH && operand(u, op, cfa, &stack[depth]))
			depth++;
		else if (depth && op->atom == DW_OP_plus_uconst)
			stack[depth - 1] += op->number;
		else if (depth >= 2 && combine(op->atom, &stack[depth - 2], stack[depth - 1]))
			depth--;
		else if (!depth || op->atom != DW_OP_deref ||
			 !read_stack(u, stack[depth - 1], &stack[depth - 1]))
			return false;
	}
	*result = depth ? stack[depth - 1] : 0;
	return depth;
}

/* The value that @reg had in the caller. */
static bool recover(const struct unwinder *u, Dwarf_Frame *frame, int reg, u64 cfa, u64 *value)
{
	Dwarf_Op room[3], *ops;
	size_t nr;

	if (dwarf_frame_register(frame, reg, room, &ops, &nr))
		return false;
	/* With no rule it is unchanged, but no rule for the return address ends the stack. */
	if (!nr)
		return reg != REG_IP && read_reg(u, reg, 0, value);
	if (ops->atom == DW_OP_regx)
		return read_reg(u, ops->number, 0, value);
	if (ops[nr - 1].atom == DW_OP_stack_value)
		return evaluate(u, ops, nr - 1, &cfa, value);
	if (!evaluate(u, ops, nr, &cfa, value))
		return false;
	/* An epilogue has popped it already, and the rules do not say so. */
	if (*value < u->stack_addr && reg != REG_IP)
		return read_reg(u, reg, 0, value);
	return read_stack(u, *value, value);
}

static bool apply(struct unwinder *u, Dwarf_Frame *frame)
{
	struct unwinder caller = *u;
	bool is_signal;
	Dwarf_Op *ops;
	size_t nr;
	u64 cfa;

	if (dwarf_frame_info(frame, NULL, NULL, &is_signal) != REG_IP ||
	    dwarf_frame_cfa(frame, &ops, &nr) || !evaluate(u, ops, nr, NULL, &cfa))
		return false;
	caller.regs.known = BIT(GPR_SP);
	for (int reg = 0; reg < NR_REGS; reg++)
		if (recover(u, frame, reg, cfa, &caller.regs.value[reg]))
			caller.regs.known |= BIT(reg);
	caller.regs.value[GPR_SP] = cfa;
	caller.is_return = !is_signal;
	/* Each frame must lie above the last, and inside the copy, so the walk ends. */
	if (!(caller.regs.known & BIT(REG_IP)) || !caller.regs.value[REG_IP] ||
	    cfa <= u->regs.value[GPR_SP] || cfa - u->stack_addr > u->stack.left)
		return false;
	*u = caller;
	return true;
}

/* Move to the caller of the code at @place.  Returns false if there is none, or no telling. */
bool unwind_step(struct unwinder *u, const struct place *place)
{
	Dwarf_Frame *frame = NULL;
	bool found;

	if (place->dso && place->dso->kind == DSO_FILE)
		frame = dso_frame(place->dso, place->vaddr);
	found = frame && apply(u, frame);
	free(frame);
	return found;
}

/* Before the instruction at @pc, the CFA is @reg plus @offset. */
bool unwind_cfa(struct dso *dso, u64 pc, u8 *reg, s64 *offset)
{
	Dwarf_Frame *frame = dso_frame(dso, pc);
	Dwarf_Op *op;
	bool found;
	size_t nr;

	found = frame && !dwarf_frame_cfa(frame, &op, &nr) && nr == 1 &&
		op->atom == DW_OP_bregx && op->number < NR_GPRS;
	if (found) {
		*reg = op->number;
		*offset = (s32)op->number2;
	}
	free(frame);
	return found;
}
