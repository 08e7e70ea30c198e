// SPDX-License-Identifier: GPL-2.0
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "util/base.h"
#include "util/diag.h"

static void *checked(void *ptr)
{
	if (!ptr)
		die("out of memory");
	return ptr;
}

void *emalloc(size_t size)
{
	return checked(malloc(size ?: 1));
}

/* For tables that are read at random, whose entries should not straddle cache lines. */
void *ezalloc_lines(size_t size)
{
	return memset(checked(aligned_alloc(CACHE_LINE, size)), 0, size);
}

void *ezalloc(size_t size)
{
	return checked(calloc(1, size ?: 1));
}

void *ereallocarray(void *ptr, size_t nr, size_t size)
{
	return checked(reallocarray(ptr, nr ?: 1, size));
}

void *ememdup(const void *src, size_t size)
{
	return size ? memcpy(emalloc(size), src, size) : emalloc(0);
}

char *estrndup(const char *s, size_t max)
{
	return checked(strndup(s, max));
}

char *estrdup(const char *s)
{
	return checked(strdup(s));
}

char *easprintf(const char *fmt, ...)
{
	va_list args;
	char *s;
	int len;

	va_start(args, fmt);
	len = vasprintf(&s, fmt, args);
	va_end(args);
	return checked(len < 0 ? NULL : s);
}

/* Make room for one more element in an array that holds @nr of @room. */
void *egrow(void *array, size_t nr, size_t *room, size_t size)
{
	if (nr < *room)
		return array;
	*room = nr + nr / 2 + 4;
	return ereallocarray(array, *room, size);
}

/* qsort() may not be given the null pointer of an empty array. */
void sort(void *array, size_t nr, size_t size,
	  int (*cmp)(const void *a, const void *b))
{
	if (nr)
		qsort(array, nr, size, cmp);
}
