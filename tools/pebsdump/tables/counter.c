// SPDX-License-Identifier: GPL-2.0
#include "libpebs/event.h"
#include "libpebs/level.h"
#include "records/access.h"
#include "tables/counter.h"

#define GROUP_LIMIT	COUNTS_LIMIT(17)
#define LOOK_AHEAD	12	/* samples, in the time that a group takes to reach the cache */

void counter_init(struct counter *counter, struct profile *profile,
		  const struct collector_options *options)
{
	struct builder **wanted = counter->wanted;

	memset(counter, 0, sizeof(*counter));
	hash_init(&counter->groups, sizeof(struct group));
	placements_init(&counter->placements);
	for (size_t i = 0; i < ARRAY_SIZE(counter->level_cache); i++)
		counter->level_cache[i].level = NO_LEVEL;
	for (enum table_id table = 0; table < NR_TABLES; table++) {
		struct builder *b = &counter->builders[table];

		*b = (struct builder){
			table_types[table], options, profile, &profile->tables[table],
			.placements = &counter->placements,
		};
		if (builder_is_for(b, b->type->purposes) &&
		    (!options->only_tables || options->only_tables & BIT_ULL(table))) {
			builder_init(b);
			*wanted++ = b;
		}
	}
}

static u8 level_of(struct counter *counter, u64 data_src)
{
	typeof(*counter->level_cache) *known =
		&counter->level_cache[hash_small(data_src, LEVEL_CACHE_BITS)];

	_Static_assert(NR_LEVELS * 4 <= NO_LEVEL, "a level's number must fit in a key");
	if (unlikely(known->data_src != data_src)) {
		known->data_src = data_src;
		known->level = min_u64(access_level_rank(data_src), NO_LEVEL);
		counter->level_words[known->level] = data_src;
	}
	return known->level;
}

static u64 mix_pointers(const void *a, const void *b)
{
	return hash_mix((uintptr_t)a, (uintptr_t)b);
}

/* The pointers last as long as the capture, so they can stand for what they point to. */
static struct hash_key key_of(const struct subject *s)
{
	u32 flags = s->level << 4 | s->misses_tlb << 3 | s->has_code << 2 | s->has_data << 1 |
		    s->has_task;
	u64 code = hash_mix(mix_pointers(s->dso, s->symbol), s->vaddr);
	u64 data = hash_mix(mix_pointers(s->data.dso, s->data.symbol), s->data.start);
	u64 task = hash_mix((u64)s->pid << 32 | s->tid, event_key(s->event, flags));
	u64 object = hash_mix(mix_pointers(s->member, s->site), (uintptr_t)s->comm);

	return (struct hash_key){ hash_mix(code, object), hash_mix(data, task) >> 1 };
}

static void add_events(struct profile *profile, size_t nr)
{
	profile->events = ereallocarray(profile->events, nr, sizeof(*profile->events));
	while (profile->nr_events < nr)
		profile->events[profile->nr_events++] = (struct profile_event){};
}

/* Give the tables the groups so far.  They stay where they are. */
void counter_flush(struct counter *counter)
{
	const struct group *group;

	hash_for_each(&counter->groups, group)
		for_each_builder(b, counter)
			if (b->type->add_group)
				b->type->add_group(b, group);
}

static noinline struct group *add_group(struct counter *counter, const struct subject *subject,
					struct hash_key key)
{
	struct profile *profile = counter->builders->profile;
	struct hash *groups = &counter->groups;
	struct group *group;

	if (groups->nr >= GROUP_LIMIT) {
		counter_flush(counter);
		counter->has_flushed = true;
		memset(groups->slots, 0, (groups->mask + 1) * groups->entry_size);
		groups->nr = 0;
	}
	if (subject->event >= profile->nr_events)
		add_events(profile, subject->event + 1);
	group = hash_insert(groups, key.a, key.b);
	group->min_alloc_size = U64_MAX;
	group->subject = *subject;
	group->subject.placement = placements_number(&counter->placements, &subject->data);
	return group;
}

static void add_to_group(struct counter *counter, struct access *access, struct hash_key key)
{
	struct group *group = hash_find(&counter->groups, key.a, key.b) ?:
			      add_group(counter, &access->subject, key);
	struct tally tally = access_tally(counter->builders, access);

	tally_add(&group->counted.tally, &tally);
	group->min_alloc_size = min_u64(group->min_alloc_size, access->alloc_size);
	group->max_alloc_size = max_u64(group->max_alloc_size, access->alloc_size);
	group->serial = counter->nr_samples++;
	access->subject.placement = group->subject.placement;
}

/* At most BATCH_SIZE.  Their subjects get their levels and placements here. */
void counter_add(struct counter *counter, struct access *accesses, size_t nr)
{
	struct hash_key keys[BATCH_SIZE];

	for (size_t i = 0; i < nr; i++) {
		accesses[i].subject.level = level_of(counter, accesses[i].data_src);
		accesses[i].subject.misses_tlb = accesses[i].data_src & PERF_MEM_S(TLB, MISS);
		keys[i] = key_of(&accesses[i].subject);
	}
	for (size_t i = 0; i < nr; i++) {
		if (i + LOOK_AHEAD < nr)
			hash_prefetch(&counter->groups, keys[i + LOOK_AHEAD], sizeof(struct group));
		add_to_group(counter, &accesses[i], keys[i]);
	}
	for_each_builder(b, counter)
		if (b->type->add_accesses)
			b->type->add_accesses(b, accesses, nr);
	for (size_t i = 0; builder_is_for(counter->builders, FOR_HTML) && i < nr; i++)
		points_add(&counter->points, &accesses[i]);
}

void counter_free(struct counter *counter)
{
	for_each_builder(b, counter)
		builder_free(b);
	hash_free(&counter->groups);
	placements_free(&counter->placements);
	points_free(&counter->points);
}
