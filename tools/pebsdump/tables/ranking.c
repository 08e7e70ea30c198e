// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "tables/ranking.h"

static int most_events(const void *pa, const void *pb)
{
	const struct counted *a = pa, *b = pb;

	return cmp_u64(b->tally.period, a->tally.period) ?: cmp_u64(a->key.b, b->key.b) ?:
	       cmp_u64(a->key.a, b->key.a);
}

static int most_cycles(const void *pa, const void *pb)
{
	const struct counted *a = pa, *b = pb;

	return cmp_u64(b->tally.cycles, a->tally.cycles) ?: most_events(a, b);
}

static void trim(struct ranking *ranking)
{
	sort(ranking->entries, ranking->nr, ranking->entry_size,
	     ranking->by_events ? most_events : most_cycles);
	if (ranking->nr <= ranking->wanted)
		return;
	ranking->nr = ranking->wanted;
	memcpy(&ranking->bar,
	       ranking->entries + ranking->nr * ranking->entry_size,
	       sizeof(ranking->bar));
	ranking->has_bar = true;
}

static int order(const struct ranking *ranking, const void *a, const void *b)
{
	return ranking->by_events ? most_events(a, b) : most_cycles(a, b);
}

static void offer_as_leader(struct ranking *ranking, const struct counted *entry)
{
	if ((ranking->leader && order(ranking, entry, ranking->leader) > 0) ||
	    tally_is_thin(&entry->tally, ranking->by_events))
		return;
	ranking->leader = memcpy(ranking->leader ?: emalloc(ranking->entry_size), entry,
				 ranking->entry_size);
}

/* The entries are sorted.  If the leader is not among them, the last makes way. */
static void put_leader_first(struct ranking *ranking)
{
	size_t size = ranking->entry_size, place = 0;

	if (!ranking->leader || !ranking->nr)
		return;
	while (place + 1 < ranking->nr &&
	       order(ranking, ranking->entries + place * size, ranking->leader))
		place++;
	memmove(ranking->entries + size, ranking->entries, place * size);
	memcpy(ranking->entries, ranking->leader, size);
}

/* The entry is copied. */
void ranking_offer(struct ranking *ranking, const void *entry)
{
	offer_as_leader(ranking, entry);
	if (ranking->has_bar && order(ranking, entry, &ranking->bar) > 0)
		return;
	ranking->entries = egrow(ranking->entries, ranking->nr, &ranking->room,
				 ranking->entry_size);
	memcpy(ranking->entries + ranking->nr++ * ranking->entry_size, entry,
	       ranking->entry_size);
	if (ranking->nr / 2 > ranking->wanted)
		trim(ranking);
}

struct ranking *rankings_new(size_t nr, size_t entry_size, size_t wanted, bool by_events)
{
	struct ranking *rankings = ereallocarray(NULL, nr, sizeof(*rankings));

	for (size_t i = 0; i < nr; i++)
		rankings[i] = (struct ranking){ entry_size, wanted, by_events };
	return rankings;
}

const void *ranking_next(struct ranking *ranking, const void *previous)
{
	size_t next = previous ? (const u8 *)previous - ranking->entries + ranking->entry_size : 0;

	if (!previous) {
		trim(ranking);
		put_leader_first(ranking);
	}
	if (next < ranking->nr * ranking->entry_size)
		return ranking->entries + next;
	free(ranking->entries);
	free(ranking->leader);
	*ranking = (struct ranking){
		.entry_size = ranking->entry_size,
		.wanted = ranking->wanted,
		.by_events = ranking->by_events,
	};
	return NULL;
}
