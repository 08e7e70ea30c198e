/* SPDX-License-Identifier: GPL-2.0 */
/* A PEBS record, or a sample without one, as named fields. */
#ifndef PEBSDUMP_RECORD_H
#define PEBSDUMP_RECORD_H

#include "debuginfo/source.h"
#include "libpebs/reader.h"
#include "records/field.h"
#include "symbols/resolve.h"

struct record {
	fields_t has;			/* a mask of fields */
	union value value[FIELD_NR];	/* but for those of KIND_TREE */

	/* What the fields came from.  Any of the pointers may be NULL. */
	const struct event *event;
	const struct sample *sample;
	const struct hardware *hardware;
	const struct perf_file *file;
	struct machine *machine;
	struct heap *heap;
	struct sites *sites;
	struct context context;
	bool is_guest;
	const struct place *code;	/* if FIELD_DSO */
	struct place own_code;		/* what that points to: lookups reuse their results */
	void **code_hint;		/* in the lookup's result, until the next lookup of code */
	struct place data;		/* if FIELD_MAPPING */
	u32 access_size;		/* in bytes, once types are filled in; 0 if unknown */
	const struct member *member;	/* if FIELD_TYPE */
	const struct alloc_site *site;	/* if FIELD_ALLOC_SIZE; may be NULL */

	/* The last LIBPEBS_HAS_* seen, and as fields.  They seldom change. */
	u32 members;
	fields_t member_fields;
};

static inline bool record_has(const struct record *record, enum field field)
{
	return record->has & FIELD_BIT(field);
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

static inline const struct alloc_site *record_site(const struct record *record)
{
	return record_has(record, FIELD_ALLOC_SIZE) ? record->site : NULL;
}

static inline void record_set(struct record *record, enum field field, u64 n)
{
	record->has |= FIELD_BIT(field);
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
	record->has |= FIELD_BIT(field);
	record->value[field].name = name;
}

#endif /* PEBSDUMP_RECORD_H */
