/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Cutting a stream of bytes into perf's records, which are called frames here
 * to keep them apart from PEBS records.
 */
#ifndef PEBSDUMP_FRAMER_H
#define PEBSDUMP_FRAMER_H

#include "read/event.h"
#include "read/problem.h"

/* Bytes in a train, unless it is a single frame. */
#define TRAIN_LIMIT	(16 * SZ_1K)

/**
 * struct frame - one whole record of perf's
 * @data: its bytes, header included
 * @event: for a kernel record, whose it is.  Then the frame is long enough for
 *	the head of the event's samples, or for its trailer.
 * @offset: in the file; if @packed, that of the compressed record around it
 * @packed: it was compressed
 * @count: 1, or more for a train: samples in a row that have the same header and
 *	event.  Most of a capture is trains, which are cheaper to move whole.
 */
struct frame {
	const u8 *data;
	struct event *event;
	u64 offset;
	u32 type;
	u16 misc;
	u16 size;
	bool packed;
	u16 count;
};

/* Take the first @count samples off a train. */
static inline void frame_advance(struct frame *train, unsigned int count)
{
	train->data += count * train->size;
	train->offset += train->packed ? 0 : count * train->size;
	train->count -= count;
}

struct framer {
	const struct events *events;
	struct problems *problems;
	bool packed;
	u64 offset;		/* of the first byte held, unless @packed */

	void (*frame)(struct framer *framer, const struct frame *frame);
	/* Bytes that follow a frame without being part of it. */
	void (*appendix)(struct framer *framer, const u8 *data, size_t size);
	u64 appendix_left;	/* set by @frame */

	u8 *buf;
	size_t held;
	bool searching;		/* for a sound frame, after damage */
	u64 nr_skipped;		/* bytes, in all searches */
};

void *framer_space(struct framer *framer, size_t *room);
void framer_feed(struct framer *framer, size_t size);
void framer_finish(struct framer *framer);

#endif /* PEBSDUMP_FRAMER_H */
