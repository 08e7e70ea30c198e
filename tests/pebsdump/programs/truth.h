/* SPDX-License-Identifier: GPL-2.0 */
/* How a program for step.c says what is where, as its compiler has it. */
#include <stdio.h>

#define OPAQUE	__attribute((noinline, weak))

/* Every byte of @lvalue may be called @name, which is "TYPE MEMBER". */
#define IS(lvalue, name) \
	printf("truth %lx %zu %s\n", (unsigned long)&(lvalue), sizeof(lvalue), name)

static inline void breakpoint(void)
{
	fflush(stdout);
	asm volatile("int3" ::: "memory");
}
