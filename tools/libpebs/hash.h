/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A hash table of fixed-size entries, stored in place.  An entry starts with
 * its key.  Adding or removing an entry may move all of the others.
 */
#ifndef LIBPEBS_HASH_H
#define LIBPEBS_HASH_H

#include "base.h"

/* @b must be below 2^63: its top bit marks the slots that are in use. */
struct hash_key {
	u64 a, b;
};

#define HASH_USED	BIT_ULL(63)

struct hash {
	u8 *slots;
	size_t entry_size;
	size_t nr;
	size_t mask;
	unsigned int shift;
};

void hash_init(struct hash *hash, size_t entry_size);
void hash_free(struct hash *hash);
void *hash_try_insert(struct hash *hash, u64 a, u64 b);
void hash_remove(struct hash *hash, void *entry);
void hash_filter(struct hash *hash, bool (*keep)(void *entry, void *arg), void *arg);
void *hash_next(const struct hash *hash, const void *prev);

#define hash_for_each(hash, entry) \
	for (entry = hash_next(hash, NULL); entry; entry = hash_next(hash, entry))

static inline u64 hash_key_b(const struct hash_key *key)
{
	return key->b & ~HASH_USED;
}

/* The top bits of the result depend on all bits of the key. */
static inline u64 hash_mix(u64 a, u64 b)
{
	u64 x = (a + b * 0xff51afd7ed558ccdULL) * 0x9e3779b97f4a7c15ULL;

	return (x ^ x >> 32) * 0x9e3779b97f4a7c15ULL;
}

/* For caches, in which a collision costs only time. */
static inline size_t hash_small(u64 x, unsigned int bits)
{
	return x * 0x9e3779b97f4a7c15ULL >> (64 - bits);
}

static inline size_t hash_home(const struct hash *hash, u64 a, u64 b)
{
	/*
	 * Salting with the size keeps the order of one table from being the
	 * worst order in which to fill a smaller one.
	 */
	return hash_mix(a + hash->shift, b) >> hash->shift;
}

static inline struct hash_key *hash_slot(const struct hash *hash, size_t i)
{
	return (void *)(hash->slots + i * hash->entry_size);
}

static inline void *hash_find(const struct hash *hash, u64 a, u64 b)
{
	if (unlikely(!hash->nr))
		return NULL;
	for (size_t i = hash_home(hash, a, b);; i = (i + 1) & hash->mask) {
		struct hash_key *key = hash_slot(hash, i);

		if (key->a == a && key->b == (b | HASH_USED))
			return key;
		if (!key->b)
			return NULL;
	}
}

#endif /* LIBPEBS_HASH_H */
