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
 * @sees_hits:	@event samples fast loads too, so it gives rates of misses
 * @loads:	see loads.h
 * @nr_loads:	their number
 * @settled:	the spots that some advice would cure
 * @kind:	the one that is running
 * @doubter:	the last that had a doubt
 * @list:	the advice so far
 * @surveys:	see survey.h; NULL until there is one
 */
struct adviser {
	struct builder *builders;
	struct profile *profile;
	u32 event;
	double total;
	const struct spot **spots;
	size_t nr_spots;
	bool sees_hits;
	struct load *loads;
	size_t nr_loads;
	struct hash settled;
	const struct advice_kind *kind, *doubter;
	struct advice_list *list;
	struct hash *surveys;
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

/* Those of the adviser's event, the costliest first. */
#define for_each_spot(s, a) \
	for (const struct spot **at_ = (a)->spots, *(s); at_ < (a)->spots + (a)->nr_spots && \
	     ((s) = *at_, counted_event(&(s)->counted) == (a)->event); at_++)

/* A kind that only hides misses leaves alone those that an earlier kind would remove. */
void adviser_settle(struct adviser *a, const struct spot *spot);
bool adviser_has_settled(const struct adviser *a, const struct spot *spot);

/* Would a heap log, which the capture lacks, give the block that @spot touches? */
bool adviser_wants_heap_log(const struct adviser *a, const struct spot *spot);

/* Say that @what, at @spot, costs @tally, and then @remedy.  Each kind is heard once. */
void adviser_doubt(struct adviser *a, const char *what, const struct spot *spot,
		   const struct tally *tally, const char *remedy);

/* Would advice on these samples of the adviser's event be kept? */
bool adviser_is_worthwhile(const struct adviser *a, const struct tally *tally);

/* From the lowest sampled address to the highest, if those are in one block or mapping; or 0. */
u64 adviser_range(const struct adviser *a, const struct spot *spot);

/* The result is valid until the next is added.  Give it at least a change and the evidence. */
struct advice *advice_add(struct adviser *a, const struct tally *concerned);

/* These fill in the names of where @spot is in the code, and of what it touches. */
void advice_set_code(struct adviser *a, struct advice *advice, const struct spot *spot);
void advice_set_data(struct adviser *a, struct advice *advice, const struct spot *spot);

/* costliest.c */
struct costliest costliest_data(const struct adviser *a);

/* A program cannot choose the pages or the node of such data. */
static inline bool placement_is_kernels(const struct placement *data)
{
	const struct dso *dso = data->dso;

	return dso && (dso_is_in_kernel(dso) || dso == dso->dsos->kernel->memory);
}

#endif /* PEBSDUMP_ADVICE_KIND_H */
