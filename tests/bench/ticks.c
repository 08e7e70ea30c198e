// SPDX-License-Identifier: GPL-2.0
/*
 * A stand-in for PEBS on a long run, to be preloaded.  From the program's first
 * SIGPROF on, a timer interrupts it.  Where the next instruction accesses memory,
 * that is kept with the registers.  After NR_ACCESSES, the program ends.
 */
#define _GNU_SOURCE
#include <signal.h>
#include <stdlib.h>
#include <time.h>

#include "../pebsdump/programs/operand.h"

#define NR_ACCESSES	100000
#define INTERVAL_NS	20000

static struct {
	struct user_regs_struct regs;
	unsigned long long addr;
	unsigned int size;
} accesses[NR_ACCESSES], *next = accesses;

static timer_t timer;

static void finish(void)
{
	print_maps(getpid());
	for (next = accesses; next < accesses + NR_ACCESSES; next++)
		print_access(next->regs.rip, next->addr, next->size, &next->regs);
	fflush(stdout);
	_exit(0);
}

/* The timer is set anew each time, so that the program gets on however slow this is. */
static void tick(int signal, siginfo_t *info, void *context)
{
	const greg_t *r = ((ucontext_t *)context)->uc_mcontext.gregs;

	next->regs = (struct user_regs_struct){
		.rax = r[REG_RAX], .rbx = r[REG_RBX], .rcx = r[REG_RCX], .rdx = r[REG_RDX],
		.rsi = r[REG_RSI], .rdi = r[REG_RDI], .rbp = r[REG_RBP], .rsp = r[REG_RSP],
		.r8 = r[REG_R8], .r9 = r[REG_R9], .r10 = r[REG_R10], .r11 = r[REG_R11],
		.r12 = r[REG_R12], .r13 = r[REG_R13], .r14 = r[REG_R14], .r15 = r[REG_R15],
		.rip = r[REG_RIP],
	};
	next->addr = accessed((const long *)r[REG_RIP], &next->regs, &next->size);
	if (next->addr && ++next == accesses + NR_ACCESSES)
		finish();
	timer_settime(timer, 0, &(struct itimerspec){ .it_value.tv_nsec = INTERVAL_NS }, NULL);
}

static void __attribute__((constructor)) start(void)
{
	struct sigaction action = { .sa_sigaction = tick, .sa_flags = SA_SIGINFO | SA_RESTART };
	struct sigevent event = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGPROF };
	static char buffer[BUFSIZ];

	setbuf(stdout, buffer);
	sigaction(SIGPROF, &action, NULL);
	timer_create(CLOCK_MONOTONIC, &event, &timer);
}
