/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Disjoint mappings in order of address, as a treap.  Trees share their nodes
 * until one of them changes, so a fork costs nothing however much is mapped.
 * NULL is the empty tree.  A function that returns a tree uses up those that it
 * is given, but for maptree_share().
 */
#ifndef PEBSDUMP_MAPTREE_H
#define PEBSDUMP_MAPTREE_H

#include "symbols/dso.h"

struct map {
	u64 start, end;
	u64 pgoff;
	u64 born;
	struct dso *dso;
	u32 pid;	/* that made it, which may be an ancestor */
	bool exec;
};

struct maptree;

/* What all trees have in common. */
struct forest {
	size_t nr_nodes;
	u64 nr_made;
};

struct maptree *maptree_new(struct forest *forest, const struct map *map);
struct maptree *maptree_share(struct maptree *tree);
struct maptree *maptree_join(struct forest *forest, struct maptree *low, struct maptree *high);
struct maptree *maptree_split(struct forest *forest, struct maptree *tree, u64 addr,
			      struct maptree **high);
void maptree_drop(struct forest *forest, struct maptree *tree);

size_t maptree_size(const struct maptree *tree);
const struct map *maptree_above(const struct maptree *tree, u64 addr);
const struct map *maptree_below(const struct maptree *tree, u64 addr);

#endif /* PEBSDUMP_MAPTREE_H */
