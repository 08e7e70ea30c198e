// SPDX-License-Identifier: GPL-2.0
/*
 * The lead of a report: its advice, and the costliest data.  Where there is no
 * advice, the costliest function and the worst shared line stand in for it.
 */
#include <ctype.h>

#include "output/html/lead.h"

struct lead {
	struct out *out;
	const struct profile *profile;
	u32 event;	/* the one that is spoken of */
	bool by_cycles;
};

/* The first row that rests on enough samples, and has a name in the column @key. */
static const struct row *hottest(const struct lead *lead, enum table_id table, const char *key)
{
	const struct rows *rows = &lead->profile->tables[table];

	for (size_t i = 0; i < rows->nr; i++)
		if (rows->list[i].event == lead->event && table_name(&rows->cells, i, key) &&
		    !tally_is_thin(&rows->list[i].tally, lead->profile->by_events))
			return &rows->list[i];
	return NULL;
}

static void put_place(struct out *out, const struct name *file, u32 line)
{
	struct name base;

	if (!file)
		return;
	base = name_of(basename(file->str));
	html_element(out, " (", &base, "");
	out_printf(out, ":%u)", line);
}

/* Of any table of code or data. */
static void put_row(const struct lead *lead, enum table_id table, const struct row *row)
{
	const struct rows *rows = &lead->profile->tables[table];
	const struct table *cells = &rows->cells;
	bool is_site = table == TABLE_allocations;
	size_t i = row - rows->list;
	const struct name *symbol = table_name(cells, i, is_site ? "alloc_symbol" : "symbol");
	struct out *out = lead->out;

	lead_link(out, cells->key, i);
	if (table == TABLE_objects)
		symbol = table_name(cells, i, "data_symbol") ?: table_name(cells, i, "mapping");
	if (table == TABLE_members || table == TABLE_types)
		lead_member(out, table_name(cells, i, "type"), table_name(cells, i, "member"));
	else if (symbol)
		html_text(out, symbol);
	else
		out_puts(out, "code that has no name");
	out_puts(out, "</a>");
	put_place(out, table_name(cells, i, is_site ? "alloc_file" : "file"),
		  table_number(cells, i, is_site ? "alloc_line" : "line"));
}

static double amount(const struct lead *lead, const struct tally *tally)
{
	return lead->by_cycles ? tally->cycles : tally->period;
}

/* This ends the headline. */
static void put_share(const struct lead *lead, const struct tally *tally)
{
	out_puts(lead->out, lead->by_cycles ? " takes " : " has ");
	lead_percent(lead->out, amount(lead, tally),
		     amount(lead, &lead->profile->events[lead->event].total));
	out_printf(lead->out, " of the sampled %s.", lead->by_cycles ? "cycles" : "events");
	lead_detail(lead->out);
}

static void put_cost(struct out *out, const struct row *row)
{
	const struct level_share *top = row->levels;
	const struct tally *tally = &row->tally;

	for (size_t i = 1; i < row->nr_levels; i++)
		if (row->levels[i].tally.period > top->tally.period)
			top = &row->levels[i];
	out_puts(out, "Its ");
	html_count(out, tally->samples);
	out_puts(out, tally->samples == 1 ? " sample" : " samples");
	if (tally->latency)
		out_printf(out, " took %.0f cycles%s", (double)tally->latency / tally->samples,
			   tally->samples == 1 ? "" : " on average");
	else
		out_puts(out, " came with no latency");
	if (top) {
		html_element(out, ", and ", top->level, " served ");
		lead_percent(out, top->tally.period, tally->period);
	}
	out_puts(out, ".");
}

static bool put_companion(const struct lead *lead, enum table_id table, const struct row *row,
			  enum table_id wanted, const char *words)
{
	const struct row *companion = profile_companion(lead->profile, table, row, wanted);

	if (!companion)
		return false;
	out_puts(lead->out, words);
	put_row(lead, wanted, companion);
	out_puts(lead->out, ".");
	return true;
}

static void say_data(const struct lead *lead, enum table_id table, const struct row *row)
{
	const struct table *members = &lead->profile->tables[TABLE_members].cells;
	const struct row *member = profile_companion(lead->profile, table, row, TABLE_members);

	lead_begin(lead->out, "hot", lead->by_cycles ? "Costliest data" : "Busiest data");
	out_puts(lead->out, table == TABLE_allocations ? "What is allocated in " : "");
	put_row(lead, table, row);
	put_share(lead, &row->tally);
	put_cost(lead->out, row);
	/* A scalar is in the table of members too, but is no member. */
	if (member &&
	    table_name(members, member - lead->profile->tables[TABLE_members].list, "member"))
		put_companion(lead, table, row, TABLE_members, " Most of that goes to ");
	if (!put_companion(lead, table, row, TABLE_lines, " It is used mostly by "))
		put_companion(lead, table, row, TABLE_functions, " It is used mostly by ");
	if (table != TABLE_allocations)
		put_companion(lead, table, row, TABLE_allocations,
			      " The objects come mostly from ");
	lead_end(lead->out);
}

/* Code without names may well be one function, so it outranks any that has less. */
static bool say_unnamed_code(const struct lead *lead, const struct row *best_named)
{
	const struct rows *rows = &lead->profile->tables[TABLE_functions];
	const struct name *file = NULL;
	struct tally sum = {};

	for (size_t i = 0; i < rows->nr; i++) {
		const struct row *row = &rows->list[i];

		if (row->event != lead->event || table_name(&rows->cells, i, "symbol"))
			continue;
		tally_add(&sum, &row->tally);
		file = file ?: table_name(&rows->cells, i, "dso");
	}
	if (!sum.samples || tally_is_thin(&sum, lead->profile->by_events) ||
	    (best_named && amount(lead, &sum) <= amount(lead, &best_named->tally)))
		return false;
	lead_begin(lead->out, "bad", "Missing names");
	out_puts(lead->out, "<a href=\"#functions\">Code that has no name</a>");
	put_share(lead, &sum);
	out_puts(lead->out, "That is more than any function that has one.");
	if (file)
		html_element(lead->out, " The largest part is in <code>", file, "</code>.");
	lead_end(lead->out);
	return true;
}

static void say_function(const struct lead *lead, const struct row *row)
{
	struct out *out = lead->out;

	if (!lead->profile->tables[TABLE_functions].nr)
		return;
	if (!row) {
		lead_begin(out, "plain", "Functions");
		out_puts(out, "No function has enough samples to stand out.");
		lead_detail(out);
		out_puts(out, "Record for longer. <a href=\"#functions\">The table</a> has them.");
		lead_end(out);
		return;
	}
	lead_begin(out, "hot", lead->by_cycles ? "Costliest function" : "Busiest function");
	put_row(lead, TABLE_functions, row);
	put_share(lead, &row->tally);
	put_cost(out, row);
	if (!put_companion(lead, TABLE_functions, row, TABLE_members, " Most of that goes to "))
		put_companion(lead, TABLE_functions, row, TABLE_lines, " Most of that is in ");
	lead_end(out);
}

static bool has_word(const struct table *table, size_t row, const char *key, const char *word)
{
	const struct name *name = table_name(table, row, key);

	return name && !strcmp(name->str, word);
}

/* One of the two accesses that a line's row names. */
static void put_party(struct out *out, const struct table *accesses, const char *role,
		      const char *verb)
{
	const struct table *frames;
	size_t row = 0, outer;

	while (!has_word(accesses, row, "role", role))
		row++;
	frames = table_get(accesses, row, "frames")->parts;
	outer = table_height(frames) - 1;
	out_printf(out, "%d %s ", (int)table_number(accesses, row, "tid"), verb);
	if (table_name(accesses, row, "member")) {
		out_puts(out, "<code>");
		lead_member(out, table_name(accesses, row, "type"),
			    table_name(accesses, row, "member"));
		out_puts(out, "</code> at ");
	}
	out_printf(out, "byte %llu", table_number(accesses, row, "byte"));
	if (table_name(frames, outer, "symbol")) {
		html_element(out, " in <code>", table_name(frames, outer, "symbol"), "</code>");
		put_place(out, table_name(frames, outer, "file"),
			  table_number(frames, outer, "line"));
	}
}

/* False sharing that is known to move its line comes first, as padding would cure it. */
static size_t worst_line(const struct table *lines)
{
	for (size_t i = 0; i < table_height(lines); i++)
		if (has_word(lines, i, "sharing", "false sharing") &&
		    table_number(lines, i, "hitm") == table_number(lines, 0, "hitm"))
			return i;
	return 0;
}

static void say_sharing(const struct lead *lead)
{
	const struct table *lines = &lead->profile->tables[TABLE_shared_lines].cells;
	struct out *out = lead->out;
	bool is_true, is_proven;
	size_t line;

	if (!table_height(lines) || table_number(lines, 0, "one_cpu"))
		return;
	line = worst_line(lines);
	is_true = has_word(lines, line, "kind", "true");
	is_proven = table_number(lines, line, "hitm");
	lead_begin(out, is_true || !is_proven ? "plain" : "hot",
		   is_true ? "Busiest shared line" :
		   is_proven ? "Worst false sharing" : "Possible false sharing");
	out_printf(out, "%llu threads use %s bytes of the cache line at ",
		   table_number(lines, line, "threads"), is_true ? "the same" : "different");
	lead_link(out, lines->key, line);
	out_printf(out, "0x%llx</a>.", table_number(lines, line, "address"));
	lead_detail(out);
	out_puts(out, "Thread ");
	put_party(out, table_get(lines, line, "accesses")->parts, "writer", "writes");
	out_puts(out, ", while thread ");
	put_party(out, table_get(lines, line, "accesses")->parts, "other", "uses");
	out_puts(out, ". Of the line's ");
	html_count(out, table_number(lines, line, "samples"));
	out_puts(out, is_proven ? " samples, " : " samples, none");
	if (is_proven)
		html_count(out, table_number(lines, line, "hitm_samples"));
	out_puts(out, " found it modified in another core's cache.");
	lead_end(out);
}

static void say_losses(struct out *out, const struct profile *profile)
{
	char *clauses = losses_describe(profile), *text;

	if (!clauses) {
		lead_begin(out, "quiet", "Loss of records");
		out_puts(out, "No loss was recorded.");
		lead_detail(out);
		out_puts(out, "Nothing was lost, rejected, throttled or damaged.");
		lead_end(out);
		return;
	}
	*clauses = toupper(*clauses);
	text = easprintf("%s.", clauses);
	if (losses_lead(profile))
		lead_losses(out, "bad", "The capture is incomplete.", text);
	else
		lead_losses(out, "plain", "Little was lost.", text);
	free(clauses);
	free(text);
}

static void say_findings(struct out *out, const struct profile *profile,
			 const struct advice_list *advice)
{
	struct lead lead = { out, profile, profile_main_event(profile) };
	const struct row *function = hottest(&lead, TABLE_functions, "symbol");

	if (!profile->nr_events) {
		lead_begin(out, "bad", "No samples");
		out_puts(out, "There is nothing to report.");
		lead_detail(out);
		out_puts(out, "The capture has no samples, or none passed the filters.");
		lead_end(out);
		return;
	}
	lead.by_cycles = profile->events[lead.event].total.cycles && !profile->by_events;
	if (advice->costliest.row)
		say_data(&lead, advice->costliest.table, advice->costliest.row);
	if (!say_unnamed_code(&lead, function) && !advice->nr)
		say_function(&lead, function);
	if (!advice->nr)
		say_sharing(&lead);
}

void html_lead_profile(struct page *page, const struct profile *profile,
		       const struct advice_list *advice, bool is_layout)
{
	if (losses_lead(profile))
		say_losses(page->out, profile);
	lead_advice(page->out, profile, advice);
	if (!is_layout)
		say_findings(page->out, profile, advice);
	if (!losses_lead(profile))
		say_losses(page->out, profile);
}
