// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "cmd/command.h"
#include "output/page.h"
#include "tables/collector.h"
#include "tables/diff.h"
#include "util/diag.h"

static int read_profile(const struct options *options, const char *path, struct profile *profile)
{
	struct collector_options wanted = { FOR_DIFF, TOP_ALL, options->by_events };
	struct source_options input = options->source;
	struct reading reading;

	input.path = path;
	input.is_last &= path != options->baseline;
	diag_set_input(strcmp(path, "-") ? path : "standard input");
	profile_read(profile, &reading, &input, &wanted);
	source_summarize(&reading.source);
	for (size_t i = 0; i < profile->nr_notes; i++)
		pr_notice("%s", profile->notes[i].text);
	return source_close(&reading.source);
}

static void print_page(const struct options *options, struct out *out, const struct diff *diff)
{
	struct page page = {
		.out = out,
		.top = options->top,
		.by_events = options->by_events,
		.filter = &options->source.filter,
	};

	if (options->style == STYLE_HTML) {
		char *subject = easprintf("%s → %s", diff->paths[0], diff->paths[1]);

		page.ops = &html_page;
		page.ops->begin(&page, subject);
		free(subject);
		html_lead_diff(&page, diff);
	} else {
		page.ops = options->style == STYLE_JSON ? &json_page : &text_page;
		page.ops->begin(&page, NULL);
		page_lead_diff(&page, diff);
	}
	page_diff(&page, diff);
	page.ops->end(&page);
}

/* For --fail-above.  @limit is a fraction of each old total. */
static int judge(const struct diff *diff, double limit, int status)
{
	const struct changes *totals = &diff->tables[TABLE_totals];

	if (!diff->is_comparable) {
		pr_notice("--fail-above: the captures cannot be compared, as samples are missing");
		return STATUS_INCOMPARABLE;
	}
	for (size_t i = 0; i < totals->nr; i++) {
		const struct change *total = &totals->list[i];
		double old = change_amount(total, 0), bar = fmax(limit * old, total->noise);

		if (total->difference > bar) {
			pr_notice("--fail-above: the %s of %s rose by %.1f%%",
				  total->by_cycles ? "cycles" : "events", total->event->str,
				  100 * total->difference / old);
			status = STATUS_WORSE;
		} else if (status != STATUS_WORSE && losses_lead(&diff->profiles[1]) &&
			   total->difference + total->hidden[1] > bar) {
			pr_notice("--fail-above: the samples that %s lacks could hide a rise of %s",
				  diff->paths[1], total->event->str);
			status = STATUS_INCOMPARABLE;
		}
	}
	return status;
}

static int compare(const struct options *options, struct out *out,
		   const struct profile profiles[2], const char *const paths[2], int status)
{
	size_t top = options->top;
	struct diff diff;

	if (options->style == STYLE_HTML && profiles[0].nr_events)
		top = max_u64(top, PAGE_ROWS / profiles[0].nr_events);
	diff_compare(&diff, profiles, paths, top);
	if (!diff.tables[TABLE_totals].nr) {
		pr_err("the captures have no sampled event in common");
		status = STATUS_FAILED;
	} else {
		print_page(options, out, &diff);
		out_flush(out);
		if (options->has_limit)
			status = judge(&diff, options->limit, status);
	}
	diff_free(&diff);
	return status;
}

int cmd_diff(const struct options *options, struct out *out)
{
	const char *const paths[2] = { options->baseline, options->source.path };
	struct profile profiles[2];
	int status = STATUS_SOUND;

	for (int side = 0; side < 2; side++) {
		profile_init(&profiles[side]);
		if (status != STATUS_FAILED)
			status = max_u64(status,
					 read_profile(options, paths[side], &profiles[side]));
	}
	diag_set_input(NULL);
	if (status != STATUS_FAILED)
		status = compare(options, out, profiles, paths, status);
	profile_free(&profiles[0]);
	profile_free(&profiles[1]);
	return status;
}
