// SPDX-License-Identifier: GPL-2.0
/* convert --format=pprof. */
#include <unistd.h>

#include "cmd/command.h"
#include "output/stacks.h"
#include "tables/collector.h"
#include "util/diag.h"

struct export {
	struct consumer consumer;
	struct collector collector;
};

static void add_record(struct consumer *consumer, const struct record *record)
{
	collector_add(&container_of(consumer, struct export, consumer)->collector, record);
}

int convert_to_pprof(const struct options *options, struct out *out)
{
	struct export export = {
		.consumer = { .any_order = true, .members = true, .record = add_record },
	};
	struct profile profile;
	struct source source;

	if (!options->output || isatty(out->fd))
		die("convert needs -o OUT, the name of a file to write, or - for a pipe");
	profile_init(&profile);
	collector_init(&export.collector, &profile,
		       &(struct collector_options){ .stacks = true, .detailed_stacks = true });
	export.consumer.fields = collector_fields(&export.collector);
	if (!source_open(&source, &options->source, &export.consumer) && !source_read(&source))
		collector_finish(&export.collector, &source);
	collector_free(&export.collector);

	if (!source.failed) {
		convert_keep_private(&source, out);
		source.failed = pprof_write(out, &profile);
	}
	source_summarize(&source);
	profile_free(&profile);
	return source_close(&source);
}
