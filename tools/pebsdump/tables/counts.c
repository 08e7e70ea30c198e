// SPDX-License-Identifier: GPL-2.0
#include "tables/counts.h"

void census_add(struct census *census, u64 samples)
{
	census->by_magnitude[samples ? 64 - __builtin_clzll(samples) : 0]++;
	census->nr++;
}

/* At least half of the entries have no more samples than this. */
u64 census_cutoff(const struct census *census)
{
	size_t seen = 0;

	for (unsigned int bits = 0; bits < 64; bits++) {
		seen += census->by_magnitude[bits];
		if (2 * seen >= census->nr)
			return BIT_ULL(bits) - 1;
	}
	return U64_MAX;
}

void counts_init(struct counts *counts, size_t entry_size, size_t limit)
{
	*counts = (struct counts){ .limit = limit };
	hash_init(&counts->hash, entry_size);
}

struct pruning {
	struct counts *counts;
	u64 cutoff;
};

static bool is_hot(void *entry, void *arg)
{
	const struct pruning *pruning = arg;
	bool hot = ((struct counted *)entry)->tally.samples > pruning->cutoff;

	if (!hot && pruning->counts->forget)
		pruning->counts->forget(pruning->counts, entry);
	return hot;
}

void counts_prune(struct counts *counts)
{
	struct census census = {};
	const struct counted *entry;

	hash_for_each(&counts->hash, entry)
		census_add(&census, entry->tally.samples);
	hash_filter(&counts->hash, is_hot, &(struct pruning){ counts, census_cutoff(&census) });
	counts->is_approximate = true;
}

noinline void *counts_insert(struct counts *counts, u64 a, u64 b)
{
	if (counts->hash.nr >= counts->limit)
		counts_prune(counts);
	return hash_insert(&counts->hash, a, b);
}
