// SPDX-License-Identifier: GPL-2.0
/* Ask each kind for its advice, and rank what they give. */
#include "advice/kind.h"
#include "code/member.h"
#include "heap/site.h"

/* Unless the user asks for all rows. */
#define MAX_ADVICE	5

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

void advice_review(struct builder *builders, void *list)
{
	struct profile *profile = builders->profile;
	struct adviser a = { builders, profile, profile_main_event(profile), .list = list };

	if (!profile->nr_events)
		return;
	a.total = adviser_weight(&a, &profile->events[a.event].total);
	a.spots = spots_list(&builders[TABLE_spots], a.event, &a.nr_spots);
	for (const struct advice_kind *const *kind = advice_kinds; (a.kind = *kind); kind++)
		if (builder_is_for(builders, a.kind->purposes))
			a.kind->advise(&a);
	rank(profile, list);
	keep_first(list, builders->options->top == TOP_ALL ? TOP_ALL : MAX_ADVICE);
	a.list->costliest = costliest_data(&a);
	free(a.spots);
}

void advice_free(struct advice_list *list)
{
	keep_first(list, 0);
	free(list->list);
	free(list->doubts.text);
}
