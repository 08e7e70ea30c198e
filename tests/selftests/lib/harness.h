/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A small KTAP harness. Each test runs in a child of its own, pinned to one CPU
 * and with throttling off. After each, the harness restores the settings and
 * checks that the books balance and, in the lab, hold what the model wrote.
 */
#ifndef HARNESS_H
#define HARNESS_H

#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <linux/types.h>

#define ARRAY_SIZE(a)	(sizeof(a) / sizeof(*(a)))

typedef __u8 u8;
typedef __u32 u32;
typedef __u64 u64;

#define KSFT_PASS	0
#define KSFT_FAIL	1
#define KSFT_SKIP	4

/* Written by a test, read by the harness. */
struct outcome {
	char	skip_reason[200];
	bool	foreign_records;
};

extern struct outcome *outcome;

struct test {
	const char	*name;
	void		(*run)(void);
	bool		(*applies)(void);
	const char	*condition;
	struct test	*next;
};

void test_register(struct test *test);

/*
 * The test skips unless @applies(), which must not ask the driver under test.
 * tests/skips.py says on which of the lab's machines that is expected.
 */
#define TEST_IF(name, applies)						\
	static void name(void);						\
	static void __attribute__((constructor)) add_##name(void)	\
	{								\
		static struct test test = {				\
			#name, name, applies, #applies, NULL		\
		};							\
									\
		test_register(&test);					\
	}								\
	static void name(void)
#define TEST(name)	TEST_IF(name, NULL)

#define PRINTF_LIKE(n)	__attribute__((format(printf, n, n + 1)))

void note(const char *format, ...) PRINTF_LIKE(1);
/* Names the case in hand, for the message of a check that fails. */
void doing(const char *format, ...) PRINTF_LIKE(1);
_Noreturn void skip(const char *format, ...) PRINTF_LIKE(1);
_Noreturn void fail_at(const char *file, int line, const char *format, ...) PRINTF_LIKE(3);
void check_range(const char *file, int line, const char *what, long long value,
		 long long low, long long high);
void check_near(const char *file, int line, const char *what, long long value,
		long long expected, int permille);

#define CHECK(condition)						\
	((condition) ? (void)0 :					\
	 fail_at(__FILE__, __LINE__, "%s (errno %d)", #condition, errno))
#define CHECK_RANGE(value, low, high)					\
	check_range(__FILE__, __LINE__, #value, value, low, high)
/* Within so many thousandths, or two, whichever is more. */
#define CHECK_NEAR(value, expected, permille)				\
	check_near(__FILE__, __LINE__, #value, value, expected, permille)
#define CHECK_EQ(value, expected)	CHECK_NEAR(value, expected, -1)
#define CHECK_GE(value, low)		CHECK_RANGE(value, low, __LONG_LONG_MAX__)
#define CHECK_LE(value, high)		CHECK_RANGE(value, -__LONG_LONG_MAX__, high)

/* The test reloads the module, or has another driver write records. */
void expect_foreign_records(void);
void need_lab(void);
void need_cpus(int nr);
/* The full count if PEBS_LONG is set in the environment. */
int rounds(int quick, int full);

#endif /* HARNESS_H */
