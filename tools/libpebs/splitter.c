// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "splitter.h"

#define HEADER_SIZE	sizeof(struct perf_event_header)

/* After damage, this many good headers in a row are taken to be real. */
#define CHAIN_LENGTH	3

/* A read stays in the L2 cache while it is parsed. */
#define READ_SIZE	(256 * SZ_1K)
#define BUFFER_SIZE	(READ_SIZE + CHAIN_LENGTH * 64 * SZ_1K)

/* Android's simpleperf numbers its own records from here. */
#define RECORD_SIMPLEPERF	32768

static u64 offset_of(const struct splitter *splitter, const u8 *p)
{
	return splitter->offset + (splitter->packed ? 0 : p - splitter->buf);
}

/*
 * Returns NULL if there is no memory.  Call it only when splitter_next() has no
 * more, and the last record is done with.
 */
void *splitter_space(struct splitter *splitter, size_t *room)
{
	size_t held = 0;

	if (splitter->buf) {
		held = splitter->end - splitter->pos;
		splitter->offset = offset_of(splitter, splitter->pos);
		memmove(splitter->buf, splitter->pos, held);
	} else {
		splitter->buf = malloc(BUFFER_SIZE);
		if (!splitter->buf)
			return NULL;
	}
	splitter->pos = splitter->buf;
	splitter->end = splitter->buf + held;
	*room = READ_SIZE;
	return splitter->buf + held;
}

static inline void read_header(const struct splitter *splitter, const u8 *p,
			       struct perf_record *rec)
{
	bool swap = splitter->events->swap;

	rec->data = p;
	rec->event = NULL;
	rec->type = min_u64(load32(p, swap), 0xffff);	/* no sound type is larger */
	rec->misc = load16(p + 4, swap);
	rec->size = load16(p + 6, swap);
}

/* These two return the rule that a record breaks, or NULL. */
static inline const char *check_header(const struct perf_record *rec)
{
	if (rec->size < HEADER_SIZE)
		return "a perf record is smaller than its own header";
	if (!rec->type ||
	    (rec->type & ~RECORD_SIMPLEPERF) >= RECORD_TYPE_LIMIT)
		return "a perf record has an impossible type";
	return NULL;
}

static inline const char *identify(const struct splitter *splitter,
				   struct perf_record *rec)
{
	const struct events *events = splitter->events;

	if (likely(rec->type == PERF_RECORD_SAMPLE)) {
		rec->event = events_sampler(events, rec->data, rec->size);
		if (!rec->event)
			return "a sample belongs to none of the capture's events";
		if (rec->size < rec->event->sample.min_size)
			return "a sample is too short for the fields of its event";
	} else if (rec->type < RECORD_USER_FIRST) {
		rec->event = events_owner(events, rec->data, rec->size);
		if (!rec->event)
			return "a perf record comes before any event is described";
		if (rec->size < HEADER_SIZE + rec->event->trailer.size)
			return "a perf record is too short for its sample ID";
	}
	return NULL;
}

static bool is_familiar(const struct perf_record *rec)
{
	if (rec->type <= RECORD_KERNEL_LAST)
		return !(rec->size % 8);
	return rec->type >= RECORD_USER_FIRST &&
	       rec->type <= RECORD_USER_LAST;
}

enum chain { CHAIN_NO, CHAIN_YES, CHAIN_NEED_MORE };

static enum chain starts_chain(const struct splitter *splitter, const u8 *pos, bool final)
{
	for (int i = 0; i < CHAIN_LENGTH; i++) {
		enum chain at_end = !final ? CHAIN_NEED_MORE : i ? CHAIN_YES : CHAIN_NO;
		struct perf_record rec;

		if ((size_t)(splitter->end - pos) < HEADER_SIZE)
			return at_end;
		read_header(splitter, pos, &rec);
		if (check_header(&rec) || !is_familiar(&rec))
			return CHAIN_NO;
		if (rec.size > splitter->end - pos)
			return at_end;
		if (identify(splitter, &rec))
			return CHAIN_NO;
		pos += rec.size;
	}
	return CHAIN_YES;
}

/* Returns false if the bytes ran out first. */
static noinline bool search(struct splitter *splitter)
{
	for (; splitter->pos < splitter->end; splitter->pos++) {
		enum chain chain = starts_chain(splitter, splitter->pos, splitter->final);

		if (chain != CHAIN_NO) {
			splitter->searching = chain == CHAIN_NEED_MORE;
			return !splitter->searching;
		}
	}
	return false;
}

static noinline void lose_track(struct splitter *splitter, const char *rule)
{
	damaged(splitter->events->problems, offset_of(splitter, splitter->pos), splitter->pos,
		splitter->end - splitter->pos, "%s%s", rule,
		splitter->packed ? ", inside compressed data" : "");
	splitter->searching = true;
	splitter->pos++;
}

/* A size that grew would swallow the sound samples that follow. */
static inline const char *check_length(const struct splitter *splitter,
				       const struct perf_record *rec)
{
	const struct sample_layout *layout;

	if (rec->type != PERF_RECORD_SAMPLE)
		return NULL;
	layout = &rec->event->sample;
	if (unlikely(layout->fixed && rec->size > layout->min_size) &&
	    starts_chain(splitter, rec->data + layout->min_size, true) == CHAIN_YES)
		return "a sample is longer than the fields of its event";
	return NULL;
}

static noinline void cut_appendix(struct splitter *splitter, struct perf_record *rec)
{
	u64 size = min_u64(splitter->appendix_left, splitter->end - splitter->pos);

	*rec = (struct perf_record){
		.data = splitter->pos,
		.type = RECORD_APPENDIX,
		.size = min_u64(size, PERF_RECORD_SIZE_MAX),
	};
	splitter->appendix_left -= rec->size;
}

/* Or its size is wrong, and sound records follow. */
static const char cut_short[] = "the data ends in the middle of a perf record";

static inline const char *cut_record(const struct splitter *splitter, struct perf_record *rec)
{
	size_t left = splitter->end - splitter->pos;

	if (unlikely(left < HEADER_SIZE))
		return cut_short;
	read_header(splitter, splitter->pos, rec);
	return check_header(rec) ?: rec->size > left ? cut_short :
	       identify(splitter, rec) ?: check_length(splitter, rec);
}

/* Returns false if more must be fed first.  @rec is valid until then. */
bool splitter_next(struct splitter *splitter, struct perf_record *rec)
{
	while (splitter->pos != splitter->end) {
		const char *broken = NULL;

		if (unlikely(splitter->appendix_left))
			cut_appendix(splitter, rec);
		else if (likely(!splitter->searching) || search(splitter))
			broken = cut_record(splitter, rec);
		else
			break;

		if (likely(!broken)) {
			rec->offset = offset_of(splitter, splitter->pos);
			rec->packed = splitter->packed;
			splitter->pos += rec->size;
			return true;
		}
		if (broken == cut_short && !splitter->final)
			break;
		lose_track(splitter, broken);
	}
	return false;
}

/* The stream is over.  The splitter can then take another. */
void splitter_reset(struct splitter *splitter)
{
	free(splitter->buf);
	*splitter = (struct splitter){ .events = splitter->events, .packed = splitter->packed };
}
