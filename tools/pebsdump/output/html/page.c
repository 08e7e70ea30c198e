// SPDX-License-Identifier: GPL-2.0
/* A summary as one HTML page, which fetches nothing: assets/page.html, filled in. */
#include "output/html/assets.h"
#include "output/html/html.h"
#include "util/diag.h"

/* Further messages are folded away. */
#define MESSAGES_SHOWN	3

static bool take_marker(struct html *html, const char *marker)
{
	bool found = !strncmp(html->rest, marker, strlen(marker));

	if (found)
		html->rest += strlen(marker);
	return found;
}

/* Copy the template up to its next "{{more}}", which is ours to write, or to its end. */
static void advance(struct page *page)
{
	struct html *html = page->html;
	struct out *out = page->out;
	const char *marker;

	while ((marker = strstr(html->rest, "{{"))) {
		out_write(out, html->rest, marker - html->rest);
		html->rest = marker + 2;
		if (take_marker(html, "subject}}"))
			html_text(out, html->subject);
		else if (take_marker(html, "style}}"))
			out_puts(out, (const char *)html_style);
		else if (take_marker(html, "script}}"))
			out_puts(out, (const char *)html_script);
		else if (take_marker(html, "hash}}"))
			out_puts(out, (const char *)html_script_hash);
		else if (take_marker(html, "more}}"))
			return;
	}
	out_puts(out, html->rest);
}

static void put_filters(struct out *out, const struct filter *filter)
{
	if (!filter->nr_options)
		return;
	out_puts(out, "<p id=\"filters\">This page has only the samples that pass");
	for (size_t i = 0; i < filter->nr_options; i++) {
		struct name option = name_of(filter->options[i]);

		out_puts(out, " <code>");
		html_long_text(out, &option);
		out_puts(out, "</code>");
	}
	out_puts(out, "</p>\n");
}

static void put_messages(struct out *out)
{
	const char *text;
	size_t nr;

	for (nr = 0; (text = diag_recall(nr)); nr++) {
		struct name message = name_of(text);

		if (nr == MESSAGES_SHOWN)
			out_puts(out, "<details><summary>More messages</summary>\n");
		out_puts(out, "<p>");
		html_long_text(out, &message);
		out_puts(out, "</p>\n");
	}
	if (nr > MESSAGES_SHOWN)
		out_puts(out, "</details>\n");
}

/* What qualifies the findings stands above them. */
static void put_warnings(struct page *page)
{
	if (!page->filter->nr_options && !diag_recall(0))
		return;
	out_puts(page->out, "<div id=\"warnings\">\n");
	put_filters(page->out, page->filter);
	put_messages(page->out);
	out_puts(page->out, "</div>\n");
}

/* This stops where the lead goes.  All messages must have been printed. */
static void html_begin(struct page *page, const char *subject)
{
	page->html = ezalloc(sizeof(*page->html));
	page->html->rest = (const char *)html_template;
	page->html->subject = name_copy(subject, NAME_LIMIT);
	data_names_init(&page->html->names);
	advance(page);
	put_warnings(page);
	advance(page);
}

static void end_lead(struct page *page)
{
	if (!page->html->has_lead_ended)
		advance(page);
	page->html->has_lead_ended = true;
}

static void html_table(struct page *page, const struct table *table)
{
	end_lead(page);
	still_table(page->out, table, table->ranked ? page->top : TOP_ALL);
	if (!table->upright)
		data_table(page, table);
}

static void html_cube(struct page *page, const struct profile *profile)
{
	still_pictures(page->out, profile);
	data_cube(page, profile);
}

static void html_conclude(struct page *page, const char *key __maybe_unused, const char *text)
{
	struct name name = name_of(text);

	end_lead(page);
	html_element(page->out, "<p class=\"note\">", &name, "</p>\n");
}

static void html_end(struct page *page)
{
	end_lead(page);
	data_end(page);
	advance(page);
	data_names_free(&page->html->names);
	free(page->html->subject);
	free(page->html);
}

const struct page_ops html_page = {
	.begin = html_begin,
	.table = html_table,
	.data = data_table,
	.cube = html_cube,
	.conclude = html_conclude,
	.end = html_end,
};
