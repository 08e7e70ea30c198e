// SPDX-License-Identifier: GPL-2.0
/* For step.c: allocation, and the calls to libc that the heap logger makes too. */
#include <stdlib.h>
#include <string.h>
#include <time.h>

static void churn(int rounds)
{
	struct timespec now;

	while (rounds--) {
		char *block = calloc(1, 24 + rounds);

		clock_gettime(CLOCK_MONOTONIC, &now);
		memcpy(block, &now, sizeof(now));
		free(block);
	}
}

int main(void)
{
	churn(40);
	asm("int3");
	churn(40);
	asm("int3");
}
