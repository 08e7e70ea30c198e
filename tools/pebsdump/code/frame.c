// SPDX-License-Identifier: GPL-2.0
/* Where the frame is at each instruction, for code that has no unwind tables to say so. */
#include <stdlib.h>

#include "code/function.h"

#define WORD		8
#define FRAME_LIMIT	SZ_1M

/* The CFA before the next instruction, as a register and an offset. */
static struct position cfa_after(const struct node *node)
{
	struct position cfa = { node->cfa_reg, node->cfa_offset };
	const struct insn *insn = &node->insn;

	if (cfa.base == GPR_NONE || insn->op == OP_CALL)
		return cfa;
	/* Only an epilogue changes the frame pointer. */
	if (cfa.base == GPR_BP)
		return insn->written & BIT(GPR_BP) ? (struct position){ GPR_SP, WORD } : cfa;
	if (insn->op == OP_COPY && insn->dest == GPR_BP && insn->source == GPR_SP &&
	    cfa.offset == 2 * WORD)
		return (struct position){ GPR_BP, cfa.offset };
	if (!(insn->written & BIT(GPR_SP)))
		return cfa;
	if (insn->stack_change && insn->dest != GPR_SP)
		cfa.offset -= insn->stack_change;
	else if (insn->op == OP_SUM && insn->address.base == GPR_SP &&
		 insn->address.index == GPR_NONE)
		cfa.offset -= insn->address.disp;
	else
		cfa.base = GPR_NONE;
	return (u64)cfa.offset < FRAME_LIMIT ? cfa : (struct position){ GPR_NONE };
}

struct walk {
	struct function *fn;
	u32 *waiting;
	size_t nr;
};

/* A compiler has the same frame on every way to an instruction, so the first will do. */
static void reach(struct walk *walk, u32 index, struct position cfa)
{
	struct node *node = index == NO_NODE ? NULL : &walk->fn->nodes[index];

	if (!node || node->has_cfa)
		return;
	node->has_cfa = true;
	node->cfa_reg = cfa.base;
	node->cfa_offset = cfa.offset;
	walk->waiting[walk->nr++] = index;
}

void function_infer_frame(struct function *fn, u32 entry)
{
	struct walk walk = { fn, ereallocarray(NULL, fn->nr_nodes + 1, sizeof(u32)) };

	reach(&walk, entry, (struct position){ GPR_SP, WORD });
	while (walk.nr) {
		u32 index = walk.waiting[--walk.nr];
		const struct node *node = &fn->nodes[index];
		struct position cfa = cfa_after(node);

		if (node->insn.op == OP_JUMP || node->insn.op == OP_BRANCH)
			reach(&walk, function_node_at(fn, node->insn.imm), cfa);
		if (index + 1 < fn->nr_nodes && node[1].follows)
			reach(&walk, index + 1, cfa);
	}
	free(walk.waiting);
}
