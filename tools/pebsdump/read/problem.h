/* SPDX-License-Identifier: GPL-2.0 */
/* What readers find wrong with their input. */
#ifndef PEBSDUMP_PROBLEM_H
#define PEBSDUMP_PROBLEM_H

#include "util/base.h"

#define DAMAGE_BYTES_SHOWN	32

/**
 * struct damage - a place where the input breaks a rule
 * @offset: where
 * @rule: which rule, as a sentence
 * @bytes: the start of what is there; may be NULL
 * @nr_bytes: at most DAMAGE_BYTES_SHOWN
 */
struct damage {
	u64 offset;
	const char *rule;
	const u8 *bytes;
	size_t nr_bytes;
};

struct problems {
	u64 nr_damaged;
	/* If this is NULL, damage is described on standard error. */
	void (*report)(struct problems *problems, const struct damage *damage);
};

void damaged(struct problems *problems, u64 offset, const void *bytes,
	     size_t size, const char *fmt, ...) __printf(5, 6);

#endif /* PEBSDUMP_PROBLEM_H */
