/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What these programs share.  Each has one fault in its use of memory, takes the
 * number of rounds to run, and prints a result that its cure must not change.
 */
#ifndef EXAMPLE_H
#define EXAMPLE_H

#define _GNU_SOURCE
#include <err.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define HUGE_PAGE	(2UL << 20)

/* Keeps a loop in a function of its own, and its rounds from being merged. */
#define KEPT		__attribute__((noipa))

static inline long rounds_of(int argc, char **argv)
{
	long rounds = argc == 2 ? atol(argv[1]) : 0;

	if (rounds <= 0)
		errx(2, "usage: %s ROUNDS", argv[0]);
	return rounds;
}

static inline unsigned int random_below(unsigned long *state, unsigned int limit)
{
	*state = *state * 6364136223846793005 + 1442695040888963407;
	return (*state >> 32) * limit >> 32;
}

static inline void *checked(void *block)
{
	if (!block)
		err(1, "cannot allocate");
	return block;
}

/* For the programs whose fault is not in their pages. */
static inline void *on_huge_pages(void *block, size_t size)
{
	if (madvise(checked(block), size, MADV_HUGEPAGE))
		warn("no huge pages");
	return block;
}

/* Run @first on the first CPU that the process may use, and @second on the last. */
static inline void run_apart(void *(*first)(void *), void *first_data,
			     void *(*second)(void *), void *second_data)
{
	void *(*const work[])(void *) = { first, second };
	void *const data[] = { first_data, second_data };
	int cpus[] = { -1, -1 };
	pthread_t threads[2];
	pthread_attr_t attr;
	cpu_set_t set;

	if (sched_getaffinity(0, sizeof(set), &set) || CPU_COUNT(&set) < 2)
		errx(1, "this needs two CPUs");
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
		if (CPU_ISSET(cpu, &set))
			cpus[cpus[0] >= 0] = cpu;

	for (int i = 0; i < 2; i++) {
		CPU_ZERO(&set);
		CPU_SET(cpus[i], &set);
		if (pthread_attr_init(&attr) ||
		    pthread_attr_setaffinity_np(&attr, sizeof(set), &set) ||
		    pthread_create(&threads[i], &attr, work[i], data[i]))
			errx(1, "cannot start a thread on CPU %d", cpus[i]);
		pthread_attr_destroy(&attr);
	}
	for (int i = 0; i < 2; i++)
		pthread_join(threads[i], NULL);
}

#endif /* EXAMPLE_H */
