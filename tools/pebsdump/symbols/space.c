// SPDX-License-Identifier: GPL-2.0
#include "symbols/space.h"
#include "util/diag.h"

#define HISTORY_SIZE	32768
#define HISTORY_WEIGHT	131072

/* More than this in one tree is likely to be shared with another. */
#define WEIGHT_LIMIT	1024

/* In all trees.  Past the first only code is kept, and past the second a space starts anew. */
#define DATA_NODE_LIMIT	1150000
#define NODE_LIMIT	1300000

/* A loaded file's mappings, its bss included, lie this close to its code. */
#define NEIGHBOURS	8

/* What one change replaced. */
struct retired {
	struct ranges *maps;
	u64 died;
	u64 previous;	/* of the same space */
};

static size_t weight_of(const struct ranges *maps)
{
	return min_u64(ranges_size(maps), WEIGHT_LIMIT);
}

/* About how many mappings would go with it. */
size_t space_weight(const struct space *space)
{
	return weight_of(space->maps);
}

static void forget_oldest(struct history *history)
{
	struct ranges *maps = history->ring[++history->nr_forgotten % HISTORY_SIZE].maps;

	history->weight -= weight_of(maps);
	ranges_drop(&history->forest, maps);
}

void history_init(struct history *history)
{
	*history = (struct history){ .forest.item_size = sizeof(struct map) };
}

void history_free(struct history *history)
{
	while (history->nr_forgotten < history->nr_retired)
		forget_oldest(history);
	free(history->ring);
}

static void retire(struct space *space, struct history *history, struct ranges *maps, u64 time)
{
	if (!maps)
		return;
	if (!history->ring)
		history->ring = ereallocarray(NULL, HISTORY_SIZE, sizeof(*history->ring));
	while (history->nr_retired - history->nr_forgotten == HISTORY_SIZE ||
	       history->weight > HISTORY_WEIGHT)
		forget_oldest(history);
	history->ring[++history->nr_retired % HISTORY_SIZE] =
		(struct retired){ maps, time, space->last_retired };
	history->weight += weight_of(maps);
	space->last_retired = history->nr_retired;
}

/* Returns what is below @addr; @high gets the rest.  A mapping may be cut in two. */
static struct ranges *split(struct forest *forest, struct ranges *maps, u64 addr,
			    struct ranges **high)
{
	const struct map *across = ranges_find(maps, addr, addr);

	if (across) {
		struct map below = *across, above = *across;

		below.end = addr;
		above.start = addr;
		above.pgoff += addr - below.start;
		maps = ranges_remove(forest, maps, below.start);
		maps = ranges_insert(forest, ranges_insert(forest, maps, &below), &above);
	}
	return ranges_split(forest, maps, addr, high);
}

/* Put @map, which may be NULL, in the place of all from @start up to @end. */
static void replace(struct space *space, struct history *history, u64 start, u64 end,
		    const struct map *map, u64 time)
{
	struct forest *forest = &history->forest;
	struct ranges *low, *rest, *high;

	if (ranges_find(space->maps, start, end)) {
		low = split(forest, space->maps, start, &rest);
		retire(space, history, split(forest, rest, end, &high), time);
		space->maps = ranges_join(forest, low, high);
	}
	if (map && start < end)
		space->maps = ranges_insert(forest, space->maps, map);
	space->version = ++history->last_version;
	space->changed = max_u64(space->changed, time);
}

static bool has_room(struct space *space, struct history *history, bool exec)
{
	if (history->forest.nr_nodes < (exec ? NODE_LIMIT : DATA_NODE_LIMIT))
		return true;
	if (!history->has_warned)
		pr_notice("warning: the capture has over a million mappings at once; some addresses get no names");
	history->has_warned = true;
	if (history->forest.nr_nodes < NODE_LIMIT)
		return false;
	space_free(space, history);
	return history->forest.nr_nodes < NODE_LIMIT;
}

/* The kernel reports no munmap(): a mapping lasts until another covers it. */
void space_map(struct space *space, struct history *history, const struct map *map)
{
	bool is_kept = has_room(space, history, map->exec);

	replace(space, history, map->start, map->end, is_kept ? map : NULL, map->born);
}

void space_unmap(struct space *space, struct history *history, u64 start, u64 end, u64 time)
{
	has_room(space, history, true);
	replace(space, history, start, end, NULL, time);
}

/* @space must be empty. */
void space_copy(struct space *space, const struct space *parent)
{
	*space = *parent;
	ranges_share(space->maps);
}

void space_free(struct space *space, struct history *history)
{
	ranges_drop(&history->forest, space->maps);
	space->maps = NULL;
}

/* A search of one tree, among the mappings that were made by @time. */
struct search {
	u64 addr, time;
	map_test_fn *test;	/* NULL for the mapping that holds @addr */
	void *arg;
};

static bool passes(const struct map *map, const struct search *search)
{
	return map->born <= search->time && search->test(map, search->addr, search->arg);
}

static const struct map *search_tree(const struct ranges *maps, const struct search *search)
{
	const struct map *above = ranges_above(maps, search->addr), *map;
	u64 addr = search->addr;

	if (!search->test)
		return above && above->start <= addr && above->born <= search->time ? above : NULL;
	for (int i = 0; i < NEIGHBOURS && (map = ranges_below(maps, addr)); i++) {
		if (passes(map, search))
			return map;
		addr = map->start;
	}
	/* Read-only data may come before the code. */
	for (int i = 0; i < 3 && above; i++, above = ranges_above(maps, above->end))
		if (passes(above, search))
			return above;
	return NULL;
}

/*
 * If nothing was at the address at the time, but something is now, that is the
 * answer: times that are derived from the TSC can be a little early.  Unless
 * what was there has been forgotten.
 */
static const struct map *search_space(const struct space *space, const struct history *history,
				      struct search search)
{
	u64 place = search.time < space->changed ? space->last_retired : 0;

	while (place > history->nr_forgotten) {
		const struct retired *old = &history->ring[place % HISTORY_SIZE];
		const struct map *map;

		if (old->died <= search.time) {
			place = 0;
			break;
		}
		map = search_tree(old->maps, &search);
		if (map)
			return map;
		place = old->previous;
	}
	if (!place)
		search.time = U64_MAX;
	return search_tree(space->maps, &search);
}

const struct map *space_find(const struct space *space, const struct history *history, u64 addr,
			     u64 time)
{
	return search_space(space, history, (struct search){ addr, time });
}

/* Find a mapping around @addr that passes @test, nearest below first. */
const struct map *space_find_near(const struct space *space, const struct history *history,
				  u64 addr, u64 time, map_test_fn *test, void *arg)
{
	return search_space(space, history, (struct search){ addr, time, test, arg });
}
