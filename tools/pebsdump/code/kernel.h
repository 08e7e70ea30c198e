/* SPDX-License-Identifier: GPL-2.0 */
/* What the code of Linux does that a program's does not. */
#ifndef PEBSDUMP_CODE_KERNEL_H
#define PEBSDUMP_CODE_KERNEL_H

#include "code/function.h"
#include "symbols/boot.h"

/* Is this constant the address of something in the kernel's image, or in a module? */
static inline bool is_kernel_address(s64 value)
{
	return (u64)value >= KERNEL_IMAGES && value < -(s64)(16 * SZ_1M);
}

/* All of these take any code, and do nothing with a program's. */
void kernel_patch(struct dso *dso, struct insn *insn);
bool kernel_never_returns(struct dso *dso, const struct insn *call);
bool loads_cpu_offset(const struct function *fn, u32 node);
bool holds_cpu_offset(const struct function *fn, u32 node, u8 reg);

#endif /* PEBSDUMP_CODE_KERNEL_H */
