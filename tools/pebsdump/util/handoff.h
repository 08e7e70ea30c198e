/* SPDX-License-Identifier: GPL-2.0 */
/* Batches of work, which one thread fills and another takes, in order. */
#ifndef PEBSDUMP_HANDOFF_H
#define PEBSDUMP_HANDOFF_H

#include <pthread.h>

#include "util/base.h"

#define HANDOFF_BATCHES	16

struct handoff {
	void (*take)(struct handoff *handoff, void *batch, size_t size);
	u8 *batches;
	size_t batch_size;
	size_t used[HANDOFF_BATCHES];

	pthread_t thread;
	pthread_mutex_t lock;		/* of the rest */
	pthread_cond_t changed;
	u64 nr_passed, nr_taken;
	bool has_thread, is_ending;
};

/* These three return the batch to fill next.  The last one has been filled up to @end. */
void *handoff_init(struct handoff *handoff, size_t batch_size,
		   void (*take)(struct handoff *handoff, void *batch, size_t size));
void *handoff_pass(struct handoff *handoff, const void *end);
void *handoff_drain(struct handoff *handoff, const void *end);

/* Drain it first. */
void handoff_free(struct handoff *handoff);

#endif /* PEBSDUMP_HANDOFF_H */
