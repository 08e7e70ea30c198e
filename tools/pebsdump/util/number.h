/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Numbers to text, several times faster than printf().  Each function returns
 * the end of its text, and may scribble on NUMBER_ROOM bytes from the start.
 */
#ifndef PEBSDUMP_NUMBER_H
#define PEBSDUMP_NUMBER_H

#include <endian.h>

#include "util/base.h"

#define NUMBER_ROOM	32
#define EACH_BYTE(b)	(0x0101010101010101ULL * (b))

/* Store eight characters, lowest byte first, leaving out the first @skip. */
static inline char *put_chars(char *p, u64 chars, unsigned int skip)
{
	chars = htole64(chars >> (8 * skip));
	memcpy(p, &chars, 8);
	return p + 8 - skip;
}

static inline char *put_hex_byte(char *p, u8 byte)
{
	*p++ = "0123456789abcdef"[byte >> 4];
	*p++ = "0123456789abcdef"[byte & 15];
	return p;
}

/* The eight hexadecimal digits of @v, one to a byte, the first in the lowest. */
static inline u64 hex_digits(u32 v)
{
	u64 x = (v | (u64)v << 16) & 0x0000ffff0000ffffULL;

	x = (x | x << 8) & 0x00ff00ff00ff00ffULL;
	x = __builtin_bswap64((x | x << 4) & EACH_BYTE(15));
	return x + EACH_BYTE('0') + ((x + EACH_BYTE(6)) >> 4 & EACH_BYTE(1)) * ('a' - '0' - 10);
}

/* All sixteen digits, with no prefix. */
static inline char *put_hex16(char *p, u64 v)
{
	return put_chars(put_chars(p, hex_digits(v >> 32), 0), hex_digits(v), 0);
}

static inline char *put_hex(char *p, u64 v)
{
	unsigned int zeros = __builtin_clzll(v | 1) / 4;

	memcpy(p, "0x", 2);
	if (zeros >= 8)
		return put_chars(p + 2, hex_digits(v), zeros - 8);
	return put_hex16(p + 2, v << 4 * zeros) - zeros;
}

/*
 * The eight decimal digits of @v < 10^8, one to a byte.  The number is halved
 * three times, with each division done on all lanes by one multiplication.
 */
static inline u64 decimal_digits(u32 v)
{
	u64 x = v / 10000 | (u64)(v % 10000) << 32;
	u64 high = (x * 10486 >> 20) & 0x0000007f0000007fULL;

	x = high | (x - high * 100) << 16;
	high = (x * 103 >> 10) & 0x000f000f000f000fULL;
	return high | (x - high * 10) << 8;
}

static inline char *put_dec8(char *p, u32 v)
{
	return put_chars(p, decimal_digits(v) + EACH_BYTE('0'), 0);
}

static inline char *put_dec_short(char *p, u32 v)
{
	u64 digits = decimal_digits(v);

	return put_chars(p, digits + EACH_BYTE('0'),
			 __builtin_ctzll(digits | BIT_ULL(56)) / 8);
}

static __always_inline char *put_dec(char *p, u64 v)
{
	const u64 e8 = 100000000;

	if (v < 10) {
		*p = '0' + v;
		return p + 1;
	}
	if (v < e8)
		return put_dec_short(p, v);
	if (v < e8 * e8)
		p = put_dec_short(p, v / e8);
	else
		p = put_dec8(put_dec_short(p, v / e8 / e8), v / e8 % e8);
	return put_dec8(p, v % e8);
}

/* How many characters put_dec() and put_hex() write. */
static inline unsigned int dec_length(u64 v)
{
	unsigned int length = 1;

	for (; v >= 10000; v /= 10000)
		length += 4;
	return length + (v >= 10) + (v >= 100) + (v >= 1000);
}

static inline unsigned int hex_length(u64 v)
{
	return 2 + 16 - __builtin_clzll(v | 1) / 4;
}

static inline char *put_signed(char *p, s64 v)
{
	if (v >= 0)
		return put_dec(p, v);
	*p = '-';
	return put_dec(p + 1, -(u64)v);
}

/* Nanoseconds as seconds, with nine decimals. */
static inline char *put_seconds(char *p, u64 ns)
{
	u32 fraction = ns % NSEC_PER_SEC;

	p = put_dec(p, ns / NSEC_PER_SEC);
	*p++ = '.';
	*p++ = '0' + fraction / 100000000;
	return put_dec8(p, fraction % 100000000);
}

#endif /* PEBSDUMP_NUMBER_H */
