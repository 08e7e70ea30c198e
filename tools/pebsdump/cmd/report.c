// SPDX-License-Identifier: GPL-2.0
#include "cmd/command.h"
#include "output/page.h"
#include "output/stacks.h"
#include "tables/collector.h"
#include "util/diag.h"

struct report {
	struct consumer consumer;
	struct collector collector;
};

static void add_record(struct consumer *consumer, const struct record *record)
{
	collector_add(&container_of(consumer, struct report, consumer)->collector, record);
}

static void print_page(const struct options *options, struct out *out,
		       const struct profile *profile, const struct reader *reader)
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
	};

	page.ops->begin(&page, options->source.path);
	if (options->style == STYLE_HTML)
		html_lead_profile(&page, profile, options->type);
	else
		page_lead_profile(&page, profile);
	if (options->type) {
		page_layout(&page, profile);
	} else {
		page_profile(&page, profile);
		page_books(&page, &reader->books);
	}
	page.ops->end(&page);
}

int cmd_report(const struct options *options, struct out *out)
{
	struct collector_options wanted = {
		.top = options->top,
		.by_events = options->by_events,
		.type = options->type,
		.names = options->style != STYLE_FOLDED,
		.tables = options->style != STYLE_FOLDED && !options->type,
		.pictures = options->style == STYLE_HTML && !options->type,
		.stacks = options->style == STYLE_FOLDED,
	};
	struct report report = {
		.consumer = { .any_order = true, .members = true, .record = add_record },
	};
	struct profile profile;
	struct source source;

	if (options->type && wanted.stacks)
		die("--type and --folded cannot be used together");
	profile_init(&profile);
	collector_init(&report.collector, &profile, &wanted);
	report.consumer.fields = collector_fields(&report.collector);
	if (!source_open(&source, &options->source, &report.consumer) && !source_read(&source))
		collector_finish(&report.collector, &source);
	collector_free(&report.collector);

	if (!source.failed && options->type && !profile.layout.nr) {
		pr_err("--type: no sample is known to touch a struct called \"%s\"; %s",
		       options->type, profile.members.nr ?
		       "the table of members has the names" :
		       "types need data addresses, and programs with debug information");
		source.failed = true;
	}
	if (!source.failed && wanted.stacks)
		folded_print(out, &profile, !options->by_events);
	else if (!source.failed)
		print_page(options, out, &profile, &source.reader);
	out_flush(out);
	source_summarize(&source);
	profile_free(&profile);
	return source_close(&source);
}
