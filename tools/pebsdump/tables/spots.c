// SPDX-License-Identifier: GPL-2.0
/* This table has no rows.  Advice reads its entries. */
#include "records/access.h"
#include "tables/spots.h"

static u64 key_of(const struct subject *s)
{
	u64 code = hash_mix((uintptr_t)s->dso, s->vaddr);

	return hash_mix(code, hash_mix((uintptr_t)s->member, (uintptr_t)s->site));
}

/* A miss of one level got at least to the next. */
static bool rank_is_beyond(u8 rank, enum libpebs_level level)
{
	return rank != NO_LEVEL && rank_level(rank) + rank_is_miss(rank) > level;
}

static void add_group(struct builder *b, const struct group *group)
{
	const struct subject *s = &group->subject;
	const struct tally *tally = &group->counted.tally;
	struct spot *spot;

	if (!s->has_code || !s->has_data)
		return;
	spot = counts_get(&b->entries, key_of(s), event_key(s->event, s->site ? 0 : s->placement));
	if (!spot->counted.tally.samples)
		*spot = (struct spot){
			spot->counted, .dso = s->dso, .symbol = s->symbol, .vaddr = s->vaddr,
			.data = s->data, .member = s->member, .site = s->site,
			.min_alloc_size = U64_MAX, .tid = s->tid,
		};
	tally_add(&spot->counted.tally, tally);
	if (rank_is_beyond(s->level, LIBPEBS_LEVEL_L1))
		tally_add(&spot->waited, tally);
	if (rank_is_beyond(s->level, LIBPEBS_LEVEL_FILL_BUFFER))
		tally_add(&spot->fetched, tally);
	if (rank_is_beyond(s->level, LIBPEBS_LEVEL_L2))
		tally_add(&spot->missed, tally);
	if (s->misses_tlb)
		tally_add(&spot->walked, tally);
	spot->min_alloc_size = min_u64(spot->min_alloc_size, group->min_alloc_size);
	spot->max_alloc_size = max_u64(spot->max_alloc_size, group->max_alloc_size);
	spot->threads |= thread_bit(s->tid);
	spot->has_several_threads |= spot->tid != s->tid;
}

static int by_cost(const void *pa, const void *pb, void *first_event)
{
	const struct spot *a = *(const struct spot **)pa, *b = *(const struct spot **)pb;
	u32 first = *(u32 *)first_event;

	return cmp_u64(counted_event(&a->counted) - first, counted_event(&b->counted) - first) ?:
	       cmp_u64(b->counted.tally.cycles, a->counted.tally.cycles) ?:
	       cmp_u64(b->counted.tally.period, a->counted.tally.period) ?:
	       cmp_u64(a->vaddr, b->vaddr) ?: cmp_u64(a->data.start, b->data.start);
}

const struct spot **spots_list(const struct builder *b, u32 event, size_t *nr)
{
	const struct spot **list = ereallocarray(NULL, b->entries.hash.nr + 1, sizeof(*list));
	const struct spot *spot;

	*nr = 0;
	hash_for_each(&b->entries.hash, spot)
		list[(*nr)++] = spot;
	qsort_r(list, *nr, sizeof(*list), by_cost, &event);
	return list;
}

const struct table_type spots_table = {
	.key = "spots",
	.purposes = FOR_REPORT | FOR_LAYOUT,
	.fields = FIELDS_OBJECT | FIELDS_DATA,
	.entry_size = sizeof(struct spot),
	.limit = COUNTS_LIMIT(15),
	.add_group = add_group,
};
