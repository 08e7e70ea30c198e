/* SPDX-License-Identifier: GPL-2.0 */
/* Keeping the hottest few of perhaps millions, without sorting them all. */
#ifndef PEBSDUMP_RANKING_H
#define PEBSDUMP_RANKING_H

#include "tables/counts.h"

/*
 * By total latency, and then by events; an event without latencies has 0 of the
 * first.  An entry that rests on few samples comes first only if all do.
 */
struct ranking {
	size_t entry_size;
	size_t wanted;
	bool by_events;
	u8 *entries;
	size_t nr, room;
	bool has_bar;
	struct counted bar;	/* the best that has been dropped */
	struct counted *leader;	/* the best with enough samples, or NULL */
};

/* One for each event, for free(). */
struct ranking *rankings_new(size_t nr, size_t entry_size, size_t wanted, bool by_events);

void ranking_offer(struct ranking *ranking, const void *entry);
const void *ranking_next(struct ranking *ranking, const void *previous);

/* Hottest first.  The ranking is empty afterwards. */
#define ranking_drain(ranking, entry) \
	for (entry = ranking_next(ranking, NULL); entry; entry = ranking_next(ranking, entry))

#endif /* PEBSDUMP_RANKING_H */
