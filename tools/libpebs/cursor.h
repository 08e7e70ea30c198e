/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Bounds-checked reading of untrusted bytes.  A read past the end yields zero
 * and sets @overrun, which stays set, so a parser can test it once.
 */
#ifndef LIBPEBS_CURSOR_H
#define LIBPEBS_CURSOR_H

#include "base.h"

struct cursor {
	const u8 *pos;
	size_t left;
	bool swap;
	bool overrun;
};

static inline struct cursor cursor_over(const void *data, size_t size,
					bool swap)
{
	return (struct cursor){ .pos = data, .left = size, .swap = swap };
}

static inline const u8 *take(struct cursor *c, u64 size)
{
	const u8 *p = c->pos;

	if (unlikely(size > c->left || c->overrun)) {
		c->overrun = true;
		return NULL;
	}
	c->pos += size;
	c->left -= size;
	return p;
}

static inline const u8 *take_array(struct cursor *c, u64 nr, u64 size)
{
	u64 total;

	return take(c,
		    __builtin_mul_overflow(nr, size, &total) ? U64_MAX : total);
}

static inline u8 take8(struct cursor *c)
{
	const u8 *p = take(c, 1);

	return p ? *p : 0;
}

static inline u32 take32(struct cursor *c)
{
	const u8 *p = take(c, 4);

	return p ? load32(p, c->swap) : 0;
}

static inline u64 take64(struct cursor *c)
{
	const u8 *p = take(c, 8);

	return p ? load64(p, c->swap) : 0;
}

/* A string and its terminator; "" if there is no terminator. */
static inline const char *take_string(struct cursor *c)
{
	const u8 *p = take(c, strnlen((const char *)c->pos, c->left) + 1);

	return p ? (const char *)p : "";
}

#endif /* LIBPEBS_CURSOR_H */
