// SPDX-License-Identifier: GPL-2.0
/*
 * A long walk along a list of small blocks, each of which misses.  Blocks that lay
 * side by side, in the order of the walk, would share lines and be prefetched.
 */
#include "advice/loads.h"
#include "code/member.h"

#define MAX_BLOCK	256

/* In a hash chain, the first block misses wherever it lies. */
#define MIN_TRIPS	8

/* The part of the walk's cost that must be in one site's blocks. */
#define SITE_SHARE	0.75

static bool qualifies(struct adviser *a __maybe_unused, const struct load *load)
{
	return load->origin == ORIGIN_CHASED && (!load->trips || load->trips >= MIN_TRIPS);
}

/* Blocks of several sizes or sites would need several pools, which keep no common order. */
static bool has_one_site(const struct adviser *a, const struct load *load)
{
	const struct spot *first = load->spot;
	struct tally same = {};

	for_each_spot(spot, a)
		if (load_has_spot(load, spot) && spot->site && spot->site->id == first->site->id &&
		    spot->min_alloc_size == first->max_alloc_size &&
		    spot->max_alloc_size == first->max_alloc_size)
			tally_add(&same, &spot->counted.tally);
	return adviser_weight(a, &same) >= SITE_SHARE * adviser_weight(a, &load->all);
}

/* The costliest load is just the first to touch each block, and need not read the link. */
static const struct spot *link_of(const struct adviser *a, const struct load *load)
{
	for_each_spot(spot, a)
		if (spot->dso == load->spot->dso && spot->vaddr == load->feeder && spot->site &&
		    spot->site->id == load->spot->site->id)
			return spot;
	return NULL;
}

static bool advise_loop(struct adviser *a, const struct load *first, const struct load *sum)
{
	const struct spot *spot = first->spot, *link;
	struct advice *advice;
	struct prose change = {}, p = {};

	if (5 * first->missed.period < first->all.period || !adviser_is_worthwhile(a, &sum->waited))
		return false;
	if (adviser_wants_heap_log(a, spot))
		adviser_doubt(a, "A pointer chase", spot, &sum->waited,
			      "\"pebsdump record --heap\" would show if its blocks could be pooled");
	if (!spot->site || spot->max_alloc_size > MAX_BLOCK || !has_one_site(a, first))
		return false;
	if (!a->sees_hits) {
		adviser_doubt(a, "A pointer chase", spot, &sum->waited,
			      "\"pebsdump record latency --heap\" would show if it is long enough to pool");
		return false;
	}
	link = link_of(a, first) ?: spot;
	advice = advice_add(a, &sum->waited);
	advice_set_code(a, advice, link);
	advice_set_data(a, advice, link);
	if (link->vaddr != first->feeder)
		advice->member = NULL;
	prose_add(&change,
		  "Take these blocks from a pool of their own, side by side and in the order in which this loop visits them.");
	advice->change = change.text;
	prose_add(&p, "The loop follows %s%s between blocks of %llu bytes, and ",
		  advice->member ? "the link " : "a pointer",
		  advice->member ? advice->member->str : "", spot->max_alloc_size);
	prose_percent(&p, first->missed.period, first->all.period);
	prose_add(&p, " of its steps miss L2. Each step waits for the one before it.");
	advice->evidence = p.text;
	return true;
}

static void advise(struct adviser *a)
{
	loads_advise(a, qualifies, advise_loop);
}

const struct advice_kind pool_advice = { "pool", FOR_REPORT, advise };
