// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "util/hash.h"
#include "util/heap.h"

#define INITIAL_BITS	4

/*
 * A page from calloc() that is probed before it is written faults twice, and the
 * second fault interrupts the other threads.  GCC would turn memset() into calloc().
 */
static void allocate(struct hash *hash, unsigned int bits)
{
	size_t size = hash->entry_size << bits;

	hash->slots = emalloc(size);
	/* A large table is probed at random, so TLB misses would set its speed. */
	prefer_huge_pages(hash->slots, size);
	explicit_bzero(hash->slots, size);
	hash->mask = BIT_ULL(bits) - 1;
	hash->shift = 64 - bits;
}

void hash_init(struct hash *hash, size_t entry_size)
{
	hash->entry_size = entry_size;
	hash->nr = 0;
	allocate(hash, INITIAL_BITS);
}

void hash_free(struct hash *hash)
{
	free(hash->slots);
}

static struct hash_key *vacancy(const struct hash *hash, u64 a, u64 b)
{
	size_t i = hash_home(hash, a, b);

	while (hash_slot(hash, i)->b)
		i = (i + 1) & hash->mask;
	return hash_slot(hash, i);
}

static void enlarge(struct hash *hash)
{
	struct hash old = *hash;
	struct hash_key *key;

	allocate(hash, 64 - old.shift + 1);
	hash_for_each(&old, key)
		memcpy(vacancy(hash, key->a, hash_key_b(key)), key,
		       old.entry_size);
	hash_free(&old);
}

/* The key must not be in the table. */
void *hash_insert(struct hash *hash, u64 a, u64 b)
{
	struct hash_key *key;

	if (++hash->nr > hash->mask / 8 * 5)
		enlarge(hash);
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

void *hash_next(const struct hash *hash, const void *prev)
{
	const u8 *end = hash->slots + (hash->mask + 1) * hash->entry_size;
	const u8 *p = prev ? (const u8 *)prev + hash->entry_size : hash->slots;

	for (; p < end; p += hash->entry_size) {
		struct hash_key *key = (void *)p;

		if (key->b)
			return key;
	}
	return NULL;
}

/* FNV-1a. */
u64 hash_string(const char *s)
{
	u64 h = 0xcbf29ce484222325ULL;

	while (*s)
		h = (h ^ (u8)*s++) * 0x100000001b3ULL;
	return h;
}
