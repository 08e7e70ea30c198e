/* SPDX-License-Identifier: GPL-2.0 */
/*
 * How a table is described.  Text, JSON, diff and the page all work from this,
 * so a new table is one file and a line in list.h.  tasks.c is a short example.
 *
 * Samples are counted first and named afterwards.  The hooks that count run on
 * a thread of their own, so they may follow a subject's pointers, but may not
 * look anything up or add to the profile's names.  The others may.
 */
#ifndef PEBSDUMP_TABLE_H
#define PEBSDUMP_TABLE_H

#include "records/record.h"
#include "tables/profile.h"
#include "tables/ranking.h"
#include "tables/subject.h"

/* What a profile is made for. */
enum purpose {
	FOR_REPORT	= BIT(0),
	FOR_LAYOUT	= BIT(1),	/* report --type */
	FOR_DIFF	= BIT(2),
	FOR_FOLDED	= BIT(3),
	FOR_PPROF	= BIT(4),
	FOR_HTML	= BIT(5),	/* with FOR_REPORT: more rows, and the cube */
	FOR_ANNOTATE	= BIT(6),	/* alone, or with FOR_HTML for --with-source */
};

struct annotate_options;
struct builder;

struct collector_options {
	unsigned int purpose;
	size_t top;		/* rows of each event in each table */
	bool by_events;		/* rank by events even where there are latencies */
	const char *type;	/* the one to lay out, or NULL */
	/* Sees the finished tables, by ID, while they still have their state.  May be NULL. */
	void (*review)(struct builder *builders, void *arg);
	void *review_arg;
	const struct annotate_options *annotate;	/* if FOR_ANNOTATE */
	u64 only_tables;	/* a mask of IDs; 0 for all that serve the purpose */
};

/* An entry of a table that has a key().  Each starts with this. */
struct table_entry {
	struct counted counted;
	u32 first_level;	/* see levels.c */
	u64 tlb_misses;		/* in events */
};

/**
 * struct builder - one table, while its profile is being made
 * @type:	its description
 * @options:	what is wanted
 * @profile:	that it is part of
 * @rows:	its own in @profile
 * @nr_rows:	to keep of each event; set once the counting is over
 * @placements:	shared by all tables
 * @entries:	of a table that has a key()
 * @levels:	their splits by level
 * @pinned:	the IDs of rows that a page needs, however they rank
 * @state:	its own, zeroed at first
 */
struct builder {
	const struct table_type *type;
	const struct collector_options *options;
	struct profile *profile;
	struct rows *rows;
	size_t nr_rows;
	const struct placements *placements;
	struct counts entries, levels;
	struct hash pinned;
	void *state;
};

#define MAX_PATTERNS	6

/**
 * struct table_page - how the HTML page shows a table's rows, and lets them be picked
 * @noun:	what one row is; NULL if rows cannot be picked
 * @label:	a row's name is the first of these that applies
 * @detail:	all that apply go under it
 * @filter:	the first that applies gives the options of report for the row's samples,
 *		or says that there are none if it is no option
 * @by_address:	its key needs a data address, which groups do not have
 * @is_task:	each row keeps its own costliest rows in the other tables
 *
 * A pattern applies if the row has every column that it names as "{key}".
 * "{/key}" is a path's last part, and "{#key}" a size in bytes.  A column of
 * frames gives their functions.
 */
struct table_page {
	const char *noun;
	const char *label[MAX_PATTERNS], *detail[MAX_PATTERNS], *filter[MAX_PATTERNS];
	bool by_address, is_task;
};

/**
 * struct table_diff - how diff pairs a table's rows
 * @keys:	the columns whose names must agree
 * @is_code:	those are a function, and the file that stands in for a missing name
 * @what:	a capture with no rows is said to lack this
 */
struct table_diff {
	const char *keys[2];
	bool is_code;
	const char *what;
};

enum table_shape {
	TABLE_RANKED,	/* by event, the costliest first, and the tally comes before the columns */
	TABLE_TALLIED,	/* likewise, but in an order of its own */
	TABLE_PLAIN,	/* just the columns, under a heading for each event if that is the first */
	TABLE_TOP,	/* likewise, the most important first */
};

/* It shows a row's split by level, which is kept for the tables that have it.  They have both. */
#define LEVELS_COLUMN	{ "levels", "Served by", KIND_NAME }
#define TLB_COLUMN	{ "tlb_miss_percent", "TLB miss", KIND_PERCENT }

/**
 * struct table_type - all that there is to say of one table
 * @key:	in JSON; promised for ever
 * @title:	for people
 * @columns:	its own; NULL if it is not printed as a table
 * @shape:	how it is laid out
 * @purposes:	it is made for these...
 * @shown_for:	...and printed for these of them; 0 for all
 * @fields:	that it needs in the records
 * @page:	see above
 * @diff:	likewise, if it is FOR_DIFF
 * @row_key:	sets the key of the row that a subject belongs in, with .b below
 *		2^32, or returns false if there is none
 * @entry_size:	of an entry
 * @limit:	how many entries there is room for; see counts.h
 * @merge:	adds a group to what is private in its entry, before the tally
 * @describe:	fills the cells of the row that has just been made of an entry
 * @state_size:	of its state
 * @init:	prepares that
 * @only_with:	if not 0, @add_record has no use for a sample with none of these fields
 * @add_record:	is given each sample on the thread that reads, so it may use names
 * @add_accesses: counts single samples
 * @add_group:	counts samples that have the same subject
 * @finish:	makes the rows.  Tables earlier in the list have theirs.
 * @free:	frees what its state points to
 *
 * Every hook is optional.  Most tables have @row_key and @describe, with
 * builder_count() for @add_group and builder_add_entries() for @finish.
 */
struct table_type {
	const char *key, *title;
	const struct column *columns;
	enum table_shape shape;
	unsigned int purposes, shown_for;
	fields_t fields;
	struct table_page page;
	struct table_diff diff;

	bool (*row_key)(const struct builder *b, const struct subject *subject,
			struct hash_key *key);
	size_t entry_size, limit;
	void (*merge)(void *entry, const struct group *group);
	void (*describe)(struct builder *b, const void *entry);

	size_t state_size;
	void (*init)(struct builder *b);
	fields_t only_with;
	void (*add_record)(struct builder *b, const struct record *record,
			   const struct access *access);
	void (*add_accesses)(struct builder *b, const struct access *accesses, size_t nr);
	void (*add_group)(struct builder *b, const struct group *group);
	void (*finish)(struct builder *b);
	void (*free)(struct builder *b);
};

/* builder.c.  The builders of one profile are an array, by their places in the list. */
void builder_init(struct builder *b);
void builder_count(struct builder *b, const struct group *group);
struct row *builder_add_row(struct builder *b, u32 event, const struct counted *entry);
void builder_add_entries(struct builder *b);
void builder_free(struct builder *b);

static inline struct builder *builder_of(struct builder *b, enum table_id other)
{
	return b + ((int)other - (b->rows - b->profile->tables));
}

static inline bool builder_is_for(const struct builder *b, unsigned int purposes)
{
	return b->options->purpose & purposes;
}

/* For a table that does not keep its entries in a hash table: offer each, and then finish. */
struct contest {
	struct builder *builder;
	struct ranking *best, *pinned;	/* by event */
};

struct contest contest_begin(struct builder *b);
void contest_offer(struct contest *contest, const struct counted *entry);
void contest_finish(struct contest *contest);

/* These fill the row that was added last.  The name is copied. */
static inline void row_set_if(struct builder *b, const char *key, bool present, u64 n)
{
	table_set_if(&b->rows->cells, key, present, n);
}

static inline void row_set(struct builder *b, const char *key, u64 n)
{
	row_set_if(b, key, true, n);
}

static inline void row_set_nonzero(struct builder *b, const char *key, u64 n)
{
	row_set_if(b, key, n, n);
}

static inline void row_set_name(struct builder *b, const char *key, const struct name *name)
{
	table_set_name(&b->rows->cells, key, names_keep(&b->profile->names, name));
}

static inline struct tally access_tally(const struct builder *b, const struct access *access)
{
	return tally_of_sample(access->period, access->latency, b->options->by_events);
}

/* levels.c */
void levels_add(struct builder *b, struct table_entry *entry, u32 level, const struct tally *tally);
void row_set_levels(struct row *row, const struct profile *profile, const struct tally *by_level);
void levels_describe(struct builder *b, const struct table_entry *entry, struct row *row);
void tlb_describe(struct builder *b, u32 event, u64 misses, u64 period);

/* blocks.c: fills pid, address, data_symbol, data_offset and mapping. */
void block_describe(struct builder *b, u64 address, u32 pid, u32 placement);

/* types.c and members.c */
const struct type *type_of_row(const struct builder *b, const struct row *row);
const struct member *member_of_row(const struct builder *b, const struct row *row);

#endif /* PEBSDUMP_TABLE_H */
