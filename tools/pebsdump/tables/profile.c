// SPDX-License-Identifier: GPL-2.0
#include "tables/annotation.h"
#include "tables/profile.h"

const struct table_type *const table_types[NR_TABLES] = {
#define TABLE(name)	(&name##_table)
#include "tables/list.h"
#undef TABLE
};

void profile_init(struct profile *profile)
{
	*profile = (struct profile){};
	names_init(&profile->names);
}

void profile_add_note(struct profile *profile, const char *key, const char *text)
{
	profile->notes = ereallocarray(profile->notes, profile->nr_notes + 1, sizeof(struct note));
	profile->notes[profile->nr_notes++] = (struct note){
		names_add(&profile->names, key)->str, names_add(&profile->names, text)->str
	};
}

/* The table with this key and title has met its limit; see counts.h. */
void profile_note_forgotten(struct profile *profile, const char *key, const char *title)
{
	static const char why[] =
		"there were too many, so the coldest were forgotten, and counts may be low";
	char *note_key = easprintf("%s_note", key);
	char *text = easprintf("%s are approximate: %s.", title, why);

	profile_add_note(profile, note_key, text);
	free(note_key);
	free(text);
}

/* The event with the most cycles, or else samples.  The page opens on the same one. */
u32 profile_main_event(const struct profile *profile)
{
	u32 best = 0;

	for (u32 i = 1; i < profile->nr_events; i++) {
		const struct tally *a = &profile->events[i].total;
		const struct tally *b = &profile->events[best].total;

		if ((cmp_u64(a->cycles, b->cycles) ?: cmp_u64(a->samples, b->samples)) > 0)
			best = i;
	}
	return best;
}

/*
 * The row of @wanted that has most of the cycles, or else events, of @row of
 * @table: the line that reads a member, say.  NULL unless one has over half.
 */
const struct row *profile_companion(const struct profile *profile, enum table_id table,
				    const struct row *row, enum table_id wanted)
{
	const struct cube *cube = profile->exact.nr ? &profile->exact : &profile->chosen;
	const struct rows *rows = &profile->tables[wanted];
	double *sums = ezalloc((CUBE_FIRST_ROW + rows->nr) * sizeof(*sums)), total = 0;
	const struct row *found = NULL;

	for (size_t i = 0; i < cube->nr; i++) {
		const struct cube_row *part = &cube->list[i];
		u64 amount = row->tally.cycles ? part->tally.cycles : part->tally.period;

		if (part->event != row->event ||
		    part->rows[table] != CUBE_FIRST_ROW + row->same_key)
			continue;
		sums[part->rows[wanted]] += amount;
		total += amount;
	}
	for (size_t i = 0; i < rows->nr; i++)
		if (2 * sums[CUBE_FIRST_ROW + i] > total)
			found = &rows->list[i];
	free(sums);
	return found;
}

static void free_rows(struct rows *rows)
{
	for (size_t i = 0; i < rows->nr; i++)
		free(rows->list[i].levels);
	free(rows->list);
	table_free(&rows->cells);
}

void profile_free(struct profile *profile)
{
	for (size_t i = 0; i < NR_TABLES; i++)
		free_rows(&profile->tables[i]);
	for (size_t i = 0; i < profile->nr_stacks; i++)
		free(profile->stacks[i]);
	free(profile->stacks);
	for (size_t i = 0; i < profile->nr_locations; i++)
		free(profile->locations[i]);
	free(profile->locations);
	for (size_t i = 0; i < profile->nr_annotations; i++)
		annotation_free(&profile->annotations[i]);
	free(profile->annotations);
	free(profile->heat_map);
	free(profile->histograms);
	free(profile->chosen.list);
	free(profile->exact.list);
	free(profile->contents);
	free(profile->notes);
	free(profile->events);
	names_free(&profile->names);
}
