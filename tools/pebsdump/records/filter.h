/* SPDX-License-Identifier: GPL-2.0 */
/* Choosing records. */
#ifndef PEBSDUMP_FILTER_H
#define PEBSDUMP_FILTER_H

#include "records/record.h"

/* These are slow to fill, so they are tested only once a record has passed the others. */
#define FILTER_LATE_FIELDS	(FIELDS_NAMED | FIELDS_ACCESS)

/* For filter_add(), in place of a field. */
enum { FILTER_WHERE = FIELD_NR, FILTER_SOURCE_LINE };

/* A record passes if, for each field that is tested, one of the tests holds. */
struct filter {
	fields_t fields;
	bool has_relative_time;	/* which needs the records in order */
	struct filter_test *tests;
	size_t nr, room;
	char **options;		/* as they were given, such as "--pid=1" */
	size_t nr_options;
};

void filter_add(struct filter *filter, unsigned int field, const char *option, const char *text);
bool filter_run(const struct filter *filter, fields_t fields, const struct record *record,
		u64 start);
bool filter_matches(const char *pattern, const char *name);
bool filter_misses_time(const struct filter *filter, u64 first, u64 last);
void filter_free(struct filter *filter);

/* Make the tests of @fields.  @start is the time of the capture's first sample. */
static inline bool filter_passes(const struct filter *filter, fields_t fields,
				 const struct record *record, u64 start)
{
	return likely(!(filter->fields & fields)) ||
	       filter_run(filter, filter->fields & fields, record, start);
}

#endif /* PEBSDUMP_FILTER_H */
