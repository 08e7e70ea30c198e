// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "analysis/ranking.h"

static int hottest_first(const void *pa, const void *pb)
{
	const struct counted *a = pa, *b = pb;

	return cmp_u64(b->tally.period, a->tally.period) ?:
		       cmp_u64(a->key.b, b->key.b)	 ?:
		       cmp_u64(a->key.a, b->key.a);
}

static void trim(struct ranking *ranking)
{
	sort(ranking->entries, ranking->nr, ranking->entry_size, hottest_first);
	if (ranking->nr <= ranking->wanted)
		return;
	ranking->nr = ranking->wanted;
	memcpy(&ranking->bar,
	       ranking->entries + ranking->nr * ranking->entry_size,
	       sizeof(ranking->bar));
	ranking->has_bar = true;
}

/* The entry is copied. */
void ranking_offer(struct ranking *ranking, const void *entry)
{
	if (ranking->has_bar && hottest_first(entry, &ranking->bar) > 0)
		return;
	ranking->entries = egrow(ranking->entries, ranking->nr, &ranking->room,
				 ranking->entry_size);
	memcpy(ranking->entries + ranking->nr++ * ranking->entry_size, entry,
	       ranking->entry_size);
	if (ranking->nr / 2 > ranking->wanted)
		trim(ranking);
}

struct ranking *rankings_new(size_t nr, size_t entry_size, size_t wanted)
{
	struct ranking *rankings = ereallocarray(NULL, nr, sizeof(*rankings));

	for (size_t i = 0; i < nr; i++)
		rankings[i] = (struct ranking){ .entry_size = entry_size, .wanted = wanted };
	return rankings;
}

struct ranking *rankings_of(const struct hash *entries, size_t nr, size_t wanted)
{
	struct ranking *rankings = rankings_new(nr, entries->entry_size, wanted);
	const struct counted *entry;

	hash_for_each(entries, entry)
		ranking_offer(&rankings[counted_event(entry)], entry);
	return rankings;
}

const void *ranking_next(struct ranking *ranking, const void *previous)
{
	size_t next = previous ? (const u8 *)previous - ranking->entries +
					 ranking->entry_size :
				 0;

	if (!previous)
		trim(ranking);
	if (next < ranking->nr * ranking->entry_size)
		return ranking->entries + next;
	free(ranking->entries);
	*ranking = (struct ranking){
		.entry_size = ranking->entry_size,
		.wanted = ranking->wanted,
	};
	return NULL;
}
