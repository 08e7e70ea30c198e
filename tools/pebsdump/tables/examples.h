/* SPDX-License-Identifier: GPL-2.0 */
/* A few thousand whole samples, for what no sum can say: addresses and registers. */
#ifndef PEBSDUMP_EXAMPLES_H
#define PEBSDUMP_EXAMPLES_H

#include "debuginfo/registers.h"
#include "tables/table.h"

/* @access has no level or placement number.  @page_size is 0 if it was not recorded. */
struct example {
	struct access access;
	struct registers regs;
	u64 page_size;
	u64 priority;
};

/*
 * A sample's chance of being here is in proportion to its latency, so whatever
 * has a fair share of the cycles has examples.  The choice is the same each time.
 */
struct examples {
	struct example *list;
	size_t nr;
	u64 bar;	/* that a priority must reach */
	u64 random;
};

/* @b is the builder of TABLE_examples. */
#define for_each_example(e, b) \
	for (const struct example *(e) = examples_of(b)->list; \
	     (e) < examples_of(b)->list + examples_of(b)->nr; (e)++)

static inline const struct examples *examples_of(const struct builder *b)
{
	return b->state;
}

#endif /* PEBSDUMP_EXAMPLES_H */
