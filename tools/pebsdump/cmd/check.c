// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <unistd.h>

#include "cmd/command.h"
#include "output/page.h"
#include "records/fill.h"
#include "util/diag.h"

#define RECORD_BYTES_SHOWN	256

struct check {
	struct consumer consumer;
	struct page page;
	const char *path;
	bool has_begun;
	unsigned int warned;
};

/* Put off until there is something to say: unreadable input prints nothing. */
static void begin(struct check *check)
{
	if (check->has_begun)
		return;
	check->has_begun = true;
	check->page.ops->begin(&check->page, check->path);
	check->page.ops->begin_findings(&check->page);
}

static void print_finding(struct check *check, const struct finding *finding)
{
	begin(check);
	check->page.ops->finding(&check->page, finding);
}

static void print_damage(struct consumer *consumer, const struct damage *damage)
{
	struct finding finding = {
		.offset = damage->offset,
		.kind = "damage",
		.reason = damage->rule,
		.bytes = damage->bytes,
		.nr_bytes = damage->nr_bytes,
	};

	print_finding(container_of(consumer, struct check, consumer), &finding);
}

/* A warning is likely to hold for every record, so each is given once. */
static void print_record(struct consumer *consumer, const struct record *record)
{
	struct check *check = container_of(consumer, struct check, consumer);
	const struct hardware *hw = record->hardware;
	struct finding finding = {
		.offset = record->value[FIELD_OFFSET].n,
		.kind = "warning",
		.event = record_name(record, FIELD_EVENT),
	};

	for (int warning = 0; warning < NR_WARNINGS; warning++) {
		finding.reason = hardware_warning(warning)->str;
		if (hw->warnings & ~check->warned & BIT(warning))
			print_finding(check, &finding);
	}
	check->warned |= hw->warnings;

	if (record_has(record, FIELD_REASON)) {
		finding.kind = "rejected";
		finding.reason = record->value[FIELD_REASON].name->str;
		finding.bytes = hw->record.data;
		finding.nr_bytes = min_u64(hw->record.size, RECORD_BYTES_SHOWN);
		print_finding(check, &finding);
	}
}

static void flush_output(struct consumer *consumer)
{
	out_flush(container_of(consumer, struct check, consumer)->page.out);
}

static void conclude(struct page *page, const struct source *source)
{
	struct summary summary = books_summary(&source->reader.books);
	bool damage = source->reader.problems.nr_damaged;
	char text[256];

	snprintf(text, sizeof(text),
		 "%s: %llu records, %llu repaired, %llu rejected, %llu damaged places",
		 damage		  ? "damaged" :
		 summary.rejected ? "rejected records" :
				    "sound",
		 summary.records, summary.repaired, summary.rejected,
		 source->reader.problems.nr_damaged);
	if (!summary.records && summary.samples)
		snprintf(text, sizeof(text),
			 "%s: %llu samples, none with a raw PEBS record (perf record -R adds them), %llu damaged places",
			 damage ? "damaged" : "sound", summary.samples,
			 source->reader.problems.nr_damaged);
	page->ops->conclude(page, "summary", text);
}

int cmd_check(const struct options *options, struct out *out)
{
	struct check check = {
		.consumer = {
			.problems_only = true,
			.record = print_record,
			.damage = print_damage,
			.idle = flush_output,
		},
		.page.ops = options->style == STYLE_JSON ? &json_page : &text_page,
		.page.out = out,
		.path = options->source.path,
	};
	struct page *page = &check.page;
	struct source source;

	if (!source_open(&source, &options->source, &check.consumer) &&
	    !source_read(&source)) {
		begin(&check);
		page->ops->end_findings(page);
		page_books(page, &source.reader.books);
		conclude(page, &source);
	}
	if (check.has_begun)
		page->ops->end(page);
	out_flush(out);
	source_summarize(&source);
	return source_close(&source);
}
