// SPDX-License-Identifier: GPL-2.0
/* How long accesses took, by the level that served them. */
#include <stdlib.h>

#include "read/access.h"
#include "report/profile.h"

/* Exact below 1024 cycles, and to one part in 512 above. */
#define PRECISION_BITS	10
#define LATENCY_BITS	20
#define NR_BUCKETS	((LATENCY_BITS - PRECISION_BITS + 2) << (PRECISION_BITS - 1))

struct latencies {
	struct hash_key key;	/* the rank of the level */
	const struct name *level;
	u64 samples, sum, max;
	u32 buckets[NR_BUCKETS];
};

static unsigned int bucket_of(u64 latency)
{
	u32 capped = min_u64(latency, BIT_ULL(LATENCY_BITS) - 1);
	unsigned int shift = 32 -
			     __builtin_clz(capped | 1 << (PRECISION_BITS - 1)) -
			     PRECISION_BITS;

	return (shift << (PRECISION_BITS - 1)) + (capped >> shift);
}

static u64 bucket_floor(unsigned int bucket)
{
	unsigned int shift = max_u64(bucket >> (PRECISION_BITS - 1), 1) - 1;

	return (u64)(bucket - (shift << (PRECISION_BITS - 1))) << shift;
}

void latency_init(struct event_profile *event)
{
	hash_init(&event->latencies, sizeof(struct latencies));
}

void latency_add(struct event_profile *event, const struct name *level,
		 u64 latency)
{
	struct latencies *entry =
		hash_get(&event->latencies, access_level_rank(level), 0);

	entry->level = level;
	entry->samples++;
	entry->sum += latency;
	entry->max = max_u64(entry->max, latency);
	entry->buckets[bucket_of(latency)]++;
}

/* The entry after @previous, from the nearest level to the farthest. */
static const struct latencies *next_level(const struct event_profile *event,
					  const struct latencies *previous)
{
	const struct latencies *entry, *next = NULL;

	hash_for_each(&event->latencies, entry)
		if ((!previous || entry->key.a > previous->key.a) &&
		    (!next || entry->key.a < next->key.a))
			next = entry;
	return next;
}

/*
 * By nearest rank: the least latency that @percent of the samples do not
 * exceed.
 */
static u64 percentile(const struct latencies *entry, unsigned int percent)
{
	u64 rank = max_u64((entry->samples * percent + 99) / 100, 1), seen = 0;

	for (unsigned int i = 0; i < NR_BUCKETS; i++) {
		seen += entry->buckets[i];
		if (seen >= rank)
			return bucket_floor(i);
	}
	return entry->max;
}

void latency_print(struct profile *profile, struct page *page)
{
	static const unsigned int percents[] = { 0, 50, 90, 99 };
	static const struct column columns[] = {
		{ "event", "Event", KIND_NAME },
		{ "level", "Level", KIND_NAME },
		{ "samples", "Samples", KIND_DEC },
		{ "mean", "Mean", KIND_DEC },
		{ "min", "Min", KIND_DEC },
		{ "p50", "p50", KIND_DEC },
		{ "p90", "p90", KIND_DEC },
		{ "p99", "p99", KIND_DEC },
		{ "max", "Max", KIND_DEC },
		{}
	};
	struct table table = {
		.key = "latency",
		.title = "Latency in cycles",
		.columns = columns,
		.grouped = true,
	};
	const struct latencies *entry = NULL;
	const struct event_profile *event;

	for_each_event(profile, event) {
		while ((entry = next_level(event, entry))) {
			table_add_name(&table, event->name);
			table_add_name(&table, entry->level);
			table_add(&table, entry->samples);
			table_add(&table, (entry->sum + entry->samples / 2) /
						  entry->samples);
			for (size_t i = 0; i < ARRAY_SIZE(percents); i++)
				table_add(&table,
					  percentile(entry, percents[i]));
			table_add(&table, entry->max);
		}
	}
	page_table(page, &table);
}

static void fill_histogram(struct histogram *histogram,
			   const struct latencies *entry)
{
	unsigned int bar = 0;

	for (unsigned int i = 0; i < NR_BUCKETS; i++) {
		while (bar + 1 < HISTOGRAM_BARS &&
		       bucket_floor(i) >= histogram_edge(bar + 1))
			bar++;
		histogram->counts[bar] += entry->buckets[i];
	}
}

void latency_draw(struct profile *profile, struct page *page)
{
	const struct latencies *entry = NULL;
	const struct event_profile *event;
	struct histogram *list = NULL;
	size_t nr = 0, room = 0;

	for_each_event(profile, event) {
		while ((entry = next_level(event, entry))) {
			list = egrow(list, nr, &room, sizeof(*list));
			list[nr] = (struct histogram){
				.event = event->name,
				.level = entry->level,
			};
			fill_histogram(&list[nr++], entry);
		}
	}
	page->ops->histograms(page, list, nr);
	free(list);
}
