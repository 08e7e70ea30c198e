// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "hash.h"

#define INITIAL_BITS	4

void hash_init(struct hash *hash, size_t entry_size)
{
	*hash = (struct hash){ .entry_size = entry_size };
}

void hash_free(struct hash *hash)
{
	free(hash->slots);
	hash_init(hash, hash->entry_size);
}

static struct hash_key *vacancy(const struct hash *hash, u64 a, u64 b)
{
	size_t i = hash_home(hash, a, b);

	while (hash_slot(hash, i)->b)
		i = (i + 1) & hash->mask;
	return hash_slot(hash, i);
}

static bool enlarge(struct hash *hash)
{
	unsigned int bits = hash->slots ? 64 - hash->shift + 1 : INITIAL_BITS;
	u8 *slots = calloc(BIT_ULL(bits), hash->entry_size);
	struct hash old = *hash;
	struct hash_key *key;

	if (!slots)
		return false;
	hash->slots = slots;
	hash->mask = BIT_ULL(bits) - 1;
	hash->shift = 64 - bits;
	hash_for_each(&old, key)
		memcpy(vacancy(hash, key->a, hash_key_b(key)), key, old.entry_size);
	free(old.slots);
	return true;
}

/* The key must not be in the table.  Returns NULL if there is no memory. */
void *hash_try_insert(struct hash *hash, u64 a, u64 b)
{
	struct hash_key *key;

	if (hash->nr >= hash->mask / 8 * 5 && !enlarge(hash))
		return NULL;
	hash->nr++;
	key = vacancy(hash, a, b);
	key->a = a;
	key->b = b | HASH_USED;
	return key;
}

/* Later entries of the cluster move up, so removals leave no tombstones. */
void hash_remove(struct hash *hash, void *entry)
{
	size_t hole = ((u8 *)entry - hash->slots) / hash->entry_size;

	for (size_t i = (hole + 1) & hash->mask; hash_slot(hash, i)->b;
	     i = (i + 1) & hash->mask) {
		struct hash_key *key = hash_slot(hash, i);
		size_t home = hash_home(hash, key->a, hash_key_b(key));

		if (((i - home) & hash->mask) >= ((i - hole) & hash->mask)) {
			memcpy(hash_slot(hash, hole), key, hash->entry_size);
			hole = i;
		}
	}
	memset(hash_slot(hash, hole), 0, hash->entry_size);
	hash->nr--;
}

/* Remove the entries that @keep refuses.  It may be asked twice about the others. */
void hash_filter(struct hash *hash, bool (*keep)(void *entry, void *arg), void *arg)
{
	for (size_t i = 0; hash->nr && i <= hash->mask; i++) {
		struct hash_key *key = hash_slot(hash, i);

		while (key->b && !keep(key, arg))
			hash_remove(hash, key);
	}
}

void *hash_next(const struct hash *hash, const void *prev)
{
	size_t size = hash->nr ? (hash->mask + 1) * hash->entry_size : 0;
	size_t at = prev ? (const u8 *)prev - hash->slots + hash->entry_size : 0;

	for (; at < size; at += hash->entry_size) {
		struct hash_key *key = (void *)(hash->slots + at);

		if (key->b)
			return key;
	}
	return NULL;
}
