/* SPDX-License-Identifier: GPL-2.0 */
/* Choosing records. */
#ifndef PEBSDUMP_FILTER_H
#define PEBSDUMP_FILTER_H

#include "records/record.h"

/* A record passes if, for each field that is tested, one of the tests holds. */
struct filter {
	fields_t fields;
	bool has_relative_time;	/* which needs the records in order */
	struct filter_test *tests;
	size_t nr, room;
};

void filter_add(struct filter *filter, enum field field, const char *option,
		const char *text);
bool filter_run(const struct filter *filter, const struct record *record, u64 start);
bool filter_misses_time(const struct filter *filter, u64 first, u64 last);
void filter_free(struct filter *filter);

/* @start is the time of the capture's first sample. */
static inline bool filter_passes(const struct filter *filter, const struct record *record,
				 u64 start)
{
	return likely(!filter->fields) || filter_run(filter, record, start);
}

#endif /* PEBSDUMP_FILTER_H */
