/* SPDX-License-Identifier: GPL-2.0 */
/* The branch stack of a record, whether perf's sample has it or the CPU's own record. */
#ifndef PEBSDUMP_BRANCHES_H
#define PEBSDUMP_BRANCHES_H

#include "records/record.h"

/**
 * struct branch - one that was taken
 * @from:	the instruction
 * @to:		its target
 * @cycles:	since the branch before; 0 if they were not measured
 * @type:	PERF_BR_*
 * @mispredicted: this and @predicted are both false if the CPU did not say
 * @predicted:	see above
 * @in_transaction: of TSX
 * @abort:	of such a transaction
 */
struct branch {
	u64 from, to;
	u16 cycles;
	u8 type;
	bool mispredicted, predicted, in_transaction, abort;
};

enum branch_form {
	BRANCHES_OF_PERF,
	BRANCHES_OF_LBR,
	BRANCHES_OF_ARCH_LBR,	/* which has types */
};

struct branch_stack {
	struct cursor entries;
	enum branch_form form;
};

/* The entries of such an event are the calls that have not returned. */
static inline bool is_call_stack(const struct event *event)
{
	return event && event->attr.sample_type & PERF_SAMPLE_BRANCH_STACK &&
	       event->attr.branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK;
}

fields_t branch_fields(const struct record *record);
struct branch_stack branch_stack_of(const struct record *record);
bool branch_next(struct branch_stack *stack, struct branch *branch);
u64 branch_flags(const struct branch *branch);
const struct name *branch_kind(unsigned int type);

#endif /* PEBSDUMP_BRANCHES_H */
