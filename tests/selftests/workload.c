// SPDX-License-Identifier: GPL-2.0
/* The program that the tests with stock perf profile: workload KIND COUNT... */
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lib/work.h"

static long shared_line[8] __attribute__((aligned(64)));
static long share_turns;

static void *share_one_word(void *number)
{
	long *word = &shared_line[(long)number];
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET((long)number, &set);
	sched_setaffinity(0, sizeof(set), &set);
	for (long i = 0; i < share_turns; i++)
		__atomic_store_n(word, __atomic_load_n(word, __ATOMIC_RELAXED) + 1,
				 __ATOMIC_RELAXED);
	return NULL;
}

/* Two threads on two CPUs, each with its own word of one cache line. */
static void work_sharing(long nr)
{
	pthread_t other;

	share_turns = nr;
	pthread_create(&other, NULL, share_one_word, (void *)1);
	share_one_word(NULL);
	pthread_join(other, NULL);
}

static const struct {
	const char	*name;
	void		(*run)(long nr);
} kinds[] = {
	{ "loads", work_outer }, { "other", work_other_loads }, { "stores", work_stores },
	{ "misses", work_misses }, { "syscalls", work_syscalls }, { "sharing", work_sharing },
	{ NULL, NULL }
};

int main(int argc, char **argv)
{
	int kind;

	if (argc == 2 && !strcmp(argv[1], "array")) {
		printf("%lu %lu\n", (unsigned long)work_array,
		       (unsigned long)(work_array + WORK_WORDS));
		return 0;
	}
	for (argv++; *argv; argv += 2) {
		for (kind = 0; kinds[kind].name && strcmp(kinds[kind].name, *argv); kind++)
			;
		if (!kinds[kind].name || !argv[1] || atol(argv[1]) <= 0) {
			fprintf(stderr, "workload: '%s' is unknown or has no count\n", *argv);
			return 2;
		}
		kinds[kind].run(atol(argv[1]));
	}
	return 0;
}
