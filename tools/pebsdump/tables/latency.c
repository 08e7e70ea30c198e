// SPDX-License-Identifier: GPL-2.0
/* How long accesses took, by the level that served them. */
#include "records/access.h"
#include "tables/collector.h"

/* Exact below 1024 cycles, and to one part in 512 above. */
#define PRECISION_BITS	10
#define LATENCY_BITS	20

#define LEVEL_LIMIT	COUNTS_LIMIT(16)
#define BUCKET_LIMIT	COUNTS_LIMIT(20)

/* Keyed by the rank of the level, and the event. */
struct level {
	struct hash_key key;
	const struct name *name;
	u64 samples, sum, min, max;
	bool lacks_buckets;
};

/* Keyed by the rank of the level above its own number, and the event. */
struct bucket {
	struct hash_key key;
	u64 samples;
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

void latency_init(struct collector *c)
{
	hash_init(&c->latency.levels, sizeof(struct level));
	hash_init(&c->latency.buckets, sizeof(struct bucket));
}

static void *get_within(struct latency_counts *counts, struct hash *hash, size_t limit, u64 a,
			u64 b)
{
	void *entry = hash_find(hash, a, b);

	if (likely(entry))
		return entry;
	counts->is_approximate |= hash->nr >= limit;
	return hash->nr < limit ? hash_insert(hash, a, b) : NULL;
}

void latency_add(struct collector *c, u32 event, const struct name *name, u64 latency)
{
	struct latency_counts *counts = &c->latency;
	u64 rank = access_level_rank(name);
	struct level *level = get_within(counts, &counts->levels, LEVEL_LIMIT, rank, event);
	struct bucket *bucket;

	if (!level)
		return;
	level->name = name;
	level->min = level->samples++ ? min_u64(level->min, latency) : latency;
	level->max = max_u64(level->max, latency);
	level->sum += latency;
	bucket = get_within(counts, &counts->buckets, BUCKET_LIMIT, rank << 32 | bucket_of(latency),
			    event);
	if (bucket)
		bucket->samples++;
	else
		level->lacks_buckets = true;
}

/* By nearest rank: the least latency that @percent of the samples do not exceed. */
static u64 percentile(const struct level *level, const struct bucket *bucket, unsigned int percent)
{
	u64 rank = max_u64((level->samples * percent + 99) / 100, 1);

	if (level->lacks_buckets)
		return 0;
	for (; bucket->samples < rank; bucket++)
		rank -= bucket->samples;
	return max_u64(bucket_floor((u32)bucket->key.a), level->min);
}

static void fill_histogram(struct histogram *histogram, const struct bucket *bucket,
			   const struct bucket *end)
{
	unsigned int bar = 0;

	for (; bucket < end; bucket++) {
		while (bar + 1 < HISTOGRAM_BARS &&
		       bucket_floor((u32)bucket->key.a) >= histogram_edge(bar + 1))
			bar++;
		histogram->counts[bar] += bucket->samples;
	}
}

/* The level's buckets are from @first up to @end, in ascending order. */
static void add_level(struct collector *c, const struct level *level, const struct bucket *first,
		      const struct bucket *end)
{
	struct profile *profile = c->profile;
	struct latency_row *row = &profile->latencies[profile->nr_latencies++];
	struct histogram *histogram;

	*row = (struct latency_row){
		.event = hash_key_b(&level->key),
		.level = names_keep(&profile->names, level->name),
		.samples = level->samples,
		.sum = level->sum,
		.min = level->min,
		.p50 = percentile(level, first, 50),
		.p90 = percentile(level, first, 90),
		.p99 = percentile(level, first, 99),
		.max = level->max,
	};
	if (!c->options.pictures || level->lacks_buckets)
		return;
	histogram = &profile->histograms[profile->nr_histograms++];
	*histogram = (struct histogram){ profile->events[row->event].name, row->level };
	fill_histogram(histogram, first, end);
}

static int by_key(const void *pa, const void *pb)
{
	const struct hash_key *a = pa, *b = pb;

	return cmp_u64(a->b, b->b) ?: cmp_u64(a->a, b->a);
}

static void *sorted_copy(const struct hash *hash)
{
	u8 *list = ereallocarray(NULL, hash->nr, hash->entry_size), *next = list;
	const void *entry;

	hash_for_each(hash, entry)
		next = mempcpy(next, entry, hash->entry_size);
	sort(list, hash->nr, hash->entry_size, by_key);
	return list;
}

void latency_finish(struct collector *c)
{
	struct latency_counts *counts = &c->latency;
	struct level *levels = sorted_copy(&counts->levels);
	struct bucket *buckets = sorted_copy(&counts->buckets), *end = buckets;
	struct profile *profile = c->profile;
	size_t nr = counts->levels.nr;

	profile->latencies = ereallocarray(NULL, nr, sizeof(*profile->latencies));
	if (c->options.pictures)
		profile->histograms = ereallocarray(NULL, nr, sizeof(*profile->histograms));
	for (const struct level *level = levels; level < levels + nr; level++) {
		const struct bucket *first = end;

		while (end < buckets + counts->buckets.nr && end->key.b == level->key.b &&
		       end->key.a >> 32 == level->key.a)
			end++;
		add_level(c, level, first, end);
	}
	free(levels);
	free(buckets);
	if (counts->is_approximate)
		profile_add_note(profile, "latency_note",
				 "There were too many events and latencies, so some levels or their percentiles are left out.");
}

void latency_free(struct collector *c)
{
	hash_free(&c->latency.levels);
	hash_free(&c->latency.buckets);
}
