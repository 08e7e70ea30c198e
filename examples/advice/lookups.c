// SPDX-License-Identifier: GPL-2.0
/* prefetch: all keys are known, but the work on each keeps the core from running ahead. */
#include "example.h"

#define NR_VALUES	(32 * 1024 * 1024)
#define NR_KEYS		(1024 * 1024)

static unsigned int keys[NR_KEYS];

static KEPT long count_digits(const unsigned int *values)
{
	long sum = 0;

	for (int i = 0; i < NR_KEYS; i++) {
		unsigned int value = values[keys[i]];

		for (; value; value /= 10)
			sum += value % 10;
	}
	return sum;
}

int main(int argc, char **argv)
{
	size_t size = NR_VALUES * sizeof(unsigned int);
	unsigned int *values = on_huge_pages(aligned_alloc(HUGE_PAGE, size), size);
	long rounds = rounds_of(argc, argv), sum = 0;
	unsigned long seed = 1;

	for (int i = 0; i < NR_KEYS; i++) {
		unsigned int key = random_below(&seed, NR_VALUES);

		keys[i] = key;
		values[key] = random_below(&seed, ~0U) >> key % 24;
	}
	while (rounds--)
		sum += count_digits(values);
	printf("%ld\n", sum);
	return 0;
}
