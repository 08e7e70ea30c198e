// SPDX-License-Identifier: GPL-2.0
/*
 * Each record of a bulk sample becomes a sample of its own; all else is copied.
 *
 * The ends of rounds are left out.  They promise that nothing older follows,
 * and the records of a bulk sample are older than its place in the file.
 * Without them perf sorts the whole file, which is always right.
 */
#include <stdlib.h>

#include "cmd/command.h"
#include "output/perf_writer.h"
#include "util/diag.h"

/*
 * These also shape the trailers of other records, so they must stay as they are.
 */
#define SAMPLE_KEPT							\
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |	\
	 PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU)
#define SAMPLE_ADDED							\
	(PERF_SAMPLE_IP | PERF_SAMPLE_ADDR | PERF_SAMPLE_PERIOD |	\
	 PERF_SAMPLE_DATA_SRC)

#define DATA_SRC_UNKNOWN							\
	(PERF_MEM_S(OP, NA) | PERF_MEM_S(LVL, NA) | PERF_MEM_S(SNOOP, NA) |	\
	 PERF_MEM_S(LOCK, NA) | PERF_MEM_S(TLB, NA) | PERF_MEM_S(LVLNUM, NA))

/* An event's first sample decides. */
enum treatment { UNDECIDED, COPIED, EXPANDED, EXPANDED_WITH_PHYS };

struct convert {
	struct consumer consumer;
	struct source source;
	struct out *out;
	u8 treatment[EVENT_LIMIT];
	u64 nr_expanded, nr_too_large;
};

/*
 * Adding the address moves PERF_SAMPLE_ID, which must be at the same place in
 * all events.  An identifier at the very start takes over its job.
 */
static bool adds_identifier(const struct convert *convert,
			    const struct event *event)
{
	return convert->source.reader.events.nr > 1 && event->sample.id &&
	       !(event->attr.sample_type & PERF_SAMPLE_IDENTIFIER);
}

static u64 new_sample_type(const struct convert *convert,
			   const struct event *event)
{
	u64 type = event->attr.sample_type;

	if (convert->treatment[event->index] >= EXPANDED)
		type = (type & (SAMPLE_KEPT | PERF_SAMPLE_TRANSACTION)) |
		       SAMPLE_ADDED |
		       (type & PERF_SAMPLE_WEIGHT ?: PERF_SAMPLE_WEIGHT_STRUCT);
	if (convert->treatment[event->index] == EXPANDED_WITH_PHYS)
		type |= PERF_SAMPLE_PHYS_ADDR;
	return type |
	       (adds_identifier(convert, event) ? PERF_SAMPLE_IDENTIFIER : 0);
}

static void copy_as_it_is(struct convert *convert, const struct perf_record *rec)
{
	struct perf_event_header header = { rec->type, rec->misc,
					    rec->size + 8 };
	bool is_sample = rec->type == PERF_RECORD_SAMPLE;
	const struct event *event = rec->event;
	const u8 *id;

	if (!event || !adds_identifier(convert, event) ||
	    (!is_sample && !event->trailer.id)) {
		out_write(convert->out, rec->data, rec->size);
		return;
	}
	if (rec->size > PERF_RECORD_SIZE_MAX - 8) {
		convert->nr_too_large++;
		return;
	}
	id = rec->data +
	     (is_sample ? event->sample.id : rec->size - event->trailer.id);
	out_write(convert->out, &header, sizeof(header));
	out_write(convert->out, id, is_sample ? 8 : 0);
	out_write(convert->out, rec->data + sizeof(header),
		  rec->size - sizeof(header));
	out_write(convert->out, id, is_sample ? 0 : 8);
}

static void take_other(struct consumer *consumer, const struct perf_record *rec)
{
	if (rec->type != RECORD_FINISHED_ROUND &&
	    rec->type != RECORD_AUXTRACE_INFO)
		copy_as_it_is(container_of(consumer, struct convert, consumer), rec);
}

/*
 * As the driver fills it in: the cycles of a transaction stand in for a
 * latency.
 */
static u64 weight_of(const struct record *record, u64 type)
{
	u64 weight = record_get(record, FIELD_LATENCY) ?:
			     record_get(record, FIELD_TSX_CYCLES);

	if (type & PERF_SAMPLE_WEIGHT)
		return weight;
	return (u32)weight |
	       record_get(record, FIELD_INSTRUCTION_LATENCY) << 32 |
	       record_get(record, FIELD_RETIRE_LATENCY) << 48;
}

static void write_sample(struct convert *convert, const struct record *record)
{
	u64 id = load64(record->sample->rec->data + record->event->sample.id, false);
	u64 type = new_sample_type(convert, record->event);
	const u64 fields[][2] = {
		{ PERF_SAMPLE_IDENTIFIER, id },
		{ PERF_SAMPLE_IP, record_get(record, FIELD_IP) },
		{ PERF_SAMPLE_TID,
		  record_get(record, FIELD_TID) << 32 | (u32)record_get(record, FIELD_PID) },
		{ PERF_SAMPLE_TIME, record_get(record, FIELD_TIME) },
		{ PERF_SAMPLE_ADDR, record_get(record, FIELD_ADDR) },
		{ PERF_SAMPLE_ID, id },
		{ PERF_SAMPLE_STREAM_ID, id },
		{ PERF_SAMPLE_CPU, record_get(record, FIELD_CPU) },
		{ PERF_SAMPLE_PERIOD, record_get(record, FIELD_PERIOD) },
		{ PERF_SAMPLE_WEIGHT_TYPE, weight_of(record, type) },
		{ PERF_SAMPLE_DATA_SRC,
		  record_get(record, FIELD_DATA_SRC) ?: DATA_SRC_UNKNOWN },
		{ PERF_SAMPLE_TRANSACTION,
		  record_get(record, FIELD_TRANSACTION) },
		{ PERF_SAMPLE_PHYS_ADDR, record_get(record, FIELD_PHYS_ADDR) },
	};
	struct perf_event_header header = { .type = PERF_RECORD_SAMPLE };
	char *start = out_begin(convert->out), *p = start + sizeof(header);

	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		if (type & fields[i][0])
			p = mempcpy(p, &fields[i][1], sizeof(u64));
	header.misc = (record->context.kernel ? PERF_RECORD_MISC_KERNEL :
						PERF_RECORD_MISC_USER) |
		      (record_get(record, FIELD_EXACT) ?
			       PERF_RECORD_MISC_EXACT_IP :
			       0);
	header.size = p - start;
	memcpy(start, &header, sizeof(header));
	out_end(convert->out, p);
	convert->nr_expanded++;
}

static void take_record(struct consumer *consumer, const struct record *record)
{
	struct convert *convert =
		container_of(consumer, struct convert, consumer);
	u8 *treatment = &convert->treatment[record->event->index];
	bool is_bulk = record->hardware && record->hardware->is_bulk;

	/* A payload that could not be read has been reported as damage. */
	if (!record->hardware &&
	    record->event->attr.sample_type & PERF_SAMPLE_RAW &&
	    payload_is_ours(record->sample))
		return;
	if (*treatment == UNDECIDED)
		*treatment = !is_bulk ? COPIED :
			     convert->source.reader.payload.phys ? EXPANDED_WITH_PHYS : EXPANDED;

	if (*treatment == COPIED && !is_bulk)
		copy_as_it_is(convert, record->sample->rec);
	else if (*treatment == COPIED)
		damaged(&convert->source.reader.problems,
			record->sample->rec->offset, NULL, 0,
			"a bulk record of an event that is not in bulk mode is left out");
	else if (!record_has(record, FIELD_REASON))
		write_sample(convert, record);
}

static void finish(struct convert *convert)
{
	const struct perf_file *file = &convert->source.reader.file;
	u64 *types = ereallocarray(NULL, file->events->nr, sizeof(*types));

	for (size_t i = 0; i < file->events->nr; i++)
		types[i] = new_sample_type(convert, file->events->list[i]);
	perf_writer_finish(convert->out, file, types);
	free(types);

	source_summarize(&convert->source);
	if (!convert->nr_expanded)
		pr_notice("there are no bulk records; the samples were copied as they are");
	if (file->has_aux_data)
		pr_notice("warning: the AUX trace data was left out");
	if (convert->nr_too_large)
		pr_notice("warning: %llu samples of the largest size were left out",
			  convert->nr_too_large);
}

/* A capture has addresses and stacks in it.  One from a pipe gets perf's own mode. */
void convert_keep_private(const struct source *source, struct out *out)
{
	struct stat like;

	if (fstat(source->reader.file.input.fd, &like) || !S_ISREG(like.st_mode))
		like = (struct stat){ .st_mode = 0600 };
	out_restrict(out, &like);
}

static int convert_to_perf(const struct options *options, struct out *out)
{
	struct convert convert = {
		.consumer = { .record = take_record, .other = take_other },
		.out = out,
	};
	struct source *source = &convert.source;

	if (!options->output || !strcmp(options->output, "-"))
		die("convert needs -o OUT, the name of a file to write");
	if (!out_can_rewrite(out))
		die("%s is a pipe or is appended to, and convert must seek; name a file",
		    options->output);
	if (source_open(source, &options->source, &convert.consumer))
		return source_close(source);

	if (source->reader.events.swap) {
		source->failed =
			pr_err("a big-endian capture has no PEBS records");
	} else {
		convert_keep_private(source, out);
		perf_writer_begin(out);
		if (!source_read(source))
			finish(&convert);
	}
	return source_close(source);
}

int cmd_convert(const struct options *options, struct out *out)
{
	return options->style == STYLE_PPROF ? convert_to_pprof(options, out) :
					       convert_to_perf(options, out);
}
