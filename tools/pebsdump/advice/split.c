// SPDX-License-Identifier: GPL-2.0
/* Hot loops go through a large array, and use a small part of each element. */
#include <math.h>
#include <stdlib.h>

#include "advice/loads.h"
#include "advice/proposal.h"

/* A smaller array stays in L2, from where a sweep is prefetched in time. */
#define MIN_ARRAY	(256 * SZ_1K)

/* Of the cost of the array, the sweeps must have this share... */
#define MIN_SWEPT	0.75
/* ...and fetch this many times the lines that they would after the change. */
#define MIN_WASTE	2.5

/* Other code uses a member if it has this share of the events. */
#define MIN_USED	0.02

/* The array may be a small part of its block, or be mostly unused.  Enough samples show that. */
static u64 array_size(const struct adviser *a, const struct spot *spot)
{
	u64 size = spot_data_size(spot), range = adviser_range(a, spot);

	if (range && range < size / 2 && spot->counted.tally.samples >= ADVICE_MIN_SAMPLES)
		return range;
	return size ?: range;
}

static double cost_of_array(const struct adviser *a, const struct survey *survey)
{
	struct tally tally = {};

	for_each_spot(spot, a)
		if (survey_covers(survey, spot))
			tally_add(&tally, &spot->counted.tally);
	return adviser_weight(a, &tally);
}

static bool is_hot(const struct survey *survey, size_t member, const struct tally *swept)
{
	const struct member_use *use = &survey->uses[member];

	return use->is_hot || (use->tally.period > MIN_USED * swept->period &&
			       survey->declaration->members[member].type->size > CACHE_LINE);
}

static struct arrangement arrange_half(const struct survey *survey, const struct tally *swept,
				       bool hot)
{
	const struct declaration *declaration = survey->declaration;
	u32 *parties = ereallocarray(NULL, declaration->nr_members, sizeof(*parties));
	/* A limit of 1 asks for the smallest hot half.  The cold one keeps its order. */
	struct packing packing = { .parties = parties, .max_size = hot ? 1 : 0 };
	struct arrangement half;

	for (size_t i = 0; i < declaration->nr_members; i++)
		parties[i] = is_hot(survey, i, swept) == hot ? 0 : NO_PARTY;
	half = arrange(declaration, &packing);
	free(parties);
	return half;
}

static u64 bytes_used(const struct footprint *footprint)
{
	u64 bytes = 0, end = 0;

	for (size_t i = 0; i < footprint->nr_pieces; i++) {
		const struct footprint_piece *piece = &footprint->pieces[i];

		if (i && piece->member != piece[-1].member)
			end = 0;
		bytes += max_u64(piece->offset + piece->size, end) - max_u64(piece->offset, end);
		end = max_u64(end, piece->offset + piece->size);
	}
	return bytes;
}

static void give(struct adviser *a, const struct survey *survey, const struct tally *swept,
		 const struct arrangement *hot, double lines)
{
	const struct declaration *declaration = survey->declaration;
	struct arrangement cold = arrange_half(survey, swept, false);
	const struct visit *first = survey->visits;
	u64 used = bytes_used(&first->footprint);
	u64 per_line = min_u64(lround(used / lines), CACHE_LINE);
	struct advice *advice = advice_add(a, swept);
	struct prose why = {}, listing = {};

	advice_set_code(a, advice, first->spot);
	advice_set_data(a, advice, first->spot);
	advice->change = easprintf("Split %s, and keep its hot members in an array of their own.",
				   declaration->type->name.str);
	prose_visit(&why, first);
	prose_add(&why, " goes through an array of ");
	prose_bytes(&why, array_size(a, first->spot));
	prose_add(&why, " and uses only ");
	prose_footprint(&why, declaration, &first->footprint);
	prose_add(&why, ": %llu of each element's %llu bytes, and %llu of the %d in each %s", used,
		  declaration->type->size, per_line, CACHE_LINE, "line that it fetches.");
	prose_add(&why, " The hot members take %llu bytes.", hot->size);
	advice->evidence = why.text;
	proposal_declare(&listing, a, hot, "_hot");
	proposal_declare(&listing, a, &cold, "_cold");
	advice->listing = listing.text;
	proposal_begin(a, advice, declaration);
	table_set(&advice->details, "new_size", hot->size);
	table_set(&advice->details, "bytes_per_line", per_line);
	proposal_list(advice, "hot", hot);
	proposal_list(advice, "cold", &cold);
	survey_settle(a, survey);
	arrangement_free(&cold);
}

static bool has_threads_to_part(const struct survey *survey)
{
	size_t nr = survey->declaration->nr_members;

	for (size_t i = 0; i < nr * nr; i++)
		if (survey->apart[i] && survey->uses[i / nr].is_hot && survey->uses[i % nr].is_hot)
			return true;
	return false;
}

static void judge(struct adviser *a, struct survey *survey)
{
	const struct declaration *declaration = survey->declaration;
	const struct visit *first = survey->visits;
	struct tally swept = {}, waited = {};
	struct arrangement present, hot;
	double lines;

	if (!first->footprint.is_sweep || declaration->start || declaration->has_tail ||
	    has_threads_to_part(survey))
		return;
	for (const struct visit *visit = first; visit < first + survey->nr_visits; visit++) {
		if (visit->footprint.is_sweep) {
			tally_add(&swept, &visit->tally);
			tally_add(&waited, &visit->waited);
		}
	}
	if (!adviser_is_worthwhile(a, &waited) || array_size(a, first->spot) < MIN_ARRAY ||
	    adviser_weight(a, &swept) < MIN_SWEPT * cost_of_array(a, survey))
		return;
	present = arrange_as_declared(declaration);
	hot = arrange_half(survey, &swept, true);
	lines = lines_on_average(&present, &first->footprint);
	if (hot.nr < declaration->nr_members && lines * CACHE_LINE >= MIN_WASTE * hot.size)
		give(a, survey, &swept, &hot, lines);
	arrangement_free(&present);
	arrangement_free(&hot);
}

static bool may_apply(const struct adviser *a, const struct type *type)
{
	for_each_load(load, a)
		if (sum_is_constant(&load->step) && load->step.constant &&
		    holder_in(load->spot->member, type))
			return true;
	return false;
}

static void advise(struct adviser *a)
{
	survey_costly_types(a, may_apply, judge);
}

const struct advice_kind split_advice = { "split", FOR_REPORT | FOR_LAYOUT, advise };
