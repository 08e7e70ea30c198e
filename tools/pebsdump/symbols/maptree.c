// SPDX-License-Identifier: GPL-2.0
#include "symbols/maptree.h"

struct maptree {
	struct map map;
	struct maptree *low, *high;
	u32 priority;		/* random, and no lower than those of its children */
	u32 nr_users;
	u32 size;
};

size_t maptree_size(const struct maptree *tree)
{
	return tree ? tree->size : 0;
}

struct maptree *maptree_new(struct forest *forest, const struct map *map)
{
	struct maptree *node = emalloc(sizeof(*node));

	*node = (struct maptree){
		.map = *map,
		.priority = hash_mix(++forest->nr_made, 0) >> 32,
		.nr_users = 1,
		.size = 1,
	};
	forest->nr_nodes++;
	return node;
}

struct maptree *maptree_share(struct maptree *tree)
{
	if (tree)
		tree->nr_users++;
	return tree;
}

void maptree_drop(struct forest *forest, struct maptree *tree)
{
	if (!tree || --tree->nr_users)
		return;
	maptree_drop(forest, tree->low);
	maptree_drop(forest, tree->high);
	forest->nr_nodes--;
	free(tree);
}

/* The same tree, with a root that may be changed. */
static struct maptree *make_private(struct forest *forest, struct maptree *tree)
{
	struct maptree *copy;

	if (tree->nr_users == 1)
		return tree;
	tree->nr_users--;
	copy = ememdup(tree, sizeof(*tree));
	copy->nr_users = 1;
	maptree_share(copy->low);
	maptree_share(copy->high);
	forest->nr_nodes++;
	return copy;
}

static struct maptree *recount(struct maptree *tree)
{
	tree->size = maptree_size(tree->low) + 1 + maptree_size(tree->high);
	return tree;
}

/* All of @low must lie below all of @high. */
struct maptree *maptree_join(struct forest *forest, struct maptree *low, struct maptree *high)
{
	if (!low || !high)
		return low ?: high;
	if (low->priority > high->priority) {
		low = make_private(forest, low);
		low->high = maptree_join(forest, low->high, high);
		return recount(low);
	}
	high = make_private(forest, high);
	high->low = maptree_join(forest, low, high->low);
	return recount(high);
}

/* If a mapping straddles @addr, its lower part is kept and @rest gets the other. */
static struct maptree *split(struct forest *forest, struct maptree *tree, u64 addr,
			     struct maptree **high, struct map *rest)
{
	struct maptree *low;

	*high = NULL;
	if (!tree)
		return NULL;
	tree = make_private(forest, tree);
	if (tree->map.start >= addr) {
		low = split(forest, tree->low, addr, &tree->low, rest);
		*high = recount(tree);
		return low;
	}
	if (tree->map.end > addr) {
		*rest = tree->map;
		rest->pgoff += addr - rest->start;
		rest->start = addr;
		tree->map.end = addr;
	}
	tree->high = split(forest, tree->high, addr, high, rest);
	return recount(tree);
}

/* Returns what is below @addr; @high gets the rest.  A mapping may be cut in two. */
struct maptree *maptree_split(struct forest *forest, struct maptree *tree, u64 addr,
			      struct maptree **high)
{
	struct map rest = {};
	struct maptree *low = split(forest, tree, addr, high, &rest);

	if (rest.end)
		*high = maptree_join(forest, maptree_new(forest, &rest), *high);
	return low;
}

/* The first mapping that ends after @addr, and so may hold it; or NULL. */
const struct map *maptree_above(const struct maptree *tree, u64 addr)
{
	const struct map *found = NULL;

	while (tree) {
		found = tree->map.end > addr ? &tree->map : found;
		tree = tree->map.end > addr ? tree->low : tree->high;
	}
	return found;
}

/* The last mapping that is wholly below @addr, or NULL. */
const struct map *maptree_below(const struct maptree *tree, u64 addr)
{
	const struct map *found = NULL;

	while (tree) {
		found = tree->map.end <= addr ? &tree->map : found;
		tree = tree->map.end <= addr ? tree->high : tree->low;
	}
	return found;
}
