// SPDX-License-Identifier: GPL-2.0
/*
 * Data addresses against time.  The range of neither is known until the end,
 * so the map is drawn from a random choice of the accesses, of fixed size.
 */
#include <stdlib.h>

#include "analysis/collector.h"

#define NR_POINTS	262144

struct point {
	u64 addr, time;
	u32 placement;
};

struct heat {
	u64 nr_seen;
	bool timed;
	struct point points[NR_POINTS];
};

struct heat *heat_new(void)
{
	return ezalloc(sizeof(struct heat));
}

/* Reservoir sampling, with a hash for a generator so that runs repeat. */
void heat_add(struct heat *heat, u64 addr, u64 time, u32 placement)
{
	u64 n = heat->nr_seen++;
	u64 slot = n < NR_POINTS ? n : (hash_mix(n, 0) >> 8) % (n + 1);

	if (!n)
		heat->timed = time;
	if (slot < NR_POINTS && (time || !heat->timed))
		heat->points[slot] = (struct point){ addr,
						     heat->timed ? time : n,
						     placement };
}

static int by_address(const void *a, const void *b)
{
	return cmp_u64(((const struct point *)a)->addr,
		       ((const struct point *)b)->addr);
}

/* A new row starts at each block, and where one object gives way to another. */
static bool starts_row(const struct point *point, unsigned int shift,
		       bool by_object)
{
	return (point->addr ^ point[-1].addr) >> shift ||
	       (by_object && point->placement != point[-1].placement);
}

static size_t count_rows(const struct point *points, size_t nr,
			 unsigned int shift, bool by_object)
{
	size_t rows = 1;

	for (size_t i = 1; i < nr && rows <= HEAT_ROWS; i++)
		rows += starts_row(&points[i], shift, by_object);
	return rows;
}

static const struct name *object_name(const struct placement *object)
{
	if (object->symbol)
		return &object->symbol->name;
	return object->dso ? &object->dso->basename : NULL;
}

static void fill(struct heat_map *map, const struct collector *c,
		 const struct point *points, size_t nr)
{
	bool by_object = count_rows(points, nr, 63, true) <= HEAT_ROWS / 2;
	double span = (double)(map->end - map->start) + 1;
	const struct placement *objects = c->data.placements;
	struct heat_row *row = NULL;

	map->shift = LINE_SHIFT;
	while (count_rows(points, nr, map->shift, by_object) > HEAT_ROWS)
		map->shift++;
	for (const struct point *point = points; point < points + nr; point++) {
		if (!row || starts_row(point, map->shift, by_object)) {
			row = &map->rows[map->nr_rows++];
			row->address = point->addr >> LINE_SHIFT << LINE_SHIFT;
			row->object = names_keep(&c->profile->names,
						 object_name(&objects[point->placement]));
		}
		row->counts[min_u64((point->time - map->start) / span *
					    HEAT_COLUMNS,
				    HEAT_COLUMNS - 1)]++;
	}
}

void heat_finish(struct collector *c)
{
	struct point *points = c->heat->points;
	size_t nr = min_u64(c->heat->nr_seen, NR_POINTS);
	struct heat_map *map;

	sort(points, nr, sizeof(*points), by_address);
	for (; nr && !points->addr;
	     nr--) /* slots of accesses that had no time */
		points++;
	if (!nr)
		return;
	map = ezalloc(sizeof(*map));
	map->timed = c->heat->timed;
	map->start = U64_MAX;
	for (size_t i = 0; i < nr; i++) {
		map->start = min_u64(map->start, points[i].time);
		map->end = max_u64(map->end, points[i].time);
	}
	fill(map, c, points, nr);
	c->profile->heat_map = map;
}
