// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "read/framer.h"

#define HEADER_SIZE	sizeof(struct perf_event_header)

/* After damage, this many good headers in a row are taken to be real. */
#define CHAIN_LENGTH	3

/* A read stays in the L2 cache while it is parsed. */
#define READ_SIZE	(256 * SZ_1K)
#define BUFFER_SIZE	(READ_SIZE + CHAIN_LENGTH * 64 * SZ_1K)

/* Android's simpleperf numbers its own records from here. */
#define RECORD_SIMPLEPERF	32768

/* What is not yet parsed. */
struct window {
	const u8 *pos, *end;
	bool final;
};

void *framer_space(struct framer *framer, size_t *room)
{
	if (!framer->buf)
		framer->buf = emalloc(BUFFER_SIZE);
	*room = READ_SIZE;
	return framer->buf + framer->held;
}

static u64 offset_of(const struct framer *framer, const u8 *p)
{
	return framer->offset + (framer->packed ? 0 : p - framer->buf);
}

static inline void read_header(const struct framer *framer, const u8 *p,
			       struct frame *frame)
{
	bool swap = framer->events->swap;

	frame->data = p;
	frame->event = NULL;
	frame->type = load32(p, swap);
	frame->misc = load16(p + 4, swap);
	frame->size = load16(p + 6, swap);
}

/* These two return the rule that a frame breaks, or NULL. */
static inline const char *check_header(const struct frame *frame)
{
	if (frame->size < HEADER_SIZE)
		return "a perf record is smaller than its own header";
	if (!frame->type ||
	    (frame->type & ~RECORD_SIMPLEPERF) >= RECORD_TYPE_LIMIT)
		return "a perf record has an impossible type";
	return NULL;
}

static inline const char *identify(const struct framer *framer,
				   struct frame *frame)
{
	const struct events *events = framer->events;

	if (likely(frame->type == PERF_RECORD_SAMPLE)) {
		frame->event = events_sampler(events, frame->data, frame->size);
		if (!frame->event)
			return "a sample belongs to none of the capture's events";
		if (frame->size < frame->event->sample.min_size)
			return "a sample is too short for the fields of its event";
	} else if (frame->type < RECORD_USER_FIRST) {
		frame->event = events_owner(events, frame->data, frame->size);
		if (!frame->event)
			return "a perf record comes before any event is described";
		if (frame->size < HEADER_SIZE + frame->event->trailer.size)
			return "a perf record is too short for its sample ID";
	}
	return NULL;
}

static bool is_familiar(const struct frame *frame)
{
	if (frame->type <= RECORD_KERNEL_LAST)
		return !(frame->size % 8);
	return frame->type >= RECORD_USER_FIRST &&
	       frame->type <= RECORD_USER_LAST;
}

enum chain { CHAIN_NO, CHAIN_YES, CHAIN_NEED_MORE };

static enum chain starts_chain(const struct framer *framer, struct window w)
{
	for (int i = 0; i < CHAIN_LENGTH; i++) {
		enum chain at_end = !w.final ? CHAIN_NEED_MORE :
				    i	     ? CHAIN_YES :
					       CHAIN_NO;
		struct frame frame;

		if ((size_t)(w.end - w.pos) < HEADER_SIZE)
			return at_end;
		read_header(framer, w.pos, &frame);
		if (check_header(&frame) || !is_familiar(&frame))
			return CHAIN_NO;
		if (frame.size > w.end - w.pos)
			return at_end;
		if (identify(framer, &frame))
			return CHAIN_NO;
		w.pos += frame.size;
	}
	return CHAIN_YES;
}

/* Returns false if the window ran out first. */
static bool search(struct framer *framer, struct window *w)
{
	for (; w->pos < w->end; w->pos++, framer->nr_skipped++) {
		enum chain chain = starts_chain(framer, *w);

		if (chain != CHAIN_NO) {
			framer->searching = chain == CHAIN_NEED_MORE;
			return !framer->searching;
		}
	}
	return false;
}

static void lose_track(struct framer *framer, struct window *w,
		       const char *rule)
{
	damaged(framer->problems, offset_of(framer, w->pos), w->pos,
		w->end - w->pos, "%s%s", rule,
		framer->packed ? ", inside compressed data" : "");
	framer->searching = true;
	framer->nr_skipped++;
	w->pos++;
}

/* A size that grew would swallow the sound samples that follow. */
static bool hides_frames(const struct framer *framer, const struct frame *frame,
			 struct window w)
{
	const struct sample_layout *layout = &frame->event->sample;

	w.pos += layout->min_size;
	w.final = true;
	return layout->fixed && starts_chain(framer, w) == CHAIN_YES;
}

/* Samples that start as a sound one does have passed the same checks. */
static u16 train_length(const struct frame *first, const struct window *w)
{
	const struct sample_layout *layout = &first->event->sample;
	const u8 *end = w->pos + min_u64(w->end - w->pos, TRAIN_LIMIT);
	const u8 *p = w->pos + first->size;
	u64 header = load64(first->data, false);
	u64 id = load64(first->data + layout->id, false);
	u16 count = 1;

	if (layout->fixed && first->size != layout->min_size)
		return 1;
	for (; end - p >= first->size; p += first->size, count++)
		if (load64(p, false) != header ||
		    load64(p + layout->id, false) != id)
			break;
	return count;
}

/* Returns false if there is no whole frame in the window. */
static inline bool cut_frame(struct framer *framer, struct window *w)
{
	struct frame frame = { .packed = framer->packed };
	const char *broken;

	if ((size_t)(w->end - w->pos) < HEADER_SIZE)
		return false;
	read_header(framer, w->pos, &frame);
	broken = check_header(&frame);
	if (likely(!broken)) {
		if (unlikely(frame.size > w->end - w->pos))
			return false;
		broken = identify(framer, &frame);
	}
	if (!broken && frame.type == PERF_RECORD_SAMPLE &&
	    frame.event->sample.fixed &&
	    frame.size > frame.event->sample.min_size &&
	    hides_frames(framer, &frame, *w))
		broken = "a sample is longer than the fields of its event";
	if (unlikely(broken)) {
		lose_track(framer, w, broken);
		return true;
	}

	frame.offset = offset_of(framer, w->pos);
	frame.count = frame.type == PERF_RECORD_SAMPLE ?
		      train_length(&frame, w) : 1;
	w->pos += frame.count * frame.size;
	framer->frame(framer, &frame);
	return true;
}

static void pass_appendix(struct framer *framer, struct window *w)
{
	size_t size = min_u64(framer->appendix_left, w->end - w->pos);

	framer->appendix_left -= size;
	framer->appendix(framer, w->pos, size);
	w->pos += size;
}

static void parse(struct framer *framer, bool final)
{
	struct window w = { framer->buf, framer->buf + framer->held, final };

	while (w.pos < w.end) {
		if (unlikely(framer->appendix_left)) {
			pass_appendix(framer, &w);
		} else if (unlikely(framer->searching)) {
			if (!search(framer, &w))
				break;
		} else if (!cut_frame(framer, &w)) {
			if (!final)
				break;
			/* Or its size is wrong, and sound frames follow. */
			lose_track(framer, &w,
				   "the data ends in the middle of a perf record");
		}
	}
	framer->offset = offset_of(framer, w.pos);
	framer->held = w.end - w.pos;
	memmove(framer->buf, w.pos, framer->held);
}

/* Take @size bytes that were put in framer_space(). */
void framer_feed(struct framer *framer, size_t size)
{
	framer->held += size;
	parse(framer, false);
}

/* The stream has ended.  The framer can then take another. */
void framer_finish(struct framer *framer)
{
	if (framer->buf)
		parse(framer, true);
	if (framer->appendix_left)
		damaged(framer->problems, framer->offset, NULL, 0,
			"the data ends %llu bytes before the end of a block of trace data",
			framer->appendix_left);
	free(framer->buf);
	framer->buf = NULL;
	framer->appendix_left = 0;
	framer->searching = false;
}
