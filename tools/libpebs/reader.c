// SPDX-License-Identifier: GPL-2.0
#include "reader.h"
#include "rings.h"
#include "tracepoint.h"

/* How long a pipe must be silent for us to stop waiting for older records. */
#define PATIENCE_BETWEEN_ROUNDS_MS	100
#define PATIENCE_MS			1000

/* Such a sample says of its records only whose they are, and about when. */
static void keep_only_context(struct libpebs_record *record)
{
	record->has &= LIBPEBS_HAS_TIME | LIBPEBS_HAS_CPU | LIBPEBS_HAS_THREAD;
	record->flags &= LIBPEBS_IS_GUEST;
	record->ip = 0;
	record->period = 0;
	record->phys_addr = 0;
}

static void set_hardware(struct item *item, const struct hardware *hw, bool owns_sample)
{
	item->hardware = hw;
	item->owns_sample = owns_sample;
	item->offset = perf_record_offset(item->rec, hw->record.data);
	if (!owns_sample)
		keep_only_context(&item->record);
}

static bool next_in_payload(struct reader *reader)
{
	struct payload *payload = &reader->payload;

	reader->in_payload = payload_next(payload, reader->mode.problems_only);
	if (!reader->in_payload)
		return false;
	set_hardware(&reader->item, &payload->hw, !payload->hw.is_bulk);
	payload_decode(payload, &reader->item.record);
	return true;
}

/* These three return true if they have made an item. */
static noinline bool take_raw_sample(struct reader *reader)
{
	const struct tracepoint *tracepoint = reader->item.rec->event->tracepoint;
	struct payload *payload = &reader->payload;

	if (payload_is_ours(&reader->sample) && payload_open(payload, &reader->sample)) {
		if (likely(!payload->is_copy) || reader->mode.problems_only)
			return next_in_payload(reader);
		reader->books.accounts[reader->item.rec->event->index].samples--;
		reader->nr_copies++;
		return false;
	}
	if (!tracepoint || !tracepoint->is_reject || !payload_open_reject(payload, &reader->sample))
		return !reader->mode.problems_only;
	set_hardware(&reader->item, &payload->hw, false);
	hardware_decode(&payload->hw, &reader->item.record);
	return true;
}

static bool take_sample(struct reader *reader, const struct perf_record *rec)
{
	u64 type = rec->event->attr.sample_type;
	struct sample *sample = &reader->sample;
	struct item *item = &reader->item;

	if (unlikely(!sample_parse(sample, &item->record, rec, reader->events.swap))) {
		damaged(&reader->problems, rec->offset, rec->data, rec->size,
			"a sample is shorter than the lengths inside it say");
		return false;
	}
	if (type & PERF_SAMPLE_CALLCHAIN && reader->mode.callchains &&
	    !deferred_join(&reader->deferred, sample) && order_hold(&reader->order, rec))
		return false;

	reader->books.accounts[rec->event->index].samples++;
	item->is_record = true;
	item->sample = sample;
	item->owns_sample = true;
	item->hardware = NULL;
	item->offset = rec->offset;
	return type & PERF_SAMPLE_RAW ? take_raw_sample(reader) : !reader->mode.problems_only;
}

static noinline bool take_other(struct reader *reader, const struct perf_record *rec)
{
	struct account *account = rec->event ? &reader->books.accounts[rec->event->index] : NULL;
	struct cursor c = perf_record_body(rec, reader->events.swap);

	reader->item.is_record = false;
	if (rec->type == PERF_RECORD_THROTTLE) {
		account->throttled++;
	} else if (rec->type == PERF_RECORD_LOST) {
		take64(&c);
		account->ring_lost += take64(&c);
	} else if (rec->type == PERF_RECORD_LOST_SAMPLES) {
		account->samples_lost += rec->misc & LOST_SAMPLES_MISC_FILTERED ? 0 : take64(&c);
	} else if (rec->type == RECORD_CALLCHAIN_DEFERRED) {
		deferred_pass(&reader->deferred, rec, c.swap);
	}
	reader->nr_unknown += rec->event && rec->type > RECORD_KERNEL_LAST;
	if (c.overrun)
		damaged(&reader->problems, rec->offset, rec->data, rec->size,
			"a perf record of type %u is shorter than its contents", rec->type);
	return !c.overrun;
}

/* Returns 0 if it has none, like the records that describe the starting state. */
static u64 time_of(const struct perf_record *rec, bool swap)
{
	u16 back = rec->event->trailer.time;
	u64 time = back ? load64(rec->data + rec->size - back, swap) : 0;

	return time == U64_MAX ? 0 : time;
}

static void end_round(struct reader *reader)
{
	reader->between_rounds = true;
	/*
	 * Live records should not wait for a round that may be far off.  The
	 * rounds of one part of a split capture say nothing of the others.
	 */
	if (reader->rings)
		order_flush(&reader->order);
	else if (!reader->file.is_split)
		order_end_round(&reader->order);
}

/* The module's raw samples are left to the books, which know each record's number. */
static inline bool is_copy(struct reader *reader, const struct perf_record *rec)
{
	const struct event *event = rec->event;

	if (unlikely(rec->type == RECORD_FINISHED_ROUND))
		repeats_end_round(&reader->repeats);
	if (rec->type != PERF_RECORD_SAMPLE || !event->sample.time || reader->rings ||
	    (event->attr.sample_type & PERF_SAMPLE_RAW && event->attr.type >= PERF_TYPE_MAX))
		return false;
	return repeats_is_copy(&reader->repeats, perf_file_splitter(&reader->file, rec), rec);
}

/* Returns false if the record has no place in time, and is to be taken at once. */
static inline bool enqueue(struct reader *reader, const struct perf_record *rec)
{
	bool swap = reader->events.swap;
	u64 time;

	reader->between_rounds = false;
	if (unlikely(is_copy(reader, rec))) {
		reader->nr_copies++;
		return true;
	}
	if (reader->mode.problems_only || reader->mode.file_order)
		return false;
	if (unlikely(rec->type == RECORD_FINISHED_ROUND)) {
		end_round(reader);
		return true;
	}
	if (likely(rec->type == PERF_RECORD_SAMPLE)) {
		if (!rec->event->sample.time)
			return false;
		time = load64(rec->data + rec->event->sample.time, swap);
	} else {
		if (rec->type == RECORD_CALLCHAIN_DEFERRED && reader->mode.callchains)
			deferred_add(&reader->deferred, rec, swap);
		time = rec->event ? time_of(rec, swap) : 0;
		if (!time)
			return false;
	}
	order_add(&reader->order, rec, time);
	return true;
}

/*
 * Queue the samples that have been read already, in one tight loop.  Returns
 * false if that met a record that is to be taken at once.
 */
static bool enqueue_more(struct reader *reader)
{
	while (!reader->order.is_releasing && perf_file_next_sample(&reader->file, &reader->rec))
		if (!enqueue(reader, &reader->rec))
			return false;
	return true;
}

/* perf writes nothing while nothing happens, so the next round may be far off. */
static noinline enum step wait_for_pipe(struct reader *reader, int timeout_ms)
{
	int patience = reader->between_rounds ? PATIENCE_BETWEEN_ROUNDS_MS : PATIENCE_MS;
	int wait = min_u64(patience - reader->waited_ms, (unsigned int)timeout_ms);
	enum step step;

	if (order_is_empty(&reader->order))
		return perf_file_next(&reader->file, &reader->rec, timeout_ms);
	step = perf_file_next(&reader->file, &reader->rec, wait);
	reader->waited_ms = step == STEP_IDLE ? reader->waited_ms + wait : 0;
	if (reader->waited_ms >= patience) {
		reader->waited_ms = 0;
		order_flush(&reader->order);
	}
	return step;
}

static noinline enum step fetch(struct reader *reader, int timeout_ms)
{
	enum step step;

	if (unlikely(reader->has_ended))
		return STEP_END;
	if (reader->rings)
		step = rings_next(reader->rings, &reader->rec, timeout_ms);
	else if (reader->file.input.seekable)
		step = perf_file_next(&reader->file, &reader->rec, timeout_ms);
	else
		step = wait_for_pipe(reader, timeout_ms);

	if (unlikely(step == STEP_END)) {
		reader->has_ended = true;
		order_flush(&reader->order);
	}
	/* A pipe describes its events as it goes. */
	if (unlikely(reader->books.nr_accounts < reader->events.nr))
		books_open_accounts(&reader->books, &reader->events);
	return unlikely(reader->problems.error) ? STEP_FAILED : step;
}

/* Point the item at the perf record whose turn it is. */
static enum step next_in_order(struct reader *reader, int timeout_ms)
{
	struct item *item = &reader->item;

	while (!(item->rec = order_next(&reader->order, &item->time))) {
		enum step step = fetch(reader, timeout_ms);

		if (likely(step == STEP_RECORD)) {
			if (likely(enqueue(reader, &reader->rec)) && enqueue_more(reader))
				continue;
			item->rec = &reader->rec;
			item->time = 0;
			break;
		}
		if (step == STEP_FAILED || !reader->order.is_releasing)
			return step;
	}
	return STEP_RECORD;
}

/* On STEP_RECORD, @reader->item is the next record, or perf record that is no sample. */
enum step reader_next(struct reader *reader, int timeout_ms)
{
	enum step step;

	if (reader->in_payload && next_in_payload(reader))
		return STEP_RECORD;
	while ((step = next_in_order(reader, timeout_ms)) == STEP_RECORD) {
		const struct perf_record *rec = reader->item.rec;

		if (likely(rec->type == PERF_RECORD_SAMPLE) ? take_sample(reader, rec) :
							      take_other(reader, rec))
			return STEP_RECORD;
	}
	if (step == STEP_END && !reader->is_closed) {
		reader->is_closed = true;
		books_close(&reader->books, reader->mode.problems_only);
	}
	return reader->problems.error ? STEP_FAILED : step;
}

void reader_init(struct reader *reader, const struct reader_mode *mode)
{
	memset(reader, 0, sizeof(*reader));
	reader->mode = *mode;
	events_init(&reader->events, &reader->problems);
	books_init(&reader->books, &reader->problems);
	repeats_init(&reader->repeats);
	order_init(&reader->order, &reader->problems, mode->samples_commute);
	deferred_init(&reader->deferred, &reader->problems);
	reader->payload.books = &reader->books;
	reader->file.input.fd = -1;
}

int reader_open(struct reader *reader, const char *path, const struct perf_file_ops *ops)
{
	reader->file.problems = &reader->problems;
	reader->file.events = &reader->events;
	reader->file.keep_features = reader->mode.file_order;
	if (ops)
		reader->file.ops = *ops;
	return perf_file_open(&reader->file, path);
}

void reader_close(struct reader *reader)
{
	rings_close(reader->rings);
	perf_file_close(&reader->file);
	deferred_free(&reader->deferred);
	repeats_free(&reader->repeats);
	order_free(&reader->order);
	books_free(&reader->books);
	events_free(&reader->events);
}
