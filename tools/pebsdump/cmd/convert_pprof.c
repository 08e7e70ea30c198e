// SPDX-License-Identifier: GPL-2.0
/* convert --format=pprof. */
#include <unistd.h>

#include "cmd/command.h"
#include "output/stacks.h"
#include "tables/collector.h"
#include "util/diag.h"

int convert_to_pprof(const struct options *options, struct out *out)
{
	struct reading reading;
	struct source *source = &reading.source;
	struct profile profile;

	if (!options->output || isatty(out->fd))
		die("convert needs -o OUT, the name of a file to write, or - for a pipe");
	profile_init(&profile);
	profile_read(&profile, &reading, &options->source,
		     &(struct collector_options){ FOR_PPROF });
	if (!source->failed) {
		convert_keep_private(source, out);
		source->failed = pprof_write(out, &profile);
	}
	source_summarize(source);
	profile_free(&profile);
	return source_close(source);
}
