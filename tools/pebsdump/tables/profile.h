/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The profile: what a capture adds up to, keyed by names.  It points to nothing
 * in the capture or its symbols, so it outlives them.  Every output renders it.
 */
#ifndef PEBSDUMP_PROFILE_H
#define PEBSDUMP_PROFILE_H

#include "debuginfo/source.h"
#include "records/timeline.h"
#include "tables/cells.h"
#include "tables/losses.h"
#include "tables/tally.h"
#include "util/names.h"

/* As a number of rows: no limit. */
#define TOP_ALL	U32_MAX

/* The rows that a table of a page holds, for all events together, however few it shows. */
#define PAGE_ROWS	2000

/* An event that was never sampled has no samples; a bare buffer has no name. */
struct profile_event {
	const struct name *name;
	u64 code;			/* what it counts, whatever its name and period */
	struct tally total;
	u64 nr_typed, nr_allocated;	/* samples with a type, and with a site */
	u64 tlb_misses;			/* in events */
	struct event_losses losses;
};

struct level_share {
	const struct name *level;
	struct tally tally;
};

/**
 * struct row - what is counted of a row.  Its table's own columns are among the cells.
 * @key:	of the entry that it was made from
 * @event:	an index into the profile's events
 * @same_key:	the first row of its table that is the same thing, in any event; only
 *		set if there is a cube
 * @tally:	its part of the event
 * @levels:	@tally by level of memory, nearest first
 * @nr_levels:	their number
 */
struct row {
	struct hash_key key;
	u32 event, same_key;
	struct tally tally;
	struct level_share *levels;
	size_t nr_levels;
};

/* One table.  @list and @cells have the same rows. */
struct rows {
	struct row *list;
	size_t nr, room;
	struct table cells;
	bool is_shown;
};

enum table_id {
#define TABLE(name)	TABLE_##name
#include "tables/list.h"
#undef TABLE
	NR_TABLES
};

/* Each description, and then all of them by their IDs. */
#define TABLE(name)	name##_table
extern const struct table_type
#include "tables/list.h"
*const table_types[NR_TABLES];
#undef TABLE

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
	u64 delay;		/* from the capture's first sample to @start */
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

/* The values of a dimension of the cube, which is a table whose rows can be picked. */
enum {
	CUBE_NO_ROW,	/* such as the member of a sample that has no type */
	CUBE_FOLDED,	/* the row was not among those that were kept */
	CUBE_FIRST_ROW,	/* plus the row's same_key */
};

/**
 * struct cube_row - samples that agree in every table
 * @event:	an index into the profile's events
 * @rows:	by table
 * @level:	an index into the profile's levels
 * @column:	in the heat map, or HEAT_COLUMNS if the sample has no time
 * @band:	in the heat map
 * @basis:	tally_basis(), rounded
 * @tally:	of the samples
 */
struct cube_row {
	u32 event;
	u32 rows[NR_TABLES];
	u8 level, column, band;
	u32 basis;
	struct tally tally;
};

struct cube {
	struct cube_row *list;
	size_t nr;
};

/* A row of the members is counted in this row of the layouts. */
struct slot_content {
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

	struct rows tables[NR_TABLES];
	const struct name *levels[NO_LEVEL + 1];
	struct stack **stacks;
	size_t nr_stacks;
	struct location **locations;
	size_t nr_locations;
	struct annotation *annotations;
	size_t nr_annotations;

	struct heat_map *heat_map;	/* or NULL */
	struct histogram *histograms;
	size_t nr_histograms;

	/*
	 * @chosen has a row for each sample, or for a random choice of them.  Only
	 * then, and only if they are few enough, @exact has rows that cover all
	 * samples, without pages, cache lines or places in the heat map.
	 */
	struct cube chosen, exact;
	struct slot_content *contents;
	size_t nr_contents;

	struct note *notes;
	size_t nr_notes;
};

/* For sorting.  NULL comes first. */
static inline int cmp_names(const struct name *a, const struct name *b)
{
	return a == b ? 0 : !a ? -1 : !b ? 1 : strcmp(a->str, b->str);
}

void profile_init(struct profile *profile);
void profile_add_note(struct profile *profile, const char *key, const char *text);
void profile_note_forgotten(struct profile *profile, const char *key, const char *title);
u32 profile_main_event(const struct profile *profile);
const struct row *profile_companion(const struct profile *profile, enum table_id table,
				    const struct row *row, enum table_id wanted);
void profile_free(struct profile *profile);

#endif /* PEBSDUMP_PROFILE_H */
