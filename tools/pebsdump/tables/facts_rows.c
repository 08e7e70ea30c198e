// SPDX-License-Identifier: GPL-2.0
/* Turning combinations and points into facts, which refer to the profile's rows. */
#include "tables/collector.h"

/* Of exact facts.  One takes at most some 40 bytes of a page. */
#define EXACT_LIMIT	30000

/* Keyed by a row's ID and its facet. */
struct listing {
	struct hash_key key;
	u32 row;
};

static void list_rows(struct profile *profile, struct hash *listings)
{
	for (enum facet facet = 0; facet < NR_FACETS; facet++) {
		const struct rows *rows = profile_facet(profile, facet);

		for (size_t i = 0; i < rows->nr; i++) {
			struct listing *listing = hash_get(listings, rows->list[i].id, facet);

			listing->row = listing->row ?: FACT_FIRST_ROW + i;
			rows->list[i].twin = listing->row - FACT_FIRST_ROW;
		}
	}
}

static struct fact fact_of(struct collector *c, const struct hash *listings,
			   const struct subject *subject, u64 addr)
{
	struct fact fact = { .event = subject->event, .level = subject->level };
	u32 owner = addr >> 63 ? KERNEL_PID : subject->pid;
	u64 ids[NR_FACETS] = {
		[FACET_MEMBER] = subject->member,
		[FACET_SITE] = subject->site,
		[FACET_OBJECT] = subject->object,
	};

	if (subject->has_code)
		code_identify(c, subject->event, &subject->code, ids);
	if (subject->has_task) {
		ids[FACET_PROCESS] = row_id(0, subject->pid);
		ids[FACET_THREAD] = row_id(subject->tid, subject->pid);
	}
	if (addr) {
		ids[FACET_PAGE] = row_id(addr >> PAGE_SHIFT << PAGE_SHIFT, owner);
		ids[FACET_CACHE_LINE] = row_id(addr >> LINE_SHIFT << LINE_SHIFT, owner);
	}
	for (enum facet facet = 0; facet < NR_FACETS; facet++) {
		const struct listing *listing = hash_find(listings, ids[facet], facet);

		fact.rows[facet] = !ids[facet] ? FACT_NO_ROW : listing ? listing->row : FACT_FOLDED;
	}
	return fact;
}

static void add_chosen(struct collector *c, const struct hash *listings)
{
	struct facts *chosen = &c->profile->chosen;

	chosen->nr = c->facts.nr_points;
	chosen->list = ereallocarray(NULL, chosen->nr, sizeof(*chosen->list));
	for (size_t i = 0; i < chosen->nr; i++) {
		const struct point *point = &c->facts.points[i];
		struct fact *fact = &chosen->list[i];

		*fact = fact_of(c, listings, &point->subject, point->addr);
		fact->column = point->column;
		fact->band = point->band;
		fact->tally = tally_of_sample(point->period, point->latency, c->options.by_events);
	}
}

static int by_rows(const void *pa, const void *pb)
{
	const struct fact *a = pa, *b = pb;

	return cmp_u64(a->event, b->event) ?: cmp_u64(a->level, b->level) ?:
	       memcmp(a->rows, b->rows, sizeof(a->rows));
}

/* The instructions of one source line, and all that is folded, become one fact. */
static void add_exact(struct collector *c, const struct hash *listings)
{
	struct fact *list = ereallocarray(NULL, c->facts.combinations.nr, sizeof(*list));
	const struct combination *entry;
	size_t nr = 0, nr_merged = 0;

	hash_for_each(&c->facts.combinations, entry) {
		list[nr] = fact_of(c, listings, &entry->subject, 0);
		list[nr++].tally = entry->counted.tally;
	}
	sort(list, nr, sizeof(*list), by_rows);
	for (size_t i = 0; i < nr; i++) {
		if (nr_merged && !by_rows(&list[nr_merged - 1], &list[i]))
			tally_add(&list[nr_merged - 1].tally, &list[i].tally);
		else
			list[nr_merged++] = list[i];
	}
	for (size_t i = 0; i < nr_merged; i++)
		list[i].basis = tally_basis(&list[i].tally, c->options.by_events) + 0.5;
	c->profile->exact = (struct facts){ list, nr_merged <= EXACT_LIMIT ? nr_merged : 0 };
}

/* The tables and the heat map must be finished. */
void facts_finish(struct collector *c)
{
	struct profile *profile = c->profile;
	struct hash listings;

	hash_init(&listings, sizeof(struct listing));
	list_rows(profile, &listings);
	add_chosen(c, &listings);
	if (c->facts.nr_points < c->facts.nr_seen)
		add_exact(c, &listings);
	hash_free(&listings);
	for (size_t i = 0; i < ARRAY_SIZE(profile->levels); i++)
		profile->levels[i] = names_keep(&profile->names, c->levels.names[i]);
}
