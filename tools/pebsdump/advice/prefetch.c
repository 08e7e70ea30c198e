// SPDX-License-Identifier: GPL-2.0
/*
 * Misses at addresses that the hardware cannot guess, but that the program could
 * work out some iterations earlier.  In a short loop the core runs that far ahead
 * by itself, so a prefetch would only add work.  So it does past a branch that it
 * predicts, and samples do not say which those are.
 */
#include "advice/loads.h"

#define MIN_TRIPS	64

/* With more instructions to each miss, a core's window holds too few to fill its buffers. */
#define MAX_OVERLAPPED	64

static const struct column columns[] = {
	{ "range", NULL, KIND_DEC },
	{}
};

static bool misses_often(const struct load *load)
{
	return 4 * load->missed.period >= load->all.period;
}

static bool qualifies(struct adviser *a, const struct load *load)
{
	size_t nr_missing = 0;

	if ((load->origin != ORIGIN_INDEXED && load->origin != ORIGIN_COMPUTED) ||
	    load->has_prefetch || load->trips < MIN_TRIPS || !misses_often(load))
		return false;
	for_each_load(other, a)
		nr_missing += loads_share_loop(load, other) && misses_often(other);
	return load->has_inner_loop || load->length > MAX_OVERLAPPED * nr_missing;
}

static bool advise_loop(struct adviser *a, const struct load *first, const struct load *sum)
{
	u64 range = adviser_range(a, first->spot);
	struct advice *advice;
	struct prose change = {}, p = {};

	if (!adviser_is_worthwhile(a, &sum->waited))
		return false;
	advice = advice_add(a, &sum->waited);
	advice_set_code(a, advice, first->spot);
	advice_set_data(a, advice, first->spot);
	prose_add(&change,
		  "Call __builtin_prefetch() on the address that this load will read 8 to 32 iterations later, and time a few distances.");
	advice->change = change.text;
	prose_add(&p, "The load ");
	if (range) {
		prose_add(&p, "ranges over ");
		prose_bytes(&p, range);
		prose_add(&p, " and ");
	}
	prose_add(&p, "misses L2");
	if (a->sees_hits) {
		prose_add(&p, " ");
		prose_percent(&p, sum->missed.period, sum->all.period);
		prose_add(&p, " of the time");
	}
	prose_add(&p, ". Its address comes from %s, so it is known in advance.",
		  first->feeder ? "an array that the loop reads in order" :
				  "the loop's own counters");
	prose_add(&p, " The %s each iteration keeps the core from running far ahead.",
		  first->has_inner_loop ? "loop within" : "length of");
	advice->evidence = p.text;
	advice->details.columns = columns;
	table_add_row(&advice->details);
	table_set_nonzero(&advice->details, "range", range);
	return true;
}

static void advise(struct adviser *a)
{
	loads_advise(a, qualifies, advise_loop);
}

const struct advice_kind prefetch_advice = { "prefetch", FOR_REPORT, advise };
