/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Adding up records as they go by, and turning the sums into a profile.  Each
 * part has _init(), _add() for a record, _finish(), which fills its share of the
 * profile, and _free().  Each stays within a limit, and leaves a note if it met it.
 */
#ifndef PEBSDUMP_COLLECTOR_H
#define PEBSDUMP_COLLECTOR_H

#include <stdint.h>

#include "records/source.h"
#include "tables/facts.h"
#include "tables/lines.h"
#include "tables/ranking.h"
#include "tables/uses.h"

struct collector_options {
	size_t top;		/* rows of each event in each table */
	bool by_events;		/* rank by events even where there are latencies */
	const char *type;	/* the one to lay out, or NULL */
	bool names;		/* functions, members and sites */
	bool tables;		/* all the other tables */
	bool pictures;		/* and the facts, layouts and further rows of a page */
	bool stacks;
	bool detailed_stacks;	/* they are told apart by instruction and by label */
};

/* An entry that is split by level.  What the other levels leave is its first one's. */
struct split {
	struct counted counted;
	u32 first_level;
};

struct code_counts {
	struct counts instructions;
	struct counts functions;	/* at first, only what @instructions forgot */
};

/* A variable, or else a mapping, where a process has it.  Number 0 is unknown. */
struct placement {
	const struct dso *dso;
	const struct symbol *symbol;
	u64 start;
};

struct data_counts {
	struct counts objects;
	struct hash placement_numbers;
	struct placement *placements;
	size_t nr_placements, room;
	bool lacks_placements;

	/* Those of the last record. */
	struct placement last;
	u32 last_number, last_event;
	struct split *last_object;

	struct lines lines;
	struct uses uses;
};

struct object_counts {
	struct counts members, sites;
};

struct layout_counts {
	struct counts spots;

	/* With pictures, the types of the hottest members are laid out. */
	struct hash types;
	size_t nr_slots;		/* in the types so far */
	struct held *held;
	size_t nr_held, room;
};

struct task_counts {
	struct counts threads;
	struct counts processes;	/* at first, only what @threads forgot */
	struct task *last;		/* that of the last record, or NULL */
};

enum row_kind { ROW_FUNCTION, ROW_OBJECT, ROW_MEMBER, ROW_SITE };

struct level_counts {
	struct counts counts;
	const struct name *names[NO_LEVEL + 1];
	u64 data_src;	/* the last one that was decoded */
};

struct latency_counts {
	struct hash levels, buckets;
	bool is_approximate;
};

struct stack_counts {
	struct counts counts;
	size_t bytes;		/* of all stacks */
	struct place *places;	/* of the last record */
	size_t nr_places, room;
};

struct known_locations {
	struct hash known;
	size_t bytes, room;
	bool is_full;
};

struct collector {
	struct collector_options options;
	struct profile *profile;
	const struct event **events;	/* beside the profile's */
	size_t nr_rows;			/* of each event in each table, once finishing */

	struct code_counts code;
	struct data_counts data;
	struct object_counts objects;
	struct layout_counts layout;
	struct task_counts tasks;
	struct level_counts levels;
	u32 level;			/* of the record that is being added */
	struct latency_counts latency;
	struct stack_counts stacks;
	struct known_locations locations;
	struct fact_counts facts;
};

/* collector.c.  Finish while the source is open; the profile then needs neither. */
void collector_init(struct collector *c, struct profile *profile,
		    const struct collector_options *options);
fields_t collector_fields(const struct collector *c);
void collector_add(struct collector *c, const struct record *record);
void collector_finish(struct collector *c, const struct source *source);
void collector_free(struct collector *c);

struct row *collector_add_row(struct rows *rows, u32 event, const struct counted *entry);

/* Rank @entries, and make a row of each that is kept. */
void collector_add_rows(struct collector *c, struct rows *rows, const struct hash *entries,
			void (*describe)(struct collector *c, const void *entry, struct row *row));

/* code.c */
void code_init(struct collector *c);
void code_add(struct collector *c, u32 event, const struct record *record,
	      const struct tally *tally);
void code_finish(struct collector *c);
void code_identify(struct collector *c, u32 event, const struct place *place, u64 ids[NR_FACETS]);
void code_free(struct collector *c);

/* data.c */
void data_init(struct collector *c);
void data_add(struct collector *c, u32 event, const struct record *record,
	      const struct tally *tally);
void data_finish(struct collector *c);
void data_free(struct collector *c);

/* blocks.c: a page or a cache line, keyed by its address and PID. */
struct block {
	struct counted counted;
	u32 placement;
};

void block_describe(struct collector *c, const struct block *block, struct row *row);
void blocks_finish(struct collector *c);

/* sharing.c */
void sharing_finish(struct collector *c);

/* objects.c */
void objects_init(struct collector *c);
void objects_add_member(struct collector *c, u32 event, const struct record *record,
			const struct tally *tally);
void objects_add_site(struct collector *c, u32 event, const struct record *record,
		      const struct tally *tally);
void row_set_member(struct names *names, struct row *row, const struct member *member);
void objects_finish(struct collector *c);
void objects_free(struct collector *c);

/* layout.c */
void layout_init(struct collector *c);
void layout_add(struct collector *c, u32 event, const struct member *member,
		const struct tally *tally);
void layout_add_listed(struct collector *c, const struct row *row, const struct member *member);
void layout_finish(struct collector *c);
void layout_free(struct collector *c);

/* tasks.c */
void tasks_init(struct collector *c);
void tasks_add(struct collector *c, u32 event, const struct record *record,
	       const struct tally *tally);
void tasks_finish(struct collector *c);
void tasks_free(struct collector *c);

/* levels.c */
void levels_init(struct collector *c);
void levels_decode(struct collector *c, u64 data_src);
void levels_add(struct collector *c, enum row_kind kind, const struct counted *owner, u32 level,
		const struct tally *tally);
void levels_describe(struct collector *c, enum row_kind kind, const struct split *owner,
		     struct row *row);
void levels_finish(struct collector *c);
void levels_free(struct collector *c);

static inline void split_add(struct collector *c, enum row_kind kind, struct split *split,
			     u32 level, const struct tally *tally)
{
	if (unlikely(!split->counted.tally.samples))
		split->first_level = level;
	if (unlikely(level != split->first_level))
		levels_add(c, kind, &split->counted, level, tally);
	tally_add(&split->counted.tally, tally);
}

/* latency.c */
void latency_init(struct collector *c);
void latency_add(struct collector *c, u32 event, const struct name *level, u64 latency);
void latency_finish(struct collector *c);
void latency_free(struct collector *c);

/* stacks.c */
void stacks_init(struct collector *c);
void stacks_add(struct collector *c, u32 event, const struct record *record,
		const struct tally *tally);
void stacks_finish(struct collector *c);
void stacks_free(struct collector *c);

/* locations.c */
void locations_init(struct collector *c);
const struct location *locations_get(struct collector *c, const struct place *place);
void locations_finish(struct collector *c);
void locations_free(struct collector *c);

/* Stands for the function of @place, or else for its file. */
static inline uintptr_t place_owner(const struct place *place)
{
	return (uintptr_t)place->symbol ?: (uintptr_t)place->dso;
}

/* facts.c and facts_rows.c */
void facts_init(struct collector *c);
void facts_add(struct collector *c, u32 event, const struct record *record,
	       const struct tally *tally);
void facts_finish(struct collector *c);
void facts_free(struct collector *c);

/* heat.c */
void heat_finish(struct collector *c);

#endif /* PEBSDUMP_COLLECTOR_H */
