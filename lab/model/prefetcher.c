// SPDX-License-Identifier: GPL-2.0
/*
 * Two of the prefetchers of an Intel core.  Neither leaves the 4 KiB page of the
 * access that it follows, even inside a huge page.
 */

#include <stdlib.h>
#include <string.h>

#include "prefetcher.h"

#define MAX_STRIDE	2048	/* bytes */
#define STREAM_DEGREE	4	/* lines asked for at one miss */
#define STREAM_DISTANCE	20	/* lines ahead of the misses, at most */
#define STREAM_GAP	4	/* misses more lines apart than this are no stream */
#define PAGE_LINES	(SMALL_PAGE / CACHE_LINE)

/* For L1: a load that has taken the same step twice will take it again. */
struct guess prefetcher_see_load(struct prefetcher *prefetcher, u64 ip, u64 address)
{
	struct stride *stride = &prefetcher->strides[ip % NR_STRIDES];
	long step = address - stride->address;
	bool steady = stride->ip == ip && stride->step == step;
	u64 next;

	*stride = (struct stride){ ip, address, step };
	if (!steady || !step || step > MAX_STRIDE || step < -MAX_STRIDE)
		return (struct guess){};

	if (labs(step) < CACHE_LINE)
		step = step < 0 ? -CACHE_LINE : CACHE_LINE;
	next = address + step;
	return (struct guess){ .first = next, .count = next / SMALL_PAGE == address / SMALL_PAGE };
}

/* Move the stream of @page to the front. A new one replaces the oldest, and starts at @line. */
static struct stream *find_stream(struct stream *streams, u64 page, int line)
{
	struct stream found = { .page = page, .line = line };
	int i = 0;

	while (i < NR_STREAMS - 1 && streams[i].page != page)
		i++;
	if (streams[i].page == page)
		found = streams[i];
	memmove(streams + 1, streams, i * sizeof(*streams));
	streams[0] = found;
	return streams;
}

/* For L2: after three misses close together in one direction, run ahead of them. */
struct guess prefetcher_see_miss(struct prefetcher *prefetcher, u64 address)
{
	u64 page = address / SMALL_PAGE;
	int line = address % SMALL_PAGE / CACHE_LINE;
	struct stream *stream = find_stream(prefetcher->streams, page, line);
	int gap = line - stream->line, direction = gap < 0 ? -1 : 1;
	struct guess guess = { .step = direction * CACHE_LINE };

	if (!gap)
		return guess;

	stream->line = line;
	if (abs(gap) > STREAM_GAP || direction != stream->direction) {
		stream->direction = abs(gap) > STREAM_GAP ? 0 : direction;
		stream->front = line;
		return guess;
	}

	if ((stream->front - line) * direction < 0)
		stream->front = line;
	guess.first = page * SMALL_PAGE + (stream->front + direction) * CACHE_LINE;
	while (guess.count < STREAM_DEGREE && abs(stream->front - line) < STREAM_DISTANCE &&
	       stream->front != (direction < 0 ? 0 : PAGE_LINES - 1)) {
		stream->front += direction;
		guess.count++;
	}
	return guess;
}
