/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Unwinding the copy of a user stack that "perf record --call-graph dwarf" takes.
 *
 * libdw finds each frame's rules, and this applies them.  libdwfl would do both,
 * but it knows a process only as it is at one moment, and where it has no rules
 * it guesses.  Here the stack just ends.
 */
#ifndef PEBSDUMP_UNWIND_H
#define PEBSDUMP_UNWIND_H

#include "debuginfo/registers.h"
#include "symbols/resolve.h"

struct unwinder {
	struct registers regs;
	struct cursor stack;
	u64 stack_addr;
	bool is_return;		/* the IP follows a call */
};

bool unwind_start(struct unwinder *u, const struct sample_regs *regs, struct cursor stack);
bool unwind_step(struct unwinder *u, const struct place *place);
bool unwind_cfa(struct dso *dso, u64 pc, u8 *reg, s64 *offset);

#endif /* PEBSDUMP_UNWIND_H */
