/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A table of tallies that stays within a limit on any input.  When it is full,
 * the colder half is forgotten.  What is hot stays, or soon comes back, having
 * lost the few samples that it had then.
 */
#ifndef PEBSDUMP_COUNTS_H
#define PEBSDUMP_COUNTS_H

#include "tables/tally.h"
#include "util/hash.h"

/* The most entries that a hash table holds in 2^@bits slots. */
#define COUNTS_LIMIT(bits)	((BIT(bits) - 1) / 8 * 5)

/* Whatever gets counted or ranked starts with this.  Keys break ties. */
struct counted {
	struct hash_key key;
	struct tally tally;
};

struct counts {
	struct hash hash;
	size_t limit;
	bool is_approximate;
	/* Is told of each entry that is forgotten.  May be NULL. */
	void (*forget)(struct counts *counts, void *entry);
};

/* One table serves all events: the second word of a key has the event in its top half. */
static inline u64 event_key(u32 event, u32 rest)
{
	return (u64)event << 32 | rest;
}

static inline u32 counted_event(const struct counted *entry)
{
	return hash_key_b(&entry->key) >> 32;
}

/* The same for the entries that one thing has in different events.  Never 0. */
static inline u64 key_id(const struct hash_key *key)
{
	return hash_mix(key->a, (u32)key->b) | 1;
}

/* For finding what the colder half is: how many entries have each number of samples. */
struct census {
	size_t by_magnitude[65];
	size_t nr;
};

void census_add(struct census *census, u64 samples);
u64 census_cutoff(const struct census *census);

void counts_init(struct counts *counts, size_t entry_size, size_t limit);
void counts_prune(struct counts *counts);
void *counts_insert(struct counts *counts, u64 a, u64 b);

/* A new entry is all zeros but for its key.  Adding one may move or remove any other. */
static inline void *counts_get(struct counts *counts, u64 a, u64 b)
{
	return hash_find(&counts->hash, a, b) ?: counts_insert(counts, a, b);
}

#endif /* PEBSDUMP_COUNTS_H */
