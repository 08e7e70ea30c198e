// SPDX-License-Identifier: GPL-2.0
#include "advice/advice.h"
#include "cmd/command.h"
#include "output/annotation.h"
#include "output/page.h"
#include "output/stacks.h"
#include "output/terminal.h"
#include "tables/collector.h"
#include "util/diag.h"

/* A page has so many lines or instructions on each side of a sampled one. */
#define PAGE_CONTEXT	25

static void print_page(const struct options *options, struct out *out,
		       const struct profile *profile, const struct advice_list *advice,
		       const struct reader *reader)
{
	static const struct page_ops *const pages[] = {
		[STYLE_TEXT] = &text_page,
		[STYLE_JSON] = &json_page,
		[STYLE_HTML] = &html_page,
	};
	struct page page = {
		.ops = pages[options->style],
		.out = out,
		.top = options->top,
		.by_events = options->by_events,
		.filter = &options->source.filter,
	};

	if (options->style == STYLE_TEXT)
		page.width = terminal_width(out);
	if (options->style == STYLE_TEXT && !options->no_pager)
		pager_start(out);
	page.ops->begin(&page, options->source.path);
	if (options->style == STYLE_HTML)
		html_lead_profile(&page, profile, advice, options->type);
	else
		page_lead_profile(&page, profile, advice);
	if (advice->proposals.columns && page.ops->data)
		page.ops->data(&page, &advice->proposals);
	else if (advice->proposals.columns && options->type)
		page.ops->table(&page, &advice->proposals);
	page_profile(&page, profile);
	if (options->with_source)
		html_annotations(&page, profile);
	if (!options->type)
		page_books(&page, &reader->books);
	page.ops->end(&page);
}

static unsigned int purpose_of(const struct options *options)
{
	if (options->style == STYLE_FOLDED && options->type)
		die("--type and --folded cannot be used together");
	if (options->with_source && (options->style != STYLE_HTML || options->type))
		die("--with-source needs --html, without --type; for text, use pebsdump annotate");
	if (options->annotate.trees.nr && !options->with_source)
		die("--source needs --html --with-source, as no other report has source code");
	if (options->style == STYLE_FOLDED)
		return FOR_FOLDED;
	if (options->type)
		return FOR_LAYOUT;
	return FOR_REPORT | (options->style == STYLE_HTML ? FOR_HTML : 0) |
	       (options->with_source ? FOR_ANNOTATE : 0);
}

static int check_layout(const struct profile *profile, const char *type)
{
	bool has_types = false;

	if (profile->tables[TABLE_layout].nr)
		return 0;
	for (size_t i = 0; i < profile->nr_events; i++)
		has_types |= !!profile->events[i].nr_typed;
	return pr_err("--type: no sample is known to touch a struct called \"%s\"; %s", type,
		      has_types ? "the table of members has the names" :
				  "types need data addresses, and programs with debug information");
}

int cmd_report(const struct options *options, struct out *out)
{
	struct advice_list advice = {};
	struct annotate_options annotate = {
		.trees = options->annotate.trees,
		.context = options->top == TOP_ALL ? CONTEXT_ALL : PAGE_CONTEXT,
		.with_asm = true,
	};
	struct collector_options wanted = {
		purpose_of(options), options->top, options->by_events, options->type,
		options->style == STYLE_FOLDED ? NULL : advice_review, &advice, &annotate,
	};
	struct reading reading;
	struct source *source = &reading.source;
	struct profile profile;

	profile_init(&profile);
	profile_read(&profile, &reading, &options->source, &wanted);
	if (!source->failed && options->type)
		source->failed = check_layout(&profile, options->type);
	/* A page shows the messages, so it must wait for them.  Text is followed by them. */
	if (options->style == STYLE_HTML)
		source_summarize(source);
	if (!source->failed && options->style == STYLE_FOLDED)
		folded_print(out, &profile, !options->by_events);
	else if (!source->failed)
		print_page(options, out, &profile, &advice, &source->reader);
	out_flush(out);
	if (options->style != STYLE_HTML)
		source_summarize(source);
	advice_free(&advice);
	profile_free(&profile);
	return source_close(source);
}
