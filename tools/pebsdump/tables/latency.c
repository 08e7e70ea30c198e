// SPDX-License-Identifier: GPL-2.0
/* How long accesses took, by the level that served them. */
#include "tables/table.h"

/* Exact below 1024 cycles, and to one part in 512 above. */
#define PRECISION_BITS	10
#define LATENCY_BITS	20

#define LEVEL_LIMIT	COUNTS_LIMIT(16)
#define BUCKET_LIMIT	COUNTS_LIMIT(20)

/* Keyed by the number of the level, and the event. */
struct level {
	struct hash_key key;
	u64 samples, sum, min, max;
	bool lacks_buckets;
};

/* Keyed by the number of the level above its own, and the event. */
struct bucket {
	struct hash_key key;
	u64 samples;
};

struct latency_counts {
	struct hash levels, buckets;
	bool is_approximate;
};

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

static unsigned int bucket_of(u64 latency)
{
	u32 capped = min_u64(latency, BIT_ULL(LATENCY_BITS) - 1);
	unsigned int width = 32 - __builtin_clz(capped | 1 << (PRECISION_BITS - 1));
	unsigned int shift = width - PRECISION_BITS;

	return (shift << (PRECISION_BITS - 1)) + (capped >> shift);
}

static u64 bucket_floor(unsigned int bucket)
{
	unsigned int shift = max_u64(bucket >> (PRECISION_BITS - 1), 1) - 1;

	return (u64)(bucket - (shift << (PRECISION_BITS - 1))) << shift;
}

static void init(struct builder *b)
{
	struct latency_counts *counts = b->state;

	hash_init(&counts->levels, sizeof(struct level));
	hash_init(&counts->buckets, sizeof(struct bucket));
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

static void add(struct latency_counts *counts, u32 event, u64 rank, u64 latency)
{
	struct level *level = get_within(counts, &counts->levels, LEVEL_LIMIT, rank, event);
	struct bucket *bucket;

	if (!level)
		return;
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

static void add_accesses(struct builder *b, const struct access *accesses, size_t nr)
{
	for (const struct access *access = accesses; access < accesses + nr; access++)
		if (access->latency)
			add(b->state, access->subject.event, access->subject.level,
			    access->latency);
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
static void add_level(struct builder *b, const struct level *level, const struct bucket *first,
		      const struct bucket *end)
{
	struct profile *profile = b->profile;
	const struct name *event = profile->events[hash_key_b(&level->key)].name;
	const struct name *name = profile->levels[level->key.a];
	struct histogram *histogram;

	builder_add_row(b, hash_key_b(&level->key), NULL);
	row_set_name(b, "event", event);
	row_set_name(b, "level", name);
	row_set(b, "samples", level->samples);
	row_set(b, "mean", rounded_mean(level->sum, level->samples));
	row_set(b, "min", level->min);
	row_set_nonzero(b, "p50", percentile(level, first, 50));
	row_set_nonzero(b, "p90", percentile(level, first, 90));
	row_set_nonzero(b, "p99", percentile(level, first, 99));
	row_set(b, "max", level->max);
	if (!builder_is_for(b, FOR_HTML) || level->lacks_buckets)
		return;
	histogram = &profile->histograms[profile->nr_histograms++];
	*histogram = (struct histogram){ event, name };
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

static void finish(struct builder *b)
{
	struct latency_counts *counts = b->state;
	struct level *levels = sorted_copy(&counts->levels);
	struct bucket *buckets = sorted_copy(&counts->buckets), *end = buckets;
	struct profile *profile = b->profile;
	size_t nr = counts->levels.nr;

	if (builder_is_for(b, FOR_HTML))
		profile->histograms = ereallocarray(NULL, nr, sizeof(*profile->histograms));
	for (const struct level *level = levels; level < levels + nr; level++) {
		const struct bucket *first = end;

		while (end < buckets + counts->buckets.nr && end->key.b == level->key.b &&
		       end->key.a >> 32 == level->key.a)
			end++;
		add_level(b, level, first, end);
	}
	free(levels);
	free(buckets);
	if (counts->is_approximate)
		profile_add_note(profile, "latency_note",
				 "There were too many events and latencies, so some levels or their percentiles are left out.");
}

static void free_counts(struct builder *b)
{
	struct latency_counts *counts = b->state;

	hash_free(&counts->levels);
	hash_free(&counts->buckets);
}

const struct table_type latency_table = {
	.key = "latency",
	.title = "Latency in cycles",
	.columns = columns,
	.shape = TABLE_PLAIN,
	.purposes = FOR_REPORT,
	.state_size = sizeof(struct latency_counts),
	.init = init,
	.add_accesses = add_accesses,
	.finish = finish,
	.free = free_counts,
};
