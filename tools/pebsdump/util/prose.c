// SPDX-License-Identifier: GPL-2.0
#include <stdarg.h>
#include <stdio.h>

#include "util/prose.h"

void prose_add(struct prose *p, const char *fmt, ...)
{
	va_list args;
	int len;

	va_start(args, fmt);
	len = vsnprintf(NULL, 0, fmt, args);
	va_end(args);
	p->text = ereallocarray(p->text, p->len + len + 1, 1);
	va_start(args, fmt);
	p->len += vsnprintf(p->text + p->len, len + 1, fmt, args);
	va_end(args);
}

/* Rounding must not turn something into nothing, or nearly all into all. */
void prose_percent(struct prose *p, double part, double whole)
{
	double percent = whole ? 100 * (part / whole) : 0;

	if (percent > 0 && percent < 0.1)
		prose_add(p, "under 0.1%%");
	else if (percent > 99.5 && percent < 100)
		prose_add(p, "over 99%%");
	else
		prose_add(p, "%.*f%%", percent > 0 && percent < 9.95, percent);
}

/* Exact while that is short. */
void prose_bytes(struct prose *p, u64 size)
{
	const char *unit = "KMGT";
	double amount = size / 1024.0;

	if (size < 100000) {
		prose_add(p, "%llu byte%s", size, size == 1 ? "" : "s");
		return;
	}
	for (; amount >= 1000 && unit[1]; unit++)
		amount /= 1024;
	prose_add(p, "%.3g %ciB", amount, *unit);
}

/* As in "1.5 MB", for free(). */
char *size_in_words(u64 bytes)
{
	if (bytes < 999500)
		return easprintf("%.0f kB", bytes / 1e3);
	return bytes < 999950000 ? easprintf("%.1f MB", bytes / 1e6) :
				   easprintf("%.2f GB", bytes / 1e9);
}
