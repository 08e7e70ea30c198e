// SPDX-License-Identifier: GPL-2.0
#include "cmd/command.h"
#include "output/expand.h"
#include "util/diag.h"

/* A capture has addresses and stacks in it.  One from a pipe gets perf's own mode. */
void convert_keep_private(const struct source *source, struct out *out)
{
	struct stat like;

	if (fstat(source->reader.file.input.fd, &like) || !S_ISREG(like.st_mode))
		like = (struct stat){ .st_mode = 0600 };
	out_restrict(out, &like);
}

static void summarize(const struct expansion *expansion)
{
	source_summarize(&expansion->source);
	if (!expansion->nr_expanded)
		pr_notice("there are no bulk records; the samples were copied as they are");
	if (expansion->source.reader.file.has_aux_data)
		pr_notice("warning: the AUX trace data was left out");
	if (expansion->nr_too_large)
		pr_notice("warning: %llu samples of the largest size were left out",
			  expansion->nr_too_large);
}

static int convert_to_perf(const struct options *options, struct out *out)
{
	struct expansion expansion = {};

	if (!options->output || !strcmp(options->output, "-"))
		die("convert needs -o OUT, the name of a file to write");
	if (!out_can_rewrite(out))
		die("%s is a pipe or is appended to, and convert must seek; name a file",
		    options->output);
	if (!expansion_open(&expansion, &options->source)) {
		convert_keep_private(&expansion.source, out);
		if (!expansion_write(&expansion, out, 0))
			summarize(&expansion);
	}
	return expansion_close(&expansion);
}

int cmd_convert(const struct options *options, struct out *out)
{
	return options->style == STYLE_PPROF ? convert_to_pprof(options, out) :
					       convert_to_perf(options, out);
}
