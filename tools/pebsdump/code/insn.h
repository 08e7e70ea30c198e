/* SPDX-License-Identifier: GPL-2.0 */
/* x86-64 instructions, reduced to what they do to pointers. */
#ifndef PEBSDUMP_INSN_H
#define PEBSDUMP_INSN_H

#include "debuginfo/registers.h"
#include "symbols/dso.h"

enum insn_op {
	OP_OTHER,
	OP_NOP,
	OP_LANDING,	/* marks where an indirect branch may go */
	OP_COPY,	/* dest = source */
	OP_SELECT,	/* dest = dest or source */
	OP_EXTEND,	/* dest = source, from fewer bits */
	OP_CONSTANT,	/* dest = imm */
	OP_LOAD,	/* dest = the 8 bytes at the address */
	OP_STORE,	/* the 8 bytes at the address = source */
	OP_SUM,		/* dest = the address: LEA, and ADD and SUB in its terms */
	OP_ADD_LOADED,	/* dest += the 8 bytes at the address */
	OP_MULTIPLY,	/* dest = source * imm */
	OP_CALL,	/* to imm; 0 if it is indirect */
	OP_BRANCH,	/* to imm, or on */
	OP_JUMP,	/* to imm; 0 if it is indirect */
	OP_STOP,
};

/* base + index * scale + disp.  A RIP-relative one is made absolute. */
struct address {
	u8 base, index;
	short scale;
	s64 disp;
};

/**
 * struct insn - one instruction
 * @pc:		its address
 * @imm:	see enum insn_op
 * @address:	see enum insn_op and @size
 * @written:	a mask of the registers that it changes
 * @read:	and of those that it reads, for an address too
 * @op:		an enum insn_op
 * @length:	in bytes
 * @dest:	see enum insn_op
 * @source:	see enum insn_op
 * @size:	of its access at @address; 0 if it has none that we understand
 * @stack_change: what a push or a pop of a word adds to the stack pointer
 * @stores:	it writes at @address
 * @is_relative: @address is relative to RIP
 * @is_per_cpu:	@address is in the kernel, and counts from this CPU's own data
 * @is_narrow:	it works on fewer than 64 bits, so @dest is no pointer
 * @uses_stack:	it pushes or pops
 * @is_masked:	it may touch only some of the @size bytes
 * @is_canary:	it reads the stack protector's value
 * @is_prefetch: it only asks for a line
 * @is_compare:	it compares @dest with @source, or else with @imm
 * @is_if_unequal: it branches unless what was compared is equal
 * @has_other_inputs: its result depends on more than @read and @address: on the flags, say
 */
struct insn {
	u64 pc;
	s64 imm;
	struct address address;
	u16 written, read;
	u8 op, length, dest, source, size;
	signed char stack_change;
	bool stores, is_relative, is_per_cpu, is_narrow, uses_stack, is_masked, is_canary;
	bool is_prefetch, is_compare, is_if_unequal, has_other_inputs;
};

bool insn_decode(struct insn *insn, const u8 *code, size_t size, u64 pc);
bool insn_read(struct insn *insn, struct dso *dso, u64 pc);

#endif /* PEBSDUMP_INSN_H */
