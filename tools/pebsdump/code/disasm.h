/* SPDX-License-Identifier: GPL-2.0 */
/* x86-64 instructions as text, in the AT&T syntax that perf and objdump use. */
#ifndef PEBSDUMP_DISASM_H
#define PEBSDUMP_DISASM_H

#include "symbols/dso.h"

/*
 * The instruction at @pc, an address in @dso, for free().  A byte that begins
 * none is "(bad)".  NULL if the code is not to be had, or is of another CPU.
 */
char *disassemble(struct dso *dso, u64 pc, unsigned int *length);

#endif /* PEBSDUMP_DISASM_H */
