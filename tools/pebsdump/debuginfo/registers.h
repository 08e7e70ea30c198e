/* SPDX-License-Identifier: GPL-2.0 */
/* The registers of x86-64, which DWARF, perf and the instructions each number differently. */
#ifndef PEBSDUMP_REGISTERS_H
#define PEBSDUMP_REGISTERS_H

#include "libpebs/sample.h"
#include "util/base.h"

/* We use DWARF's numbers. */
enum gpr {
	GPR_AX, GPR_DX, GPR_CX, GPR_BX, GPR_SI, GPR_DI, GPR_BP, GPR_SP,
	GPR_R8, GPR_R9, GPR_R10, GPR_R11, GPR_R12, GPR_R13, GPR_R14, GPR_R15,
	NR_GPRS,
	/* Stand-ins for a register. */
	GPR_CFA = NR_GPRS,	/* the frame's canonical address */
	GPR_NONE,
};

/* In a set of registers, the instruction pointer follows the general ones. */
#define REG_IP		NR_GPRS
#define NR_REGS		(REG_IP + 1)

/* perf's numbers.  It puts the IP, the flags and the segments before R8. */
#define PERF_IP		8
#define PERF_R8		16
#define PERF_GPRS	0xff00ffULL	/* as a mask */

struct registers {
	u32 known;		/* a mask */
	u64 value[NR_REGS];
};

/* @number is as in an instruction, which is also the order of a PEBS record. */
enum gpr gpr_by_encoding(unsigned int number);
enum gpr gpr_by_perf(unsigned int number);
const char *gpr_name(enum gpr reg);
void registers_from_sample(struct registers *regs, const struct sample_regs *sampled);

#endif /* PEBSDUMP_REGISTERS_H */
