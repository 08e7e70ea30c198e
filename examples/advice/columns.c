// SPDX-License-Identifier: GPL-2.0
/* stride: a table that is stored by rows is summed by columns. */
#include "example.h"

#define ROWS		10000
#define COLUMNS		300

static int table[ROWS][COLUMNS];
static long totals[COLUMNS];

static KEPT void add_up(void)
{
	for (int column = 0; column < COLUMNS; column++)
		for (int row = 0; row < ROWS; row++)
			totals[column] += table[row][column];
}

int main(int argc, char **argv)
{
	long rounds = rounds_of(argc, argv);

	for (int row = 0; row < ROWS; row++)
		for (int column = 0; column < COLUMNS; column++)
			table[row][column] = row ^ column;
	while (rounds--)
		add_up();
	printf("%ld\n", totals[0] + totals[COLUMNS - 1]);
	return 0;
}
