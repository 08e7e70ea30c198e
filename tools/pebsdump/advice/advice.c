// SPDX-License-Identifier: GPL-2.0
/* Ask each kind for its advice, and rank what they give. */
#include "advice/loads.h"
#include "advice/survey.h"
#include "code/member.h"
#include "heap/site.h"

/* Unless the user asks for all rows. */
#define MAX_ADVICE	5

/* In cycles.  A hit in L1 takes less, unless it waits for something else. */
#define FAST_LOAD	16

const struct advice_kind *const advice_kinds[] = {
#define KIND(name)	(&name##_advice)
#include "advice/list.h"
#undef KIND
	NULL
};

bool adviser_is_worthwhile(const struct adviser *a, const struct tally *tally)
{
	return tally->samples >= ADVICE_MIN_SAMPLES &&
	       !tally_is_thin(tally, a->profile->by_events) &&
	       adviser_weight(a, tally) >= ADVICE_MIN_SHARE * a->total;
}

void adviser_settle(struct adviser *a, const struct spot *spot)
{
	hash_get(&a->settled, (uintptr_t)spot, 0);
}

bool adviser_has_settled(const struct adviser *a, const struct spot *spot)
{
	return hash_find(&a->settled, (uintptr_t)spot, 0);
}

bool adviser_wants_heap_log(const struct adviser *a, const struct spot *spot)
{
	const char *mapping = spot->data.dso ? spot->data.dso->path.str : "";

	return !a->profile->events[a->event].nr_allocated &&
	       (starts_with(mapping, "[anon") || !strcmp(mapping, "[heap]"));
}

void adviser_doubt(struct adviser *a, const char *what, const struct spot *spot,
		   const struct tally *tally, const char *remedy)
{
	struct prose *p = &a->list->doubts;

	if (a->doubter == a->kind)
		return;
	a->doubter = a->kind;
	prose_add(p, "%s%s", p->len ? " " : "", what);
	if (spot->symbol)
		prose_add(p, " in %.200s", spot->symbol->name.str);
	prose_add(p, " has ");
	prose_percent(p, adviser_weight(a, tally), a->total);
	prose_add(p, " of the sampled %s: %s.",
		  tally->cycles && !a->profile->by_events ? "cycles" : "events", remedy);
}

u64 adviser_range(const struct adviser *a, const struct spot *spot)
{
	u64 low = U64_MAX, high = 0, size = spot_data_size(spot);

	for_each_example(example, &a->builders[TABLE_examples]) {
		const struct subject *subject = &example->access.subject;

		if (subject->dso != spot->dso || subject->vaddr != spot->vaddr ||
		    subject->data.start != spot->data.start || subject->site != spot->site)
			continue;
		low = min_u64(low, subject->addr);
		high = max_u64(high, subject->addr);
	}
	return low < high && (!size || high - low < size) ? high - low : 0;
}

struct advice *advice_add(struct adviser *a, const struct tally *concerned)
{
	struct advice_list *list = a->list;

	list->list = egrow(list->list, list->nr, &list->room, sizeof(*list->list));
	list->list[list->nr] = (struct advice){
		a->kind->name, a->event, adviser_weight(a, concerned)
	};
	return &list->list[list->nr++];
}

void advice_set_code(struct adviser *a, struct advice *advice, const struct spot *spot)
{
	struct names *names = &a->profile->names;

	advice->symbol = names_keep(names, spot->symbol ? &spot->symbol->name : NULL);
	if (spot->dso)
		advice->file = names_keep(names,
					  dso_user_line(spot->dso, spot->vaddr, &advice->line));
}

void advice_set_data(struct adviser *a, struct advice *advice, const struct spot *spot)
{
	struct names *names = &a->profile->names;
	const struct member *member = spot->member;

	if (member) {
		advice->type = names_keep(names, &member->type->name);
		advice->member = names_keep(names, member->path.len ? &member->path : NULL);
	}
	if (spot->data.symbol)
		advice->data_symbol = names_keep(names, &spot->data.symbol->name);
	else if (spot->data.dso && !spot->site)
		advice->mapping = names_keep(names, &spot->data.dso->path);
	if (spot->site) {
		advice->alloc_symbol = names_keep(names, spot->site->symbol);
		advice->alloc_file = names_keep(names, spot->site->file);
		advice->alloc_line = spot->site->line;
		advice->alloc_size = spot->max_alloc_size;
	}
}

double advice_share(const struct profile *profile, const struct advice *advice)
{
	return advice->weight /
	       tally_weight(&profile->events[advice->event].total, profile->by_events);
}

/* By insertion, so that equals stay in the order of their kinds. */
static void rank(const struct profile *profile, struct advice_list *list)
{
	for (size_t i = 1; i < list->nr; i++) {
		struct advice advice = list->list[i], *at = &list->list[i];
		double share = advice_share(profile, &advice);

		for (; at > list->list && advice_share(profile, at - 1) < share; at--)
			*at = at[-1];
		*at = advice;
	}
}

static void keep_first(struct advice_list *list, size_t nr)
{
	while (list->nr > nr) {
		struct advice *advice = &list->list[--list->nr];

		free(advice->change);
		free(advice->evidence);
		free(advice->listing);
		table_free(&advice->details);
	}
}

/* An event for misses, or one with a high threshold of latency, has no fast hit in L1 at all. */
static bool sees_hits(const struct adviser *a)
{
	for_each_spot(spot, a) {
		struct tally hits = spot->counted.tally;

		tally_subtract(&hits, &spot->waited);
		if (hits.latency && hits.latency < FAST_LOAD * hits.samples)
			return true;
	}
	return false;
}

void advice_review(struct builder *builders, void *list)
{
	struct profile *profile = builders->profile;
	struct adviser a = { builders, profile, profile_main_event(profile), .list = list };

	if (!profile->nr_events)
		return;
	a.total = adviser_weight(&a, &profile->events[a.event].total);
	a.spots = spots_list(&builders[TABLE_spots], a.event, &a.nr_spots);
	a.sees_hits = sees_hits(&a);
	hash_init(&a.settled, sizeof(struct hash_key));
	loads_study(&a);
	for (const struct advice_kind *const *kind = advice_kinds; (a.kind = *kind); kind++)
		if (builder_is_for(builders, a.kind->purposes))
			a.kind->advise(&a);
	rank(profile, list);
	keep_first(list, builders->options->top == TOP_ALL ? TOP_ALL : MAX_ADVICE);
	a.list->costliest = costliest_data(&a);
	hash_free(&a.settled);
	free(a.loads);
	surveys_free(&a);
	free(a.spots);
}

void advice_free(struct advice_list *list)
{
	keep_first(list, 0);
	free(list->list);
	free(list->doubts.text);
	table_free(&list->proposals);
}
