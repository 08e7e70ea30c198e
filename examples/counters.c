// SPDX-License-Identifier: GPL-2.0
/* counters [TURNS]: two threads count in neighbouring words: false sharing. */
#define _GNU_SOURCE
#include <err.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

static long thread_counts[2] __attribute__((aligned(64)));
static long turns = 100000000;

static void *count_up(void *word)
{
	long *count = word;

	for (long i = turns; i > 0; i--)
		__atomic_store_n(count, __atomic_load_n(count, __ATOMIC_RELAXED) + 1,
				 __ATOMIC_RELAXED);
	return NULL;
}

/* The scheduler may leave a short run on one CPU, where the line never moves. */
static void keep_apart(pthread_t other)
{
	cpu_set_t here, elsewhere;
	int cpu = sched_getcpu();

	if (cpu < 0 || sched_getaffinity(0, sizeof(elsewhere), &elsewhere))
		return;
	CPU_ZERO(&here);
	CPU_SET(cpu, &here);
	CPU_CLR(cpu, &elsewhere);
	pthread_setaffinity_np(other, sizeof(elsewhere), &elsewhere);
	sched_setaffinity(0, sizeof(here), &here);
}

int main(int argc, char **argv)
{
	pthread_t other;

	if (argc > 1)
		turns = atol(argv[1]);
	if (pthread_create(&other, NULL, count_up, &thread_counts[1]))
		errx(1, "cannot start a thread");
	keep_apart(other);
	count_up(&thread_counts[0]);
	pthread_join(other, NULL);
	printf("%ld\n", thread_counts[0] + thread_counts[1]);
	return 0;
}
