// SPDX-License-Identifier: GPL-2.0
/*
 * Loops whose events are known exactly, for the tests of the model.  The tests
 * build it without PIE, so that its symbols' addresses are those at run time.
 */

#define _GNU_SOURCE
#include <err.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

#define NOINLINE	__attribute__((__noinline__, __noclone__))

#define SMALL_WORDS	1024		/* fits L1 */
#define LARGE_WORDS	(2 << 20)	/* fits no cache, nor the TLB */
#define LARGE_STRIDE	520		/* a page and a line */

/* What load_loop keeps in two registers that the record layouts order differently. */
#define MARK_RBX	0xb0b0
#define MARK_RCX	0xc0c0

unsigned long small[SMALL_WORDS], large[LARGE_WORDS], shared_word;

/* Each round is one load and one taken branch, in five instructions. */
static NOINLINE void load_loop(unsigned long rounds)
{
	asm volatile("1:	mov	%0, %%rax\n"
		     "	and	%2, %%eax\n"
		     "the_load:\n"
		     "	mov	(%1, %%rax, 8), %%rax\n"
		     "after_the_load:\n"
		     "	dec	%0\n"
		     "the_branch:\n"
		     "	jnz	1b\n"
		     : "+r" (rounds)
		     : "r" (small), "i" (SMALL_WORDS - 1), "b" (MARK_RBX), "c" (MARK_RCX)
		     : "rax", "memory");
}

static NOINLINE void store_loop(unsigned long rounds)
{
	while (rounds--)
		__atomic_store_n(&small[rounds % SMALL_WORDS], rounds, __ATOMIC_RELAXED);
}

static NOINLINE void vector_loop(unsigned long rounds)
{
	while (rounds--)
		asm volatile("movups %0, %%xmm0" : : "m" (small[0]) : "xmm0");
}

static NOINLINE void miss_loop(unsigned long rounds)
{
	/* Unwritten pages would all be the same page of zeroes. */
	for (size_t i = 0; i < LARGE_WORDS; i += 512)
		__atomic_store_n(&large[i], 1, __ATOMIC_RELAXED);
	while (rounds--)
		__atomic_load_n(&large[rounds * LARGE_STRIDE % LARGE_WORDS], __ATOMIC_RELAXED);
}

/* A branch that no predictor can learn: it goes each way half of the time. */
static NOINLINE void coin_loop(unsigned long rounds)
{
	unsigned long state = 1;

	while (rounds--) {
		state = state * 6364136223846793005 + 1442695040888963407;
		asm volatile("test %0, %0; js 1f; nop; 1:" : : "r" (state));
	}
}

static NOINLINE void *atomic_loop(void *rounds)
{
	for (unsigned long left = (unsigned long)rounds; left; left--)
		__atomic_fetch_add(&shared_word, 1, __ATOMIC_RELAXED);
	return NULL;
}

static void share_between_two_cpus(unsigned long rounds)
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

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(unsigned long rounds);
	} loops[] = {
		{ "load", load_loop },
		{ "store", store_loop },
		{ "vector", vector_loop },
		{ "miss", miss_loop },
		{ "coin", coin_loop },
		{ "share", share_between_two_cpus },
	};

	for (size_t i = 0; argc == 3 && i < sizeof(loops) / sizeof(*loops); i++) {
		if (!strcmp(argv[1], loops[i].name) && atol(argv[2]) > 0) {
			loops[i].run(atol(argv[2]));
			return 0;
		}
	}
	errx(2, "usage: workload load|store|vector|miss|coin|share ROUNDS");
}
