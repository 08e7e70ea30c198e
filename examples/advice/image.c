// SPDX-License-Identifier: GPL-2.0
/* stride: the rows of an image are 4096 bytes long, so a column falls in one set of a cache. */
#include "example.h"

#define SIDE		1024

static int image[SIDE][SIDE], turned[SIDE][SIDE];

static KEPT void transpose(void)
{
	for (int y = 0; y < SIDE; y++)
		for (int x = 0; x < SIDE; x++)
			turned[y][x] += image[x][y];
}

int main(int argc, char **argv)
{
	long rounds = rounds_of(argc, argv);

	for (int y = 0; y < SIDE; y++)
		for (int x = 0; x < SIDE; x++)
			image[y][x] = 3 * y + x;
	while (rounds--)
		transpose();
	printf("%d %d\n", turned[1][SIDE - 1], turned[SIDE / 2][7]);
	return 0;
}
