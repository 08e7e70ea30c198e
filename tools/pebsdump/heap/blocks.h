/* SPDX-License-Identifier: GPL-2.0 */
/* Sets of disjoint blocks, which a fork copies in constant time. */
#ifndef PEBSDUMP_BLOCKS_H
#define PEBSDUMP_BLOCKS_H

#include "heap/log.h"

/**
 * struct heap_block - what is left of one allocation
 * @start:	its first byte
 * @end:	the byte after its last
 * @addr:	of the allocation; munmap() can take its first pages away
 * @size:	of the allocation
 * @born:	the time of the allocation
 * @stack:	where that was, or NULL; each copy of the block holds a reference
 */
struct heap_block {
	u64 start, end;
	u64 addr, size;
	u64 born;
	struct heap_stack *stack;
};

/* A set is a pointer to its root; NULL is the empty one. */
struct block_node;

/* @nr_nodes counts the nodes of all sets. */
const struct heap_block *blocks_find(const struct block_node *set, u64 start, u64 end);
void blocks_insert(struct block_node **set, const struct heap_block *block, size_t *nr_nodes);
void blocks_remove(struct block_node **set, u64 start, size_t *nr_nodes);
struct block_node *blocks_copy(struct block_node *set);
void blocks_free(struct block_node *set, size_t *nr_nodes);

#endif /* PEBSDUMP_BLOCKS_H */
