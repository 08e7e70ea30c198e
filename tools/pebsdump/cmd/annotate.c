// SPDX-License-Identifier: GPL-2.0
#include <sys/stat.h>

#include "cmd/command.h"
#include "output/annotation.h"
#include "output/terminal.h"
#include "tables/collector.h"
#include "util/diag.h"

/*
 * A word alone could be either operand.  A function often shares its name with a
 * program or a directory, so those need a dot or a slash to be taken for the input.
 */
bool annotate_is_input(const char *word)
{
	const char *dot = strrchr(word, '.');
	struct stat st;

	if (!strcmp(word, "-") || (dot && !strcmp(dot, ".data")))
		return true;
	return !stat(word, &st) && (strpbrk(word, "./") || !(st.st_mode & 0100));
}

static void print_page(const struct options *options, struct out *out,
		       const struct profile *profile)
{
	bool is_json = options->style == STYLE_JSON;
	struct page page = { is_json ? &json_page : &text_page, out };

	if (!is_json)
		page.width = terminal_width(out);
	if (!is_json && !options->no_pager)
		pager_start(out);
	page.ops->begin(&page, options->source.path);
	page_losses(&page, profile);
	if (is_json) {
		page_profile(&page, profile);
		json_annotations(&page, profile);
	} else {
		text_annotations(&page, profile);
	}
	page.ops->end(&page);
}

static int check_found(const struct profile *profile, const struct source *source,
		       const char *function)
{
	if (profile->nr_annotations || (!function && !profile->nr_events))
		return 0;
	source_summarize(source);
	if (!function)
		return pr_err("nothing to annotate: the samples have no instruction addresses");
	return pr_err("no sample is in a function called \"%s\"; %s", function,
		      "pebsdump report has the names, and '*::name' finds a method");
}

int cmd_annotate(const struct options *options, struct out *out)
{
	const char *function = options->annotate.function;
	struct collector_options wanted = {
		.purpose = FOR_ANNOTATE,
		.top = options->has_top ? options->top : function ? TOP_ALL : 1,
		.by_events = options->by_events,
		.annotate = &options->annotate,
	};
	struct reading reading;
	struct source *source = &reading.source;
	struct profile profile;

	profile_init(&profile);
	profile_read(&profile, &reading, &options->source, &wanted);
	if (!source->failed)
		source->failed = check_found(&profile, source, function);
	if (!source->failed)
		print_page(options, out, &profile);
	out_flush(out);
	source_summarize(source);
	profile_free(&profile);
	return source_close(source);
}
