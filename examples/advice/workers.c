// SPDX-License-Identifier: GPL-2.0
/* pad: each thread has its own element of an array, and the elements share a line. */
#include "example.h"

#define JOBS		10000

struct worker {
	long		jobs;
	unsigned long	digest;
};

static struct worker workers[2] __attribute__((aligned(64)));

static void *work(void *data)
{
	struct worker *worker = data;

	/* Atomic, so that another thread could show the progress. */
	for (long left; (left = __atomic_sub_fetch(&worker->jobs, 1, __ATOMIC_RELAXED));)
		worker->digest = worker->digest * 31 + left;
	return NULL;
}

int main(int argc, char **argv)
{
	workers[0].jobs = rounds_of(argc, argv) * JOBS;
	workers[1].jobs = workers[0].jobs + 1;
	run_apart(work, &workers[0], work, &workers[1]);
	printf("%lu %lu\n", workers[0].digest, workers[1].digest);
	return 0;
}
