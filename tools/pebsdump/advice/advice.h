/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Advice: the few changes that a capture argues for.  Text, JSON and the page
 * all render this one model.  Like the profile, whose names it uses, it points
 * to nothing in the capture.
 */
#ifndef PEBSDUMP_ADVICE_H
#define PEBSDUMP_ADVICE_H

#include "tables/table.h"
#include "util/prose.h"

/**
 * struct advice - one change to make.  Whatever does not apply is NULL or 0.
 * @kind:	the name of its kind
 * @event:	an index into the profile's events
 * @weight:	the part of that event that it concerns, as tally_weight() counts
 * @type:	of the data
 * @member:	of @type
 * @data_symbol: the variable that holds the data
 * @mapping:	that holds it, if neither a variable nor a site is known
 * @alloc_symbol: the function that allocates the data...
 * @alloc_file:	...its source...
 * @alloc_line:	...and line
 * @alloc_size:	of its largest block
 * @symbol:	the function that uses the data...
 * @file:	...its source...
 * @line:	...and line
 * @change:	what to do: one short sentence, which is the headline
 * @evidence:	why, in whole sentences that promise no speed-up
 * @listing:	lines that are shown as they are, such as a declaration
 * @details:	the kind's own keys for JSON: one row, or no columns
 */
struct advice {
	const char *kind;
	u32 event;
	double weight;
	const struct name *type, *member, *data_symbol, *mapping, *alloc_symbol, *alloc_file;
	u32 alloc_line;
	u64 alloc_size;
	const struct name *symbol, *file;
	u32 line;
	char *change, *evidence, *listing;
	struct table details;
};

/* A row of the types, allocations or objects; NULL if none has enough samples. */
struct costliest {
	enum table_id table;
	const struct row *row;
};

/**
 * struct advice_list - what a report opens with
 * @list:	the most valuable first.  It owns the strings and the details of each.
 * @nr:		their number
 * @room:	in @list
 * @doubts:	sentences on what another recording would settle
 * @proposals:	each new order of a struct, beside the present one; or no columns
 * @costliest:	the data with the largest share
 */
struct advice_list {
	struct advice *list;
	size_t nr, room;
	struct prose doubts;
	struct table proposals;
	struct costliest costliest;
};

/* A collector's review(): @list is a zeroed struct advice_list. */
void advice_review(struct builder *builders, void *list);
void advice_free(struct advice_list *list);

/* Of its event, from 0 to 1. */
double advice_share(const struct profile *profile, const struct advice *advice);

#endif /* PEBSDUMP_ADVICE_H */
