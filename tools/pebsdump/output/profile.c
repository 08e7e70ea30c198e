// SPDX-License-Identifier: GPL-2.0
/* The profile, as the tables and pictures of a page. */
#include "output/page.h"

/* The columns that add_tally() fills, and then a table's own. */
#define TALLY_COLUMNS(...) {				\
	{ "event", "Event", KIND_NAME },		\
	{ "percent", "Share", KIND_PERCENT },		\
	{ "samples", "Samples", KIND_DEC },		\
	{ "period", "Events", KIND_DEC },		\
	{ "mean_latency", "Latency", KIND_DEC },	\
	__VA_ARGS__, {}					\
}

/* A kind of row: its columns, and how to fill those after the tally. */
struct row_format {
	const struct column *columns;
	void (*add)(struct table *table, const struct row *row);
};

static u64 mean(u64 sum, u64 nr)
{
	return (sum + nr / 2) / nr;
}

static void add_tally(struct table *table, const struct profile_event *event,
		      const struct tally *tally)
{
	table_add_name(table, event->name);
	table_add(table, tally->period >= event->total.period ? 10000 :
			 10000.0 * tally->period / event->total.period + 0.5);
	table_add(table, tally->samples);
	table_add(table, tally->period);
	table_add_if(table, tally->latency, mean(tally->latency, tally->samples));
}

static void add_code(struct table *table, const struct row *row)
{
	table_add_name(table, row->symbol);
	table_add_if(table, !row->symbol, row->address);
	table_add_if(table, row->file, row->line);
	table_add_name(table, row->file);
	table_add_name(table, row->file ? NULL : row->dso);
}

static const struct column code_columns[] =
	TALLY_COLUMNS({ "symbol", "Function", KIND_NAME },
		      { "address", "Address", KIND_HEX },
		      { "line", "Line", KIND_DEC },
		      { "file", "File", KIND_NAME },
		      { "dso", "In", KIND_NAME });
static const struct row_format code = { code_columns, add_code };

static void add_object(struct table *table, const struct row *row)
{
	table_add_name(table, row->symbol);
	table_add_if(table, row->symbol, row->size);
	table_add_if(table, !row->symbol && row->address, row->address);
	table_add_name(table, row->dso);
}

static const struct column object_columns[] =
	TALLY_COLUMNS({ "data_symbol", "Variable", KIND_NAME },
		      { "size", "Size", KIND_DEC },
		      { "address", "Mapped at", KIND_HEX },
		      { "mapping", "In", KIND_NAME });
static const struct row_format object = { object_columns, add_object };

static void add_block(struct table *table, const struct row *row)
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
static const struct row_format block = { block_columns, add_block };

static void print_rows(struct page *page, const struct profile *profile, const char *key,
		       const char *title, const struct row_format *format, const struct rows *rows)
{
	struct table table = { key, title, format->columns, .grouped = true };

	for (size_t i = 0; i < rows->nr; i++) {
		add_tally(&table, &profile->events[rows->list[i].event], &rows->list[i].tally);
		format->add(&table, &rows->list[i]);
	}
	page_table(page, &table);
}

static void print_events(struct page *page, const struct profile *profile)
{
	static const struct column columns[] = {
		{ "samples", "Samples", KIND_DEC },
		{ "period", "Events", KIND_DEC },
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
		table_add_name(&table, event->name);
	}
	page_table(page, &table);
}

static void print_shared(struct page *page, const struct profile *profile)
{
	static const struct column columns[] = {
		{ "samples", "Samples", KIND_DEC },
		{ "writer", "Writer", KIND_DEC },
		{ "writer_byte", "at byte", KIND_DEC },
		{ "other", "Other", KIND_DEC },
		{ "other_byte", "at byte", KIND_DEC },
		{ "hitm", "HITM", KIND_BOOL },
		{ "pid", "PID", KIND_DEC },
		{ "address", "Address", KIND_HEX },
		{ "data_symbol", "Variable", KIND_NAME },
		{ "data_offset", "Offset", KIND_HEX },
		{ "mapping", "In", KIND_NAME },
		{}
	};
	struct table table = {
		"shared_lines", "Cache lines written by one thread and used by another", columns
	};

	for (size_t i = 0; i < profile->nr_shared_lines; i++) {
		const struct shared_line *line = &profile->shared_lines[i];

		table_add(&table, line->row.tally.samples);
		table_add(&table, line->writer);
		table_add(&table, line->writer_byte);
		table_add(&table, line->other);
		table_add(&table, line->other_byte);
		table_add_if(&table, line->hitm, true);
		add_block(&table, &line->row);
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

void page_profile(struct page *page, const struct profile *profile)
{
	print_events(page, profile);
	if (profile->heat_map && page->ops->heat_map)
		page->ops->heat_map(page, profile->heat_map);
	if (page->ops->histograms)
		page->ops->histograms(page, profile->histograms, profile->nr_histograms);
	print_rows(page, profile, "functions", "Functions", &code, &profile->functions);
	print_rows(page, profile, "lines", "Source lines", &code, &profile->lines);
	print_rows(page, profile, "objects", "Data objects", &object, &profile->objects);
	print_rows(page, profile, "pages", "Pages", &block, &profile->pages);
	print_rows(page, profile, "cache_lines", "Cache lines", &block, &profile->cache_lines);
	print_shared(page, profile);
	print_latencies(page, profile);
	for (size_t i = 0; i < profile->nr_notes; i++)
		page->ops->conclude(page, profile->notes[i].key, profile->notes[i].text);
}
