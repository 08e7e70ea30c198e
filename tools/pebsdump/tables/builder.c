// SPDX-License-Identifier: GPL-2.0
/* What is the same for all tables: counting by key, and making rows of the costliest entries. */
#include "tables/table.h"

void builder_init(struct builder *b)
{
	const struct table_type *type = b->type;

	b->rows->cells = (struct table){ type->key, type->title, type->columns, type };
	b->rows->is_shown = type->columns && builder_is_for(b, type->shown_for ?: type->purposes);
	counts_init(&b->entries, type->entry_size ?: sizeof(struct table_entry), type->limit);
	counts_init(&b->levels, sizeof(struct counted), COUNTS_LIMIT(18));
	hash_init(&b->pinned, sizeof(struct hash_key));
	b->state = ezalloc(type->state_size);
	if (type->init)
		type->init(b);
}

void builder_free(struct builder *b)
{
	if (b->type->free)
		b->type->free(b);
	free(b->state);
	hash_free(&b->entries.hash);
	hash_free(&b->levels.hash);
	hash_free(&b->pinned);
}

static bool has_levels(const struct builder *b)
{
	return columns_find(b->type->columns, "levels");
}

void builder_count(struct builder *b, const struct group *group)
{
	const struct subject *subject = &group->subject;
	struct table_entry *entry;
	struct hash_key key;

	if (!b->type->row_key(b, subject, &key))
		return;
	entry = counts_get(&b->entries, key.a, event_key(subject->event, key.b));
	if (b->type->merge)
		b->type->merge(entry, group);
	if (!entry->counted.tally.samples)
		entry->first_level = subject->level;
	if (subject->level != entry->first_level && has_levels(b))
		levels_add(b, entry, subject->level, &group->counted.tally);
	entry->tlb_misses += subject->misses_tlb ? group->counted.tally.period : 0;
	tally_add(&entry->counted.tally, &group->counted.tally);
}

/* The result is valid until the next row is added.  @entry is NULL if the row has no tally. */
struct row *builder_add_row(struct builder *b, u32 event, const struct counted *entry)
{
	struct rows *rows = b->rows;

	rows->list = egrow(rows->list, rows->nr, &rows->room, sizeof(*rows->list));
	rows->list[rows->nr] = (struct row){ .event = event };
	if (entry) {
		rows->list[rows->nr].key = entry->key;
		rows->list[rows->nr].tally = entry->tally;
	}
	table_add_row(&rows->cells);
	return &rows->list[rows->nr++];
}

struct contest contest_begin(struct builder *b)
{
	size_t nr = b->profile->nr_events, size = b->type->entry_size;

	return (struct contest){
		.builder = b,
		.best = rankings_new(nr, size, b->nr_rows, b->options->by_events),
		.pinned = rankings_new(nr, size, TOP_ALL, b->options->by_events),
	};
}

static struct hash_key *find_pin(struct builder *b, const struct counted *entry)
{
	return hash_find(&b->pinned, key_id(&entry->key), counted_event(entry));
}

void contest_offer(struct contest *contest, const struct counted *entry)
{
	ranking_offer(&contest->best[counted_event(entry)], entry);
	if (contest->builder->pinned.nr && find_pin(contest->builder, entry))
		ranking_offer(&contest->pinned[counted_event(entry)], entry);
}

static void add_entry(struct builder *b, const struct counted *entry)
{
	struct row *row = builder_add_row(b, counted_event(entry), entry);
	struct hash_key *pin = find_pin(b, entry);

	b->type->describe(b, entry);
	if (has_levels(b))
		levels_describe(b, (const struct table_entry *)entry, row);
	if (pin)
		hash_remove(&b->pinned, pin);
}

void contest_finish(struct contest *contest)
{
	struct builder *b = contest->builder;
	const struct counted *entry;

	for (u32 event = 0; event < b->profile->nr_events; event++) {
		ranking_drain(&contest->best[event], entry)
			add_entry(b, entry);
		ranking_drain(&contest->pinned[event], entry)
			if (find_pin(b, entry))
				add_entry(b, entry);
	}
	free(contest->best);
	free(contest->pinned);
}

void builder_add_entries(struct builder *b)
{
	struct contest contest = contest_begin(b);
	const struct counted *entry;

	hash_for_each(&b->entries.hash, entry)
		contest_offer(&contest, entry);
	contest_finish(&contest);
	if (b->entries.is_approximate || b->levels.is_approximate)
		profile_note_forgotten(b->profile, b->type->key, b->type->title);
}
