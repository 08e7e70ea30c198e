// SPDX-License-Identifier: GPL-2.0
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "work.h"

#define KEPT	__attribute__((noipa))

long work_array[WORK_WORDS], work_other_array[WORK_WORDS];

/*
 * RCX is the index and RDI the array. Asking for the frame's address keeps the
 * frame pointer in place, which a leaf function would otherwise go without.
 */
#define LOOP(name, array, access)						\
KEPT void name(long nr)								\
{										\
	asm volatile("movq %[mark], %%r8; movq %%r8, %%xmm0; xor %%ecx, %%ecx\n"	\
		     ".globl " #name "_ip\n"					\
		     #name "_ip: " access "\n"					\
		     "inc %%ecx; and %[mask], %%ecx; dec %[nr]; jnz " #name "_ip"	\
		     : [nr] "+S" (nr)						\
		     : "D" (array), [mark] "i" (WORK_MARK), [mask] "i" (WORK_WORDS - 1),	\
		       "r" (__builtin_frame_address(0))				\
		     : "rax", "rcx", "r8", "xmm0", "memory");			\
}

LOOP(work_loads, work_array, "mov (%%rdi,%%rcx,8), %%rax")
LOOP(work_other_loads, work_other_array, "mov (%%rdi,%%rcx,8), %%rax")
LOOP(work_stores, work_other_array, "mov %%rcx, (%%rdi,%%rcx,8)")

KEPT void work_inner(long nr)
{
	work_loads(nr);
}

KEPT void work_outer(long nr)
{
	work_inner(nr);
}

static KEPT void work_taken(void)
{
}

/* Pages are touched in an order that no prefetcher follows, one line in each. */
KEPT void work_misses(long nr)
{
	static unsigned long state = 1;
	static char *far;

	if (!far) {
		far = mmap(NULL, WORK_FAR_BYTES, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
		madvise(far, WORK_FAR_BYTES, MADV_NOHUGEPAGE);
		madvise(far, WORK_FAR_BYTES, MADV_POPULATE_WRITE);
	}
	while (nr--) {
		state = state * 6364136223846793005 + 1442695040888963407;
		asm volatile("movb (%0), %%al; movb %%al, (%1)"
			     : : "r" (far + (state >> 39) % WORK_FAR_BYTES),
				 "r" (far + (state >> 14) % WORK_FAR_BYTES)
			     : "rax", "memory");
		if (state >> 63)
			work_taken();
	}
}

KEPT void work_syscalls(long nr)
{
	while (nr--)
		syscall(SYS_getppid);
}
