// SPDX-License-Identifier: GPL-2.0
#include "read/source.h"
#include "util/diag.h"

static void forward_damage(struct problems *problems,
			   const struct damage *damage)
{
	struct consumer *consumer =
		container_of(problems, struct source, problems)->consumer;

	consumer->damage(consumer, damage);
}

int source_open(struct source *source, const struct source_options *options,
		struct consumer *consumer)
{
	*source = (struct source){
		.options = options,
		.consumer = consumer,
		.problems.report = consumer->damage ? forward_damage : NULL,
	};
	books_init(&source->books, &source->problems);
	source->failed = options->format ? bare_open(source) :
					   capture_open(source);
	return -source->failed;
}

int source_read(struct source *source)
{
	if (source->options->format)
		bare_read(source);
	else
		source->failed = capture_read(source);
	books_close(&source->books);
	return -source->failed;
}

static void explain_emptiness(const struct source *source,
			      const struct summary *summary)
{
	const struct events *events = &source->file.events;
	const struct perf_event_attr *attr =
		events->nr ? &events->list[0]->attr : NULL;

	if (!attr)
		pr_notice("no records: the buffer is empty");
	else if (summary->lost)
		pr_notice("no samples: all %llu were lost or rejected; add -e pebs:pebs_reject to see why, or give perf record a larger -m",
			  summary->lost);
	else if (source->problems.nr_damaged)
		pr_notice("no samples: none could be found in what is left of the file");
	else if (source->file.has_aux_data)
		pr_notice("no samples: the capture has only AUX trace data, which perf script decodes");
	else if (!attr->sample_period)
		pr_notice("no samples: %s was only counted; use perf record",
			  events->list[0]->name.str);
	else if (attr->freq)
		pr_notice("no samples: the run was too short, or %s never happened; run for longer, or raise -F from %llu",
			  events->list[0]->name.str, attr->sample_freq);
	else
		pr_notice("no samples: %s happened fewer than %llu times; run for longer, or lower -c",
			  events->list[0]->name.str, attr->sample_period);
}

/* Say on standard error what the output does not show. */
void source_summarize(const struct source *source)
{
	struct summary summary = books_summary(&source->books);
	bool has_books = source->consumer->problems_only;

	if (source->failed)
		return;
	if (!summary.samples && !summary.records)
		explain_emptiness(source, &summary);
	else if (source->options->filter.fields && !source->nr_passed)
		pr_notice("nothing passed the filters");
	if (source->nr_unknown_frames)
		pr_notice("skipped %llu perf records of types that this version does not know",
			  source->nr_unknown_frames);
	if (!has_books && (summary.rejected || summary.lost || summary.gaps))
		pr_notice("records rejected: %llu; samples lost: %llu; losses of unknown size: %llu; \"pebsdump check\" has the books",
			  summary.rejected, summary.lost, summary.gaps);
}

int source_status(const struct source *source)
{
	if (source->failed)
		return STATUS_FAILED;
	if (source->problems.nr_damaged ||
	    books_summary(&source->books).rejected)
		return STATUS_PROBLEMS;
	return STATUS_SOUND;
}

int source_close(struct source *source)
{
	int status = source_status(source);

	if (source->options->format)
		bare_close(source);
	else
		capture_close(source);
	books_free(&source->books);
	return status;
}
