// SPDX-License-Identifier: GPL-2.0
/* Checks and messages. A check that fails ends the process. */
#include <stdarg.h>

#include "harness.h"

static struct outcome unshared;
struct outcome *outcome = &unshared;

static char current_case[200];

void note(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	printf("# ");
	vprintf(format, args);
	printf("\n");
	va_end(args);
}

void doing(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(current_case, sizeof(current_case), format, args);
	va_end(args);
}

void skip(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(outcome->skip_reason, sizeof(outcome->skip_reason), format, args);
	va_end(args);
	exit(KSFT_SKIP);
}

void fail_at(const char *file, int line, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	printf("# %s:%d: %s%s", file, line, current_case, *current_case ? ": " : "");
	vprintf(format, args);
	printf("\n");
	va_end(args);
	exit(KSFT_FAIL);
}

void check_range(const char *file, int line, const char *what, long long value,
		 long long low, long long high)
{
	if (value < low || value > high)
		fail_at(file, line, "%s is %lld (%#llx), not %lld to %lld", what,
			value, value, low, high);
}

void check_near(const char *file, int line, const char *what, long long value,
		long long expected, int permille)
{
	long long slack = 0;

	if (permille >= 0)
		slack = expected * permille / 1000 > 2 ? expected * permille / 1000 : 2;
	check_range(file, line, what, value, expected - slack, expected + slack);
}

void expect_foreign_records(void)
{
	outcome->foreign_records = true;
}
