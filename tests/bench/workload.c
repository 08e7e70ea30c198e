// SPDX-License-Identifier: GPL-2.0
/*
 * workload sweep|allocate TURNS: something to record.  It prints the CPU time of
 * its loop in nanoseconds, which has that of any interrupts in it.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define LINES	131072	/* twice the lab's L3 */
#define STEP	131	/* lines: too far for a prefetcher to follow */
#define BLOCKS	256

static volatile struct { long word, rest[7]; } lines[LINES];

/* Each turn has a load that misses, and a store. */
static __attribute__((noipa)) void sweep(long turns)
{
	for (long i = 0; i < turns * STEP; i += STEP)
		lines[i % LINES].word = lines[i % LINES].word + 1;
}

static __attribute__((noipa)) void allocate(long turns)
{
	static char *volatile blocks[BLOCKS];

	for (long i = 0; i < turns; i++) {
		free(blocks[i % BLOCKS]);
		blocks[i % BLOCKS] = malloc(16 + i * 37 % 500);
		*blocks[i % BLOCKS] = 1;
	}
}

static long cpu_time(void)
{
	struct timespec now;

	/* Sleeping makes either driver deliver what it has buffered. */
	usleep(1000);
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000000000L + now.tv_nsec;
}

int main(int argc, char **argv)
{
	void (*work)(long turns);
	/* Not in a register, which is to be the same in each run's samples. */
	static volatile long start;

	if (argc != 3)
		errx(2, "usage: workload sweep|allocate TURNS");
	work = strcmp(argv[1], "sweep") ? allocate : sweep;
	for (long i = 0; work == sweep && i < LINES; i += 4096 / sizeof(*lines))
		lines[i].word = 0;
	start = cpu_time();
	work(atol(argv[2]));
	fprintf(stderr, "took %ld\n", cpu_time() - start);
	return 0;
}
