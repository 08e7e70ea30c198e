/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Finding the samples that perf wrote twice.
 *
 * perf 6.1 now and then starts its read of a ring with the last records of the
 * read before.  Such a copy is the same, byte for byte, as a sample of the last
 * round.  But records without a TSC all get the time of their drain, so that
 * distinct ones can be the same too, and a round can end inside a drain.
 */
#ifndef LIBPEBS_REPEATS_H
#define LIBPEBS_REPEATS_H

#include "splitter.h"

struct round {
	struct fingerprint *samples;	/* in the order of the file */
	size_t nr, room;
	u64 newest;
};

struct repeats {
	struct round now, last;
	struct hash index;	/* of @last; made only if a sample is old enough to be in it */
	size_t next_copy;	/* in @last, while a copy goes on; otherwise 0 */
	bool has_twins;		/* one round has had two samples that are the same */
};

void repeats_init(struct repeats *repeats);
void repeats_free(struct repeats *repeats);
void repeats_end_round(struct repeats *repeats);

/* @rec is a sample with a time, and the last record that @splitter gave. */
bool repeats_is_copy(struct repeats *repeats, const struct splitter *splitter,
		     const struct perf_record *rec);

#endif /* LIBPEBS_REPEATS_H */
