// SPDX-License-Identifier: GPL-2.0
/* What to say of an input, once it has been read. */
#include "records/source.h"
#include "util/diag.h"

static bool is_overwritten(const struct events *events)
{
	for (size_t i = 0; i < events->nr; i++) {
		const struct perf_event_attr *attr = &events->list[i]->attr;

		if (attr->write_backward && attr->type >= PERF_TYPE_MAX &&
		    attr->config2 & PEBS_TERM_BULK)
			return true;
	}
	return false;
}

static void explain_emptiness(const struct source *source,
			      const struct summary *summary)
{
	const struct events *events = &source->reader.events;
	const struct perf_event_attr *attr =
		events->nr ? &events->list[0]->attr : NULL;

	if (!attr)
		pr_notice("no records: the buffer is empty");
	else if (summary->lost)
		pr_notice("no samples: all %llu were lost or rejected; add -e pebs:pebs_reject to see why, or give perf record a larger -m",
			  summary->lost);
	else if (source->reader.problems.nr_damaged)
		pr_notice("no samples: none could be found in what is left of the file");
	else if (source->reader.file.has_aux_data)
		pr_notice("no samples: the capture has only AUX trace data, which perf script decodes");
	else if (!attr->sample_period)
		pr_notice("no samples: %s was only counted; use perf record",
			  events->list[0]->name);
	else if (is_overwritten(events))
		pr_notice("no samples: with --overwrite perf saves only what its ring holds when it stops, and a bulk record may still be in the CPU's buffer then; leave out --overwrite or bulk=1");
	else if (attr->freq)
		pr_notice("no samples: the run was too short, or %s never happened; run for longer, or raise -F from %llu",
			  events->list[0]->name, attr->sample_freq);
	else
		pr_notice("no samples: %s happened fewer than %llu times; run for longer, or lower -c",
			  events->list[0]->name, attr->sample_period);
}

static void explain_filters(const struct source *source)
{
	const struct time_range *all = &source->timeline.all;

	if (all->first && filter_misses_time(&source->options->filter, all->first, all->last))
		pr_notice("--time misses the capture, whose samples are from %.6f to %.6f s, which is +0 to +%.6f",
			  all->first / 1e9, all->last / 1e9, (all->last - all->first) / 1e9);
	else
		pr_notice("nothing passed the filters");
}

/* Say on standard error what the output does not show. */
void source_summarize(const struct source *source)
{
	struct summary summary = books_summary(&source->reader.books);
	bool has_books = source->consumer->problems_only;

	if (source->failed)
		return;
	if (!summary.samples && !summary.records)
		explain_emptiness(source, &summary);
	else if (source->options->filter.fields && !source->nr_passed)
		explain_filters(source);
	if (source->nr_loggers)
		pr_notice("the heap logger's own work is left out: %llu of %llu samples, or %.0f%%",
			  source->nr_loggers, source->nr_passed,
			  100.0 * source->nr_loggers / source->nr_passed);
	if (source->nr_too_heavy)
		pr_notice("periods or latencies are damaged, as they add up to more than 64 bits hold; samples left out: %llu",
			  source->nr_too_heavy);
	if (source->reader.nr_copies)
		pr_notice("%llu samples that perf wrote twice are counted once",
			  source->reader.nr_copies);
	if (source->reader.nr_unknown)
		pr_notice("skipped %llu perf records of types that this version does not know",
			  source->reader.nr_unknown);
	if (!has_books && (summary.rejected || summary.lost || summary.gaps))
		pr_notice("records rejected: %llu; samples lost: %llu; losses of unknown size: %llu; \"pebsdump check\" has the books",
			  summary.rejected, summary.lost, summary.gaps);
}

int source_status(const struct source *source)
{
	if (source->failed)
		return STATUS_FAILED;
	if (source->reader.problems.nr_damaged || source->nr_too_heavy ||
	    books_summary(&source->reader.books).rejected)
		return STATUS_PROBLEMS;
	return STATUS_SOUND;
}
