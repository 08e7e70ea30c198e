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

void lead_percent(struct out *out, double part, double whole)
{
	struct prose p = {};

	prose_percent(&p, part, whole);
	out_puts(out, p.text);
	free(p.text);
}

void lead_losses(struct out *out, const char *tone, const char *headline, const char *text)
{
	struct name name = name_of(text);

	lead_begin(out, tone, "Loss of records");
	out_puts(out, headline);
	lead_detail(out);
	html_long_text(out, &name);
	out_puts(out, " <code>pebsdump check</code> has the details.");
	lead_end(out);
}
