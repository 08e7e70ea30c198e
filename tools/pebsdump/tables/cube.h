/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The cube, which lets a page narrow one table by a row of another.
 *
 * The groups give exact answers, unless there were too many to keep.  Samples
 * are also kept whole as points, with their times and addresses: all of them, or
 * else a random choice.  Either way the memory is fixed.
 */
#ifndef PEBSDUMP_CUBE_H
#define PEBSDUMP_CUBE_H

#include "tables/table.h"

/* One sample.  @time is 0 if it has none. */
struct point {
	struct subject subject;
	u64 time, period, latency;
	u64 serial;		/* how many samples came before it */
	u8 column, band;	/* in the heat map, once that is drawn */
};

/* Each event is thinned on its own, so that a busy one cannot crowd out a rare one. */
struct quota {
	u32 odds_against;	/* keeping a sample, out of 2^32 */
	u32 nr_points;
};

struct points {
	struct point *list;
	size_t nr;
	struct quota *quotas;	/* by event */
	size_t nr_quotas;
	u64 nr_seen;
	struct time_range times;
};

/* points.c */
void points_add(struct points *points, const struct access *access);
void points_free(struct points *points);

/* heat.c */
void heat_draw(struct profile *profile, struct points *points);

/* Until the tables have their rows, the cube has a number for each row that it meets. */
struct cube_numbers {
	struct hash by_id;
	u64 *ids;		/* by number; 0 is CUBE_NO_ROW */
	size_t nr, room;
	size_t nr_by_table[NR_TABLES];
};

/* cube.c.  Call these in turn, before and after the tables are finished. */
void cube_begin(struct cube_numbers *numbers, struct builder *builders,
		const struct points *points, const struct hash *groups);
void cube_finish(struct cube_numbers *numbers, struct profile *profile);

/* pins.c */
void cube_pin_rows(const struct cube_numbers *numbers, struct builder *builders);

static inline bool is_dimension(enum table_id table)
{
	return table_types[table]->page.noun;
}

#endif /* PEBSDUMP_CUBE_H */
