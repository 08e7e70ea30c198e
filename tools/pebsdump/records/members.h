/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A group with leader sampling (:S) has one event that samples, and reads the
 * others at each sample.  What each has counted since the last sample is put
 * down to this one's instruction, as perf report does.
 */
#ifndef PEBSDUMP_MEMBERS_H
#define PEBSDUMP_MEMBERS_H

#include "records/record.h"
#include "util/hash.h"

struct members {
	struct hash last_values;
};

void members_init(struct members *members);
bool members_next(struct members *members, const struct record *leader, struct cursor *counts,
		  struct record *member);
void members_free(struct members *members);

#endif /* PEBSDUMP_MEMBERS_H */
