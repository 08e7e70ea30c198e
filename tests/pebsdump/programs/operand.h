/* SPDX-License-Identifier: GPL-2.0 */
/* What an instruction accesses, and printing that for stepping.py. */
#include <Zydis/Zydis.h>
#include <stdio.h>
#include <sys/user.h>
#include <unistd.h>

static unsigned long long value(const struct user_regs_struct *r, ZydisRegister reg)
{
	const unsigned long long all[] = {
		r->rax, r->rcx, r->rdx, r->rbx, r->rsp, r->rbp, r->rsi, r->rdi,
		r->r8, r->r9, r->r10, r->r11, r->r12, r->r13, r->r14, r->r15,
	};

	return reg ? all[reg - ZYDIS_REGISTER_RAX] : 0;
}

/* Returns 0 if the instruction has no plain memory operand. */
static unsigned long long accessed(const long code[2], const struct user_regs_struct *r,
				   unsigned int *size)
{
	ZydisDisassembledInstruction insn;

	ZydisDisassembleIntel(ZYDIS_MACHINE_MODE_LONG_64, r->rip, code, 2 * sizeof(*code), &insn);
	for (int i = 0; i < insn.info.operand_count_visible; i++) {
		const ZydisDecodedOperandMem *mem = &insn.operands[i].mem;

		if (insn.operands[i].type != ZYDIS_OPERAND_TYPE_MEMORY ||
		    mem->type != ZYDIS_MEMOP_TYPE_MEM || mem->segment == ZYDIS_REGISTER_FS ||
		    insn.info.mnemonic == ZYDIS_MNEMONIC_NOP)
			continue;
		*size = insn.operands[i].size / 8;
		if (mem->base == ZYDIS_REGISTER_RIP)
			return r->rip + insn.info.length + mem->disp.value;
		return value(r, mem->base) + value(r, mem->index) * mem->scale + mem->disp.value;
	}
	return 0;
}

static void print_maps(pid_t pid)
{
	char line[4096];
	FILE *maps;

	snprintf(line, sizeof(line), "/proc/%d/maps", pid);
	maps = fopen(line, "r");
	while (fgets(line, sizeof(line), maps))
		printf("map %s", line);
	fclose(maps);
}

static void print_access(unsigned long long ip, unsigned long long addr, unsigned int size,
			 const struct user_regs_struct *r)
{
	printf("access %llx %llx %llx %llx %llx %llx %llx %llx %llx %llx", ip, addr, r->rax, r->rbx,
	       r->rcx, r->rdx, r->rsi, r->rdi, r->rbp, r->rsp);
	for (int reg = ZYDIS_REGISTER_R8; reg <= ZYDIS_REGISTER_R15; reg++)
		printf(" %llx", value(r, reg));
	printf(" %x\n", size);
}
