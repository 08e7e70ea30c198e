// SPDX-License-Identifier: GPL-2.0
#include "deferred.h"

/*
 * Limits on the memory that is held. Above the first, samples are passed on without
 * waiting for their call chains. Above the second, chains are discarded.
 */
#define WAIT_LIMIT	(24 * SZ_1M)
#define SIZE_LIMIT	(48 * SZ_1M)

struct deferred_chain {
	struct hash_key key;	/* the cookie */
	u8 *entries;
	size_t size;
};

static size_t cost_of(size_t size)
{
	return size + 3 * sizeof(struct deferred_chain);
}

void deferred_init(struct deferred *deferred, struct problems *problems)
{
	deferred->problems = problems;
	hash_init(&deferred->chains, sizeof(struct deferred_chain));
}

/* @rec has been read. */
void deferred_add(struct deferred *deferred, const struct perf_record *rec, bool swap)
{
	struct cursor c = perf_record_body(rec, swap);
	u64 cookie = take64(&c), nr = take64(&c);
	const u8 *entries = take_array(&c, nr, 8);
	struct deferred_chain *chain;
	u8 *copy;

	if (!entries || deferred->bytes > SIZE_LIMIT || hash_find(&deferred->chains, cookie, 0))
		return;
	copy = malloc(8 * nr + 1);
	chain = copy ? hash_try_insert(&deferred->chains, cookie, 0) : NULL;
	if (!chain) {
		free(copy);
		fail_memory(deferred->problems);
		return;
	}
	chain->size = 8 * nr;
	chain->entries = memcpy(copy, entries, chain->size);
	deferred->bytes += cost_of(chain->size);
}

/* @rec has had its turn. */
void deferred_pass(struct deferred *deferred, const struct perf_record *rec, bool swap)
{
	u64 *slot = &deferred->passed[deferred->nr_passed % DEFERRED_KEPT];
	struct deferred_chain *oldest = hash_find(&deferred->chains, *slot, 0);
	struct cursor c = perf_record_body(rec, swap);

	if (deferred->nr_passed++ >= DEFERRED_KEPT && oldest) {
		deferred->bytes -= cost_of(oldest->size);
		free(oldest->entries);
		hash_remove(&deferred->chains, oldest);
	}
	*slot = take64(&c);
}

/* Returns false if the sample's chain has yet to come, and is worth waiting for. */
bool deferred_join(const struct deferred *deferred, struct sample *sample)
{
	const u8 *end = sample->callchain.pos + sample->callchain.left;
	const struct deferred_chain *chain;

	if (sample->callchain.left < 16 ||
	    load64(end - 16, sample->swap) != CALLCHAIN_USER_DEFERRED)
		return true;
	chain = hash_find(&deferred->chains, load64(end - 8, sample->swap), 0);
	if (chain)
		sample->deferred = cursor_over(chain->entries, chain->size, sample->swap);
	return chain || deferred->bytes > WAIT_LIMIT;
}

void deferred_free(struct deferred *deferred)
{
	struct deferred_chain *chain;

	hash_for_each(&deferred->chains, chain)
		free(chain->entries);
	hash_free(&deferred->chains);
}
