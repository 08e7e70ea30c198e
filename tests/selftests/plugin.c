// SPDX-License-Identifier: GPL-2.0
/* Libraries that differ in nothing but the NAME of their function. */

static volatile long word;

static void NAME(long nr)
{
	while (nr--)
		(void)word;
}

void (*const run)(long nr) = NAME;
