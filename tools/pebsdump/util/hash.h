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

/*
 * Start to fetch the first @size bytes of the entry that @key probably has.  gcc
 * drops a call to a function that only prefetches, unless it is inlined early.
 */
static __always_inline void hash_prefetch(const struct hash *hash, struct hash_key key, size_t size)
{
	if (likely(hash->nr)) {
		const u8 *slot = (u8 *)hash_slot(hash, hash_home(hash, key.a, key.b));

		for (size_t i = 0; i < size; i += CACHE_LINE)
			__builtin_prefetch(slot + i, 1);
		__builtin_prefetch(slot + size - 1, 1);
	}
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
