// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

#include "problem.h"

void damaged(struct problems *problems, u64 offset, const void *bytes,
	     size_t size, const char *fmt, ...)
{
	char rule[256];
	struct damage damage = {
		.offset = offset,
		.rule = rule,
		.bytes = bytes,
		.nr_bytes = min_u64(size, DAMAGE_BYTES_SHOWN),
	};
	va_list args;

	va_start(args, fmt);
	vsnprintf(rule, sizeof(rule), fmt, args);
	va_end(args);

	problems->nr_damaged++;
	if (problems->report)
		problems->report(problems, &damage);
}

/* The first failure is kept: later ones follow from it. */
int fail(struct problems *problems, int error, const char *fmt, ...)
{
	va_list args;

	if (problems->error)
		return -1;
	va_start(args, fmt);
	vsnprintf(problems->message, sizeof(problems->message), fmt, args);
	va_end(args);
	problems->error = error ?: EIO;
	return -1;
}

int fail_memory(struct problems *problems)
{
	return fail(problems, ENOMEM, "out of memory");
}
