/* SPDX-License-Identifier: GPL-2.0 */
/* Types and small helpers. */
#ifndef LIBPEBS_BASE_H
#define LIBPEBS_BASE_H

#include <linux/types.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

typedef __u8 u8;
typedef __u16 u16;
typedef __u32 u32;
typedef __u64 u64;
typedef __s32 s32;
typedef __s64 s64;

#define U32_MAX		0xffffffffU
#define U64_MAX		(~0ULL)
#define noinline	__attribute((noinline))

#define CACHE_LINE	64
#define SZ_1K		0x400UL
#define SZ_1M		0x100000UL
#define NSEC_PER_SEC	1000000000ULL

#ifndef BIT
#define BIT(n)		(1UL << (n))
#endif
#ifndef BIT_ULL
#define BIT_ULL(n)	(1ULL << (n))
#endif
#ifndef ARRAY_SIZE
#define ARRAY_SIZE(a)	(sizeof(a) / sizeof(*(a)))
#endif
#ifndef likely
#define likely(x)	__builtin_expect(!!(x), 1)
#define unlikely(x)	__builtin_expect(!!(x), 0)
#endif
#define __printf(f, a)	__attribute((__format__(printf, f, a)))
#define __noreturn	__attribute((__noreturn__))
#ifndef __maybe_unused
#define __maybe_unused	__attribute((__unused__))
#endif
#define container_of(ptr, type, member) \
	((type *)(void *)((char *)(ptr) - offsetof(type, member)))

static inline u64 min_u64(u64 a, u64 b)
{
	return a < b ? a : b;
}

static inline u64 max_u64(u64 a, u64 b)
{
	return a > b ? a : b;
}

/* The three-way comparison that qsort() wants. */
static inline int cmp_u64(u64 a, u64 b)
{
	return (a > b) - (a < b);
}

static inline u64 align8(u64 n)
{
	return (n + 7) & ~7ULL;
}

static inline bool starts_with(const char *s, const char *prefix)
{
	return !strncmp(s, prefix, strlen(prefix));
}

/* Nothing in a file is aligned for certain, or in this machine's byte order. */
static inline u16 load16(const void *p, bool swap)
{
	u16 v;

	memcpy(&v, p, sizeof(v));
	return unlikely(swap) ? __builtin_bswap16(v) : v;
}

static inline u32 load32(const void *p, bool swap)
{
	u32 v;

	memcpy(&v, p, sizeof(v));
	return unlikely(swap) ? __builtin_bswap32(v) : v;
}

static inline u64 load64(const void *p, bool swap)
{
	u64 v;

	memcpy(&v, p, sizeof(v));
	return unlikely(swap) ? __builtin_bswap64(v) : v;
}

/*
 * Make room for one more element in an array that holds @nr of @room.  Returns
 * NULL, and leaves the array as it was, if there is no memory.
 */
static inline void *grow(void *array, size_t nr, size_t *room, size_t size)
{
	size_t wanted = nr + nr / 2 + 4;

	if (nr < *room)
		return array;
	array = reallocarray(array, wanted, size);
	if (array)
		*room = wanted;
	return array;
}

#endif /* LIBPEBS_BASE_H */
