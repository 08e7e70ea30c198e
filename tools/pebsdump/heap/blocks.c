// SPDX-License-Identifier: GPL-2.0
/* A treap whose nodes are shared between sets, and copied before a change. */
#include <stdlib.h>

#include "heap/blocks.h"
#include "util/hash.h"

struct block_node {
	struct block_node *child[2];
	struct heap_block block;
	u32 refs;
	u32 priority;
};

struct block_node *blocks_copy(struct block_node *set)
{
	if (set)
		set->refs++;
	return set;
}

void blocks_free(struct block_node *set, size_t *nr_nodes)
{
	if (!set || --set->refs)
		return;
	blocks_free(set->child[0], nr_nodes);
	blocks_free(set->child[1], nr_nodes);
	heap_stack_put(set->block.stack);
	free(set);
	--*nr_nodes;
}

static struct block_node *new_node(const struct heap_block *block, size_t *nr_nodes)
{
	struct block_node *node = emalloc(sizeof(*node));

	*node = (struct block_node){ {}, *block, 1, hash_mix(block->start, 0) >> 32 };
	heap_stack_get(block->stack);
	++*nr_nodes;
	return node;
}

/* Trade a reference to @node for a node that no other set has. */
static struct block_node *unshare_node(struct block_node *node, size_t *nr_nodes)
{
	struct block_node *copy;

	if (node->refs == 1)
		return node;
	copy = new_node(&node->block, nr_nodes);
	copy->child[0] = blocks_copy(node->child[0]);
	copy->child[1] = blocks_copy(node->child[1]);
	node->refs--;
	return copy;
}

/* Any block that overlaps the range, or NULL. */
const struct heap_block *blocks_find(const struct block_node *set, u64 start, u64 end)
{
	while (set && (end <= set->block.start || start >= set->block.end))
		set = set->child[start >= set->block.end];
	return set ? &set->block : NULL;
}

/* @block must overlap no other. */
void blocks_insert(struct block_node **set, const struct heap_block *block, size_t *nr_nodes)
{
	struct block_node *node = new_node(block, nr_nodes), *rest;
	struct block_node **edge[2] = { &node->child[0], &node->child[1] };

	while (*set && (*set)->priority > node->priority) {
		*set = unshare_node(*set, nr_nodes);
		set = &(*set)->child[block->start > (*set)->block.start];
	}
	/* Split what is below between the new node's two sides. */
	for (rest = *set; rest;) {
		bool side = rest->block.start > block->start;

		rest = unshare_node(rest, nr_nodes);
		*edge[side] = rest;
		edge[side] = &rest->child[!side];
		rest = *edge[side];
	}
	*edge[0] = NULL;
	*edge[1] = NULL;
	*set = node;
}

/* A block must start at @start. */
void blocks_remove(struct block_node **set, u64 start, size_t *nr_nodes)
{
	struct block_node *rest[2];

	while ((*set)->block.start != start) {
		*set = unshare_node(*set, nr_nodes);
		set = &(*set)->child[start > (*set)->block.start];
	}
	rest[0] = blocks_copy((*set)->child[0]);
	rest[1] = blocks_copy((*set)->child[1]);
	blocks_free(*set, nr_nodes);
	/* Zip its two sides together. */
	while (rest[0] && rest[1]) {
		bool side = rest[1]->priority > rest[0]->priority;

		*set = unshare_node(rest[side], nr_nodes);
		set = &(*set)->child[!side];
		rest[side] = *set;
	}
	*set = rest[0] ?: rest[1];
}
