// SPDX-License-Identifier: GPL-2.0
/* Records from perf.data. */
#include <stdlib.h>
#include <unistd.h>

#include "read/sideband.h"
#include "read/tracepoint.h"
#include "read/yield.h"

#define FIELDS_NAMED	(F(COMM) | FIELDS_CODE | FIELDS_DATA | F(CALLCHAIN))

/* How long a pipe must be silent for us to stop waiting for older frames. */
#define PATIENCE_BETWEEN_ROUNDS_MS	100
#define PATIENCE_MS			1000

static void decode_weight(struct record *record, u64 weight, bool is_struct)
{
	record_set_nonzero(record, FIELD_WEIGHT,
			   is_struct ? (u32)weight : weight);
	record_set_nonzero(record, FIELD_LATENCY,
			   is_struct ? (u32)weight : weight);
	if (is_struct) {
		record_set_nonzero(record, FIELD_INSTRUCTION_LATENCY,
				   (u16)(weight >> 32));
		record_set_nonzero(record, FIELD_RETIRE_LATENCY, weight >> 48);
	}
}

static void decode_tail(struct record *record, const struct sample *sample,
			u64 type)
{
	if (type & PERF_SAMPLE_TRANSACTION)
		record_set_nonzero(record, FIELD_TRANSACTION,
				   sample->transaction);
	if (type & PERF_SAMPLE_PHYS_ADDR)
		record_set_nonzero(record, FIELD_PHYS_ADDR, sample->phys_addr);
	if (type & PERF_SAMPLE_DATA_PAGE_SIZE)
		record_set_nonzero(record, FIELD_DATA_PAGE_SIZE,
				   sample->data_page_size);
	if (type & PERF_SAMPLE_CODE_PAGE_SIZE)
		record_set_nonzero(record, FIELD_CODE_PAGE_SIZE,
				   sample->code_page_size);
	if (type & PERF_SAMPLE_READ)
		record->has |= F(COUNTS);
	if (type & PERF_SAMPLE_CALLCHAIN)
		record->has |= F(CALLCHAIN);
	if (type & PERF_SAMPLE_RAW && record->event->tracepoint)
		record->has |= F(TRACE);
	if (type & PERF_SAMPLE_BRANCH_STACK)
		record->has |= F(BRANCHES);
	if (type & PERF_SAMPLE_REGS_INTR && sample->regs.values.left)
		record->has |= F(REGS);
	if (type & PERF_SAMPLE_REGS_USER && sample->user_regs.values.left)
		record->has |= F(USER_REGS);
}

/* What all the samples of a train have in common.  Returns their fields. */
static inline u64 decode_train(struct record *record, const struct frame *train)
{
	const struct event *event = train->event;
	u8 cpumode = train->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	bool has_period = !event->attr.freq && event->attr.sample_period;

	record->value[FIELD_EVENT].name = &event->name;
	record->is_guest = cpumode >= PERF_RECORD_MISC_HYPERVISOR;
	return event->fields |
	       (has_period || event->sample.period ? F(PERIOD) : 0);
}

static __always_inline void decode_sample(struct record *record,
					  const struct sample *sample, u64 has)
{
	const struct frame *frame = sample->frame;
	const struct event *event = frame->event;
	const struct sample_layout *at = &event->sample;
	u8 cpumode = frame->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	union value *value = record->value;

	value[FIELD_OFFSET].n = frame->offset;
	value[FIELD_IP].n = sample->ip;
	value[FIELD_EXACT].n = !!(frame->misc & PERF_RECORD_MISC_EXACT_IP);
	value[FIELD_PID].n = (s32)sample->pid;
	value[FIELD_TID].n = (s32)sample->tid;
	value[FIELD_TIME].n = sample->time;
	value[FIELD_CPU].n = sample->cpu;
	value[FIELD_ADDR].n = sample->addr;
	value[FIELD_PERIOD].n = at->period ? sample->period :
					     event->attr.sample_period;
	record->has = has | (at->addr && sample->addr ? F(ADDR) : 0);
	if (at->data_src)
		record_set_nonzero(record, FIELD_DATA_SRC, sample->data_src);
	if (at->weight)
		decode_weight(record, sample->weight,
			      event->attr.sample_type &
				      PERF_SAMPLE_WEIGHT_STRUCT);
	record->context.kernel = cpumode ? cpumode == PERF_RECORD_MISC_KERNEL :
					   sample->ip >> 63;
}

/* Returns true if the sample had PEBS records, which have been yielded. */
static bool read_raw(struct source *source, struct record *record)
{
	if (payload_is_ours(record->sample))
		return payload_read(source, record);
	return tracepoint_is(record->event, "pebs", "pebs_reject") &&
	       payload_read_reject(source, record);
}

/* The samples that have more than a few words, raw records among them. */
static void read_rich_sample(struct source *source, struct record *record,
			     struct sample *sample, u64 has)
{
	const struct frame *frame = sample->frame;
	u64 type = frame->event->attr.sample_type;

	if (unlikely(!sample_parse_tail(sample))) {
		damaged(&source->problems, frame->offset, frame->data,
			frame->size,
			"a sample is shorter than the lengths inside it say");
		books_account(&source->books, frame->event)->samples--;
		return;
	}
	decode_sample(record, sample, has);
	decode_tail(record, sample, type);
	record->hardware = NULL;
	if (type & PERF_SAMPLE_RAW && read_raw(source, record))
		return;
	if (!source->consumer->problems_only)
		source_yield(source, record);
}

static void read_samples(struct order *order, struct frame *train)
{
	struct source *source = container_of(order, struct source, order);
	bool is_simple = train->event->sample.simple;
	bool swap = source->file.events.swap;
	struct sample sample;
	struct record record;
	u64 has;

	books_account(&source->books, train->event)->samples += train->count;
	if (is_simple && source->consumer->problems_only)
		return;
	sample.frame = train;
	sample.swap = swap;
	record_start(&record, &sample);
	record.file = &source->file;
	record.machine = source->machine;
	has = decode_train(&record, train);

	for (; train->count; frame_advance(train, 1)) {
		if (is_simple && !swap) {
			sample_parse_head(&sample, train, false);
			decode_sample(&record, &sample, has);
			source_yield(source, &record);
		} else {
			sample_parse_head(&sample, train, swap);
			read_rich_sample(source, &record, &sample, has);
		}
	}
}

/* Returns false if the frame is too short. */
static bool count_loss(struct source *source, const struct frame *frame)
{
	struct cursor c = frame_body(frame, source->file.events.swap);
	struct account *account = books_account(&source->books, frame->event);

	if (frame->type == PERF_RECORD_THROTTLE) {
		account->throttled++;
	} else if (frame->type == PERF_RECORD_LOST) {
		take64(&c);
		account->ring_lost += take64(&c);
	} else if (!(frame->misc & LOST_SAMPLES_MISC_FILTERED)) {
		account->samples_lost += take64(&c);
	}
	return !c.overrun;
}

static void read_other_frame(struct order *order, const struct frame *frame, u64 time)
{
	struct source *source = container_of(order, struct source, order);
	bool sound;

	if (frame->type == PERF_RECORD_LOST ||
	    frame->type == PERF_RECORD_LOST_SAMPLES ||
	    frame->type == PERF_RECORD_THROTTLE)
		sound = count_loss(source, frame);
	else
		sound = sideband_apply(source->machine, frame,
				       source->file.events.swap, time);
	source->nr_unknown_frames += frame->type > RECORD_KERNEL_LAST;

	if (!sound)
		damaged(&source->problems, frame->offset, frame->data,
			frame->size,
			"a perf record of type %u is shorter than its contents",
			frame->type);
	else if (source->consumer->frame)
		source->consumer->frame(source->consumer, frame);
}

static const struct order_ops readers = {
	.samples = read_samples,
	.other = read_other_frame,
};

/*
 * Returns 0 if it has none, like the frames that describe the starting state.
 */
static u64 time_of(const struct frame *frame, bool swap)
{
	u16 back = frame->event->trailer.time;
	u64 time = back ? load64(frame->data + frame->size - back, swap) : 0;

	return time == U64_MAX ? 0 : time;
}

static void take_user_frame(struct source *source, const struct frame *frame)
{
	source->between_rounds = frame->type == RECORD_FINISHED_ROUND;
	/*
	 * The rounds of one part of a split capture say nothing of the others.
	 */
	if (source->between_rounds && !source->file.is_split)
		order_end_round(&source->order);
	if (source->consumer->frame)
		source->consumer->frame(source->consumer, frame);
}

static void take_frame(struct perf_file *file, const struct frame *frame)
{
	struct source *source = container_of(file, struct source, file);
	u64 time;

	if (unlikely(!frame->event)) {
		take_user_frame(source, frame);
		return;
	}
	source->between_rounds = false;
	if (frame->type == PERF_RECORD_SAMPLE) {
		struct frame train = *frame;

		if (source->ordered && train.event->sample.time)
			order_add_samples(&source->order, &train);
		else
			read_samples(&source->order, &train);
		return;
	}
	time = source->ordered ? time_of(frame, file->events.swap) : 0;
	if (time)
		order_add(&source->order, frame, time);
	else
		read_other_frame(&source->order, frame, 0);
}

/*
 * perf writes nothing while nothing happens, so the next round may be far off.
 */
static void pipe_is_idle(struct perf_file *file, int ms)
{
	struct source *source = container_of(file, struct source, file);

	if (ms >=
	    (source->between_rounds ? PATIENCE_BETWEEN_ROUNDS_MS : PATIENCE_MS))
		order_flush(&source->order);
	source->consumer->idle(source->consumer);
}

/* "perf record --kcore" saves the kernel's symbols beside the data. */
static void find_saved_kallsyms(struct source *source)
{
	char *path = easprintf("%s/kcore_dir/kallsyms", source->file.directory);

	if (source->machine && !access(path, R_OK))
		source->machine->kernel.saved_kallsyms = path;
	else
		free(path);
}

int capture_open(struct source *source)
{
	const struct consumer *consumer = source->consumer;

	if (consumer->fields & FIELDS_NAMED) {
		source->machine = emalloc(sizeof(*source->machine));
		machine_init(source->machine, &source->options->paths);
	}
	source->ordered = !consumer->problems_only && !consumer->frame;
	order_init(&source->order, &readers, consumer->any_order);
	source->file = (struct perf_file){
		.problems = &source->problems,
		.machine = source->machine,
		.keep_features = consumer->frame,
		.progress = !consumer->quiet,
		.frame = take_frame,
		.idle = consumer->idle ? pipe_is_idle : NULL,
	};
	if (perf_file_open(&source->file, source->options->path))
		return -1;
	source->order.swap = source->file.events.swap;
	find_saved_kallsyms(source);
	return 0;
}

int capture_read(struct source *source)
{
	const struct events *events = &source->file.events;
	int err = perf_file_read(&source->file);

	order_flush(&source->order);
	/*
	 * An event with no samples is news too, unless it is perf's own dummy.
	 */
	for (size_t i = 0; i < events->nr; i++) {
		const struct perf_event_attr *attr = &events->list[i]->attr;

		if (attr->type != PERF_TYPE_SOFTWARE ||
		    attr->config != PERF_COUNT_SW_DUMMY)
			books_account(&source->books, events->list[i]);
	}
	return err;
}

void capture_close(struct source *source)
{
	order_free(&source->order);
	perf_file_close(&source->file);
	if (source->machine)
		machine_free(source->machine);
	free(source->machine);
}
