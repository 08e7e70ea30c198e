// SPDX-License-Identifier: GPL-2.0
/*
 * The program in the captures: three ways of reading memory, then two threads.
 */
#include <pthread.h>
#include <stdlib.h>

#define WORDS(bytes)	((bytes) / sizeof(long))

static long stream[WORDS(12 << 20)];
static long buckets[WORDS(6 << 20)];
static long lookup[WORDS(128 << 10)];
static long counters[2] __attribute((aligned(64)));
static unsigned long rounds;

static long load(const long *p)
{
	return __atomic_load_n(p, __ATOMIC_RELAXED);
}

static unsigned long next_random(unsigned long x)
{
	return x * 6364136223846793005UL + 1442695040888963407UL;
}

static void scan(unsigned long steps)
{
	for (unsigned long i = 0; i < steps; i++)
		load(&stream[i * WORDS(sizeof(stream)) / steps]);
}

static void probe(unsigned long steps)
{
	for (unsigned long i = 0, x = 1; i < steps; i++) {
		x = next_random(x);
		load(&buckets[(x >> 33) % WORDS(sizeof(buckets))]);
		load(&lookup[(x >> 45) % WORDS(sizeof(lookup))]);
	}
}

/* The two counters share a cache line. */
static void *count(void *counter)
{
	for (unsigned long i = rounds; i; i--)
		__atomic_store_n((long *)counter, load(counter) + 1,
				 __ATOMIC_RELAXED);
	return NULL;
}

int main(int argc, char **argv)
{
	unsigned long steps = argc > 1 ? strtoul(argv[1], NULL, 0) : 10000;
	pthread_t other;

	rounds = steps / 4;
	scan(steps);
	probe(steps);
	scan(steps);
	if (pthread_create(&other, NULL, count, &counters[1]))
		return 1;
	count(&counters[0]);
	return pthread_join(other, NULL);
}
