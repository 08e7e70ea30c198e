// SPDX-License-Identifier: GPL-2.0
/* The data that costs most, whichever table knows it best. */
#include "advice/kind.h"
#include "debuginfo/type.h"

/*
 * "double" and "[heap]" each add up many things, so they would always win.  They
 * lead only if they have this many times the weight of anything more precise.
 */
#define SCALAR_HANDICAP		4
#define MAPPING_HANDICAP	8
#define KERNEL_HANDICAP		100	/* that mapping is nearly all of its data */

/* Of equals the first wins.  A variable is one object, which says more than its type. */
static const enum table_id candidates[] = { TABLE_objects, TABLE_types, TABLE_allocations };

/* 0 if the row cannot lead. */
static unsigned int handicap(const struct adviser *a, enum table_id table, size_t row)
{
	const struct rows *rows = &a->profile->tables[table];
	const struct name *mapping;

	if (table == TABLE_types)
		return type_is_compound(type_of_row(&a->builders[table], &rows->list[row])) ?
		       1 : SCALAR_HANDICAP;
	if (table == TABLE_allocations)
		return !!table_name(&rows->cells, row, "alloc_symbol");
	if (table_name(&rows->cells, row, "data_symbol"))
		return 1;
	mapping = table_name(&rows->cells, row, "mapping");
	return !mapping ? 0 : strcmp(mapping->str, "[kernel]") ? MAPPING_HANDICAP : KERNEL_HANDICAP;
}

struct costliest costliest_data(const struct adviser *a)
{
	struct costliest best = {};
	double best_score = 0;

	for (size_t i = 0; i < ARRAY_SIZE(candidates); i++) {
		const struct rows *rows = &a->profile->tables[candidates[i]];

		for (size_t j = 0; j < rows->nr; j++) {
			unsigned int by = handicap(a, candidates[i], j);
			const struct row *row = &rows->list[j];

			if (!by || row->event != a->event ||
			    tally_is_thin(&row->tally, a->profile->by_events) ||
			    adviser_weight(a, &row->tally) / by <= best_score)
				continue;
			best = (struct costliest){ candidates[i], row };
			best_score = adviser_weight(a, &row->tally) / by;
		}
	}
	return best;
}
