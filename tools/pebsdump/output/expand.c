// SPDX-License-Identifier: GPL-2.0
/* Each record of a bulk sample becomes a sample of its own; all else is copied. */
#include <stdlib.h>

#include "output/expand.h"
#include "records/branches.h"
#include "records/fill.h"
#include "util/diag.h"

/* These also shape the trailers of other records, so they must stay as they are. */
#define SAMPLE_KEPT							\
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |	\
	 PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU)
#define SAMPLE_ADDED							\
	(PERF_SAMPLE_IP | PERF_SAMPLE_ADDR | PERF_SAMPLE_PERIOD |	\
	 PERF_SAMPLE_DATA_SRC)

#define DATA_SRC_UNKNOWN							\
	(PERF_MEM_S(OP, NA) | PERF_MEM_S(LVL, NA) | PERF_MEM_S(SNOOP, NA) |	\
	 PERF_MEM_S(LOCK, NA) | PERF_MEM_S(TLB, NA) | PERF_MEM_S(LVLNUM, NA))

/* Far more than any CPU keeps, and few enough for a sample's size to fit its header. */
#define MAX_BRANCHES	1024

/* In place of a sample type, for an event whose samples stay as they are. */
#define COPIED		U64_MAX

/* How long the module lets a record wait for its drain, unless it is told otherwise. */
#define USUAL_WAIT	(NSEC_PER_SEC / 10)

static u64 *type_of(struct expansion *expansion, const struct event *event)
{
	while (unlikely(expansion->nr_types <= event->index)) {
		expansion->types = ereallocarray(expansion->types, expansion->nr_types + 1,
						 sizeof(u64));
		expansion->types[expansion->nr_types++] = 0;
	}
	return &expansion->types[event->index];
}

/*
 * Adding the address moves PERF_SAMPLE_ID, which must be at the same place in
 * all events.  An identifier at the very start takes over its job.
 */
static u64 added_identifier(const struct expansion *expansion, const struct event *event)
{
	return expansion->source.reader.events.nr > 1 && event->sample.id ?
	       PERF_SAMPLE_IDENTIFIER & ~event->attr.sample_type : 0;
}

static u64 expanded_type(const struct expansion *expansion, const struct event *event)
{
	const struct payload *payload = &expansion->source.reader.payload;
	u64 type = event->attr.sample_type;

	return (type & (SAMPLE_KEPT | PERF_SAMPLE_TRANSACTION | PERF_SAMPLE_BRANCH_STACK)) |
	       SAMPLE_ADDED | (is_call_stack(event) ? PERF_SAMPLE_CALLCHAIN : 0) |
	       (type & PERF_SAMPLE_WEIGHT ?: PERF_SAMPLE_WEIGHT_STRUCT) |
	       (payload->header.flags & PEBS_RAW_COMPACT ? 0 : PERF_SAMPLE_REGS_INTR) |
	       (payload->phys ? PERF_SAMPLE_PHYS_ADDR : 0) | added_identifier(expansion, event);
}

static void copy_record(struct expansion *expansion, const struct perf_record *rec)
{
	struct perf_event_header header = { rec->type, rec->misc, rec->size + 8 };
	bool is_sample = rec->type == PERF_RECORD_SAMPLE;
	char *p = perf_writer_room(&expansion->writer);
	const struct event *event = rec->event;
	const u8 *id;

	if (!event || !added_identifier(expansion, event) || (!is_sample && !event->trailer.id)) {
		perf_writer_add(&expansion->writer, mempcpy(p, rec->data, rec->size));
		return;
	}
	if (rec->size > PERF_RECORD_SIZE_MAX - 8) {
		expansion->nr_too_large++;
		return;
	}
	id = rec->data + (is_sample ? event->sample.id : rec->size - event->trailer.id);
	p = mempcpy(p, &header, sizeof(header));
	p = mempcpy(p, id, is_sample ? 8 : 0);
	p = mempcpy(p, rec->data + sizeof(header), rec->size - sizeof(header));
	perf_writer_add(&expansion->writer, mempcpy(p, id, is_sample ? 0 : 8));
}

/*
 * The end of a round promises that nothing follows that is older than what came
 * before the previous one, and so readers sort only two rounds at a time.  A
 * record is older than its bulk sample, so ours end only when time has moved on
 * by well over a record's wait.  The parts of a split capture share no rounds.
 */
static void end_round(struct expansion *expansion, const struct perf_record *rec)
{
	u64 margin = 2 * max_u64(expansion->longest_wait, USUAL_WAIT);

	if (expansion->newest_last_round > expansion->newest_written + margin &&
	    !expansion->source.reader.file.is_split) {
		copy_record(expansion, rec);
		expansion->newest_written = expansion->newest;
	}
	expansion->newest_last_round = expansion->newest;
}

static void take_other(struct consumer *consumer, const struct perf_record *rec)
{
	struct expansion *expansion = container_of(consumer, struct expansion, consumer);
	u16 back = rec->event ? rec->event->trailer.time : 0;

	if (back)
		expansion->newest = max_u64(expansion->newest,
					    load64(rec->data + rec->size - back, false));
	if (rec->type == RECORD_FINISHED_ROUND)
		end_round(expansion, rec);
	else if (rec->type != RECORD_AUXTRACE_INFO)
		copy_record(expansion, rec);
}

/* As the driver fills it in: the cycles of a transaction stand in for a latency. */
static u64 weight_of(const struct record *record, u64 type)
{
	u64 weight = record_get(record, FIELD_LATENCY) ?: record_get(record, FIELD_TSX_CYCLES);

	if (type & PERF_SAMPLE_WEIGHT)
		return weight;
	return (u32)weight | record_get(record, FIELD_INSTRUCTION_LATENCY) << 32 |
	       record_get(record, FIELD_RETIRE_LATENCY) << 48;
}

static inline char *put_word(char *p, bool wanted, u64 word)
{
	memcpy(p, &word, sizeof(word));
	return p + (wanted ? sizeof(word) : 0);
}

static char *put_registers(char *p, const struct record *record)
{
	struct registers regs;

	if (record->hardware->walk.layout.regs < 0)
		return put_word(p, true, PERF_SAMPLE_REGS_ABI_NONE);
	record_registers(record, &regs);
	p = put_word(p, true, PERF_SAMPLE_REGS_ABI_64);
	for (u64 mask = PERF_GPRS; mask; mask &= mask - 1)
		p = put_word(p, true, regs.value[gpr_by_perf(__builtin_ctzll(mask))]);
	return p;
}

/* perf reads a call stack from the LBR only in place of the user part of a listed one. */
static char *put_callchain(char *p, const struct record *record)
{
	bool in_kernel = record->context.kernel;

	p = put_word(p, true, in_kernel ? 3 : 2);
	p = put_word(p, true, in_kernel ? PERF_CONTEXT_KERNEL : PERF_CONTEXT_USER);
	p = put_word(p, true, record_get(record, FIELD_IP));
	return put_word(p, in_kernel, PERF_CONTEXT_USER);
}

/* A record does not say where the top of the LBR was, and we know of no counts beside it. */
static noinline char *put_branches(char *start, const struct record *record)
{
	bool has_index = record->event->attr.branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX;
	char *p = put_word(start + sizeof(u64), has_index, U64_MAX);
	struct branch_stack stack = branch_stack_of(record);
	struct branch branch;
	u64 nr;

	for (nr = 0; nr < MAX_BRANCHES && branch_next(&stack, &branch); nr++) {
		p = put_word(p, true, branch.from);
		p = put_word(p, true, branch.to);
		p = put_word(p, true, branch_flags(&branch));
	}
	put_word(start, true, nr);
	while (record->event->has_branch_counters && nr--)
		p = put_word(p, true, 0);
	return p;
}

static void write_sample(struct expansion *expansion, const struct record *record, u64 type)
{
	u64 id = load64(record->sample->rec->data + record->event->sample.id, false);
	struct perf_event_header header = { .type = PERF_RECORD_SAMPLE };
	char *start = perf_writer_room(&expansion->writer), *p = start + sizeof(header);

	p = put_word(p, type & PERF_SAMPLE_IDENTIFIER, id);
	p = put_word(p, true, record_get(record, FIELD_IP));
	p = put_word(p, type & PERF_SAMPLE_TID,
		     record_get(record, FIELD_TID) << 32 | (u32)record_get(record, FIELD_PID));
	p = put_word(p, type & PERF_SAMPLE_TIME, record_get(record, FIELD_TIME));
	p = put_word(p, true, record_get(record, FIELD_ADDR));
	p = put_word(p, type & PERF_SAMPLE_ID, id);
	p = put_word(p, type & PERF_SAMPLE_STREAM_ID, id);
	p = put_word(p, type & PERF_SAMPLE_CPU, record_get(record, FIELD_CPU));
	p = put_word(p, true, record_get(record, FIELD_PERIOD));
	if (type & PERF_SAMPLE_CALLCHAIN)
		p = put_callchain(p, record);
	if (type & PERF_SAMPLE_BRANCH_STACK)
		p = put_branches(p, record);
	p = put_word(p, true, weight_of(record, type));
	p = put_word(p, true, record_get(record, FIELD_DATA_SRC) ?: DATA_SRC_UNKNOWN);
	p = put_word(p, type & PERF_SAMPLE_TRANSACTION, record_get(record, FIELD_TRANSACTION));
	if (type & PERF_SAMPLE_REGS_INTR)
		p = put_registers(p, record);
	p = put_word(p, type & PERF_SAMPLE_PHYS_ADDR, record_get(record, FIELD_PHYS_ADDR));

	header.misc = (record->context.kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER) |
		      (record_get(record, FIELD_EXACT) ? PERF_RECORD_MISC_EXACT_IP : 0);
	header.size = p - start;
	memcpy(start, &header, sizeof(header));
	perf_writer_add(&expansion->writer, p);
	expansion->nr_expanded++;
}

static void take_record(struct consumer *consumer, const struct record *record)
{
	struct expansion *expansion = container_of(consumer, struct expansion, consumer);
	struct reader *reader = &expansion->source.reader;
	bool is_bulk = record->hardware && record->hardware->is_bulk;
	u64 *type = type_of(expansion, record->event), time = record_get(record, FIELD_TIME);

	/* A payload that could not be read has been reported as damage. */
	if (!record->hardware && record->event->attr.sample_type & PERF_SAMPLE_RAW &&
	    payload_is_ours(record->sample))
		return;
	if (unlikely(!*type))
		*type = is_bulk ? expanded_type(expansion, record->event) : COPIED;
	expansion->newest = max_u64(expansion->newest, time);
	if (is_bulk)
		expansion->longest_wait = max_u64(expansion->longest_wait,
						  reader->payload.header.time - time);

	if (*type == COPIED && !is_bulk)
		copy_record(expansion, record->sample->rec);
	else if (*type == COPIED || !record->hardware)
		damaged(&reader->problems, record->sample->rec->offset, NULL, 0,
			"an event has both bulk samples and others; this one is left out");
	else if (!record_has(record, FIELD_REASON))
		write_sample(expansion, record, *type);
}

static void finish(struct expansion *expansion)
{
	const struct perf_file *file = &expansion->source.reader.file;
	struct perf_shape *shapes = ereallocarray(NULL, file->events->nr, sizeof(*shapes));

	for (size_t i = 0; i < file->events->nr; i++) {
		const struct event *event = file->events->list[i];
		u64 type = *type_of(expansion, event);

		if (type && type != COPIED)
			shapes[i] = (struct perf_shape){
				type, type & PERF_SAMPLE_REGS_INTR ? PERF_GPRS : 0 };
		else
			shapes[i] = (struct perf_shape){
				event->attr.sample_type | added_identifier(expansion, event),
				event->attr.sample_regs_intr };
	}
	perf_writer_finish(&expansion->writer, file, shapes);
	free(shapes);
}

int expansion_open(struct expansion *expansion, const struct source_options *options)
{
	struct source *source = &expansion->source;

	expansion->consumer.record = take_record;
	expansion->consumer.other = take_other;
	if (!source_open(source, options, &expansion->consumer) && source->reader.events.swap)
		source->failed = pr_err("a big-endian capture has no PEBS records");
	return -source->failed;
}

/* @compression is a level of zstd's, or 0. */
int expansion_write(struct expansion *expansion, struct out *out, int compression)
{
	perf_writer_begin(&expansion->writer, out, compression);
	if (source_read(&expansion->source))
		return -1;
	finish(expansion);
	return 0;
}

int expansion_close(struct expansion *expansion)
{
	perf_writer_free(&expansion->writer);
	free(expansion->types);
	return source_close(&expansion->source);
}
