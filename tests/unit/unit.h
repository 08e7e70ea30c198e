/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What every group of tests needs. Expected values are written out as numbers
 * from the hardware's documentation, so that a slip in lib/ is not repeated.
 */
#ifndef UNIT_H
#define UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include <cmocka.h>

#include "base.h"

static inline void check_row_at(u64 got, u64 want, const char *what, u64 row,
				const char *file, int line)
{
	char text[200];

	if (got == want)
		return;
	snprintf(text, sizeof(text), "%s is %#llx, not %#llx, in row %llu (%#llx)",
		 what, got, want, row, row);
	_assert_true(0, text, file, line);
}

/* For loops over a table, where the line number does not say what failed. */
#define check_row(row, got, want) \
	check_row_at(got, want, #got, row, __FILE__, __LINE__)

static inline u64 first_seed(void)
{
	const char *text = getenv("PEBS_SEED");

	return text ? strtoull(text, NULL, 0) << 32 : 0;
}

/* SplitMix64: neighbouring seeds give unrelated numbers, on any C library. */
static inline u64 roll(u64 *dice)
{
	u64 z = *dice += 0x9e3779b97f4a7c15;

	z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
	z = (z ^ z >> 27) * 0x94d049bb133111eb;
	return z ^ z >> 31;
}

#endif /* UNIT_H */
