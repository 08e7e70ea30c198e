/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The profile: what a capture adds up to, keyed by names.  It points to nothing
 * in the capture or its symbols, so it outlives them.  Every output renders it.
 */
#ifndef PEBSDUMP_PROFILE_H
#define PEBSDUMP_PROFILE_H

#include "debuginfo/source.h"
#include "records/timeline.h"
#include "tables/losses.h"
#include "util/names.h"

/* As a number of rows: no limit. */
#define TOP_ALL	U32_MAX

/* The rows that a table of a page holds, for all events together, however few it shows. */
#define PAGE_ROWS	2000

/* A row with fewer samples than this, or that so few dominate, is mostly chance. */
#define FEW_SAMPLES	5

/**
 * struct tally - what some samples add up to
 * @samples:	their number
 * @period:	the events that they stand for
 * @latency:	the sum over the samples
 * @cycles:	the sum over the events
 * @variance:	of the figure that ranks them, from sampling alone.  Samples come at
 *		random, so it is the sum of the squares of their weights.
 */
struct tally {
	u64 samples;
	u64 period;
	u64 latency;
	u64 cycles;
	double variance;
};

/* What is ranked: cycles where there are any, unless the user asked for events. */
static inline double tally_weight(const struct tally *tally, bool by_events)
{
	return tally->cycles && !by_events ? tally->cycles : tally->period;
}

static inline struct tally tally_of_sample(u64 period, u64 latency, bool by_events)
{
	struct tally tally = { 1, period, latency, period * latency };

	tally.variance = tally_weight(&tally, by_events) * tally_weight(&tally, by_events);
	return tally;
}

/* How many samples of equal weight would be as reliable. */
static inline double tally_basis(const struct tally *tally, bool by_events)
{
	double weight = tally_weight(tally, by_events);

	return tally->variance ? weight * weight / tally->variance : 0;
}

static inline bool tally_is_thin(const struct tally *tally, bool by_events)
{
	return tally->samples && tally_basis(tally, by_events) < FEW_SAMPLES - 0.5;
}

static inline void tally_add(struct tally *sum, const struct tally *part)
{
	sum->samples += part->samples;
	sum->period += part->period;
	sum->latency += part->latency;
	sum->cycles += part->cycles;
	sum->variance += part->variance;
}

/* Tables that have forgotten some entries may not add up, so this stops at zero. */
static inline void tally_subtract(struct tally *rest, const struct tally *part)
{
	rest->samples -= min_u64(rest->samples, part->samples);
	rest->period -= min_u64(rest->period, part->period);
	rest->latency -= min_u64(rest->latency, part->latency);
	rest->cycles -= min_u64(rest->cycles, part->cycles);
	rest->variance = rest->variance > part->variance ? rest->variance - part->variance : 0;
}

/* An event that was never sampled has no samples; a bare buffer has no name. */
struct profile_event {
	const struct name *name;
	u64 code;			/* what it counts, whatever its name and period */
	struct tally total;
	u64 nr_typed, nr_allocated;	/* samples with a type, and with a site */
	struct event_losses losses;
};

struct level_share {
	const struct name *level;
	struct tally tally;
};

/**
 * struct row - a function, source line, member, site, object, page, line or task
 * @event:	an index into the profile's events
 * @pid:	of a page, cache line or task; 0 for the kernel's memory
 * @tid:	of a thread
 * @line:	of a source line or site
 * @twin:	the first row of its table that has the same @id; only set if there are facts
 * @id:		the same for the rows that one thing has in different events
 * @tally:	its part of that event
 * @symbol:	the function or variable; for a member, the function that allocated
 *		it, or in a layout its own type
 * @dso:	the file or mapping that it is in
 * @file:	of a source line or site
 * @comm:	of a task
 * @type:	of a member, or of what a site allocates
 * @member:	its path in @type; NULL for a hole in a layout
 * @address:	of a page or cache line, or of what has no @symbol
 * @size:	of a variable or member, or a site's largest block
 * @min_size:	a site's smallest block
 * @offset:	of a page or cache line in its variable, or of a member in @type
 * @levels:	@tally by level of memory, nearest first
 * @nr_levels:	their number
 *
 * Any name may be NULL.
 */
struct row {
	u32 event, pid, tid, line, twin;
	u64 id;
	struct tally tally;
	const struct name *symbol, *dso, *file, *comm, *type, *member;
	u64 address, size, min_size, offset;
	struct level_share *levels;
	size_t nr_levels;
};

/* By event, and then the hottest first. */
struct rows {
	struct row *list;
	size_t nr, room;
};

/* One thread, byte, operation and source line.  The byte is the row's offset. */
struct shared_access {
	struct row row;
	bool is_store, hitm;
	struct source_frame *frames;	/* at least one, from the innermost inlined one out */
	size_t nr_frames;
};

/* A cache line that one thread wrote and another used.  It spans the events. */
struct shared_line {
	struct row row;
	u32 writer, other;		/* threads */
	u8 writer_byte, other_byte;
	bool hitm;
	bool is_true;			/* or else it is false sharing */
	u64 phys_addr;
	const struct name *site;
	struct shared_access *accesses;
	size_t nr_accesses;
	size_t nr_folded;		/* accesses that a page has no room for */
};

/* Of one event at one level.  The percentiles are 0 if they could not be kept. */
struct latency_row {
	u32 event;
	const struct name *level;
	u64 samples, sum;
	u64 min, p50, p90, p99, max;
};

/**
 * struct location - a function or, in detailed stacks, an instruction
 * @index:	its place among the profile's locations
 * @nr_frames:	at least 1
 * @name:	of the function, or else of its file; never NULL
 * @dso:	the file that an instruction is in; NULL for a function
 * @build_id:	of @dso in hexadecimal, or NULL
 * @address:	in the terms of @dso's symbols
 * @frames:	from the innermost inlined function out
 */
struct location {
	u32 index, nr_frames;
	const struct name *name, *dso, *build_id;
	u64 address;
	struct source_frame frames[];
};

/* What else the samples of a stack have in common.  Only detailed ones have more than a comm. */
enum label { LABEL_COMM, LABEL_LEVEL, LABEL_TYPE, LABEL_MEMBER, LABEL_SITE, LABEL_NR };

/* The first frame was sampled.  Any label may be NULL. */
struct stack {
	u32 event, nr_frames;
	struct tally tally;
	const struct name *labels[LABEL_NR];
	const struct location *frames[];
};

#define HEAT_COLUMNS	160
#define HEAT_BANDS	96

/* Bands are blocks of memory, of equal size; those that were never touched are left out. */
struct heat_map {
	u64 start, step;	/* the time of the first column, and the width of each */
	bool timed;		/* or else those count samples */
	unsigned int shift;	/* the size of a block */
	size_t nr_columns, nr_bands;
	struct heat_band {
		u64 first, last;	/* sampled addresses; 0 for the samples that have none */
		const struct name *object;
		u32 counts[HEAT_COLUMNS];
	} bands[HEAT_BANDS];
};

#define LEVEL_BITS	6
#define NO_LEVEL	(BIT(LEVEL_BITS) - 1)

/* The tables in which a sample has a row. */
enum facet {
	FACET_FUNCTION,
	FACET_LINE,
	FACET_MEMBER,
	FACET_SITE,
	FACET_OBJECT,
	FACET_PROCESS,
	FACET_THREAD,
	FACET_PAGE,
	FACET_CACHE_LINE,
	NR_FACETS,
};

enum {
	FACT_NO_ROW,	/* such as the member of a sample that has no type */
	FACT_FOLDED,	/* the row was too cold to be kept */
	FACT_FIRST_ROW,	/* plus the row's twin */
};

/**
 * struct fact - samples that agree in every table
 * @event:	an index into the profile's events
 * @rows:	by facet
 * @level:	an index into the profile's levels
 * @column:	in the heat map, or HEAT_COLUMNS if the sample has no time
 * @band:	in the heat map
 * @basis:	tally_basis(), rounded
 * @tally:	of the samples
 */
struct fact {
	u32 event;
	u32 rows[NR_FACETS];
	u8 level, column, band;
	u32 basis;
	struct tally tally;
};

struct facts {
	struct fact *list;
	size_t nr;
};

/* A row of the members is counted in this row of the layouts. */
struct holding {
	u32 member, slot;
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
	bool by_events;		/* rows are ranked by events even where there are latencies */
	struct losses losses;
	struct timeline timeline;

	struct rows functions, lines, objects, pages, cache_lines;
	struct rows members, allocations, processes, threads, layout;
	struct shared_line *shared_lines;
	size_t nr_shared_lines;
	struct latency_row *latencies;
	size_t nr_latencies;
	struct stack **stacks;
	size_t nr_stacks;
	struct location **locations;
	size_t nr_locations;

	struct heat_map *heat_map;	/* or NULL */
	struct histogram *histograms;
	size_t nr_histograms;

	/*
	 * @chosen has a fact for each sample, or for a random choice of them.  Only
	 * then, and only if they are few enough, @exact has facts that cover all
	 * samples, without pages, cache lines or places in the heat map.
	 */
	struct facts chosen, exact;
	const struct name *levels[NO_LEVEL + 1];
	struct holding *holdings;
	size_t nr_holdings;

	struct note *notes;
	size_t nr_notes;
};

void profile_init(struct profile *profile);
struct row *profile_add_row(struct rows *rows, u32 event, const struct tally *tally);
void profile_add_note(struct profile *profile, const char *key, const char *text);
const struct rows *profile_facet(const struct profile *profile, enum facet facet);
const struct row *profile_companion(const struct profile *profile, enum facet facet,
				    const struct row *row, enum facet wanted);
void profile_free(struct profile *profile);

#endif /* PEBSDUMP_PROFILE_H */
