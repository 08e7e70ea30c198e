// SPDX-License-Identifier: GPL-2.0
/* A diff, as the tables of a page. */
#include <math.h>

#include "output/page.h"
#include "tables/diff.h"

static const struct column change_columns[] = {
	{ "event", "Event", KIND_NAME },
	{ "old_total_latency", "Old cycles", KIND_DEC },
	{ "new_total_latency", "New cycles", KIND_DEC },
	{ "total_latency_change", "Change", KIND_CHANGE },
	{ "total_latency_change_percent", "%", KIND_PERCENT },
	{ "old_period", "Old events", KIND_DEC },
	{ "new_period", "New events", KIND_DEC },
	{ "period_change", "Change", KIND_CHANGE },
	{ "period_change_percent", "%", KIND_PERCENT },
	{ "old_samples", NULL, KIND_DEC },
	{ "new_samples", NULL, KIND_DEC },
	{ "within_noise", NULL, KIND_BOOL },
	{ "verdict", "Verdict", KIND_NAME },
	{}
};

static const struct name verdicts[] = {
	[VERDICT_NOISE] = NAME("noise"),
	[VERDICT_BETTER] = NAME("better"),
	[VERDICT_WORSE] = NAME("worse"),
	[VERDICT_LOSS] = NAME("unknown: loss"),
	[VERDICT_NAMING] = NAME("unknown: names"),
};

static const struct name unnamed = NAME("[unknown]");

/* The keys of the old, the new, their difference, and that as a percentage. */
#define AMOUNT_KEYS(what) \
	((const char *const []){ "old_" what, "new_" what, what "_change", what "_change_percent" })

static void set_amounts(struct table *table, const char *const keys[4], u64 old, u64 new)
{
	table_set(table, keys[0], old);
	table_set(table, keys[1], new);
	table_set(table, keys[2], new - old);
	if (old)
		table_set(table, keys[3], llround(fmin(10000 * ((double)new - old) / old, 1e18)));
}

static void add_change(struct table *table, const struct change *change)
{
	const struct tally *old = &change->tallies[0], *new = &change->tallies[1];
	const char *const *keys = table->type->diff.keys;

	table_add_row(table);
	table_set_name(table, "event", change->event);
	if (change->has_cycles)
		set_amounts(table, AMOUNT_KEYS("total_latency"), old->cycles, new->cycles);
	set_amounts(table, AMOUNT_KEYS("period"), old->period, new->period);
	table_set(table, "old_samples", old->samples);
	table_set(table, "new_samples", new->samples);
	table_set(table, "within_noise", fabs(change->difference) <= change->noise);
	table_set_name(table, "verdict", &verdicts[change->verdict]);
	table_set_if(table, "few_samples", change->is_thin, true);
	if (!keys[0])
		return;
	table_set_name(table, keys[0], change->names[0] ?: change->names[1] ? NULL : &unnamed);
	table_set_name(table, keys[1], change->names[1]);
}

static void print_changes(struct page *page, const struct diff *diff, enum table_id id)
{
	const struct table_type *type = table_types[id];
	struct table table = {
		type->key, type->title, .type = type, .grouped = true, .ranked = true,
	};
	struct column *columns = columns_append(NULL, change_columns, SIZE_MAX);

	for (int i = 0; i < 2 && is_compared(id); i++)
		columns = columns_append(columns,
					 columns_find(type->columns, type->diff.keys[i]), 1);
	columns = columns_append(columns, &(struct column)FEW_SAMPLES_COLUMN, 1);
	table.columns = columns;
	for (size_t i = 0; i < diff->tables[id].nr; i++)
		add_change(&table, &diff->tables[id].list[i]);
	page_table(page, &table);
	free(columns);
}

static void print_elapsed(struct page *page, const struct diff *diff)
{
	static const struct column columns[] = {
		{ "old_time", "Old", KIND_TIME },
		{ "new_time", "New", KIND_TIME },
		{ "time_change", NULL, KIND_CHANGE },
		{ "time_change_percent", "Change", KIND_PERCENT },
		{}
	};
	struct table table = { "elapsed", "Elapsed time, in seconds", columns };

	if (diff_elapsed(diff, 0) && diff_elapsed(diff, 1)) {
		table_add_row(&table);
		set_amounts(&table, AMOUNT_KEYS("time"), diff_elapsed(diff, 0),
			    diff_elapsed(diff, 1));
	}
	page_table(page, &table);
}

static void print_unpaired(struct page *page, const struct diff *diff)
{
	static const struct column columns[] = {
		{ "samples", "Samples", KIND_DEC },
		{ "period", "Events", KIND_DEC },
		{ "total_latency", "Cycles", KIND_DEC },
		{ "only_in", "Only in", KIND_NAME },
		{ "event", "Event", KIND_NAME },
		{}
	};
	struct table table = { "unpaired_events", "Events that are not compared", columns };

	for (size_t i = 0; i < diff->nr_unpaired; i++) {
		const struct profile_event *event = diff->unpaired[i].event;

		table_add_row(&table);
		table_set(&table, "samples", event->total.samples);
		table_set(&table, "period", event->total.period);
		table_set_nonzero(&table, "total_latency", event->total.cycles);
		table_set_string(&table, "only_in", diff->unpaired[i].side ? "new" : "old");
		table_set_name(&table, "event", event->name);
	}
	page_table(page, &table);
}

void page_lead_diff(struct page *page, const struct diff *diff)
{
	char *losses, *text;

	if (page->ops->flag)
		page->ops->flag(page, "comparable", diff->is_comparable);
	if (diff->is_comparable && !losses_lead(&diff->profiles[0]) &&
	    !losses_lead(&diff->profiles[1]))
		return;
	losses = diff_describe_losses(diff);
	text = diff->is_comparable ?
	       easprintf("%s That cannot explain the change in total.", losses) :
	       easprintf("The captures cannot be compared. %s That could make or hide a change.",
			 losses);
	page->ops->conclude(page, "loss_note", text);
	free(losses);
	free(text);
}

void page_diff(struct page *page, const struct diff *diff)
{
	print_changes(page, diff, TABLE_totals);
	print_elapsed(page, diff);
	print_unpaired(page, diff);
	for (enum table_id table = 0; table < NR_TABLES; table++)
		if (is_compared(table))
			print_changes(page, diff, table);
}
