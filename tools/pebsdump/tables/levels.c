// SPDX-License-Identifier: GPL-2.0
/* Each row's split by the level of memory that served it. */
#include "libpebs/level.h"
#include "records/access.h"
#include "tables/collector.h"

void levels_init(struct collector *c)
{
	counts_init(&c->levels.counts, sizeof(struct counted), COUNTS_LIMIT(19));
	levels_decode(c, 0);
}

/* Set the number that stands for this level here; NO_LEVEL if there is none. */
void levels_decode(struct collector *c, u64 data_src)
{
	const struct name *name = access_level(data_src);

	_Static_assert(NR_LEVELS * 4 <= NO_LEVEL, "a level's number must fit in a key");
	c->level = name ? access_level_rank(name) : NO_LEVEL;
	c->levels.names[c->level] = name;
	c->levels.data_src = data_src;
}

static u64 owner_key(const struct counted *owner)
{
	return hash_mix(owner->key.a, hash_key_b(&owner->key));
}

noinline void levels_add(struct collector *c, enum row_kind kind, const struct counted *owner,
			 u32 level, const struct tally *tally)
{
	struct counted *entry = counts_get(&c->levels.counts, owner_key(owner), kind << 8 | level);

	tally_add(&entry->tally, tally);
}

/* Give @row the split of @owner, which is the entry that it was made from. */
void levels_describe(struct collector *c, enum row_kind kind, const struct split *owner,
		     struct row *row)
{
	struct level_share shares[NO_LEVEL];
	struct tally tallies[NO_LEVEL + 1] = {};
	const struct counted *entry;

	tallies[owner->first_level] = owner->counted.tally;
	for (u32 level = 0; level <= NO_LEVEL; level++) {
		if (level == owner->first_level || (level < NO_LEVEL && !c->levels.names[level]))
			continue;
		entry = hash_find(&c->levels.counts.hash, owner_key(&owner->counted),
				  kind << 8 | level);
		if (entry)
			tallies[level] = entry->tally;
		tally_subtract(&tallies[owner->first_level], &tallies[level]);
	}
	for (u32 level = 0; level < NO_LEVEL; level++)
		if (tallies[level].samples)
			shares[row->nr_levels++] = (struct level_share){
				names_keep(&c->profile->names, c->levels.names[level]),
				tallies[level]
			};
	if (row->nr_levels)
		row->levels = ememdup(shares, row->nr_levels * sizeof(*shares));
}

void levels_finish(struct collector *c)
{
	if (c->levels.counts.is_approximate)
		profile_add_note(c->profile, "levels_note",
				 "The splits by level are approximate: there were too many, so the coldest were forgotten along the way.");
}

void levels_free(struct collector *c)
{
	hash_free(&c->levels.counts.hash);
}
