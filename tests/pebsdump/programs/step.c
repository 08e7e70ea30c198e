// SPDX-License-Identifier: GPL-2.0
/*
 * A stand-in for PEBS: single-step a program between two breakpoints, and print
 * its mappings, and then each access with the registers after the instruction
 * and its size.
 */
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include "operand.h"

#define BREAKPOINT	0xcc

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
		print_access(ip, addr, size, &r);
	}
	return 1;
}
