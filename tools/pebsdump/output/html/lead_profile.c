// SPDX-License-Identifier: GPL-2.0
/* The findings of a report: the costliest member and function, and the worst shared line. */
#include <ctype.h>

#include "output/html/lead.h"

struct lead {
	struct out *out;
	const struct profile *profile;
	u32 event;	/* the one that is spoken of */
	bool by_cycles;
};

/* The event with the most cycles, or else samples.  The page opens on the same one. */
static u32 main_event(const struct profile *profile)
{
	u32 best = 0;

	for (u32 i = 1; i < profile->nr_events; i++) {
		const struct tally *a = &profile->events[i].total;
		const struct tally *b = &profile->events[best].total;

		if ((cmp_u64(a->cycles, b->cycles) ?: cmp_u64(a->samples, b->samples)) > 0)
			best = i;
	}
	return best;
}

/* A scalar or a stack slot is in the table of members too, but is no member. */
static const struct row *hottest(const struct lead *lead, enum facet facet)
{
	const struct rows *rows = profile_facet(lead->profile, facet);

	for (size_t i = 0; i < rows->nr; i++) {
		const struct row *row = &rows->list[i];

		if (row->event == lead->event && (facet != FACET_MEMBER || row->member) &&
		    !tally_is_thin(&row->tally, lead->profile->by_events))
			return row;
	}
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

static void put_row(const struct lead *lead, enum facet facet, const struct row *row)
{
	struct out *out = lead->out;

	lead_link(out, facet_keys[facet], row - profile_facet(lead->profile, facet)->list);
	if (facet == FACET_MEMBER)
		lead_member(out, row->type, row->member);
	else if (row->symbol)
		html_text(out, row->symbol);
	else
		out_printf(out, "0x%llx", row->address);
	out_puts(out, "</a>");
	put_place(out, row->file, row->line);
}

static void put_headline(const struct lead *lead, enum facet facet, const struct row *row)
{
	const struct tally *total = &lead->profile->events[lead->event].total;

	put_row(lead, facet, row);
	out_puts(lead->out, lead->by_cycles ? " takes " : " has ");
	if (lead->by_cycles)
		lead_percent(lead->out, row->tally.cycles, total->cycles);
	else
		lead_percent(lead->out, row->tally.period, total->period);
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

static bool put_companion(const struct lead *lead, enum facet facet, const struct row *row,
			  enum facet wanted, const char *words)
{
	const struct row *companion = profile_companion(lead->profile, facet, row, wanted);

	if (!companion)
		return false;
	out_puts(lead->out, words);
	put_row(lead, wanted, companion);
	out_puts(lead->out, ".");
	return true;
}

static void say_member(const struct lead *lead)
{
	const struct row *row = hottest(lead, FACET_MEMBER);

	if (!row)
		return;
	lead_begin(lead->out, "hot", lead->by_cycles ? "Costliest member" : "Busiest member");
	put_headline(lead, FACET_MEMBER, row);
	put_cost(lead->out, row);
	if (!put_companion(lead, FACET_MEMBER, row, FACET_LINE, " It is used mostly by "))
		put_companion(lead, FACET_MEMBER, row, FACET_FUNCTION, " It is used mostly by ");
	put_companion(lead, FACET_MEMBER, row, FACET_SITE, " The objects come mostly from ");
	lead_end(lead->out);
}

static void say_function(const struct lead *lead)
{
	const struct row *row = hottest(lead, FACET_FUNCTION);

	if (!row) {
		if (!lead->profile->functions.nr)
			return;
		lead_begin(lead->out, "plain", "Functions");
		out_puts(lead->out, "No function has enough samples to stand out.");
		lead_detail(lead->out);
		out_puts(lead->out, "Record for longer. <a href=\"#functions\">The table</a> has them all.");
		lead_end(lead->out);
		return;
	}
	lead_begin(lead->out, "hot", lead->by_cycles ? "Costliest function" : "Busiest function");
	put_headline(lead, FACET_FUNCTION, row);
	put_cost(lead->out, row);
	if (!put_companion(lead, FACET_FUNCTION, row, FACET_MEMBER, " Most of that goes to "))
		put_companion(lead, FACET_FUNCTION, row, FACET_LINE, " Most of that is in ");
	lead_end(lead->out);
}

/* What one thread did most at one byte of the line. */
static void put_party(struct out *out, const struct shared_line *line, u32 tid, u8 byte)
{
	const struct shared_access *top = NULL;
	const struct source_frame *outer;

	for (size_t i = 0; i < line->nr_accesses; i++) {
		const struct shared_access *access = &line->accesses[i];

		if (access->row.tid == tid && access->row.offset == byte &&
		    (!top || access->row.tally.samples > top->row.tally.samples))
			top = access;
	}
	if (top && top->row.member) {
		out_puts(out, "<code>");
		lead_member(out, top->row.type, top->row.member);
		out_puts(out, "</code> at ");
	}
	out_printf(out, "byte %u", byte);
	outer = top ? &top->frames[top->nr_frames - 1] : NULL;
	if (outer && outer->function) {
		html_element(out, " in <code>", outer->function, "</code>");
		put_place(out, outer->file, outer->line);
	}
}

/* The lines are ranked by samples.  True sharing is spoken of only for want of false. */
static void say_sharing(const struct lead *lead)
{
	const struct shared_line *lines = lead->profile->shared_lines, *line = lines;
	struct out *out = lead->out;

	if (!lines)
		return;
	for (size_t i = lead->profile->nr_shared_lines; i--;)
		if (!lines[i].is_true)
			line = &lines[i];
	lead_begin(out, line->is_true ? "plain" : "hot",
		   line->is_true ? "Busiest shared line" : "Worst false sharing");
	out_printf(out, "Two threads use %s bytes of the cache line at ",
		   line->is_true ? "the same" : "different");
	lead_link(out, "shared_lines", line - lines);
	out_printf(out, "0x%llx</a>.", line->row.address);
	lead_detail(out);
	out_printf(out, "Thread %d writes ", line->writer);
	put_party(out, line, line->writer, line->writer_byte);
	out_printf(out, ", while thread %d uses ", line->other);
	put_party(out, line, line->other, line->other_byte);
	out_puts(out, ". The line has ");
	html_count(out, line->row.tally.samples);
	out_puts(out, " samples.");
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

static void say_findings(struct out *out, const struct profile *profile)
{
	struct lead lead = { out, profile, main_event(profile) };

	if (!profile->nr_events) {
		lead_begin(out, "bad", "No samples");
		out_puts(out, "There is nothing to report.");
		lead_detail(out);
		out_puts(out, "The capture has no samples, or none passed the filters.");
		lead_end(out);
		return;
	}
	lead.by_cycles = profile->events[lead.event].total.cycles && !profile->by_events;
	say_member(&lead);
	say_function(&lead);
	say_sharing(&lead);
}

void html_lead_profile(struct page *page, const struct profile *profile, bool only_losses)
{
	if (losses_lead(profile))
		say_losses(page->out, profile);
	if (!only_losses)
		say_findings(page->out, profile);
	if (!losses_lead(profile))
		say_losses(page->out, profile);
}
