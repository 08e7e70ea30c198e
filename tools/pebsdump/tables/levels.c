// SPDX-License-Identifier: GPL-2.0
/*
 * Each row's split by the level of memory that served it.  Most entries meet
 * only one level, so the first is not counted apart: it has what the others leave.
 */
#include "tables/table.h"

static u64 owner_key(const struct table_entry *owner)
{
	return hash_mix(owner->counted.key.a, hash_key_b(&owner->counted.key));
}

void levels_add(struct builder *b, struct table_entry *entry, u32 level, const struct tally *tally)
{
	struct counted *part = counts_get(&b->levels, owner_key(entry), level);

	tally_add(&part->tally, tally);
}

/* An event without a single miss may not report the TLB at all, so it gets no zeros. */
void tlb_describe(struct builder *b, u32 event, u64 misses, u64 period)
{
	row_set_if(b, "tlb_miss_percent", b->profile->events[event].tlb_misses,
		   tally_share(misses, period));
}

/* @by_level has a tally for each of the profile's levels. */
void row_set_levels(struct row *row, const struct profile *profile, const struct tally *by_level)
{
	struct level_share shares[NO_LEVEL];

	for (u32 level = 0; level < NO_LEVEL; level++)
		if (by_level[level].samples)
			shares[row->nr_levels++] =
				(struct level_share){ profile->levels[level], by_level[level] };
	if (row->nr_levels)
		row->levels = ememdup(shares, row->nr_levels * sizeof(*shares));
}

/* Give @row the split of @entry, which it was made from. */
void levels_describe(struct builder *b, const struct table_entry *entry, struct row *row)
{
	const struct name *const *names = b->profile->levels;
	struct tally tallies[NO_LEVEL + 1] = {};
	const struct counted *part;

	tlb_describe(b, row->event, entry->tlb_misses, row->tally.period);
	tallies[entry->first_level] = entry->counted.tally;
	for (u32 level = 0; level <= NO_LEVEL; level++) {
		if (level == entry->first_level || (level < NO_LEVEL && !names[level]))
			continue;
		part = hash_find(&b->levels.hash, owner_key(entry), level);
		if (part)
			tallies[level] = part->tally;
		tally_subtract(&tallies[entry->first_level], &tallies[level]);
	}
	row_set_levels(row, b->profile, tallies);
}
