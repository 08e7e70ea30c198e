// SPDX-License-Identifier: GPL-2.0
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "util/base.h"
#include "util/diag.h"

void *must(void *allocated)
{
	if (!allocated)
		die("out of memory");
	return allocated;
}

void *emalloc(size_t size)
{
	return must(malloc(size ?: 1));
}

void *ezalloc(size_t size)
{
	return must(calloc(1, size ?: 1));
}

/* The same, in cache lines of its own. */
void *ezalloc_lines(size_t size)
{
	size = (size + CACHE_LINE - 1) & -CACHE_LINE;
	return memset(must(aligned_alloc(CACHE_LINE, size)), 0, size);
}

void *ereallocarray(void *ptr, size_t nr, size_t size)
{
	return must(reallocarray(ptr, nr ?: 1, size));
}

void *ememdup(const void *src, size_t size)
{
	return size ? memcpy(emalloc(size), src, size) : emalloc(0);
}

char *estrndup(const char *s, size_t max)
{
	return must(strndup(s, max));
}

char *estrdup(const char *s)
{
	return must(strdup(s));
}

char *easprintf(const char *fmt, ...)
{
	va_list args;
	char *s;
	int len;

	va_start(args, fmt);
	len = vasprintf(&s, fmt, args);
	va_end(args);
	return must(len < 0 ? NULL : s);
}

void *egrow(void *array, size_t nr, size_t *room, size_t size)
{
	return must(grow(array, nr, room, size));
}

/* qsort() may not be given the null pointer of an empty array. */
void sort(void *array, size_t nr, size_t size,
	  int (*cmp)(const void *a, const void *b))
{
	if (nr)
		qsort(array, nr, size, cmp);
}
