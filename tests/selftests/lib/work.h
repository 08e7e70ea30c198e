/* SPDX-License-Identifier: GPL-2.0 */
/* Work whose events, instructions, addresses and registers are known. */
#ifndef WORK_H
#define WORK_H

#include <stdbool.h>

#define WORK_WORDS	4096
#define WORK_FAR_BYTES	(32L << 20)

/* What R8 and the low half of XMM0 hold during the loops. */
#define WORK_MARK	0x0123456789abcdefULL
/* Instructions in one turn of a loop. */
#define WORK_TURN	5

extern long work_array[WORK_WORDS], work_other_array[WORK_WORDS];

/* Each makes @nr accesses, all from the instruction at its _ip label. */
void work_loads(long nr);		/* of work_array */
void work_other_loads(long nr);		/* of work_other_array */
void work_stores(long nr);		/* to work_other_array */
extern const char work_loads_ip[], work_other_loads_ip[], work_stores_ip[];

/* Calls work_inner(), which calls work_loads(). */
void work_outer(long nr);
void work_inner(long nr);
/* Loads and stores that miss every cache and TLB, and mispredicted branches. */
void work_misses(long nr);
void work_syscalls(long nr);

static inline bool work_in(const long *array, unsigned long long addr)
{
	return addr - (unsigned long)array < WORK_WORDS * sizeof(*array);
}

static inline bool work_at(const char *label, unsigned long long ip)
{
	return ip == (unsigned long)label;
}

#endif /* WORK_H */
