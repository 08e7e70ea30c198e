// SPDX-License-Identifier: GPL-2.0
/* Turning groups and points into rows of the cube, which refer to the rows of the tables. */
#include "tables/cube.h"

/* Of exact rows.  One takes at most some 40 bytes of a page. */
#define EXACT_LIMIT	30000

/* Keyed by a row's ID and its table. */
struct numbered {
	struct hash_key key;
	u32 number;
};

static u32 new_number(struct cube_numbers *numbers, u64 id)
{
	numbers->ids = egrow(numbers->ids, numbers->nr, &numbers->room, sizeof(id));
	numbers->ids[numbers->nr] = id;
	return numbers->nr++;
}

static u32 number_of(struct cube_numbers *numbers, enum table_id table, u64 id)
{
	struct numbered *entry = hash_get(&numbers->by_id, id, table);

	if (!entry->number) {
		entry->number = new_number(numbers, id);
		numbers->nr_by_table[table]++;
	}
	return entry->number;
}

static struct cube_row row_of(struct cube_numbers *numbers, const struct builder *builders,
			      const struct subject *subject, bool has_address)
{
	struct cube_row row = { .event = subject->event, .level = subject->level };
	struct hash_key key;

	for (enum table_id table = 0; table < NR_TABLES; table++) {
		const struct table_type *type = table_types[table];

		if (is_dimension(table) && (has_address || !type->page.by_address) &&
		    type->row_key(&builders[table], subject, &key))
			row.rows[table] = number_of(numbers, table, key_id(&key));
	}
	return row;
}

/* The points have their places in the heat map.  @groups cover all samples, or none. */
void cube_begin(struct cube_numbers *numbers, struct builder *builders,
		const struct points *points, const struct hash *groups)
{
	struct profile *profile = builders->profile;
	struct cube *chosen = &profile->chosen, *exact = &profile->exact;
	const struct group *group;

	*numbers = (struct cube_numbers){};
	hash_init(&numbers->by_id, sizeof(struct numbered));
	new_number(numbers, 0);
	chosen->list = ereallocarray(NULL, points->nr, sizeof(*chosen->list));
	for (; chosen->nr < points->nr; chosen->nr++) {
		const struct point *point = &points->list[chosen->nr];
		struct cube_row *row = &chosen->list[chosen->nr];

		*row = row_of(numbers, builders, &point->subject, true);
		row->column = point->column;
		row->band = point->band;
		row->tally = tally_of_sample(point->period, point->latency, profile->by_events);
	}
	if (!groups->nr || points->nr == points->nr_seen)
		return;
	exact->list = ereallocarray(NULL, groups->nr, sizeof(*exact->list));
	hash_for_each(groups, group) {
		exact->list[exact->nr] = row_of(numbers, builders, &group->subject, false);
		exact->list[exact->nr++].tally = group->counted.tally;
	}
}

/* Returns the value in the cube for each number, for free(). */
static u32 *find_rows(struct cube_numbers *numbers, struct profile *profile)
{
	u32 *values;

	for (enum table_id table = 0; table < NR_TABLES; table++)
		for (size_t i = 0; is_dimension(table) && i < profile->tables[table].nr; i++)
			number_of(numbers, table, key_id(&profile->tables[table].list[i].key));
	values = ereallocarray(NULL, numbers->nr, sizeof(*values));
	for (size_t i = 0; i < numbers->nr; i++)
		values[i] = i ? CUBE_FOLDED : CUBE_NO_ROW;

	for (enum table_id table = 0; table < NR_TABLES; table++) {
		for (size_t i = 0; is_dimension(table) && i < profile->tables[table].nr; i++) {
			struct row *row = &profile->tables[table].list[i];
			u32 *value = &values[number_of(numbers, table, key_id(&row->key))];

			if (*value == CUBE_FOLDED)
				*value = CUBE_FIRST_ROW + i;
			row->same_key = *value - CUBE_FIRST_ROW;
		}
	}
	return values;
}

static void renumber(struct cube *cube, const u32 *values)
{
	for (size_t i = 0; i < cube->nr; i++)
		for (enum table_id table = 0; table < NR_TABLES; table++)
			cube->list[i].rows[table] = values[cube->list[i].rows[table]];
}

static int by_rows(const void *pa, const void *pb)
{
	const struct cube_row *a = pa, *b = pb;

	return cmp_u64(a->event, b->event) ?: cmp_u64(a->level, b->level) ?:
	       memcmp(a->rows, b->rows, sizeof(a->rows));
}

/* The instructions of one source line, and all that is folded, become one row. */
static void merge(struct cube *cube, bool by_events)
{
	struct cube_row *list = cube->list;
	size_t nr = 0;

	sort(list, cube->nr, sizeof(*list), by_rows);
	for (size_t i = 0; i < cube->nr; i++) {
		if (nr && !by_rows(&list[nr - 1], &list[i]))
			tally_add(&list[nr - 1].tally, &list[i].tally);
		else
			list[nr++] = list[i];
	}
	for (size_t i = 0; i < nr; i++)
		list[i].basis = tally_basis(&list[i].tally, by_events) + 0.5;
	cube->nr = nr <= EXACT_LIMIT ? nr : 0;
}

void cube_finish(struct cube_numbers *numbers, struct profile *profile)
{
	u32 *values = find_rows(numbers, profile);

	renumber(&profile->chosen, values);
	renumber(&profile->exact, values);
	merge(&profile->exact, profile->by_events);
	free(values);
	free(numbers->ids);
	hash_free(&numbers->by_id);
}
