// SPDX-License-Identifier: GPL-2.0

#include <err.h>
#include <pthread.h>
#include <sched.h>

#include "loops.h"

#define LARGE_STRIDE	520		/* a page and a line */

unsigned long small[SMALL_WORDS], shared_word;
unsigned long large[LARGE_WORDS] __attribute__((aligned(2 << 20)));

void load_loop(unsigned long rounds)
{
	asm volatile("1:	mov	%0, %%rax\n"
		     "	and	%2, %%eax\n"
		     ".globl the_load, the_branch\n"
		     ".hidden the_load, the_branch\n"	/* from perf */
		     "the_load:\n"
		     "	mov	(%1, %%rax, 8), %%rax\n"
		     "	dec	%0\n"
		     "the_branch:\n"
		     "	jnz	1b\n"
		     : "+r" (rounds)
		     : "r" (small), "i" (SMALL_WORDS - 1), "b" (MARK_RBX), "c" (MARK_RCX)
		     : "rax", "memory");
}

void store_loop(unsigned long rounds)
{
	while (rounds--)
		__atomic_store_n(&small[rounds % SMALL_WORDS], rounds, __ATOMIC_RELAXED);
}

void vector_loop(unsigned long rounds)
{
	while (rounds--)
		asm volatile("movups %0, %%xmm0" : : "m" (small[0]) : "xmm0");
}

void miss_loop(unsigned long rounds)
{
	while (rounds--)
		__atomic_load_n(&large[rounds * LARGE_STRIDE % LARGE_WORDS], __ATOMIC_RELAXED);
}

void prefetch_loop(unsigned long rounds, unsigned long ahead)
{
	while (rounds--) {
		__builtin_prefetch(&large[(rounds - ahead) * LARGE_STRIDE % LARGE_WORDS]);
		__atomic_load_n(&large[rounds * LARGE_STRIDE % LARGE_WORDS], __ATOMIC_RELAXED);
	}
}

void coin_loop(unsigned long rounds)
{
	unsigned long state = 1;

	while (rounds--) {
		state = state * 6364136223846793005 + 1442695040888963407;
		asm volatile("test %0, %0; js 1f; nop; 1:" : : "r" (state));
	}
}

static void *atomic_loop(void *rounds)
{
	for (unsigned long left = (unsigned long)rounds; left; left--)
		__atomic_fetch_add(&shared_word, 1, __ATOMIC_RELAXED);
	return NULL;
}

void share_between_two_cpus(unsigned long rounds)
{
	pthread_t threads[2];

	for (int cpu = 0; cpu < 2; cpu++) {
		pthread_attr_t attr;
		cpu_set_t cpus;

		CPU_ZERO(&cpus);
		CPU_SET(cpu, &cpus);
		if (pthread_attr_init(&attr) ||
		    pthread_attr_setaffinity_np(&attr, sizeof(cpus), &cpus) ||
		    pthread_create(&threads[cpu], &attr, atomic_loop, (void *)rounds))
			errx(1, "cannot start a thread on CPU %d", cpu);
	}
	for (int cpu = 0; cpu < 2; cpu++)
		pthread_join(threads[cpu], NULL);
}
