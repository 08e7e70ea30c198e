// SPDX-License-Identifier: GPL-2.0
/* Whether a change is real, or what else could have made it. */
#include <math.h>

#include "tables/diff.h"

/* Another cause explains a change if it could make this much of it. */
#define EXPLAINS	0.5

/* Some samples of about the same weight. */
struct batch {
	double weight, samples;
};

static int heaviest_first(const void *pa, const void *pb)
{
	const struct batch *a = pa, *b = pb;

	return (a->weight < b->weight) - (a->weight > b->weight);
}

static double mean_weight(const struct tally *tally, bool by_cycles)
{
	return (double)(by_cycles ? tally->cycles : tally->period) / tally->samples;
}

/* What the @nr heaviest samples of an event weigh, taking each function's to be alike. */
static double heaviest(const struct profile *profile, u32 event, double nr, bool by_cycles)
{
	const struct rows *rows = &profile->tables[TABLE_functions];
	struct batch *batches = ereallocarray(NULL, rows->nr, sizeof(*batches));
	size_t nr_batches = 0;
	double sum = 0;

	for (size_t i = 0; i < rows->nr; i++) {
		const struct tally *tally = &rows->list[i].tally;

		if (rows->list[i].event == event && tally->samples)
			batches[nr_batches++] =
				(struct batch){ mean_weight(tally, by_cycles), tally->samples };
	}
	sort(batches, nr_batches, sizeof(*batches), heaviest_first);
	for (size_t i = 0; i < nr_batches; i++) {
		double taken = fmin(nr, batches[i].samples);

		sum += taken * batches[i].weight;
		nr -= taken;
	}
	free(batches);
	return sum + nr * mean_weight(&profile->events[event].total, by_cycles);
}

/* Samples are lost in bursts, so they may be all of a costly phase that the other capture has. */
static double hidden(const struct profile profiles[2], const u32 events[2], int side,
		     bool by_cycles)
{
	const struct event_losses *losses = &profiles[side].events[events[side]].losses;
	double nr = losses->lost + losses->unsized;

	if (profiles[side].losses.nr_damaged || profiles[side].losses.is_cut)
		return INFINITY;
	return !nr ? 0 : fmax(heaviest(&profiles[0], events[0], nr, by_cycles),
			      heaviest(&profiles[1], events[1], nr, by_cycles));
}

/* The capture that has less: the one in which something could have gone missing. */
static int lesser_side(const struct change *change)
{
	return change->difference < 0;
}

static enum verdict by_size(const struct change *change)
{
	if (fabs(change->difference) <= change->noise)
		return VERDICT_NOISE;
	if (change->hidden[lesser_side(change)] >= EXPLAINS * fabs(change->difference))
		return VERDICT_LOSS;
	return change->difference < 0 ? VERDICT_BETTER : VERDICT_WORSE;
}

void verdict_on_total(struct change *total, const struct profile profiles[2], const u32 events[2])
{
	for (int side = 0; side < 2; side++)
		total->hidden[side] = hidden(profiles, events, side, total->by_cycles);
	total->verdict = by_size(total);

	/* Nor are two totals the same if one of them lacks much. */
	for (int side = 0; side < 2 && total->verdict == VERDICT_NOISE; side++)
		if (total->hidden[side] >= EXPLAINS * total->noise &&
		    (isinf(total->hidden[side]) ||
		     losses_matter(&profiles[side].events[events[side]].losses)))
			total->verdict = VERDICT_LOSS;
}

/*
 * Could the samples that @row lacks on one side be among @others there?  They
 * need not cost the same: the edit that hid a member's name may also have made
 * it cheap.  So this goes by events as well.
 */
static bool could_have_moved(const struct change *row, const struct change *others)
{
	int to = lesser_side(row), from = !to;
	const struct tally *had = &row->tallies[from], *has = &row->tallies[to];
	double grown = (double)change_amount(others, to) - change_amount(others, from);
	double moved = fmin((double)others->tallies[to].period - others->tallies[from].period,
			    (double)had->period - has->period);
	double nr_to = others->tallies[to].samples, nr_from = others->tallies[from].samples;

	if (!has->samples && moved > 0 && nr_to - nr_from > 2 * sqrt(nr_to + nr_from))
		return true;
	return fmax(grown, moved / had->period * change_amount(row, from)) >=
	       EXPLAINS * fabs(row->difference);
}

/* @rows are all those of one event in one table. */
void verdict_on_rows(struct change *rows, size_t nr)
{
	struct change sums[2] = {};	/* of the rows without a name, and with one */

	for (size_t i = 0; i < nr; i++) {
		struct change *sum = &sums[!!rows[i].names[0]];

		sum->by_cycles = rows[i].by_cycles;
		tally_add(&sum->tallies[0], &rows[i].tallies[0]);
		tally_add(&sum->tallies[1], &rows[i].tallies[1]);
	}
	for (struct change *row = rows; row < rows + nr; row++) {
		row->verdict = by_size(row);
		if ((row->verdict == VERDICT_BETTER || row->verdict == VERDICT_WORSE) &&
		    could_have_moved(row, &sums[!row->names[0]]))
			row->verdict = VERDICT_NAMING;
	}
}
