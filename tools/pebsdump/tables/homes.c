// SPDX-License-Identifier: GPL-2.0
/* This table has no rows.  Advice reads its entries. */
#include "libpebs/event.h"
#include "records/access.h"
#include "tables/homes.h"

#define MAX_FIRST_STORES	8192

struct first_store {
	struct hash_key key;
	u64 time;
	struct subject subject;
};

static void init(struct builder *b)
{
	hash_init(b->state, sizeof(struct first_store));
}

static void add_store(struct hash *stores, const struct access *access)
{
	u64 id = data_id(access->subject.site, &access->subject.data);
	struct first_store *first = hash_find(stores, id, 0);

	if (first ? first->time <= access->time : stores->nr == MAX_FIRST_STORES)
		return;
	first = first ?: hash_insert(stores, id, 0);
	first->time = access->time;
	first->subject = access->subject;
}

static void add_accesses(struct builder *b, const struct access *accesses, size_t nr)
{
	for (const struct access *access = accesses; access < accesses + nr; access++)
		if (access->data_src & PERF_MEM_S(OP, STORE) && access->time)
			add_store(b->state, access);
}

static void add_group(struct builder *b, const struct group *group)
{
	const struct subject *s = &group->subject;
	struct home *home;

	if (rank_level(s->level) != LIBPEBS_LEVEL_RAM || !s->has_data || !s->has_task)
		return;
	home = counts_get(&b->entries, data_id(s->site, &s->data), event_key(s->event, s->tid));
	tally_add(&home->counted.tally, &group->counted.tally);
	if (rank_is_remote(s->level))
		tally_add(&home->remote, &group->counted.tally);
}

const struct subject *homes_first_store(const struct builder *b, u64 id)
{
	const struct first_store *first = hash_find(b->state, id, 0);

	return first ? &first->subject : NULL;
}

static void free_stores(struct builder *b)
{
	hash_free(b->state);
}

const struct table_type homes_table = {
	.key = "homes",
	.purposes = FOR_REPORT,
	.entry_size = sizeof(struct home),
	.limit = COUNTS_LIMIT(15),
	.state_size = sizeof(struct hash),
	.init = init,
	.add_accesses = add_accesses,
	.add_group = add_group,
	.free = free_stores,
};
