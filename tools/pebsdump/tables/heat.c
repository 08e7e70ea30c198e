// SPDX-License-Identifier: GPL-2.0
/*
 * Data addresses against time.  The range of neither is known until the end,
 * so the map is drawn from the points of facts.h.
 */
#include "tables/collector.h"

static int by_address(const void *pa, const void *pb)
{
	const struct point *a = pa, *b = pb;

	return cmp_u64(a->addr, b->addr) ?: cmp_u64(a->serial, b->serial);
}

/*
 * A new band starts at each block, and where one object gives way to another.
 * Samples without an address have one to themselves.  Bands never overlap.
 */
static bool starts_band(const struct point *point, unsigned int shift, bool by_object)
{
	u64 difference = point->addr ^ point[-1].addr;

	return difference && (difference >> shift || !point[-1].addr ||
			      (by_object && point->placement != point[-1].placement));
}

static size_t count_bands(const struct point *points, size_t nr, unsigned int shift,
			  bool by_object)
{
	size_t bands = 1;

	for (size_t i = 1; i < nr && bands <= HEAT_BANDS; i++)
		bands += starts_band(&points[i], shift, by_object);
	return bands;
}

static const struct name *object_name(const struct placement *object)
{
	if (object->symbol)
		return &object->symbol->name;
	return object->dso ? &object->dso->basename : NULL;
}

static u8 column_of(const struct heat_map *map, const struct point *point)
{
	u64 when = map->timed ? point->time : point->serial;

	return when < map->start ? HEAT_COLUMNS : (when - map->start) / map->step;
}

static void fill(struct heat_map *map, const struct collector *c, struct point *points, size_t nr)
{
	bool by_object = count_bands(points, nr, 63, true) <= HEAT_BANDS / 2;
	const struct placement *objects = c->data.placements;
	struct heat_band *band = NULL;

	map->shift = LINE_SHIFT;
	while (count_bands(points, nr, map->shift, by_object) > HEAT_BANDS)
		map->shift++;
	for (struct point *point = points; point < points + nr; point++) {
		if (!band || starts_band(point, map->shift, by_object)) {
			band = &map->bands[map->nr_bands++];
			band->first = point->addr;
			band->object = names_keep(&c->profile->names,
						  object_name(&objects[point->placement]));
		}
		band->last = point->addr;
		point->band = band - map->bands;
		point->column = column_of(map, point);
		if (point->column < HEAT_COLUMNS)
			band->counts[point->column]++;
	}
}

/* Draws the map, and gives each point its place in it. */
void heat_finish(struct collector *c)
{
	struct fact_counts *facts = &c->facts;
	struct heat_map *map;
	u64 span;

	if (!facts->nr_points)
		return;
	map = ezalloc(sizeof(*map));
	map->timed = facts->last_time;
	map->start = facts->first_time;
	span = map->timed ? facts->last_time - map->start : facts->nr_seen - 1;
	map->step = span / HEAT_COLUMNS + 1;
	map->nr_columns = span / map->step + 1;
	sort(facts->points, facts->nr_points, sizeof(*facts->points), by_address);
	fill(map, c, facts->points, facts->nr_points);
	c->profile->heat_map = map;
}
