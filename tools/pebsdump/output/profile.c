// SPDX-License-Identifier: GPL-2.0
/* The profile, as the tables and pictures of a page. */
#include <stdio.h>

#include "output/page.h"

#define LINE_SIZE	64

/* The columns that add_tally() fills, and then a table's own. */
#define TALLY_COLUMNS(...) {				\
	{ "event", "Event", KIND_NAME },		\
	{ "latency_percent", "Cycles", KIND_PERCENT },	\
	{ "total_latency", NULL, KIND_DEC },		\
	{ "percent", "Share", KIND_PERCENT },		\
	{ "samples", "Samples", KIND_DEC },		\
	{ "period", "Events", KIND_DEC },		\
	{ "mean_latency", "Latency", KIND_DEC },	\
	__VA_ARGS__, FEW_SAMPLES_COLUMN, {}		\
}

#define LEVELS_COLUMN	{ "levels", "Served by", KIND_NAME }

/* A kind of row: its columns, and how to fill those after the tally. */
struct row_format {
	const struct column *columns;
	void (*add)(struct table *table, const struct row *row);
};

static u64 mean(u64 sum, u64 nr)
{
	return nr ? (sum + nr / 2) / nr : 0;
}

/* In hundredths of a percent. */
static u64 share(u64 part, u64 whole)
{
	return part >= whole ? 10000 : 10000.0 * part / whole + 0.5;
}

static void add_tally(struct table *table, const struct profile_event *event,
		      const struct tally *tally)
{
	table_add_name(table, event->name);
	table_add_if(table, tally->cycles, share(tally->cycles, event->total.cycles));
	table_add_if(table, tally->cycles, tally->cycles);
	table_add_if(table, tally->samples, share(tally->period, event->total.period));
	table_add(table, tally->samples);
	table_add(table, tally->period);
	table_add_if(table, tally->latency, mean(tally->latency, tally->samples));
}

/* People see the levels with at least 1% of the row's events. */
static void add_levels(struct table *table, const struct row *row)
{
	static const struct column columns[] = {
		{ "level", NULL, KIND_NAME },
		{ "percent", NULL, KIND_PERCENT },
		{ "samples", NULL, KIND_DEC },
		{ "period", NULL, KIND_DEC },
		{ "total_latency", NULL, KIND_DEC },
		{}
	};
	struct table levels = { .columns = columns };
	size_t length;
	char *summary;
	FILE *text = must(open_memstream(&summary, &length));

	for (size_t i = 0; i < row->nr_levels; i++) {
		const struct level_share *part = &row->levels[i];
		u64 hundredths = share(part->tally.period, row->tally.period);

		table_add_name(&levels, part->level);
		table_add(&levels, hundredths);
		table_add(&levels, part->tally.samples);
		table_add(&levels, part->tally.period);
		table_add_if(&levels, part->tally.cycles, part->tally.cycles);
		if (hundredths >= 100)
			fprintf(text, "%s%s %llu%%", ftell(text) ? ", " : "", part->level->str,
				mean(hundredths, 100));
	}
	fclose(text);
	table_add_parts(table, &levels, length ? summary : NULL);
	free(summary);
}

static void add_code(struct table *table, const struct row *row)
{
	table_add_name(table, row->symbol);
	table_add_if(table, !row->symbol, row->address);
	add_levels(table, row);
	table_add_if(table, row->file, row->line);
	table_add_name(table, row->file);
	table_add_name(table, row->file ? NULL : row->dso);
}

static const struct column code_columns[] =
	TALLY_COLUMNS({ "symbol", "Function", KIND_NAME },
		      { "address", "Address", KIND_HEX },
		      LEVELS_COLUMN,
		      { "line", "Line", KIND_DEC },
		      { "file", "File", KIND_NAME },
		      { "dso", "In", KIND_NAME });
static const struct row_format code = { code_columns, add_code };

static void add_object(struct table *table, const struct row *row)
{
	table_add_name(table, row->symbol);
	table_add_if(table, row->symbol, row->size);
	table_add_if(table, !row->symbol && row->address, row->address);
	add_levels(table, row);
	table_add_name(table, row->dso);
}

static const struct column object_columns[] =
	TALLY_COLUMNS({ "data_symbol", "Variable", KIND_NAME },
		      { "size", "Size", KIND_DEC },
		      { "address", "Mapped at", KIND_HEX },
		      LEVELS_COLUMN,
		      { "mapping", "In", KIND_NAME });
static const struct row_format object = { object_columns, add_object };

void table_add_block(struct table *table, const struct row *row)
{
	table_add_if(table, row->pid, row->pid);
	table_add(table, row->address);
	table_add_name(table, row->symbol);
	table_add_if(table, row->symbol, row->offset);
	table_add_name(table, row->dso);
}

static const struct column block_columns[] =
	TALLY_COLUMNS({ "pid", "PID", KIND_DEC },
		      { "address", "Address", KIND_HEX },
		      { "data_symbol", "Variable", KIND_NAME },
		      { "data_offset", "Offset", KIND_HEX },
		      { "mapping", "In", KIND_NAME });
static const struct row_format block = { block_columns, table_add_block };

static void add_member(struct table *table, const struct row *row)
{
	table_add_name(table, row->type);
	table_add_name(table, row->member);
	table_add_if(table, row->member, row->offset);
	table_add_name(table, row->symbol);
	add_levels(table, row);
}

static const struct column member_columns[] =
	TALLY_COLUMNS({ "type", "Type", KIND_NAME },
		      { "member", "Member", KIND_NAME },
		      { "member_offset", "Offset", KIND_DEC },
		      { "alloc_symbol", "Allocated in", KIND_NAME },
		      LEVELS_COLUMN);
static const struct row_format member = { member_columns, add_member };

static void add_site(struct table *table, const struct row *row)
{
	bool one_size = row->min_size == row->size;

	table_add_name(table, row->symbol);
	table_add_if(table, !row->symbol, row->address);
	table_add_if(table, one_size, row->size);
	table_add_if(table, !one_size, row->min_size);
	table_add_if(table, !one_size, row->size);
	table_add_name(table, row->type);
	add_levels(table, row);
	table_add_if(table, row->file, row->line);
	table_add_name(table, row->file);
	table_add_name(table, row->file ? NULL : row->dso);
}

static const struct column site_columns[] =
	TALLY_COLUMNS({ "alloc_symbol", "Allocated in", KIND_NAME },
		      { "address", "Address", KIND_HEX },
		      { "alloc_size", "Size", KIND_DEC },
		      { "min_size", "From", KIND_DEC },
		      { "max_size", "To", KIND_DEC },
		      { "type", "Type", KIND_NAME },
		      LEVELS_COLUMN,
		      { "alloc_line", "Line", KIND_DEC },
		      { "alloc_file", "File", KIND_NAME },
		      { "dso", "In", KIND_NAME });
static const struct row_format site = { site_columns, add_site };

static void add_process(struct table *table, const struct row *row)
{
	table_add(table, row->pid);
	table_add_name(table, row->comm);
}

static const struct column process_columns[] =
	TALLY_COLUMNS({ "pid", "PID", KIND_SIGNED }, { "comm", "Name", KIND_NAME });
static const struct row_format process = { process_columns, add_process };

static void add_thread(struct table *table, const struct row *row)
{
	table_add(table, row->tid);
	add_process(table, row);
}

static const struct column thread_columns[] =
	TALLY_COLUMNS({ "tid", "TID", KIND_SIGNED }, { "pid", "PID", KIND_SIGNED },
		      { "comm", "Name", KIND_NAME });
static const struct row_format thread = { thread_columns, add_thread };

/* Lines are counted as if the object began one. */
static void add_slot(struct table *table, const struct row *row)
{
	u64 first = row->offset / LINE_SIZE;
	u64 last = (row->offset + row->size - !!row->size) / LINE_SIZE;

	table_add_name(table, row->type);
	table_add(table, first);
	table_add_if(table, last != first, last);
	table_add(table, row->offset);
	table_add(table, row->size);
	table_add_if(table, !row->member, true);
	table_add_name(table, row->member);
	table_add_name(table, row->symbol);
}

static const struct column slot_columns[] =
	TALLY_COLUMNS({ "type", "Type", KIND_NAME },
		      { "cache_line", "Cache line", KIND_DEC },
		      { "last_cache_line", "to", KIND_DEC },
		      { "member_offset", "Offset", KIND_DEC },
		      { "size", "Size", KIND_DEC },
		      { "hole", "Hole", KIND_BOOL },
		      { "member", "Member", KIND_NAME },
		      { "member_type", "Of type", KIND_NAME });
static const struct row_format slot = { slot_columns, add_slot };

static struct table make_table(const struct profile *profile, const char *key, const char *title,
			       const struct row_format *format, const struct rows *rows)
{
	struct table table = {
		key, title, format->columns, .grouped = true, .ranked = format != &slot,
	};

	for (size_t i = 0; i < rows->nr; i++) {
		const struct row *row = &rows->list[i];

		add_tally(&table, &profile->events[row->event], &row->tally);
		format->add(&table, row);
		table_add_if(&table, tally_is_thin(&row->tally, profile->by_events), true);
	}
	return table;
}

static void print_rows(struct page *page, const struct profile *profile, const char *key,
		       const char *title, const struct row_format *format, const struct rows *rows)
{
	struct table table = make_table(profile, key, title, format, rows);

	page_table(page, &table);
}

static void print_events(struct page *page, const struct profile *profile)
{
	static const struct column columns[] = {
		{ "samples", "Samples", KIND_DEC },
		{ "period", "Events", KIND_DEC },
		{ "total_latency", "Cycles", KIND_DEC },
		{ "typed_samples", "With a type", KIND_DEC },
		{ "allocated_samples", "With a site", KIND_DEC },
		{ "lost_percent", "Lost", KIND_PERCENT },
		{ "event", "Event", KIND_NAME },
		{}
	};
	struct table table = { "events", "Totals", columns };

	for (size_t i = 0; i < profile->nr_events; i++) {
		const struct profile_event *event = &profile->events[i];

		if (!event->total.samples)
			continue;
		table_add(&table, event->total.samples);
		table_add(&table, event->total.period);
		table_add_if(&table, event->total.cycles, event->total.cycles);
		table_add_if(&table, event->nr_typed, event->nr_typed);
		table_add_if(&table, event->nr_allocated, event->nr_allocated);
		table_add_if(&table, event->losses.lost, 10000 * losses_share(&event->losses) + 0.5);
		table_add_name(&table, event->name);
	}
	page_table(page, &table);
}

static void print_latencies(struct page *page, const struct profile *profile)
{
	static const struct column columns[] = {
		{ "event", "Event", KIND_NAME },
		{ "level", "Level", KIND_NAME },
		{ "samples", "Samples", KIND_DEC },
		{ "mean", "Mean", KIND_DEC },
		{ "min", "Min", KIND_DEC },
		{ "p50", "p50", KIND_DEC },
		{ "p90", "p90", KIND_DEC },
		{ "p99", "p99", KIND_DEC },
		{ "max", "Max", KIND_DEC },
		{}
	};
	struct table table = { "latency", "Latency in cycles", columns, .grouped = true };

	for (size_t i = 0; i < profile->nr_latencies; i++) {
		const struct latency_row *row = &profile->latencies[i];

		table_add_name(&table, profile->events[row->event].name);
		table_add_name(&table, row->level);
		table_add(&table, row->samples);
		table_add(&table, mean(row->sum, row->samples));
		table_add(&table, row->min);
		table_add_if(&table, row->p50, row->p50);
		table_add_if(&table, row->p90, row->p90);
		table_add_if(&table, row->p99, row->p99);
		table_add(&table, row->max);
	}
	page_table(page, &table);
}

void page_lead_profile(struct page *page, const struct profile *profile)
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

void page_profile(struct page *page, const struct profile *profile)
{
	print_events(page, profile);
	if (page->ops->pictures)
		page->ops->pictures(page, profile);
	print_rows(page, profile, "functions", "Functions", &code, &profile->functions);
	print_rows(page, profile, "lines", "Source lines", &code, &profile->lines);
	print_rows(page, profile, "members", "Members", &member, &profile->members);
	print_rows(page, profile, "allocations", "Allocations", &site, &profile->allocations);
	print_rows(page, profile, "objects", "Data objects", &object, &profile->objects);
	print_rows(page, profile, "pages", "Pages", &block, &profile->pages);
	print_rows(page, profile, "cache_lines", "Cache lines", &block, &profile->cache_lines);
	page_shared_lines(page, profile);
	print_rows(page, profile, "processes", "Processes", &process, &profile->processes);
	print_rows(page, profile, "threads", "Threads", &thread, &profile->threads);
	print_latencies(page, profile);
	for (size_t i = 0; i < profile->nr_notes; i++)
		page->ops->conclude(page, profile->notes[i].key, profile->notes[i].text);
}

struct table layout_table(const struct profile *profile)
{
	return make_table(profile, "layout", "Layout", &slot, &profile->layout);
}

void page_layout(struct page *page, const struct profile *profile)
{
	struct table table = layout_table(profile);

	print_events(page, profile);
	page_table(page, &table);
}
