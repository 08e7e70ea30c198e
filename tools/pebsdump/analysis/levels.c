// SPDX-License-Identifier: GPL-2.0
/* Each row's split by the level of memory that served it. */
#include "analysis/collector.h"
#include "libpebs/level.h"
#include "records/access.h"

void levels_init(struct collector *c)
{
	counts_init(&c->levels.counts, sizeof(struct counted), COUNTS_LIMIT(19));
}

/* The number that stands for the record's level here; NO_LEVEL if it has none. */
u32 levels_number(struct level_counts *levels, const struct record *record)
{
	const struct name *name = access_level(record_get(record, FIELD_DATA_SRC));
	u32 level = name ? access_level_rank(name) : NO_LEVEL;

	_Static_assert(NR_LEVELS * 4 <= NO_LEVEL, "a level's number must fit in a key");
	levels->names[level] = name;
	return level;
}

/* Give @row the split of @owner, which is the entry that it was made from. */
void levels_describe(struct collector *c, enum row_kind kind, const struct counted *owner,
		     struct row *row)
{
	struct level_share shares[NO_LEVEL];
	const struct counted *entry;

	for (u32 level = 0; level < NO_LEVEL; level++) {
		if (!c->levels.names[level])
			continue;
		entry = hash_find(&c->levels.counts.hash, levels_key(owner), kind << 8 | level);
		if (entry)
			shares[row->nr_levels++] = (struct level_share){
				names_keep(&c->profile->names, c->levels.names[level]), entry->tally
			};
	}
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
