/* SPDX-License-Identifier: GPL-2.0 */
/* Whether two accesses go together: they run as a pair, and through the same pointer. */
#ifndef PEBSDUMP_TOGETHER_H
#define PEBSDUMP_TOGETHER_H

#include "code/loop.h"

/* A loop or, where there is none, a whole function. */
struct scope {
	struct function *fn;
	struct loop *loop;
};

#define MAX_ROOTS	12

/* The values that an address is made of, by their hashes.  It has none if there are too many. */
struct roots {
	u64 list[MAX_ROOTS];
	unsigned int nr;
};

static inline bool scope_has(const struct scope *scope, u32 node)
{
	return !scope->loop || scope->loop->has[node];
}

bool *scope_companions(const struct scope *scope, u32 node);
struct roots scope_roots(const struct scope *scope, u32 node);
bool roots_agree(const struct roots *a, const struct roots *b);
bool is_written_back(struct function *fn, u32 load);

#endif /* PEBSDUMP_TOGETHER_H */
