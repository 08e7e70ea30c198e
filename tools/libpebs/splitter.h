/* SPDX-License-Identifier: GPL-2.0 */
/* Cutting a stream of bytes into perf's records, and finding the next after damage. */
#ifndef LIBPEBS_SPLITTER_H
#define LIBPEBS_SPLITTER_H

#include "cursor.h"
#include "event.h"

/* Not a type of perf's: bytes that follow a record without being part of it. */
#define RECORD_APPENDIX	0

/**
 * struct perf_record - one whole record of perf's, as opposed to the CPU's
 * @data: its bytes, header included
 * @event: for a kernel record, whose it is.  Then the record is long enough for
 *	the head of the event's samples, or for its trailer.
 * @offset: in the file; if @packed, that of the compressed record around it
 * @type: from its header
 * @misc: likewise
 * @size: likewise
 * @packed: it was compressed
 */
struct perf_record {
	const u8 *data;
	struct event *event;
	u64 offset;
	u16 type;
	u16 misc;
	u16 size;
	bool packed;
};

/* What a source of perf records did when it was asked for one. */
enum step {
	STEP_FAILED = -1,
	STEP_END,
	STEP_IDLE,	/* nothing came in time */
	STEP_RECORD,
};

/* What lies between the header of a record and any trailer. */
static inline struct cursor perf_record_body(const struct perf_record *rec, bool swap)
{
	return cursor_over(rec->data + 8,
			   rec->size - 8 - (rec->event ? rec->event->trailer.size : 0), swap);
}

/* The place in the file of a byte of @rec. */
static inline u64 perf_record_offset(const struct perf_record *rec, const u8 *p)
{
	return rec->offset + (rec->packed ? 0 : p - rec->data);
}

struct splitter {
	const struct events *events;
	bool packed;
	u64 offset;		/* of @buf, unless @packed */
	u64 appendix_left;	/* set by the caller, which knows what has one */
	bool final;		/* no more will be fed */
	bool searching;		/* for a sound record, after damage */

	u8 *buf;
	const u8 *pos, *end;	/* what is not yet parsed */
};

void *splitter_space(struct splitter *splitter, size_t *room);
bool splitter_next(struct splitter *splitter, struct perf_record *rec);
void splitter_reset(struct splitter *splitter);

/*
 * If @rec is the last record and a sample, and the next one has the same header
 * and ID, then that would pass the same checks.  Make @rec that one.
 */
static inline bool splitter_next_alike(struct splitter *splitter, struct perf_record *rec)
{
	const u8 *last = rec->data, *next = last + rec->size;
	const struct sample_layout *layout;

	if (rec->type != PERF_RECORD_SAMPLE || next != splitter->pos ||
	    splitter->end - next < rec->size)
		return false;
	layout = &rec->event->sample;
	if (memcmp(next, last, 8) || memcmp(next + layout->id, last + layout->id, 8) ||
	    (layout->fixed && rec->size != layout->min_size))
		return false;
	rec->data = next;
	rec->offset += rec->packed ? 0 : rec->size;
	splitter->pos += rec->size;
	return true;
}

/* Take @size bytes that were put in splitter_space(). */
static inline void splitter_feed(struct splitter *splitter, size_t size)
{
	splitter->end += size;
}

#endif /* LIBPEBS_SPLITTER_H */
