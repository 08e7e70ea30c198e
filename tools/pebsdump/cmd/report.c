// SPDX-License-Identifier: GPL-2.0
#include "cmd/command.h"
#include "report/folded.h"
#include "report/profile.h"

struct report {
	struct consumer consumer;
	struct profile profile;
	struct folded folded;
};

/* A rejected record belongs to no event: it is in the books, and only there. */
static void add_to_profile(struct consumer *consumer,
			   const struct record *record)
{
	if (!record_has(record, FIELD_REASON))
		profile_add(&container_of(consumer, struct report, consumer)
				     ->profile,
			    record);
}

static void add_to_stacks(struct consumer *consumer,
			  const struct record *record)
{
	if (!record_has(record, FIELD_REASON))
		folded_add(&container_of(consumer, struct report, consumer)
				    ->folded,
			   record);
}

static int report_stacks(const struct options *options, struct out *out)
{
	struct report report = {
		.consumer = { .fields = F(COMM) | F(SYMBOL),
			      .any_order = true,
			      .record = add_to_stacks },
	};
	struct source source;

	folded_init(&report.folded);
	if (!source_open(&source, &options->source, &report.consumer) &&
	    !source_read(&source)) {
		folded_print(&report.folded, out);
		source_summarize(&source);
	}
	folded_free(&report.folded);
	return source_close(&source);
}

static void print_page(struct page *page, struct profile *profile,
		       struct source *source)
{
	page->ops->begin(page, source->options->path);
	profile_print(profile, page);
	books_print(&source->books, page);
	page->ops->end(page);
	out_flush(page->out);
	source_summarize(source);
}

int cmd_report(const struct options *options, struct out *out)
{
	static const struct page_ops *const pages[] = {
		[STYLE_TEXT] = &text_page,
		[STYLE_JSON] = &json_page,
		[STYLE_HTML] = &html_page,
	};
	struct report report = {
		.consumer = { .fields = F(SYMBOL) | FIELDS_DATA | F(LATENCY),
			      .any_order = true,
			      .record = add_to_profile },
	};
	struct page page = { .out = out };
	struct source source;

	if (options->style == STYLE_FOLDED)
		return report_stacks(options, out);

	page.ops = pages[options->style];
	profile_init(&report.profile, options->top, page.ops->heat_map);
	if (!source_open(&source, &options->source, &report.consumer) &&
	    !source_read(&source))
		print_page(&page, &report.profile, &source);
	profile_free(&report.profile);
	return source_close(&source);
}
