// SPDX-License-Identifier: GPL-2.0
/* A diff, as the tables of a page. */
#include <math.h>

#include "output/page.h"
#include "tables/diff.h"

#define CHANGE_COLUMNS(...) {						\
	{ "event", "Event", KIND_NAME },				\
	{ "old_total_latency", "Old cycles", KIND_DEC },		\
	{ "new_total_latency", "New cycles", KIND_DEC },		\
	{ "total_latency_change", "Change", KIND_CHANGE },		\
	{ "total_latency_change_percent", "%", KIND_PERCENT },		\
	{ "old_period", "Old events", KIND_DEC },			\
	{ "new_period", "New events", KIND_DEC },			\
	{ "period_change", "Change", KIND_CHANGE },			\
	{ "period_change_percent", "%", KIND_PERCENT },			\
	{ "old_samples", NULL, KIND_DEC },				\
	{ "new_samples", NULL, KIND_DEC },				\
	{ "within_noise", NULL, KIND_BOOL },				\
	{ "verdict", "Verdict", KIND_NAME },				\
	##__VA_ARGS__, FEW_SAMPLES_COLUMN, {}				\
}

static const struct name verdicts[] = {
	[VERDICT_NOISE] = NAME("noise"),
	[VERDICT_BETTER] = NAME("better"),
	[VERDICT_WORSE] = NAME("worse"),
	[VERDICT_LOSS] = NAME("unknown: loss"),
	[VERDICT_NAMING] = NAME("unknown: names"),
};

static const struct name unnamed = NAME("[unknown]");

/* The old, the new, their difference, and that as a percentage. */
static void add_amounts(struct table *table, bool present, u64 old, u64 new)
{
	table_add_if(table, present, old);
	table_add_if(table, present, new);
	table_add_if(table, present, new - old);
	table_add_if(table, present && old,
		     old ? llround(fmin(10000 * ((double)new - old) / old, 1e18)) : 0);
}

static void print_changes(struct page *page, const char *key, const char *title,
			  const struct column *columns, const struct changes *changes, bool named)
{
	struct table table = { key, title, columns, .grouped = true, .ranked = true };

	for (size_t i = 0; i < changes->nr; i++) {
		const struct change *change = &changes->list[i];
		const struct tally *old = &change->tallies[0], *new = &change->tallies[1];

		table_add_name(&table, change->event);
		add_amounts(&table, change->has_cycles, old->cycles, new->cycles);
		add_amounts(&table, true, old->period, new->period);
		table_add(&table, old->samples);
		table_add(&table, new->samples);
		table_add(&table, fabs(change->difference) <= change->noise);
		table_add_name(&table, &verdicts[change->verdict]);
		if (named) {
			table_add_name(&table, change->names[0] ?: change->names[1] ? NULL : &unnamed);
			table_add_name(&table, change->names[1]);
		}
		table_add_if(&table, change->is_thin, true);
	}
	page_table(page, &table);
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

	if (diff_elapsed(diff, 0) && diff_elapsed(diff, 1))
		add_amounts(&table, true, diff_elapsed(diff, 0), diff_elapsed(diff, 1));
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

		table_add(&table, event->total.samples);
		table_add(&table, event->total.period);
		table_add_if(&table, event->total.cycles, event->total.cycles);
		table_add_string(&table, diff->unpaired[i].side ? "new" : "old");
		table_add_name(&table, event->name);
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
	static const struct column totals[] = CHANGE_COLUMNS();
	static const struct column functions[] =
		CHANGE_COLUMNS({ "symbol", "Function", KIND_NAME }, { "dso", "In", KIND_NAME });
	static const struct column members[] =
		CHANGE_COLUMNS({ "type", "Type", KIND_NAME }, { "member", "Member", KIND_NAME });
	static const struct column sites[] =
		CHANGE_COLUMNS({ "alloc_symbol", "Allocated in", KIND_NAME },
			       { "dso", "In", KIND_NAME });

	print_changes(page, "events", "Totals", totals, &diff->events, false);
	print_elapsed(page, diff);
	print_unpaired(page, diff);
	print_changes(page, "functions", "Functions", functions, &diff->functions, true);
	print_changes(page, "members", "Members", members, &diff->members, true);
	print_changes(page, "allocations", "Allocations", sites, &diff->allocations, true);
}
