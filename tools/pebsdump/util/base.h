/* SPDX-License-Identifier: GPL-2.0 */
/* libpebs's types and helpers, and allocation that cannot fail. */
#ifndef PEBSDUMP_BASE_H
#define PEBSDUMP_BASE_H

#include "libpebs/base.h"

/* The value of a hexadecimal digit, or -1. */
static inline int hex_digit(char c)
{
	if (c >= '0' && c <= '9')
		return c - '0';
	c |= 0x20;
	return c >= 'a' && c <= 'f' ? c - 'a' + 10 : -1;
}

/* These exit with an error rather than return NULL. */
void *must(void *allocated);
void *emalloc(size_t size);
void *ezalloc(size_t size);
void *ezalloc_lines(size_t size);
void *ereallocarray(void *ptr, size_t nr, size_t size);
void *ememdup(const void *src, size_t size);
char *estrndup(const char *s, size_t max);
char *estrdup(const char *s);
char *easprintf(const char *fmt, ...) __printf(1, 2);
void *egrow(void *array, size_t nr, size_t *room, size_t size);

void sort(void *array, size_t nr, size_t size,
	  int (*cmp)(const void *a, const void *b));

#endif /* PEBSDUMP_BASE_H */
