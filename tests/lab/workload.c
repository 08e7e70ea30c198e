// SPDX-License-Identifier: GPL-2.0
/* A program for perf to profile. */

#include <err.h>
#include <stdlib.h>
#include <string.h>

#include "loops.h"
#include "tour.h"

int main(int argc, char **argv)
{
	long rounds = argc == 3 ? atol(argv[2]) : 0;

	if (rounds > 0 && !strcmp(argv[1], "load"))
		load_loop(rounds);
	else if (rounds > 0 && !strcmp(argv[1], "share"))
		share_between_two_cpus(rounds);
	else if (rounds > 0 && !strcmp(argv[1], "tour"))
		tour_loop(rounds);
	else if (rounds > 0 && !strcmp(argv[1], "descend"))
		descend(rounds, 2);
	else
		errx(2, "usage: workload load|share|tour|descend ROUNDS");
	return 0;
}
