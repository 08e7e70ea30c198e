// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "tables/ranking.h"

static int most_events(const void *pa, const void *pb)
{
	const struct counted *a = pa, *b = pb;

	return cmp_u64(b->tally.period, a->tally.period) ?:
		       cmp_u64(a->key.b, b->key.b)	 ?:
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

/* The entry is copied. */
void ranking_offer(struct ranking *ranking, const void *entry)
{
	if (ranking->has_bar &&
	    (ranking->by_events ? most_events : most_cycles)(entry, &ranking->bar) > 0)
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
		.by_events = ranking->by_events,
	};
	return NULL;
}
