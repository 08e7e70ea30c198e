// SPDX-License-Identifier: GPL-2.0
/* A diff, as the tables of a page. */
#include "output/page.h"
#include "tables/diff.h"

#define CHANGE_COLUMNS(...) {						\
	{ "event", "Event", KIND_NAME },				\
	{ "old_total_latency", "Old cycles", KIND_DEC },		\
	{ "new_total_latency", "New cycles", KIND_DEC },		\
	{ "total_latency_change", "Change", KIND_CHANGE },		\
	{ "old_period", "Old events", KIND_DEC },			\
	{ "new_period", "New events", KIND_DEC },			\
	{ "period_change", "Change", KIND_CHANGE },			\
	{ "old_samples", NULL, KIND_DEC },				\
	{ "new_samples", NULL, KIND_DEC },				\
	{ "within_noise", "Noise", KIND_BOOL },				\
	__VA_ARGS__							\
}

static void print_changes(struct page *page, const char *key, const char *title,
			  const struct column *columns, const struct changes *changes)
{
	struct table table = { key, title, columns, .grouped = true, .ranked = true };

	for (size_t i = 0; i < changes->nr; i++) {
		const struct change *change = &changes->list[i];
		const struct tally *old = &change->tallies[0], *new = &change->tallies[1];

		table_add_name(&table, change->event);
		table_add_if(&table, change->has_cycles, old->cycles);
		table_add_if(&table, change->has_cycles, new->cycles);
		table_add_if(&table, change->has_cycles, new->cycles - old->cycles);
		table_add(&table, old->period);
		table_add(&table, new->period);
		table_add(&table, new->period - old->period);
		table_add(&table, old->samples);
		table_add(&table, new->samples);
		table_add(&table, change->is_noise);
		for (size_t name = 0; table.nr_cells % table_width(&table); name++)
			table_add_name(&table, change->names[name]);
	}
	page_table(page, &table);
}

void page_diff(struct page *page, const struct diff *diff)
{
	static const struct column totals[] = CHANGE_COLUMNS({});
	static const struct column functions[] =
		CHANGE_COLUMNS({ "symbol", "Function", KIND_NAME }, { "dso", "In", KIND_NAME }, {});
	static const struct column members[] =
		CHANGE_COLUMNS({ "type", "Type", KIND_NAME },
			       { "member", "Member", KIND_NAME }, {});
	static const struct column sites[] =
		CHANGE_COLUMNS({ "alloc_symbol", "Allocated in", KIND_NAME },
			       { "dso", "In", KIND_NAME }, {});

	print_changes(page, "events", "Totals", totals, &diff->events);
	print_changes(page, "functions", "Functions", functions, &diff->functions);
	print_changes(page, "members", "Members", members, &diff->members);
	print_changes(page, "allocations", "Allocations", sites, &diff->allocations);
}
