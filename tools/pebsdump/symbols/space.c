// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "symbols/space.h"

#define HISTORY_SIZE	32768

/* A loaded file's mappings, its bss included, lie this close to its code. */
#define NEIGHBOURS	8

struct retired_map {
	struct map map;
	u64 died;
	u64 previous;	/* of the same space */
};

void history_free(struct history *history)
{
	free(history->ring);
}

static void retire(struct space *space, struct history *history,
		   const struct map *map, u64 time)
{
	if (!history->ring)
		history->ring = ezalloc(HISTORY_SIZE * sizeof(*history->ring));
	history->ring[++history->nr_retired % HISTORY_SIZE] =
		(struct retired_map){
			.map = *map,
			.died = time,
			.previous = space->last_retired,
		};
	space->last_retired = history->nr_retired;
}

/* The map at @place in the history, if it is remembered and outlived @time. */
static const struct retired_map *recall(const struct history *history,
					u64 place, u64 time)
{
	const struct retired_map *old;

	if (!place || history->nr_retired - place >= HISTORY_SIZE)
		return NULL;
	old = &history->ring[place % HISTORY_SIZE];
	return old->died > time ? old : NULL;
}

static void note_change(struct space *space, struct history *history, u64 time)
{
	space->version = ++history->last_version;
	space->changed = max_u64(space->changed, time);
}

static size_t first_ending_after(const struct space *space, u64 addr)
{
	size_t low = 0, high = space->nr;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (space->maps[middle].end <= addr)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* Put @nr maps in the place of those from @first up to @last. */
static void splice(struct space *space, size_t first, size_t last,
		   const struct map *maps, size_t nr)
{
	space->maps =
		egrow(space->maps, space->nr + nr, &space->room, sizeof(*maps));
	memmove(space->maps + first + nr, space->maps + last,
		(space->nr - last) * sizeof(*maps));
	memcpy(space->maps + first, maps, nr * sizeof(*maps));
	space->nr += nr - (last - first);
}

/* The kernel reports no munmap(): a mapping lasts until another covers it. */
void space_map(struct space *space, struct history *history,
	       const struct map *map)
{
	size_t first = first_ending_after(space, map->start), last, nr = 0;
	struct map pieces[3];

	for (last = first;
	     last < space->nr && space->maps[last].start < map->end; last++)
		retire(space, history, &space->maps[last], map->born);

	if (last > first && space->maps[first].start < map->start) {
		pieces[nr] = space->maps[first];
		pieces[nr++].end = map->start;
	}
	pieces[nr++] = *map;
	if (last > first && space->maps[last - 1].end > map->end) {
		pieces[nr] = space->maps[last - 1];
		pieces[nr].pgoff += map->end - pieces[nr].start;
		pieces[nr++].start = map->end;
	}
	splice(space, first, last, pieces, nr);
	note_change(space, history, map->born);
}

void space_clear(struct space *space, struct history *history, u64 time)
{
	for (size_t i = 0; i < space->nr; i++)
		retire(space, history, &space->maps[i], time);
	space_free(space);
	note_change(space, history, time);
}

/* @space must be empty. */
void space_copy(struct space *space, const struct space *parent)
{
	*space = *parent;
	space->maps = ememdup(parent->maps, parent->nr * sizeof(*parent->maps));
	space->room = parent->nr;
}

void space_free(struct space *space)
{
	free(space->maps);
	space->maps = NULL;
	space->nr = 0;
	space->room = 0;
}

static bool contains(const struct map *map, u64 addr, void *arg __maybe_unused)
{
	return addr >= map->start && addr < map->end;
}

static const struct map *find_retired(const struct space *space,
				      const struct history *history, u64 addr,
				      u64 time, map_test_fn *test, void *arg)
{
	const struct retired_map *old =
		recall(history, space->last_retired, time);

	for (; old; old = recall(history, old->previous, time))
		if (old->map.born <= time && test(&old->map, addr, arg))
			return &old->map;
	return NULL;
}

/*
 * If nothing was at @addr at @time, but something is now, that is the answer:
 * times that are derived from the TSC can be a little early.
 */
const struct map *space_find(const struct space *space,
			     const struct history *history, u64 addr, u64 time)
{
	const struct map *map =
		find_retired(space, history, addr, time, contains, NULL);
	size_t i = first_ending_after(space, addr);

	if (!map && i < space->nr && space->maps[i].start <= addr)
		map = &space->maps[i];
	return map;
}

/* Find a mapping around @addr that passes @test, nearest below first. */
const struct map *space_find_near(const struct space *space,
				  const struct history *history, u64 addr,
				  u64 time, map_test_fn *test, void *arg)
{
	const struct map *map =
		find_retired(space, history, addr, time, test, arg);
	size_t at = first_ending_after(space, addr);

	for (size_t i = at; !map && i && at - i < NEIGHBOURS; i--)
		if (test(&space->maps[i - 1], addr, arg))
			map = &space->maps[i - 1];
	/* Read-only data may come before the code. */
	for (size_t i = at; !map && i < space->nr && i < at + 2; i++)
		if (test(&space->maps[i], addr, arg))
			map = &space->maps[i];
	return map;
}
