// SPDX-License-Identifier: GPL-2.0
#include "heap/site.h"
#include "tables/callers.h"

#define CALLERS_SHOWN	3

/* Keyed by the row's key, and the caller's ID. */
struct caller_entry {
	struct counted counted;
	const struct alloc_site *caller;
};

static const struct column caller_columns[] = {
	{ "symbol", "Function", KIND_NAME },
	{ "address", "Address", KIND_HEX },
	{ "line", "Line", KIND_DEC },
	{ "file", "File", KIND_NAME },
	{ "samples", "Samples", KIND_DEC },
	{ "period", "Events", KIND_DEC },
	{}
};

void callers_init(struct callers *all)
{
	counts_init(&all->counts, sizeof(struct caller_entry), COUNTS_LIMIT(17));
}

void callers_free(struct callers *all)
{
	hash_free(&all->counts.hash);
	free(all->sorted);
}

static u64 row_id(const struct counted *row)
{
	return hash_mix(row->key.a, counted_event(row));
}

void callers_add(struct callers *all, const struct counted *row, const struct group *group)
{
	const struct alloc_site *caller = group->subject.site->caller;
	struct caller_entry *entry;

	if (!caller)
		return;
	entry = counts_get(&all->counts, row_id(row), caller->id >> 1);
	entry->caller = caller;
	tally_add(&entry->counted.tally, &group->counted.tally);
}

static int by_row_and_events(const void *a, const void *b)
{
	const struct counted *x = *(const struct counted *const *)a;
	const struct counted *y = *(const struct counted *const *)b;

	return cmp_u64(x->key.a, y->key.a) ?: cmp_u64(y->tally.period, x->tally.period) ?:
	       cmp_u64(x->key.b, y->key.b);
}

void callers_sort(struct callers *all)
{
	const struct caller_entry *entry;
	size_t nr = 0;

	all->sorted = ereallocarray(NULL, all->counts.hash.nr + 1, sizeof(*all->sorted));
	hash_for_each(&all->counts.hash, entry)
		all->sorted[nr++] = entry;
	sort(all->sorted, nr, sizeof(*all->sorted), by_row_and_events);
}

/* The place of a row's first caller, or of the next row's. */
static size_t first_caller(const struct callers *all, u64 row)
{
	size_t low = 0, high = all->counts.hash.nr;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (all->sorted[middle]->counted.key.a < row)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static void add_caller(struct builder *b, struct table *table, const struct caller_entry *entry)
{
	const struct alloc_site *caller = entry->caller;

	table_add_row(table);
	table_set_name(table, "symbol", names_keep(&b->profile->names, caller->symbol));
	table_set_if(table, "address", !caller->symbol, caller->vaddr);
	table_set_if(table, "line", caller->file, caller->line);
	table_set_name(table, "file", names_keep(&b->profile->names, caller->file));
	table_set(table, "samples", entry->counted.tally.samples);
	table_set(table, "period", entry->counted.tally.period);
}

/* As in "parse 70%, main 30%".  A function's lines count together. */
static char *summarize_callers(const struct table *callers, u64 period)
{
	size_t nr = table_height(callers), nr_shown = 0;
	const struct name *shown[CALLERS_SHOWN];
	char *text = NULL;

	for (size_t i = 0; i < nr && nr_shown < CALLERS_SHOWN; i++) {
		const struct name *name = table_name(callers, i, "symbol");
		bool is_new = name;
		char *longer;
		u64 sum = 0;

		for (size_t j = 0; j < nr_shown; j++)
			is_new &= shown[j] != name;
		if (!is_new)
			continue;
		for (size_t j = i; j < nr; j++)
			if (table_name(callers, j, "symbol") == name)
				sum += table_number(callers, j, "period");
		longer = easprintf("%s%s%s %.0f%%", text ?: "", text ? ", " : "", name->str,
				   100.0 * sum / period);
		free(text);
		text = longer;
		shown[nr_shown++] = name;
	}
	return text;
}

void callers_describe(const struct callers *all, struct builder *b, const struct counted *row)
{
	u64 key = row_id(row);
	struct table callers = { .columns = caller_columns };
	char *summary;

	for (size_t i = first_caller(all, key);
	     i < all->counts.hash.nr && all->sorted[i]->counted.key.a == key; i++)
		add_caller(b, &callers, all->sorted[i]);
	summary = summarize_callers(&callers, row->tally.period);
	table_set_parts(&b->rows->cells, "callers", &callers, summary);
	free(summary);
}
