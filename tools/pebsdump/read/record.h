/* SPDX-License-Identifier: GPL-2.0 */
/* The one thing that readers yield: a PEBS record, or a sample without one. */
#ifndef PEBSDUMP_RECORD_H
#define PEBSDUMP_RECORD_H

#include "out/tree.h"
#include "read/field.h"
#include "read/sample.h"
#include "sym/resolve.h"

struct record {
	u64 has;			/* a mask of fields */
	union value value[FIELD_NR];	/* but for those of KIND_TREE */

	/* What the fields came from.  Any of the pointers may be NULL. */
	const struct event *event;
	const struct sample *sample;
	const struct hardware *hardware;
	const struct perf_file *file;
	struct machine *machine;
	struct context context;
	bool is_guest;
	const struct place *code; /* if FIELD_DSO; until the next lookup */
	struct place data;		/* if FIELD_MAPPING */
};

/* Leaves the values alone: clearing them would take as long as all the rest. */
static inline void record_start(struct record *record,
				const struct sample *sample)
{
	record->has = 0;
	record->event = sample ? sample->frame->event : NULL;
	record->sample = sample;
	record->hardware = NULL;
	record->file = NULL;
	record->machine = NULL;
	record->context = (struct context){};
	record->is_guest = false;
}

static inline bool record_has(const struct record *record, enum field field)
{
	return record->has & BIT_ULL(field);
}

/* The value of a numeric field, or 0 if the record lacks it. */
static inline u64 record_get(const struct record *record, enum field field)
{
	return record_has(record, field) ? record->value[field].n : 0;
}

static inline const struct name *record_name(const struct record *record,
					     enum field field)
{
	return record_has(record, field) ? record->value[field].name : NULL;
}

static inline void record_set(struct record *record, enum field field, u64 n)
{
	record->has |= BIT_ULL(field);
	record->value[field].n = n;
}

/* For the fields in which 0 stands for "not measured". */
static inline void record_set_nonzero(struct record *record, enum field field,
				      u64 n)
{
	if (n)
		record_set(record, field, n);
}

static inline void record_set_name(struct record *record, enum field field,
				   const struct name *name)
{
	record->has |= BIT_ULL(field);
	record->value[field].name = name;
}

/* A walk through a call chain, from the sampled instruction outwards. */
struct chain {
	struct cursor entries;
	struct context context;
	bool guest;
	bool is_return;
};

struct branch {
	u64 from, to;
	u16 cycles;
	bool mispredicted, in_transaction, abort;
};

/* detail.c */
void branch_describe(const struct branch *branch, struct tree *tree);
void record_describe(const struct record *record, enum field field,
		     struct tree *tree);
struct chain chain_start(const struct record *record);
const struct place *chain_next(struct chain *chain, struct machine *machine,
			       u64 *ip);

#endif /* PEBSDUMP_RECORD_H */
