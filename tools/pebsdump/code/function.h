/* SPDX-License-Identifier: GPL-2.0 */
/* One function: its instructions, how control reaches each, and its variables. */
#ifndef PEBSDUMP_FUNCTION_H
#define PEBSDUMP_FUNCTION_H

#include "code/insn.h"
#include "debuginfo/debuginfo.h"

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
	bool has_callee;	/* the next two have been looked up */
	struct callee callee;
	struct debuginfo *callee_info;	/* which describes that */
};

struct bucket {
	u32 *variables;
	size_t nr, room;
};

struct function {
	struct debuginfo *info;
	enum abi abi;
	bool is_merged;		/* its code is that of other functions too, with other types */
	bool has_lowest_exposed;	/* the next one has been worked out */
	s64 lowest_exposed;	/* the lowest address in the frame that is taken, from the CFA */
	struct node *nodes;	/* by address */
	size_t nr_nodes;
	struct variable *variables;
	struct bucket *buckets;
	size_t bytes;		/* roughly, of all these */
};

/* A register and an offset from it. */
struct position {
	u8 base;
	s64 offset;
};

struct function *function_load(struct debuginfo *info, debug_ref ref);
void function_free(struct function *fn);
u32 function_node_at(const struct function *fn, u64 pc);
struct position function_locate(struct function *fn, u32 node, u8 base, s64 offset);
bool function_is_private(struct function *fn, struct position slot);
u32 function_written(const struct function *fn, u32 node);
const struct type *function_call_result(struct function *fn, u32 node);
const struct variable *function_next_variable(const struct function *fn, u32 node, size_t *pos);

/* frame.c */
void function_infer_frame(struct function *fn, u32 entry);

#define for_each_variable(variable, fn, node) \
	for (size_t pos_ = 0; (variable = function_next_variable(fn, node, &pos_));)

#endif /* PEBSDUMP_FUNCTION_H */
