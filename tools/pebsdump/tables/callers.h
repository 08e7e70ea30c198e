/* SPDX-License-Identifier: GPL-2.0 */
/* Who called the site of each row of the allocations. */
#ifndef PEBSDUMP_CALLERS_H
#define PEBSDUMP_CALLERS_H

#include "tables/table.h"

struct callers {
	struct counts counts;
	const struct caller_entry **sorted;	/* by row, and then the most events first */
};

void callers_init(struct callers *all);
void callers_free(struct callers *all);
void callers_add(struct callers *all, const struct counted *row, const struct group *group);

/* Sort once the counting is over.  Then each row that is added can get its "callers". */
void callers_sort(struct callers *all);
void callers_describe(const struct callers *all, struct builder *b, const struct counted *row);

#endif /* PEBSDUMP_CALLERS_H */
