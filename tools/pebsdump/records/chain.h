/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A walk through the call stack of a record, from the sampled instruction
 * outwards.  The kernel's part is in the sample's call chain.  The user part is
 * there too, or came later, or is in the LBR, or has to be unwound.
 */
#ifndef PEBSDUMP_CHAIN_H
#define PEBSDUMP_CHAIN_H

#include "records/branches.h"
#include "debuginfo/unwind.h"

enum chain_part {
	CHAIN_LISTED,
	CHAIN_BRANCHES,
	CHAIN_UNWOUND,
	CHAIN_ENDED,
};

struct chain {
	const struct record *record;
	enum chain_part part;
	struct cursor entries;
	struct branch_stack calls;
	struct branch call;	/* the next of those, if @has_call */
	struct context context;
	bool guest;
	bool is_return;
	bool has_call;
	bool has_begun;
	bool has_user_part;
	bool has_deferred;
	struct unwinder unwinder;
};

struct chain chain_start(const struct record *record);
const struct place *chain_next(struct chain *chain, u64 *ip);

#endif /* PEBSDUMP_CHAIN_H */
