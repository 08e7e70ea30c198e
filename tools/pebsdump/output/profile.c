// SPDX-License-Identifier: GPL-2.0
/* The profile, as the tables of a page. */
#include <stdio.h>

#include "output/advice.h"
#include "output/page.h"

static const struct column tally_columns[] = {
	{ "event", "Event", KIND_NAME },
	{ "latency_percent", "Cycles", KIND_PERCENT },
	{ "total_latency", NULL, KIND_DEC },
	{ "percent", "Share", KIND_PERCENT },
	{ "samples", "Samples", KIND_DEC },
	{ "period", "Events", KIND_DEC },
	{ "mean_latency", "Latency", KIND_DEC },
	{}
};

static const struct column level_columns[] = {
	{ "level", NULL, KIND_NAME },
	{ "percent", NULL, KIND_PERCENT },
	{ "samples", NULL, KIND_DEC },
	{ "period", NULL, KIND_DEC },
	{ "total_latency", NULL, KIND_DEC },
	{}
};

static void set_tally(struct table *table, const struct profile *profile, const struct row *row)
{
	const struct profile_event *event = &profile->events[row->event];
	const struct tally *tally = &row->tally;

	table_set_name(table, "event", event->name);
	table_set_if(table, "latency_percent", tally->cycles,
		     tally_share(tally->cycles, event->total.cycles));
	table_set_nonzero(table, "total_latency", tally->cycles);
	table_set_if(table, "percent", tally->samples,
		     tally_share(tally->period, event->total.period));
	table_set(table, "samples", tally->samples);
	table_set(table, "period", tally->period);
	table_set_if(table, "mean_latency", tally->latency,
		     rounded_mean(tally->latency, tally->samples));
	table_set_if(table, "few_samples", tally_is_thin(tally, profile->by_events), true);
}

/* People see the levels with at least 1% of the row's events. */
static void set_levels(struct table *table, const struct row *row)
{
	struct table levels = { .columns = level_columns };
	size_t length;
	char *summary;
	FILE *text = must(open_memstream(&summary, &length));

	for (size_t i = 0; i < row->nr_levels; i++) {
		const struct level_share *part = &row->levels[i];
		u64 hundredths = tally_share(part->tally.period, row->tally.period);

		table_add_row(&levels);
		table_set_name(&levels, "level", part->level);
		table_set(&levels, "percent", hundredths);
		table_set(&levels, "samples", part->tally.samples);
		table_set(&levels, "period", part->tally.period);
		table_set_nonzero(&levels, "total_latency", part->tally.cycles);
		if (hundredths >= 100)
			fprintf(text, "%s%s %llu%%", ftell(text) ? ", " : "", part->level->str,
				rounded_mean(hundredths, 100));
	}
	fclose(text);
	table_set_parts(table, "levels", &levels, length ? summary : NULL);
	free(summary);
}

/* Those of a row's tally, around @own.  For free(). */
struct column *columns_with_tally(const struct column *own)
{
	static const struct column last[] = { FEW_SAMPLES_COLUMN, {} };
	struct column *columns = columns_append(NULL, tally_columns, SIZE_MAX);

	return columns_append(columns_append(columns, own, SIZE_MAX), last, SIZE_MAX);
}

/* Fill those in the last row of @table, and its levels if @row has any. */
void table_set_tally(struct table *table, const struct profile *profile, const struct row *row)
{
	set_tally(table, profile, row);
	if (row->nr_levels)
		set_levels(table, row);
}

static void print_rows(struct page *page, const struct profile *profile, const struct rows *rows,
		       void (*print)(struct page *page, const struct table *table))
{
	const struct table_type *type = rows->cells.type;
	bool has_tally = type->shape == TABLE_RANKED || type->shape == TABLE_TALLIED;
	struct table table = { type->key, type->title, .type = type };
	struct column *columns = has_tally ? columns_with_tally(type->columns) :
					     columns_append(NULL, type->columns, SIZE_MAX);

	table.columns = columns;
	table.grouped = !strcmp(columns->key, "event");
	table.ranked = type->shape == TABLE_RANKED || type->shape == TABLE_TOP;
	for (size_t i = 0; i < rows->nr; i++) {
		table_add_row(&table);
		table_borrow_row(&table, &rows->cells, i);
		if (has_tally)
			table_set_tally(&table, profile, &rows->list[i]);
	}
	print(page, &table);
	table_free(&table);
	free(columns);
}

void page_losses(struct page *page, const struct profile *profile)
{
	char *clauses, *text;

	if (!losses_lead(profile))
		return;
	clauses = losses_describe(profile);
	text = easprintf("The capture is incomplete: %s. Counts are low, and shares may be wrong.",
			 clauses);
	page->ops->conclude(page, "loss_note", text);
	free(clauses);
	free(text);
}

void page_lead_profile(struct page *page, const struct profile *profile,
		       const struct advice_list *advice)
{
	page_losses(page, profile);
	page->ops->advice(page, profile, advice);
	if (advice->doubts.text)
		page->ops->conclude(page, "advice_note", advice->doubts.text);
	if (advice->costliest.row) {
		char *text = costliest_sentence(profile, &advice->costliest);

		page->ops->conclude(page, "data_note", text);
		free(text);
	}
}

void page_profile_table(struct page *page, const struct profile *profile, enum table_id table)
{
	print_rows(page, profile, &profile->tables[table], page->ops->table);
}

void page_profile(struct page *page, const struct profile *profile)
{
	for (enum table_id table = 0; table < NR_TABLES; table++) {
		const struct rows *rows = &profile->tables[table];

		if (rows->cells.columns)
			print_rows(page, profile, rows,
				   rows->is_shown ? page->ops->table : page->ops->data);
		if (table == TABLE_totals && profile->chosen.list)
			page->ops->cube(page, profile);
	}
	for (size_t i = 0; i < profile->nr_notes; i++)
		page->ops->conclude(page, profile->notes[i].key, profile->notes[i].text);
}
