/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Which member of which type a sample touched.  This is all that the rest of
 * pebsdump sees of this directory.
 */
#ifndef PEBSDUMP_TYPES_H
#define PEBSDUMP_TYPES_H

#include "code/member.h"
#include "symbols/elffile.h"

/* The general registers, in DWARF's numbering. */
enum gpr {
	GPR_AX, GPR_DX, GPR_CX, GPR_BX, GPR_SI, GPR_DI, GPR_BP, GPR_SP, GPR_R8,
	NR_GPRS = 16
};

/**
 * struct sampled_access - what a sample says
 * @pc:		the instruction, at its address in the file
 * @bias:	what loading added to the file's addresses
 * @addr:	the data address
 * @known:	a mask of the registers in @regs
 * @regs:	their values after the instruction
 */
struct sampled_access {
	u64 pc;
	u64 bias;
	u64 addr;
	u32 known;
	u64 regs[NR_GPRS];
};

/*
 * @file has the code, or is NULL, and @dwarf is from @debug.  All must outlive
 * the result, as that must its members.
 */
struct types *types_open(Dwarf *dwarf, const struct elffile *file, const struct elffile *debug);
void types_close(struct types *types);

/* Both return NULL rather than guess. */
const struct member *types_find_global(struct types *types, u64 vaddr);
const struct member *types_find_access(struct types *types,
				       const struct sampled_access *access);

#endif /* PEBSDUMP_TYPES_H */
