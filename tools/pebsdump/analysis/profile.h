/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The profile: what a capture adds up to, keyed by names.  It points to nothing
 * in the capture or its symbols, so it outlives them.  Every output renders it.
 */
#ifndef PEBSDUMP_PROFILE_H
#define PEBSDUMP_PROFILE_H

#include "util/names.h"

/* As a number of rows: no limit. */
#define TOP_ALL	U32_MAX

struct tally {
	u64 samples;
	u64 period;
	u64 latency;
};

static inline void tally_add(struct tally *sum, const struct tally *part)
{
	sum->samples += part->samples;
	sum->period += part->period;
	sum->latency += part->latency;
}

/* An event that was never sampled has no samples; a bare buffer has no name. */
struct profile_event {
	const struct name *name;
	struct tally total;
};

/**
 * struct row - a function, source line, object, page or cache line
 * @event:	an index into the profile's events
 * @pid:	of a page or cache line; 0 for the kernel's
 * @tally:	its part of that event
 * @symbol:	the function or variable
 * @dso:	the file or mapping that it is in
 * @file:	of a source line
 * @line:	likewise
 * @address:	of a page or cache line, or of what has no @symbol
 * @size:	of a variable
 * @offset:	of a page or cache line, in its variable
 *
 * Any name may be NULL.
 */
struct row {
	u32 event, pid;
	struct tally tally;
	const struct name *symbol, *dso, *file;
	u32 line;
	u64 address, size, offset;
};

/* By event, and then the hottest first. */
struct rows {
	struct row *list;
	size_t nr, room;
};

/* A cache line that one thread wrote and another used.  It spans the events. */
struct shared_line {
	struct row row;
	u32 writer, other;		/* threads */
	u8 writer_byte, other_byte;
	bool hitm;
};

/* Of one event at one level.  The percentiles are 0 if they could not be kept. */
struct latency_row {
	u32 event;
	const struct name *level;
	u64 samples, sum;
	u64 min, p50, p90, p99, max;
};

/* The first frame is the thread's name, and the last was sampled. */
struct stack {
	u32 event, nr_frames;
	const struct name **frames;
	struct tally tally;
};

#define HEAT_COLUMNS	160
#define HEAT_ROWS	96

/*
 * Rows are equal blocks of memory; those that were never touched are left out.
 */
struct heat_map {
	u64 start, end;		/* in time */
	bool timed;		/* or else those count records */
	unsigned int shift;	/* the size of a block */
	size_t nr_rows;
	struct heat_row {
		u64 address;
		const struct name *object;
		u32 counts[HEAT_COLUMNS];
	} rows[HEAT_ROWS];
};

#define HISTOGRAM_BARS	32

/* Bar N counts latencies from histogram_edge(N) up to the next edge. */
struct histogram {
	const struct name *event, *level;
	u64 counts[HISTOGRAM_BARS];
};

static inline u64 histogram_edge(unsigned int bar)
{
	return (2 + bar % 2ULL) << bar / 2;
}

/* Says that a table is approximate, and how.  The key is for JSON. */
struct note {
	const char *key, *text;
};

struct profile {
	struct names names;	/* all that the rest points to */
	struct profile_event *events;
	size_t nr_events;

	struct rows functions, lines, objects, pages, cache_lines;
	struct shared_line *shared_lines;
	size_t nr_shared_lines;
	struct latency_row *latencies;
	size_t nr_latencies;
	struct stack *stacks;
	size_t nr_stacks;

	struct heat_map *heat_map;	/* or NULL */
	struct histogram *histograms;
	size_t nr_histograms;

	struct note *notes;
	size_t nr_notes;
};

void profile_init(struct profile *profile);
struct row *profile_add_row(struct rows *rows, u32 event, const struct tally *tally);
void profile_add_note(struct profile *profile, const char *key, const char *text);
void profile_free(struct profile *profile);

#endif /* PEBSDUMP_PROFILE_H */
