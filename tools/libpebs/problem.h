/* SPDX-License-Identifier: GPL-2.0 */
/* What goes wrong: damage, which reading gets past, and failure, which ends it. */
#ifndef LIBPEBS_PROBLEM_H
#define LIBPEBS_PROBLEM_H

#include "base.h"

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

/**
 * struct problems - what has gone wrong so far
 * @nr_damaged: places
 * @report: is told of each; may be NULL
 * @part: the file of a split capture that is being read, or NULL
 * @error: an errno, from the first failure on
 * @message: why that was
 */
struct problems {
	u64 nr_damaged;
	void (*report)(struct problems *problems, const struct damage *damage);
	const char *part;
	int error;
	char message[512];
};

void damaged(struct problems *problems, u64 offset, const void *bytes,
	     size_t size, const char *fmt, ...) __printf(5, 6);

/* These two return -1. */
int fail(struct problems *problems, int error, const char *fmt, ...) __printf(3, 4);
int fail_memory(struct problems *problems);

#endif /* LIBPEBS_PROBLEM_H */
