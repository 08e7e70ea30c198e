/* SPDX-License-Identifier: GPL-2.0 */
/* Keeping the hottest few of perhaps millions, without sorting them all. */
#ifndef PEBSDUMP_RANKING_H
#define PEBSDUMP_RANKING_H

#include "util/hash.h"

struct tally {
	u64 samples;
	u64 period;
	u64 latency;
};

static inline void tally_add(struct tally *sum, const struct tally *part)
{
	sum->samples += part->samples;
	sum->period += part->period;
	sum->latency += part->latency;
}

/* Whatever gets ranked starts with this.  Keys break ties. */
struct counted {
	struct hash_key key;
	struct tally tally;
};

struct ranking {
	size_t entry_size;
	size_t wanted;
	u8 *entries;
	size_t nr, room;
	bool has_bar;
	struct counted bar;	/* the best that has been dropped */
};

/* If true, there is no need to make an entry and offer it. */
static inline bool ranking_would_drop(const struct ranking *ranking, u64 period)
{
	return period < ranking->bar.tally.period;
}

void ranking_offer(struct ranking *ranking, const void *entry);
void ranking_offer_all(struct ranking *ranking, const struct hash *entries);
const void *ranking_next(struct ranking *ranking, const void *previous);

/* Hottest first.  The ranking is empty afterwards. */
#define ranking_drain(ranking, entry) \
	for (entry = ranking_next(ranking, NULL); entry; entry = ranking_next(ranking, entry))

#endif /* PEBSDUMP_RANKING_H */
