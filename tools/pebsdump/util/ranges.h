/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Sets of disjoint ranges of addresses, such as mappings or heap blocks.  Sets
 * share their nodes until one of them changes, so a fork costs nothing however
 * much its parent has.  NULL is the empty set.  A function that returns a set
 * uses up those that it is given, but for ranges_share().
 */
#ifndef PEBSDUMP_RANGES_H
#define PEBSDUMP_RANGES_H

#include "util/base.h"

struct ranges;

/**
 * struct forest - what all the sets of one kind of item have in common
 * @item_size:	an item starts with two u64: its start, and the address after its end
 * @get:	if not NULL, is told of each copy of an item that is made...
 * @put:	...and of each that is freed
 * @nr_nodes:	the number of those copies
 */
struct forest {
	size_t item_size;
	void (*get)(const void *item);
	void (*put)(const void *item);
	size_t nr_nodes;
};

struct ranges *ranges_share(struct ranges *set);
void ranges_drop(struct forest *forest, struct ranges *set);

/* @item must overlap no other, and one must start at @start. */
struct ranges *ranges_insert(struct forest *forest, struct ranges *set, const void *item);
struct ranges *ranges_remove(struct forest *forest, struct ranges *set, u64 start);

/* The first returns the items that start below @addr, and gives @high the rest. */
struct ranges *ranges_split(struct forest *forest, struct ranges *set, u64 addr,
			    struct ranges **high);
struct ranges *ranges_join(struct forest *forest, struct ranges *low, struct ranges *high);

size_t ranges_size(const struct ranges *set);

/* These return an item, which is valid until its set changes, or NULL. */
const void *ranges_find(const struct ranges *set, u64 start, u64 end);
const void *ranges_above(const struct ranges *set, u64 addr);
const void *ranges_below(const struct ranges *set, u64 addr);

#endif /* PEBSDUMP_RANGES_H */
