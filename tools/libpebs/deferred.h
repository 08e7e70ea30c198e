/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Deferred call chains.  From Linux 6.19, a sample in the kernel may end its
 * chain with a cookie, and the user part comes in a record of its own when the
 * thread leaves the kernel.  Those records are kept here from when they are
 * read, which is ahead of their turn, until some time after it.
 */
#ifndef LIBPEBS_DEFERRED_H
#define LIBPEBS_DEFERRED_H

#include "sample.h"

#define DEFERRED_KEPT	4096	/* after their turn */

struct deferred {
	struct problems *problems;
	struct hash chains;
	size_t bytes;
	u64 passed[DEFERRED_KEPT];	/* a ring of cookies */
	u64 nr_passed;
};

void deferred_init(struct deferred *deferred, struct problems *problems);
void deferred_add(struct deferred *deferred, const struct perf_record *rec, bool swap);
void deferred_pass(struct deferred *deferred, const struct perf_record *rec, bool swap);
bool deferred_join(const struct deferred *deferred, struct sample *sample);
void deferred_free(struct deferred *deferred);

#endif /* LIBPEBS_DEFERRED_H */
