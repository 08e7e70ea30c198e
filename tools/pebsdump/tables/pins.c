// SPDX-License-Identifier: GPL-2.0
/*
 * A page has room for the costliest rows of the whole capture.  But a reader who
 * picks a small process wants that one's costliest, so those are kept as well.
 */
#include "tables/cube.h"

/* The most that processes may add to one table, and likewise threads. */
#define PIN_LIMIT	(PAGE_ROWS / 2)

/* The samples of one task in one row.  Keyed by their two numbers, and the event. */
struct share {
	struct counted counted;
	double weight;
	size_t place;		/* among the rows of its task, from 0 */
};

static u64 task_of(const struct share *share)
{
	return event_key(counted_event(&share->counted), share->counted.key.a >> 32);
}

static int heaviest_first(const struct share *a, const struct share *b)
{
	return (a->weight < b->weight) - (a->weight > b->weight) ?:
	       cmp_u64(a->counted.key.a, b->counted.key.a);
}

static int by_task(const void *a, const void *b)
{
	return cmp_u64(task_of(a), task_of(b)) ?: heaviest_first(a, b);
}

static int by_place(const void *pa, const void *pb)
{
	const struct share *a = pa, *b = pb;

	return cmp_u64(a->place, b->place) ?: heaviest_first(a, b);
}

static struct share *list_shares(const struct profile *profile, enum table_id tasks,
				 enum table_id table, size_t *nr)
{
	bool is_exact = profile->exact.nr && !table_types[table]->page.by_address;
	const struct cube *cube = is_exact ? &profile->exact : &profile->chosen;
	const struct counted *entry;
	struct share *list;
	struct hash shares;

	hash_init(&shares, sizeof(*entry));
	for (size_t i = 0; i < cube->nr; i++) {
		const struct cube_row *row = &cube->list[i];
		u64 both = (u64)row->rows[tasks] << 32 | row->rows[table];
		struct counted *share;

		if (!row->rows[tasks] || !row->rows[table])
			continue;
		share = hash_get(&shares, both, event_key(row->event, 0));
		tally_add(&share->tally, &row->tally);
	}
	list = ereallocarray(NULL, shares.nr, sizeof(*list));
	*nr = 0;
	hash_for_each(&shares, entry)
		list[(*nr)++] = (struct share){ *entry,
						tally_weight(&entry->tally, profile->by_events) };
	hash_free(&shares);
	return list;
}

/* Keep the rows that each task shows at first.  Returns how many that leaves. */
static size_t keep_first_rows(struct share *list, size_t nr,
			      const struct collector_options *options)
{
	size_t nr_kept = 0, place = 0;
	bool has_leader = false;
	u64 task = U64_MAX;

	sort(list, nr, sizeof(*list), by_task);
	for (size_t i = 0; i < nr; i++) {
		bool leads;

		if (task_of(&list[i]) != task) {
			task = task_of(&list[i]);
			place = 0;
			has_leader = false;
		}
		leads = !has_leader && !tally_is_thin(&list[i].counted.tally, options->by_events);
		has_leader |= leads;
		list[i].place = leads ? 0 : place;
		if (place++ < options->top || leads)
			list[nr_kept++] = list[i];
	}
	return nr_kept;
}

/* Every task gets its first row before any gets its second. */
static void pin(const struct cube_numbers *numbers, struct builder *b, enum table_id tasks,
		enum table_id table)
{
	size_t nr, limit = b->pinned.nr + PIN_LIMIT;
	struct share *list = list_shares(b->profile, tasks, table, &nr);

	nr = keep_first_rows(list, nr, b->options);
	sort(list, nr, sizeof(*list), by_place);
	for (size_t i = 0; i < nr && b->pinned.nr < limit; i++)
		hash_get(&b->pinned, numbers->ids[(u32)list[i].counted.key.a],
			 counted_event(&list[i].counted));
	free(list);
}

void cube_pin_rows(const struct cube_numbers *numbers, struct builder *builders)
{
	for (enum table_id tasks = 0; tasks < NR_TABLES; tasks++) {
		if (!table_types[tasks]->page.is_task || numbers->nr_by_table[tasks] < 2)
			continue;
		for (enum table_id table = 0; table < NR_TABLES; table++)
			if (is_dimension(table) && table != tasks)
				pin(numbers, &builders[table], tasks, table);
	}
}
