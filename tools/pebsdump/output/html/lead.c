// SPDX-License-Identifier: GPL-2.0
/* What the leads of a report and of a diff have in common. */
#include "output/html/lead.h"

void lead_begin(struct out *out, const char *tone, const char *topic)
{
	out_printf(out, "<article class=\"%s\"><h2>%s</h2>\n<p class=\"headline\">", tone, topic);
}

void lead_detail(struct out *out)
{
	out_puts(out, "</p>\n<p>");
}

void lead_end(struct out *out)
{
	out_puts(out, "</p></article>\n");
}

/* Opens a link.  Without scripts it goes to the table, and with them to the row. */
void lead_link(struct out *out, const char *table, size_t row)
{
	out_printf(out, "<a href=\"#%s\" data-row=\"%zu\">", table, row);
}

void lead_member(struct out *out, const struct name *type, const struct name *member)
{
	html_element(out, "", type, member ? "." : "");
	html_element(out, "", member, "");
}

/* Rounding must not turn something into nothing, or nearly all into all. */
void lead_percent(struct out *out, double part, double whole)
{
	double percent = whole ? 100 * part / whole : 0;

	if (percent > 0 && percent < 0.1)
		out_puts(out, "under 0.1%");
	else if (percent > 99.5 && percent < 100)
		out_puts(out, "over 99%");
	else
		out_printf(out, "%.*f%%", percent > 0 && percent < 9.95, percent);
}

static void put_loss(struct out *out, const char *what, u64 nr)
{
	if (!nr)
		return;
	out_printf(out, " %s: ", what);
	html_count(out, nr);
	out_puts(out, ".");
}

/* @capture is a path if there are two to tell apart, or else NULL. */
void html_lead_losses(struct page *page, const char *capture, const struct losses *losses)
{
	const struct summary *summary = &losses->summary;
	bool is_whole = !summary->lost && !summary->rejected && !summary->gaps &&
			!summary->throttled && !losses->nr_damaged;
	struct name name = name_of(capture ?: "");
	struct out *out = page->out;

	if (capture && is_whole)
		return;
	lead_begin(out, is_whole ? "quiet" : "bad", "Loss of records");
	if (is_whole)
		out_puts(out, "No loss was recorded.");
	else if (capture)
		html_element(out, "<code>", &name, "</code> is incomplete.");
	else
		out_puts(out, "The capture is incomplete.");
	lead_detail(out);
	put_loss(out, "Samples lost", summary->lost);
	put_loss(out, "Records rejected", summary->rejected);
	put_loss(out, "Losses of unknown size", summary->gaps);
	put_loss(out, "Times that sampling was throttled", summary->throttled);
	put_loss(out, "Damaged places in the file", losses->nr_damaged);
	if (is_whole)
		out_puts(out, "Nothing was lost, rejected, throttled or damaged.");
	else
		out_puts(out, " Counts may be low; <code>pebsdump check</code> has the details.");
	lead_end(out);
}
