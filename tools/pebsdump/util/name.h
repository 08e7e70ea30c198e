/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Text from a capture: any bytes at all.  Whether it needs escaping is decided
 * once, when the name is made, and not each time it is printed.
 */
#ifndef PEBSDUMP_NAME_H
#define PEBSDUMP_NAME_H

#include "util/base.h"

/* Longer names are cut, which bounds what one value can add to a line. */
#define NAME_LIMIT	4096

/* The most bytes that any format needs to spell one byte of a name. */
#define NAME_EXPANSION	6

struct name {
	const char *str;
	u32 len;
	bool plain;	/* printable ASCII, without quotes or backslashes */
};

#define NAME(literal) \
	{ .str = literal, .len = sizeof(literal) - 1, .plain = true }

struct name name_bounded(const char *str, size_t max);
struct name *name_copy(const char *str, size_t max);
unsigned int utf8_decode(const char *s, size_t left, u32 *c);
size_t count_characters(const char *s, size_t len);
bool is_disruptive(u32 c);
char *put_visible(char *p, const struct name *name);

static inline bool continues_character(char c)
{
	return (c & 0xc0) == 0x80;
}

static inline struct name name_of(const char *str)
{
	return name_bounded(str, strlen(str));
}

#endif /* PEBSDUMP_NAME_H */
