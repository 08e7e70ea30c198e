// SPDX-License-Identifier: GPL-2.0
#include "analysis/collector.h"
#include "cmd/command.h"
#include "output/page.h"

struct report {
	struct consumer consumer;
	struct collector collector;
};

static void add_record(struct consumer *consumer, const struct record *record)
{
	collector_add(&container_of(consumer, struct report, consumer)->collector, record);
}

static void print_page(const struct options *options, struct out *out,
		       const struct profile *profile, const struct books *books)
{
	static const struct page_ops *const pages[] = {
		[STYLE_TEXT] = &text_page,
		[STYLE_JSON] = &json_page,
		[STYLE_HTML] = &html_page,
	};
	struct page page = { .ops = pages[options->style], .out = out };

	page.ops->begin(&page, options->source.path);
	page_profile(&page, profile);
	page_books(&page, books);
	page.ops->end(&page);
}

int cmd_report(const struct options *options, struct out *out)
{
	struct collector_options wanted = {
		.top = options->top,
		.tables = options->style != STYLE_FOLDED,
		.pictures = options->style == STYLE_HTML,
		.stacks = options->style == STYLE_FOLDED,
	};
	struct report report = {
		.consumer = { .any_order = true, .members = true, .record = add_record },
	};
	struct profile profile;
	struct source source;

	profile_init(&profile);
	collector_init(&report.collector, &profile, &wanted);
	report.consumer.fields = collector_fields(&report.collector);
	if (!source_open(&source, &options->source, &report.consumer) && !source_read(&source))
		collector_finish(&report.collector);
	collector_free(&report.collector);

	if (!source.failed && wanted.stacks)
		folded_print(out, &profile);
	else if (!source.failed)
		print_page(options, out, &profile, &source.reader.books);
	out_flush(out);
	source_summarize(&source);
	profile_free(&profile);
	return source_close(&source);
}
