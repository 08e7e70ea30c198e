/* SPDX-License-Identifier: GPL-2.0 */
/* libpebs's hash table, with insertions that cannot fail. */
#ifndef PEBSDUMP_HASH_H
#define PEBSDUMP_HASH_H

#include "libpebs/hash.h"
#include "util/base.h"

/* The key must not be in the table. */
static inline void *hash_insert(struct hash *hash, u64 a, u64 b)
{
	return must(hash_try_insert(hash, a, b));
}

/* Find an entry, or add one that is all zeros but for its key. */
static inline void *hash_get(struct hash *hash, u64 a, u64 b)
{
	return hash_find(hash, a, b) ?: hash_insert(hash, a, b);
}

/* FNV-1a. */
static inline u64 hash_bytes(const char *s, size_t len)
{
	u64 h = 0xcbf29ce484222325ULL;

	while (len--)
		h = (h ^ (u8)*s++) * 0x100000001b3ULL;
	return h;
}

static inline u64 hash_string(const char *s)
{
	return hash_bytes(s, strlen(s));
}

#endif /* PEBSDUMP_HASH_H */
