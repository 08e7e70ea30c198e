// SPDX-License-Identifier: GPL-2.0
#include "util/handoff.h"
#include "util/thread.h"

static u8 *batch_at(const struct handoff *handoff, u64 number)
{
	return handoff->batches + number % HANDOFF_BATCHES * handoff->batch_size;
}

/* A wake-up costs as much as a batch, so each thread lets the other work through half. */
static bool is_half_full(const struct handoff *handoff)
{
	return handoff->nr_passed - handoff->nr_taken == HANDOFF_BATCHES / 2;
}

static void *take_batches(void *arg)
{
	struct handoff *handoff = arg;

	pthread_mutex_lock(&handoff->lock);
	while (handoff->nr_taken < handoff->nr_passed || !handoff->is_ending) {
		if (handoff->nr_taken == handoff->nr_passed) {
			pthread_cond_wait(&handoff->changed, &handoff->lock);
			continue;
		}
		pthread_mutex_unlock(&handoff->lock);
		handoff->take(handoff, batch_at(handoff, handoff->nr_taken),
			      handoff->used[handoff->nr_taken % HANDOFF_BATCHES]);
		pthread_mutex_lock(&handoff->lock);
		handoff->nr_taken++;
		if (is_half_full(handoff) || handoff->nr_taken == handoff->nr_passed)
			pthread_cond_signal(&handoff->changed);
	}
	pthread_mutex_unlock(&handoff->lock);
	return NULL;
}

void *handoff_init(struct handoff *handoff, size_t batch_size,
		   void (*take)(struct handoff *handoff, void *batch, size_t size))
{
	*handoff = (struct handoff){
		.take = take,
		.batches = ereallocarray(NULL, HANDOFF_BATCHES, batch_size),
		.batch_size = batch_size,
	};
	pthread_mutex_init(&handoff->lock, NULL);
	pthread_cond_init(&handoff->changed, NULL);
	return handoff->batches;
}

void *handoff_pass(struct handoff *handoff, const void *end)
{
	handoff->used[handoff->nr_passed % HANDOFF_BATCHES] =
		(const u8 *)end - batch_at(handoff, handoff->nr_passed);
	if (!handoff->has_thread)
		handoff->thread = thread_start(take_batches, handoff);
	handoff->has_thread = true;
	pthread_mutex_lock(&handoff->lock);
	handoff->nr_passed++;
	if (is_half_full(handoff))
		pthread_cond_signal(&handoff->changed);
	while (handoff->nr_passed - handoff->nr_taken == HANDOFF_BATCHES)
		pthread_cond_wait(&handoff->changed, &handoff->lock);
	pthread_mutex_unlock(&handoff->lock);
	return batch_at(handoff, handoff->nr_passed);
}

/* When this returns all have been taken, and the other thread is at rest. */
void *handoff_drain(struct handoff *handoff, const void *end)
{
	u8 *last = batch_at(handoff, handoff->nr_passed);

	pthread_mutex_lock(&handoff->lock);
	while (handoff->nr_taken < handoff->nr_passed) {
		pthread_cond_signal(&handoff->changed);
		pthread_cond_wait(&handoff->changed, &handoff->lock);
	}
	pthread_mutex_unlock(&handoff->lock);
	handoff->take(handoff, last, (const u8 *)end - last);
	return last;
}

void handoff_free(struct handoff *handoff)
{
	if (handoff->has_thread) {
		pthread_mutex_lock(&handoff->lock);
		handoff->is_ending = true;
		pthread_cond_signal(&handoff->changed);
		pthread_mutex_unlock(&handoff->lock);
		pthread_join(handoff->thread, NULL);
	}
	pthread_cond_destroy(&handoff->changed);
	pthread_mutex_destroy(&handoff->lock);
	free(handoff->batches);
}
