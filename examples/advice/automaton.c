// SPDX-License-Identifier: GPL-2.0
/* huge_pages: each state leads to another anywhere in a table of 16384 small pages. */
#include "example.h"

#define NR_STATES	65536
#define NR_SYMBOLS	256
#define NR_COMMON	4	/* the symbols that occur in a state */
#define STEPS		1000000

static size_t edge(unsigned int state, unsigned int common)
{
	return state * NR_SYMBOLS + state / 4 % 16 * 16 + common;
}

static KEPT unsigned int run(const unsigned int *next, unsigned int state, unsigned long seed)
{
	for (int i = 0; i < STEPS; i++)
		state = next[edge(state, random_below(&seed, NR_COMMON))];
	return state;
}

int main(int argc, char **argv)
{
	size_t size = NR_STATES * NR_SYMBOLS * sizeof(unsigned int);
	unsigned int *next = checked(malloc(size));
	long rounds = rounds_of(argc, argv);
	unsigned int state = 0;
	unsigned long seed = 1;

	for (int from = 0; from < NR_STATES; from++)
		for (int i = 0; i < NR_COMMON; i++)
			next[edge(from, i)] = random_below(&seed, NR_STATES);
	while (rounds--)
		state = run(next, state, rounds);
	printf("%u\n", state);
	return 0;
}
