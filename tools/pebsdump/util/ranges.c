// SPDX-License-Identifier: GPL-2.0
/* A treap whose nodes are shared between sets, and copied before a change. */
#include "util/hash.h"
#include "util/ranges.h"

struct ranges {
	struct ranges *child[2];	/* the lower, and the higher */
	u32 nr_users;
	u32 size;			/* of the tree under it, itself included */
	u64 start, end;			/* the rest of the item follows */
};

#define ITEM_OFFSET	offsetof(struct ranges, start)

static void *item_of(const struct ranges *node)
{
	return node ? (u8 *)node + ITEM_OFFSET : NULL;
}

/* A node's is no lower than those of its children. */
static u64 priority(const struct ranges *node)
{
	return hash_mix(node->start, 0);
}

size_t ranges_size(const struct ranges *set)
{
	return set ? set->size : 0;
}

static struct ranges *recount(struct ranges *node)
{
	node->size = ranges_size(node->child[0]) + 1 + ranges_size(node->child[1]);
	return node;
}

static struct ranges *new_node(struct forest *forest, const void *item)
{
	struct ranges *node = emalloc(ITEM_OFFSET + forest->item_size);

	*node = (struct ranges){ .nr_users = 1, .size = 1 };
	memcpy(item_of(node), item, forest->item_size);
	if (forest->get)
		forest->get(item);
	forest->nr_nodes++;
	return node;
}

struct ranges *ranges_share(struct ranges *set)
{
	if (set)
		set->nr_users++;
	return set;
}

void ranges_drop(struct forest *forest, struct ranges *set)
{
	if (!set || --set->nr_users)
		return;
	ranges_drop(forest, set->child[0]);
	ranges_drop(forest, set->child[1]);
	if (forest->put)
		forest->put(item_of(set));
	forest->nr_nodes--;
	free(set);
}

/* The same set, with a root that may be changed. */
static struct ranges *make_private(struct forest *forest, struct ranges *set)
{
	struct ranges *copy;

	if (likely(set->nr_users == 1))
		return set;
	set->nr_users--;
	copy = new_node(forest, item_of(set));
	copy->child[0] = ranges_share(set->child[0]);
	copy->child[1] = ranges_share(set->child[1]);
	copy->size = set->size;
	return copy;
}

/* All of @low must lie below all of @high. */
struct ranges *ranges_join(struct forest *forest, struct ranges *low, struct ranges *high)
{
	if (!low || !high)
		return low ?: high;
	if (priority(low) > priority(high)) {
		low = make_private(forest, low);
		low->child[1] = ranges_join(forest, low->child[1], high);
		return recount(low);
	}
	high = make_private(forest, high);
	high->child[0] = ranges_join(forest, low, high->child[0]);
	return recount(high);
}

struct ranges *ranges_split(struct forest *forest, struct ranges *set, u64 addr,
			    struct ranges **high)
{
	struct ranges *low;

	*high = NULL;
	if (!set)
		return NULL;
	set = make_private(forest, set);
	if (set->start < addr) {
		set->child[1] = ranges_split(forest, set->child[1], addr, high);
		return recount(set);
	}
	low = ranges_split(forest, set->child[0], addr, &set->child[0]);
	*high = recount(set);
	return low;
}

/* Go from the node at @link towards @start, below which @change nodes are to be added. */
static struct ranges **descend(struct forest *forest, struct ranges **link, u64 start, int change)
{
	struct ranges *node = make_private(forest, *link);

	*link = node;
	node->size += change;
	return &node->child[start > node->start];
}

struct ranges *ranges_insert(struct forest *forest, struct ranges *set, const void *item)
{
	struct ranges *node = new_node(forest, item), **link = &set;
	u64 own = priority(node);

	while (*link && priority(*link) > own)
		link = descend(forest, link, node->start, 1);
	node->child[0] = ranges_split(forest, *link, node->start, &node->child[1]);
	*link = recount(node);
	return set;
}

struct ranges *ranges_remove(struct forest *forest, struct ranges *set, u64 start)
{
	struct ranges **link = &set, *low, *high;

	while ((*link)->start != start)
		link = descend(forest, link, start, -1);
	low = ranges_share((*link)->child[0]);
	high = ranges_share((*link)->child[1]);
	ranges_drop(forest, *link);
	*link = ranges_join(forest, low, high);
	return set;
}

/* Any item that overlaps the range. */
const void *ranges_find(const struct ranges *set, u64 start, u64 end)
{
	while (set && (end <= set->start || start >= set->end))
		set = set->child[start >= set->end];
	return item_of(set);
}

/* The first item that ends after @addr, and so may hold it. */
const void *ranges_above(const struct ranges *set, u64 addr)
{
	const struct ranges *found = NULL;

	for (; set; set = set->child[set->end <= addr])
		found = set->end > addr ? set : found;
	return item_of(found);
}

/* The last item that is wholly below @addr. */
const void *ranges_below(const struct ranges *set, u64 addr)
{
	const struct ranges *found = NULL;

	for (; set; set = set->child[set->end <= addr])
		found = set->end <= addr ? set : found;
	return item_of(found);
}
