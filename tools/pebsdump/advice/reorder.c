// SPDX-License-Identifier: GPL-2.0
/* Members that are used together lie in different lines, or much of a struct is padding. */
#include <math.h>
#include <stdlib.h>

#include "advice/proposal.h"
#include "tables/sharing.h"

/* A visit gains if it saves this many lines on average, and this share of them. */
#define MIN_LINES_SAVED	0.5
#define MIN_SHARE_SAVED	0.2

/* Padding is large if the struct can lose this much of its size. */
#define MIN_SHRINKING	0.2

#define MAX_DESCRIBED	3	/* visits in the evidence */

static const struct column loop_columns[] = {
	{ "symbol", NULL, KIND_NAME },
	{ "file", NULL, KIND_NAME },
	{ "line", NULL, KIND_DEC },
	{ "lines", NULL, KIND_PERCENT },
	{ "new_lines", NULL, KIND_PERCENT },
	{}
};

struct change_of_order {
	const struct survey *survey;
	struct arrangement present, proposed;
};

/* Objects may well start a line, so the gain must not depend on where they do. */
static bool gains(const struct change_of_order *c, const struct visit *visit)
{
	const struct footprint *footprint = &visit->footprint;
	double before = lines_on_average(&c->present, footprint);
	double saved = before - lines_on_average(&c->proposed, footprint);

	return saved >= MIN_LINES_SAVED && saved >= MIN_SHARE_SAVED * before &&
	       lines_if_aligned(&c->proposed, footprint) < lines_if_aligned(&c->present, footprint);
}

/* The share of a visit's lines that goes; below 0 if it gets more. */
static double share_saved(const struct change_of_order *c, const struct visit *visit)
{
	return 1 - lines_on_average(&c->proposed, &visit->footprint) /
		   lines_on_average(&c->present, &visit->footprint);
}

/* Does what is saved outweigh what is lost by far? */
static bool is_net_gain(const struct change_of_order *c)
{
	double gained = 0, lost = 0;

	for (size_t i = 0; i < c->survey->nr_visits; i++) {
		const struct visit *visit = &c->survey->visits[i];
		double saved = share_saved(c, visit) * visit->footprint.weight;

		gained += fmax(saved, 0);
		lost += fmax(-saved, 0);
	}
	return 4 * lost <= gained;
}

/* glibc puts a word before each block, and rounds up to two. */
static u64 room_taken(const struct spot *spot, u64 present_size, u64 size)
{
	return spot->site && spot->max_alloc_size == present_size ?
	       max_u64((size + 8 + 15) / 16 * 16, 32) : size;
}

/* Less padding helps where there are many objects, and they are not parts of larger ones. */
static bool would_shrink(const struct survey *survey, u64 new_size)
{
	const struct type *type = survey->declaration->type;
	const struct spot *spot = survey->visits->spot;
	const struct symbol *variable = spot->data.symbol;

	if (spot->member->type->id != type->id || survey->declaration->has_tail ||
	    (variable && variable->end - variable->start < 2 * type->size))
		return false;
	return room_taken(spot, type->size, new_size) <=
	       (1 - MIN_SHRINKING) * room_taken(spot, type->size, type->size);
}

static void describe_lines(struct prose *p, const struct change_of_order *c,
			   const struct visit *visit)
{
	prose_visit(p, visit);
	prose_add(p, " uses ");
	prose_footprint(p, c->survey->declaration, &visit->footprint);
	prose_add(p, ": on average %.3g cache lines of each object, and %.3g in the new order. ",
		  lines_on_average(&c->present, &visit->footprint),
		  lines_on_average(&c->proposed, &visit->footprint));
}

static void list_loops(struct adviser *a, struct advice *advice, const struct change_of_order *c)
{
	struct table loops = { .columns = loop_columns };

	for (size_t i = 0; i < c->survey->nr_visits; i++) {
		const struct footprint *footprint = &c->survey->footprints[i];
		struct advice place = {};

		advice_set_code(a, &place, c->survey->visits[i].spot);
		table_add_row(&loops);
		table_set_name(&loops, "symbol", place.symbol);
		table_set_name(&loops, "file", place.file);
		table_set_nonzero(&loops, "line", place.line);
		table_set(&loops, "lines", lround(100 * lines_on_average(&c->present, footprint)));
		table_set(&loops, "new_lines",
			  lround(100 * lines_on_average(&c->proposed, footprint)));
	}
	table_set_parts(&advice->details, "loops", &loops, NULL);
}

static void describe_size(struct prose *p, const struct change_of_order *c)
{
	if (c->proposed.size == c->present.size)
		prose_add(p, "The size stays %llu bytes.", c->present.size);
	else
		prose_add(p, "The size goes from %llu to %llu bytes.", c->present.size,
			  c->proposed.size);
	if (c->proposed.align > c->present.align)
		prose_add(p, " The alignment keeps what different threads write apart, %s",
			  "and whatever allocates the objects must honour it.");
}

/* A thread that only stores to a member leaves no trace among the loads. */
static void describe_blind_spot(struct prose *p, const struct adviser *a)
{
	const struct sharing *sharing = a->builders[TABLE_shared_lines].state;
	u64 threads = 0;

	for_each_spot(spot, a)
		threads |= spot->threads;
	if (threads & (threads - 1) && !sharing->uses.has_stores)
		prose_add(p, " If another thread may write its other members, check with %s.",
			  "\"pebsdump record sharing\", which samples stores");
}

static bool is_in_library(const struct visit *visit)
{
	const struct spot *spot = visit->spot;
	struct source_frame frame = {};

	frame.file = spot->dso ? dso_user_line(spot->dso, spot->vaddr, &frame.line) : NULL;
	return source_is_library(&frame);
}

/* Less padding serves all visits alike, so name one that is in the user's own code. */
static const struct visit *own_visit(const struct survey *survey)
{
	for (size_t i = 0; i < survey->nr_visits; i++)
		if (!is_in_library(&survey->visits[i]))
			return &survey->visits[i];
	return survey->visits;
}

static void give(struct adviser *a, const struct change_of_order *c, bool shrinks)
{
	const struct survey *survey = c->survey;
	const struct visit *first = shrinks ? own_visit(survey) : NULL;
	struct tally tally = {}, waited = {};
	unsigned int nr_described = 0;
	struct advice *advice;
	struct prose why = {};
	bool gathers = false;

	for (const struct visit *v = survey->visits; v < survey->visits + survey->nr_visits; v++) {
		if (!shrinks && !gains(c, v))
			continue;
		first = first ?: v;
		gathers |= gains(c, v);
		tally_add(&tally, &v->tally);
		tally_add(&waited, &v->waited);
		if ((v == first || gains(c, v)) && nr_described++ < MAX_DESCRIBED)
			describe_lines(&why, c, v);
	}
	if (!adviser_is_worthwhile(a, &waited)) {
		free(why.text);
		return;
	}
	describe_size(&why, c);
	describe_blind_spot(&why, a);
	advice = advice_add(a, &tally);
	advice_set_code(a, advice, first->spot);
	advice_set_data(a, advice, first->spot);
	advice->change = easprintf("Reorder the members of %s, %s.",
				   survey->declaration->type->name.str,
				   gathers ? "so that those used together share a cache line" :
					     "so that less of it is padding");
	advice->evidence = why.text;
	propose(a, advice, survey, &c->proposed);
	list_loops(a, advice, c);
	survey_settle(a, survey);
}

/* Whoever aligned a member to a line has chosen the lines, perhaps for threads that we missed. */
static bool is_laid_out_by_line(const struct declaration *declaration)
{
	for (size_t i = 1; i < declaration->nr_members; i++)
		if (max_u64(declaration->members[i].asked_align,
			    declaration->members[i].align) >= CACHE_LINE)
			return true;
	return false;
}

static void judge(struct adviser *a, struct survey *survey)
{
	const struct declaration *declaration = survey->declaration;
	struct packing packing = { survey->footprints, survey->nr_visits };
	struct change_of_order c = { survey };
	u32 *parties, nr_parties;
	bool shrinks = false;

	if (survey->is_padded || is_laid_out_by_line(declaration))
		return;
	parties = survey_parties(survey, &nr_parties);
	if (!parties)
		return;
	packing.parties = parties;
	if (nr_parties == 1) {
		u64 least = least_size(declaration);

		shrinks = would_shrink(survey, least);
		packing.max_size = shrinks ? least : declaration->type->size;
	}
	c.present = arrange_as_declared(declaration);
	c.proposed = arrange(declaration, &packing);
	if (c.proposed.size <= (packing.max_size ?: U64_MAX) && is_net_gain(&c))
		give(a, &c, shrinks);
	arrangement_free(&c.present);
	arrangement_free(&c.proposed);
	free(parties);
}

static bool may_apply(const struct adviser *a __maybe_unused, const struct type *type)
{
	u64 used = 0, end = 0;

	for (const struct part *part = type->parts; part < type->parts + type->nr_parts; part++) {
		used += max_u64(part->offset + part->size, end) - max_u64(part->offset, end);
		end = max_u64(part->offset + part->size, end);
	}
	return type->size > CACHE_LINE || used <= (1 - MIN_SHRINKING) * type->size;
}

static void advise(struct adviser *a)
{
	survey_costly_types(a, may_apply, judge);
}

const struct advice_kind reorder_advice = { "reorder", FOR_REPORT | FOR_LAYOUT, advise };
