/* SPDX-License-Identifier: GPL-2.0 */
/* A walk through the call stack of a record, from the sampled instruction outwards. */
#ifndef PEBSDUMP_CHAIN_H
#define PEBSDUMP_CHAIN_H

#include "records/record.h"

struct chain {
	const struct record *record;
	struct cursor entries;
	struct context context;
	bool guest;
	bool is_return;
};

struct chain chain_start(const struct record *record);
const struct place *chain_next(struct chain *chain, u64 *ip);

#endif /* PEBSDUMP_CHAIN_H */
