// SPDX-License-Identifier: GPL-2.0
#include "debuginfo/registers.h"

/* Every order has R8 to R15 in a row. */
static const struct {
	u8 by_encoding, by_perf;
} order[GPR_R8] = {
	{ GPR_AX, GPR_AX }, { GPR_CX, GPR_BX }, { GPR_DX, GPR_CX }, { GPR_BX, GPR_DX },
	{ GPR_SP, GPR_SI }, { GPR_BP, GPR_DI }, { GPR_SI, GPR_BP }, { GPR_DI, GPR_SP },
};

enum gpr gpr_by_encoding(unsigned int number)
{
	if (number < GPR_R8)
		return order[number].by_encoding;
	return number < NR_GPRS ? number : GPR_NONE;
}

enum gpr gpr_by_perf(unsigned int number)
{
	if (number < GPR_R8)
		return order[number].by_perf;
	return number - PERF_R8 < NR_GPRS - GPR_R8 ? number - PERF_R8 + GPR_R8 : GPR_NONE;
}

const char *gpr_name(enum gpr reg)
{
	static const char *const names[NR_GPRS] = {
		[GPR_AX] = "ax", [GPR_BX] = "bx", [GPR_CX] = "cx", [GPR_DX] = "dx",
		[GPR_SI] = "si", [GPR_DI] = "di", [GPR_BP] = "bp", [GPR_SP] = "sp",
		[GPR_R8] = "r8", "r9", "r10", "r11", "r12", "r13", "r14", "r15",
	};

	return names[reg];
}

void registers_from_sample(struct registers *regs, const struct sample_regs *sampled)
{
	struct cursor values = sampled->values;
	u32 known = 0;

	/* The usual case, spelled so that it compiles to sixteen moves. */
	if (likely(sampled->mask == PERF_GPRS && values.left == 8 * NR_GPRS && !values.swap)) {
#pragma GCC unroll 8
		for (unsigned int i = 0; i < GPR_R8; i++)
			regs->value[order[i].by_perf] = load64(values.pos + 8 * i, false);
		memcpy(regs->value + GPR_R8, values.pos + 8 * GPR_R8, 8 * (NR_GPRS - GPR_R8));
		regs->known = BIT(NR_GPRS) - 1;
		return;
	}
	memset(regs, 0, sizeof(*regs));
	for (u64 mask = sampled->mask; mask && values.left; mask &= mask - 1) {
		unsigned int number = __builtin_ctzll(mask);
		unsigned int reg = number == PERF_IP ? REG_IP : gpr_by_perf(number);
		u64 value = take64(&values);

		if (reg != GPR_NONE) {
			regs->value[reg] = value;
			known |= BIT(reg);
		}
	}
	regs->known = known;
}
