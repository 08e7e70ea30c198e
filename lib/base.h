/* SPDX-License-Identifier: GPL-2.0 */
/* The little that lib/ needs from the kernel or from the C library. */
#ifndef PEBS_BASE_H
#define PEBS_BASE_H

#include <linux/types.h>
#include <linux/pebs.h>

#ifdef __KERNEL__
#include <linux/bits.h>
#include <linux/kernel.h>
#include <linux/string.h>
#else
#include <stdbool.h>
#include <stddef.h>
#include <string.h>

typedef __u8 u8;
typedef __u16 u16;
typedef __u32 u32;
typedef __u64 u64;
typedef __s64 s64;

#ifndef BIT
#define BIT(n)		(1UL << (n))
#endif
#ifndef BIT_ULL
#define BIT_ULL(n)	(1ULL << (n))
#endif
#ifndef ARRAY_SIZE
#define ARRAY_SIZE(a)	(sizeof(a) / sizeof(*(a)))
#endif
#endif /* __KERNEL__ */

/* A record in a file or a pasted dump has no alignment. */
static inline u64 pebs_load(const void *p)
{
	u64 value;

	__builtin_memcpy(&value, p, sizeof(value));
	return value;
}

static inline void pebs_store(void *p, u64 value)
{
	__builtin_memcpy(p, &value, sizeof(value));
}

/* The compiler's builtin would call into libgcc, which the kernel lacks. */
static inline unsigned int pebs_count_bits(u64 mask)
{
	unsigned int n;

	for (n = 0; mask; n++)
		mask &= mask - 1;
	return n;
}

static inline bool pebs_several_bits(u64 mask)
{
	return mask & (mask - 1);
}

#endif /* PEBS_BASE_H */
