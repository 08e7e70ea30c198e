// SPDX-License-Identifier: GPL-2.0
/*
 * Data addresses against time.  The range of neither is known until the end,
 * so the map is drawn from the points of cube.h.
 */
#include "tables/cube.h"
#include "tables/lines.h"
#include "tables/vote.h"

static int by_address(const void *pa, const void *pb)
{
	const struct point *a = pa, *b = pb;

	return cmp_u64(a->subject.addr, b->subject.addr) ?: cmp_u64(a->serial, b->serial);
}

/*
 * A new band starts at each block, and where one object gives way to another.
 * Samples without an address have one to themselves.  Bands never overlap.
 */
static bool starts_band(const struct point *point, unsigned int shift, bool by_object)
{
	u64 difference = point->subject.addr ^ point[-1].subject.addr;

	return difference && (difference >> shift || !point[-1].subject.addr ||
			      (by_object && point->subject.placement !=
					    point[-1].subject.placement));
}

static size_t count_bands(const struct point *points, size_t nr, unsigned int shift,
			  bool by_object)
{
	size_t bands = 1;

	for (size_t i = 1; i < nr && bands <= HEAT_BANDS; i++)
		bands += starts_band(&points[i], shift, by_object);
	return bands;
}

static const struct name *variable_of(const struct point *point)
{
	return point->subject.data.symbol ? &point->subject.data.symbol->name : NULL;
}

static const struct name *mapping_of(const struct point *point)
{
	return point->subject.data.dso ? &point->subject.data.dso->basename : NULL;
}

/* The name that over half of the points from @first up to @end have, or NULL. */
static const struct name *commonest(const struct point *first, const struct point *end,
				    const struct name *(*name_of_point)(const struct point *point))
{
	struct majority majority = {};
	ptrdiff_t nr = 0;

	for (const struct point *point = first; point < end; point++)
		vote(&majority, name_of_point(point), (uintptr_t)name_of_point(point), 1);
	for (const struct point *point = first; point < end; point++)
		nr += name_of_point(point) == majority.choice;
	return 2 * nr > end - first ? majority.choice : NULL;
}

static u8 column_of(const struct heat_map *map, const struct point *point)
{
	u64 when = map->timed ? point->time : point->serial;

	return when < map->start ? HEAT_COLUMNS : (when - map->start) / map->step;
}

static void add_band(struct heat_map *map, struct names *names, struct point *first,
		     struct point *end)
{
	struct heat_band *band = &map->bands[map->nr_bands];

	band->first = first->subject.addr;
	band->last = end[-1].subject.addr;
	band->object = names_keep(names, commonest(first, end, variable_of) ?:
					 commonest(first, end, mapping_of));
	for (struct point *point = first; point < end; point++) {
		point->band = map->nr_bands;
		point->column = column_of(map, point);
		if (point->column < HEAT_COLUMNS)
			band->counts[point->column]++;
	}
	map->nr_bands++;
}

static void fill(struct heat_map *map, struct names *names, struct point *points, size_t nr)
{
	bool by_object = count_bands(points, nr, 63, true) <= HEAT_BANDS / 2;

	map->shift = LINE_SHIFT;
	while (count_bands(points, nr, map->shift, by_object) > HEAT_BANDS)
		map->shift++;
	for (size_t first = 0, end = 1; first < nr; first = end++) {
		while (end < nr && !starts_band(&points[end], map->shift, by_object))
			end++;
		add_band(map, names, points + first, points + end);
	}
}

/* Draws the map, and gives each point its place in it. */
void heat_draw(struct profile *profile, struct points *points)
{
	struct heat_map *map;
	u64 span;

	if (!points->nr)
		return;
	map = ezalloc(sizeof(*map));
	map->timed = points->times.last;
	map->start = points->times.first;
	map->delay = map->timed ? map->start - profile->timeline.all.first : 0;
	span = map->timed ? points->times.last - map->start : points->nr_seen - 1;
	map->step = span / HEAT_COLUMNS + 1;
	map->nr_columns = span / map->step + 1;
	sort(points->list, points->nr, sizeof(*points->list), by_address);
	fill(map, &profile->names, points->list, points->nr);
	profile->heat_map = map;
}
