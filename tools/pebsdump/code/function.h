/* SPDX-License-Identifier: GPL-2.0 */
/* One function: its instructions, how control reaches each, and its variables. */
#ifndef PEBSDUMP_FUNCTION_H
#define PEBSDUMP_FUNCTION_H

#include "code/image.h"
#include "code/insn.h"

#define NO_NODE		U32_MAX

/* Variables are listed for each run of this many instructions. */
#define BUCKET_NODES	16

struct node {
	struct insn insn;
	u32 first_jump;		/* of those that lead here */
	u32 next_jump;		/* to the same place as this one */
	bool follows;		/* the node before it can fall into it */
	bool is_entry;
	bool has_cfa;		/* the next two have been looked up */
	u8 cfa_reg;
	s32 cfa_offset;
	Dwarf_Die *callee;	/* NULL if unknown */
};

/**
 * struct binding - where a variable, or a piece of it, is for a while
 * @variable:	its DIE
 * @first:	the first node before which this holds
 * @end:	the node after the last
 * @base:	a register, or GPR_CFA
 * @in_memory:	@base plus @offset is its address, rather than its value
 * @offset:	see @in_memory
 * @piece:	the offset of the piece in the variable
 * @piece_size:	0 for the whole variable
 */
struct binding {
	Dwarf_Die variable;
	u32 first, end;
	u8 base;
	bool in_memory;
	s32 offset;
	u32 piece, piece_size;
};

struct bucket {
	u32 *bindings;
	size_t nr, room;
};

struct function {
	struct image *image;
	struct node *nodes;	/* by address */
	size_t nr_nodes, nodes_room;
	struct binding *bindings;
	size_t nr_bindings, bindings_room;
	struct bucket *buckets;
	size_t bytes;		/* roughly, of all these */
};

/* A register and an offset from it. */
struct location {
	u8 base;
	s64 offset;
};

struct function *function_load(struct image *image, Dwarf_Die *die);
void function_free(struct function *fn);
u32 function_node_from(const struct function *fn, u64 pc);
u32 function_node_at(const struct function *fn, u64 pc);
struct location function_locate(struct function *fn, u32 node, u8 base, s64 offset);

/* variables.c */
void variables_load(struct function *fn, Dwarf_Die *die);
const struct binding *variables_next(const struct function *fn, u32 node, size_t *pos);

#define for_each_binding(binding, fn, node) \
	for (size_t pos_ = 0; (binding = variables_next(fn, node, &pos_));)

#endif /* PEBSDUMP_FUNCTION_H */
