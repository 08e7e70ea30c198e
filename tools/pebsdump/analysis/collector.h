/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Adding up records as they go by, and turning the sums into a profile.  Each
 * part has _init(), _add() for a record, _finish(), which fills its share of the
 * profile, and _free().  Each stays within a limit, and leaves a note if it met it.
 */
#ifndef PEBSDUMP_COLLECTOR_H
#define PEBSDUMP_COLLECTOR_H

#include "analysis/lines.h"
#include "analysis/ranking.h"
#include "records/record.h"

struct collector_options {
	size_t top;	/* rows of each event in each table */
	bool tables;
	bool pictures;
	bool stacks;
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
	struct counted *last_object;

	bool has_stores;
	struct lines lines;
};

struct latency_counts {
	struct hash levels, buckets;
	bool is_approximate;
};

struct stack_counts {
	struct counts counts;
	size_t nr_held;			/* frames, in all stacks */
	const struct name **frames;	/* of the last record */
	size_t nr_frames, room;
};

struct collector {
	struct collector_options options;
	struct profile *profile;
	const struct event **events;	/* beside the profile's */

	struct code_counts code;
	struct data_counts data;
	struct latency_counts latency;
	struct stack_counts stacks;
	struct heat *heat;		/* NULL if there will be no pictures */
};

/* collector.c.  Finish while the source is open; the profile then needs neither. */
void collector_init(struct collector *c, struct profile *profile,
		    const struct collector_options *options);
fields_t collector_fields(const struct collector *c);
void collector_add(struct collector *c, const struct record *record);
void collector_finish(struct collector *c);
void collector_free(struct collector *c);

/* code.c */
void code_init(struct collector *c);
void code_add(struct collector *c, u32 event, const struct record *record,
	      const struct tally *tally);
void code_finish(struct collector *c);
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
	struct line line;
};

struct block block_of_line(const struct line_page *page, unsigned int index,
			   const struct line *line);
void block_describe(struct collector *c, const struct block *block, struct row *row);
void blocks_finish(struct collector *c);

/* sharing.c */
void sharing_finish(struct collector *c);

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

/* heat.c */
struct heat *heat_new(void);
void heat_add(struct heat *heat, u64 addr, u64 time, u32 placement);
void heat_finish(struct collector *c);

#endif /* PEBSDUMP_COLLECTOR_H */
