// SPDX-License-Identifier: GPL-2.0
#include "cmd/command.h"
#include "output/page.h"
#include "tables/collector.h"
#include "tables/diff.h"
#include "util/diag.h"

struct reading {
	struct consumer consumer;
	struct collector collector;
};

static void add_record(struct consumer *consumer, const struct record *record)
{
	collector_add(&container_of(consumer, struct reading, consumer)->collector, record);
}

static int read_profile(struct source_options options, const char *path, struct profile *profile,
			struct losses *losses)
{
	struct reading reading = {
		.consumer = { .any_order = true, .members = true, .record = add_record },
	};
	struct source source;

	options.path = path;
	diag_set_input(strcmp(path, "-") ? path : "standard input");
	collector_init(&reading.collector, profile,
		       &(struct collector_options){ .top = TOP_ALL, .names = true });
	reading.consumer.fields = collector_fields(&reading.collector);
	if (!source_open(&source, &options, &reading.consumer) && !source_read(&source))
		collector_finish(&reading.collector);
	collector_free(&reading.collector);
	source_summarize(&source);
	losses->summary = books_summary(&source.reader.books);
	losses->nr_damaged = source.reader.problems.nr_damaged;
	for (size_t i = 0; i < profile->nr_notes; i++)
		pr_notice("%s", profile->notes[i].text);
	return source_close(&source);
}

/* The same name, or else the same code: the period is often part of a name. */
static bool find_partner(const struct profile *in, const struct profile_event *event, u32 *index,
			 const bool *taken)
{
	for (int by_code = 0; by_code < 2; by_code++) {
		for (*index = 0; *index < in->nr_events; ++*index) {
			const struct profile_event *other = &in->events[*index];

			if (other->total.samples && !taken[*index] &&
			    (by_code ? other->code == event->code :
				       !strcmp(other->name->str, event->name->str)))
				return true;
		}
	}
	return false;
}

static void note_one_sided(const char *const paths[2], const char *what, bool old, bool new)
{
	if (old != new)
		pr_notice("only %s has %s, so they are not compared", paths[new], what);
}

static void compare(struct diff *diff, const struct profile profiles[2],
		    const char *const paths[2], const struct options *options)
{
	const struct profile *old = &profiles[0], *new = &profiles[1];
	bool *taken = ezalloc(new->nr_events + 1);
	size_t top = options->top;
	u32 events[2];

	if (options->style == STYLE_HTML && old->nr_events)
		top = max_u64(top, PAGE_ROWS / old->nr_events);
	for (events[0] = 0; events[0] < old->nr_events; events[0]++) {
		const struct profile_event *event = &old->events[events[0]];

		if (!event->total.samples)
			continue;
		if (!find_partner(new, event, &events[1], taken)) {
			pr_notice("only %s has samples of %s", paths[0], event->name->str);
			continue;
		}
		taken[events[1]] = true;
		diff_add_event(diff, profiles, events, top, options->by_events);
	}
	for (size_t i = 0; i < new->nr_events; i++)
		if (new->events[i].total.samples && !taken[i])
			pr_notice("only %s has samples of %s", paths[1], new->events[i].name->str);
	note_one_sided(paths, "types", old->members.nr, new->members.nr);
	note_one_sided(paths, "allocation sites", old->allocations.nr, new->allocations.nr);
	free(taken);
}

static void print_page(const struct options *options, struct out *out, const struct diff *diff,
		       const char *const paths[2], const struct losses losses[2])
{
	struct page page = { .out = out, .top = options->top, .by_events = options->by_events };

	if (options->style == STYLE_HTML) {
		char *subject = easprintf("%s → %s", paths[0], paths[1]);

		page.ops = &html_page;
		page.ops->begin(&page, subject);
		free(subject);
		html_lead_diff(&page, diff);
		for (int side = 0; side < 2; side++)
			html_lead_losses(&page, paths[side], &losses[side]);
	} else {
		page.ops = options->style == STYLE_JSON ? &json_page : &text_page;
		page.ops->begin(&page, NULL);
	}
	page_diff(&page, diff);
	page.ops->end(&page);
}

int cmd_diff(const struct options *options, struct out *out)
{
	const char *const paths[2] = { options->baseline, options->source.path };
	struct profile profiles[2];
	struct losses losses[2];
	int status = STATUS_SOUND;
	struct diff diff;

	diff_init(&diff);
	for (int side = 0; side < 2; side++) {
		profile_init(&profiles[side]);
		if (status != STATUS_FAILED)
			status = max_u64(status, read_profile(options->source, paths[side],
							      &profiles[side], &losses[side]));
	}
	diag_set_input(NULL);
	if (status != STATUS_FAILED)
		compare(&diff, profiles, paths, options);
	if (status != STATUS_FAILED && !diff.events.nr) {
		pr_err("the captures have no sampled event in common");
		status = STATUS_FAILED;
	}
	if (status != STATUS_FAILED)
		print_page(options, out, &diff, paths, losses);
	diff_free(&diff);
	profile_free(&profiles[0]);
	profile_free(&profiles[1]);
	return status;
}
