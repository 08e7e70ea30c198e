// SPDX-License-Identifier: GPL-2.0
#include <stdarg.h>
#include <stdio.h>

#include "read/problem.h"
#include "util/diag.h"
#include "util/number.h"

#define MESSAGE_LIMIT	20

static void describe(const struct damage *damage)
{
	char bytes[3 * DAMAGE_BYTES_SHOWN + 1], *p = bytes;

	for (size_t i = 0; i < damage->nr_bytes; i++) {
		*p++ = ' ';
		p = put_hex_byte(p, damage->bytes[i]);
	}
	*p = '\0';
	pr_notice("offset 0x%llx: %s%s%s", damage->offset, damage->rule,
		  *bytes ? "; bytes:" : "", bytes);
}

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
	else if (problems->nr_damaged <= MESSAGE_LIMIT)
		describe(&damage);
	else if (problems->nr_damaged == MESSAGE_LIMIT + 1)
		pr_notice("there is more damage; \"pebsdump check\" lists it all");
}
