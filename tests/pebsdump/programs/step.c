// SPDX-License-Identifier: GPL-2.0
/*
 * A stand-in for PEBS: single-step a program between two breakpoints, and print
 * its mappings, and then each access with the registers after the instruction
 * and its size.
 */
#include <Zydis/Zydis.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#define BREAKPOINT	0xcc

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

int main(int argc, char **argv)
{
	struct user_regs_struct r;
	pid_t pid = fork();
	unsigned int size;
	int status;

	if (!pid) {
		ptrace(PTRACE_TRACEME, 0, NULL, NULL);
		execv(argv[1], argv + 1);
		return 1;
	}
	waitpid(pid, &status, 0);
	/* Go's runtime sends itself other signals. */
	do {
		ptrace(PTRACE_CONT, pid, NULL, NULL);
		waitpid(pid, &status, 0);
	} while (WIFSTOPPED(status) && WSTOPSIG(status) == SIGURG);
	print_maps(pid);
	while (!ptrace(PTRACE_GETREGS, pid, NULL, &r)) {
		long code[2] = { ptrace(PTRACE_PEEKTEXT, pid, r.rip, NULL),
				 ptrace(PTRACE_PEEKTEXT, pid, r.rip + 8, NULL) };
		unsigned long long ip = r.rip, addr = accessed(code, &r, &size);

		if ((code[0] & 0xff) == BREAKPOINT)
			return ptrace(PTRACE_KILL, pid, NULL, NULL);
		ptrace(PTRACE_SINGLESTEP, pid, NULL, NULL);
		waitpid(pid, &status, 0);
		if (!addr || WSTOPSIG(status) != SIGTRAP || ptrace(PTRACE_GETREGS, pid, NULL, &r))
			continue;
		printf("access %llx %llx %llx %llx %llx %llx %llx %llx %llx %llx", ip, addr, r.rax,
		       r.rbx, r.rcx, r.rdx, r.rsi, r.rdi, r.rbp, r.rsp);
		for (int reg = ZYDIS_REGISTER_R8; reg <= ZYDIS_REGISTER_R15; reg++)
			printf(" %llx", value(&r, reg));
		printf(" %x\n", size);
	}
	return 1;
}
