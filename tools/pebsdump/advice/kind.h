/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a kind of advice works with.  A new kind is one file and a line in
 * list.h.  It runs once the tables are finished, on the thread that reads, so it
 * may look up types, code and source lines.  When in doubt it says nothing.
 */
#ifndef PEBSDUMP_ADVICE_KIND_H
#define PEBSDUMP_ADVICE_KIND_H

#include "advice/advice.h"
#include "tables/spots.h"

/* Advice that concerns a smaller share of its event, or rests on fewer samples, is dropped. */
#define ADVICE_MIN_SHARE	0.05
#define ADVICE_MIN_SAMPLES	20

/**
 * struct adviser - the state of one review
 * @builders:	of all tables, by ID.  One that was not wanted has no state.
 * @profile:	with its rows
 * @event:	the one that advice is about; see profile_main_event()
 * @total:	its weight
 * @spots:	of all events, the costliest of @event first
 * @nr_spots:	their number
 * @kind:	the one that is running
 * @list:	the advice so far
 */
struct adviser {
	struct builder *builders;
	struct profile *profile;
	u32 event;
	double total;
	const struct spot **spots;
	size_t nr_spots;
	const struct advice_kind *kind;
	struct advice_list *list;
};

/* @name is promised for ever.  @advise runs for a profile with one of @purposes. */
struct advice_kind {
	const char *name;
	unsigned int purposes;
	void (*advise)(struct adviser *a);
};

/* Each kind, and then a list of them all that ends with NULL. */
#define KIND(name)	name##_advice
extern const struct advice_kind
#include "advice/list.h"
*const advice_kinds[];
#undef KIND

static inline double adviser_weight(const struct adviser *a, const struct tally *tally)
{
	return tally_weight(tally, a->profile->by_events);
}

/* Would advice on these samples of the adviser's event be kept? */
bool adviser_is_worthwhile(const struct adviser *a, const struct tally *tally);

/* The result is valid until the next is added.  Give it at least a change and the evidence. */
struct advice *advice_add(struct adviser *a, const struct tally *concerned);

/* These fill in the names of where @spot is in the code, and of what it touches. */
void advice_set_code(struct adviser *a, struct advice *advice, const struct spot *spot);
void advice_set_data(struct adviser *a, struct advice *advice, const struct spot *spot);

/* costliest.c */
struct costliest costliest_data(const struct adviser *a);

#endif /* PEBSDUMP_ADVICE_KIND_H */
