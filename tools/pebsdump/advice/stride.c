// SPDX-License-Identifier: GPL-2.0
/*
 * A loop that walks down a column.  It uses a few bytes of each line, and comes
 * back for the rest only much later.  If it never comes back, the fault is in the
 * layout of the elements, which is for the kinds that change types.
 */
#include <math.h>

#include "advice/loads.h"
#include "code/member.h"
#include "tables/vote.h"

#define MAX_USED	(CACHE_LINE / 2)

/* Over fewer rows, a loop reads each as a stream, which prefetchers follow. */
#define MIN_ROWS	32

/* A loop over no more rows than this keeps its lines in L1, as if it were tiled. */
#define TILE_ROWS	96

/* Loads that hit gain only if the new loop is vectorised, so they need this share of all. */
#define HITS_SHARE	0.2

/* Addresses this far apart share a set in L1. */
#define L1_WAY		4096
#define CONFLICT_STRIDE	1024

/* One column has the same offset in each row, and so has one member in each element. */
#define MIN_COLUMNS	12

static const struct column columns[] = {
	{ "stride", NULL, KIND_DEC },
	{ "bytes_used", NULL, KIND_DEC },
	{}
};

/* In bytes; 0 if it is unknown, or differs from run to run of the loop. */
static u64 stride_of_load(const struct adviser *a, const struct load *load)
{
	struct majority majority = {};
	u64 nr = 0;
	s64 step;

	if (sum_is_constant(&load->step))
		return load->pitch;
	for_each_example(example, &a->builders[TABLE_examples]) {
		if (!load_has_example(load, example) ||
		    !sum_evaluate(&load->step, &example->regs, &step))
			continue;
		vote(&majority, example, llabs(step), 1);
		nr++;
	}
	return vote_winner(&majority, nr) ? majority.id : 0;
}

/* Where the code does not show that the loop comes back to its lines, the addresses may. */
static bool covers_columns(const struct adviser *a, const struct load *load, u64 stride)
{
	const struct member *member = load->spot->member;
	u64 seen[MIN_COLUMNS], offsets = 0;
	size_t nr = 0;

	if (!stride ||
	    (member && member->type->size >= CACHE_LINE && !(stride % member->type->size)))
		return false;
	for_each_example(example, &a->builders[TABLE_examples]) {
		u64 column = example->access.subject.addr % stride;
		size_t i = 0;

		if (!load_has_example(load, example))
			continue;
		offsets |= BIT_ULL(column % CACHE_LINE);
		while (i < nr && seen[i] != column)
			i++;
		if (i == nr && nr < MIN_COLUMNS)
			seen[nr++] = column;
	}
	return nr == MIN_COLUMNS && __builtin_popcountll(offsets) > 1;
}

/* That one run of the loop goes through; 0 if unknown.  An unrolled loop takes several at once. */
static u64 rows_of(const struct adviser *a, const struct load *load)
{
	u64 copies = 0;

	if (load->pitch)
		return load->trips * (llabs(load->step.constant) / load->pitch);
	for_each_load(other, a)
		copies += loads_share_loop(load, other) && !other->pitch &&
			  other->used == load->used && other->is_revisited == load->is_revisited &&
			  data_id(other->spot->site, &other->spot->data) ==
			  data_id(load->spot->site, &load->spot->data);
	return load->trips * copies;
}

/* Even in the best order, the first access to each line misses. */
static bool misses_again(const struct adviser *a, const struct load *load)
{
	double unavoidable = (double)load->used / CACHE_LINE, nr = load->all.period;

	if (!a->sees_hits)
		return false;
	/* A prefetcher can follow the stride, and then the loads wait in the fill buffer. */
	if (rows_of(a, load) > TILE_ROWS && load->waited.period > 0.75 * nr)
		return true;
	return load->fetched.period > fmin(0.75, 0.1 + 2 * unavoidable) * nr;
}

static bool is_conflicting(u64 stride)
{
	return stride && !(stride % CONFLICT_STRIDE);
}

static bool should_interchange(const struct adviser *a, const struct load *load)
{
	return load->may_interchange && rows_of(a, load) >= MIN_ROWS;
}

static bool is_tiled(const struct adviser *a, const struct load *load)
{
	return load->is_revisited && load->trips && rows_of(a, load) <= TILE_ROWS;
}

static bool qualifies(struct adviser *a, const struct load *load)
{
	u64 stride = stride_of_load(a, load);

	if (!load->used || load->used > MAX_USED || (stride && stride < CACHE_LINE) ||
	    (sum_is_constant(&load->step) && !stride))
		return false;
	if (stride && should_interchange(a, load))
		return true;
	if (!misses_again(a, load) || (is_tiled(a, load) && !is_conflicting(stride)))
		return false;
	return load->is_revisited || covers_columns(a, load, stride);
}

static char *change_for(const struct adviser *a, const struct load *load, u64 stride)
{
	struct prose p = {};

	if (should_interchange(a, load))
		prose_add(&p,
			  "Interchange this loop with the one around it, so that it goes along the rows.");
	else if (is_tiled(a, load))
		prose_add(&p, "Pad each row by %d bytes.", CACHE_LINE);
	else if (load->is_revisited && load->has_neighbour)
		prose_add(&p,
			  "Tile this loop and the one around it, in blocks of 16 to 64 rows and columns.");
	else
		prose_add(&p,
			  "Interchange or tile the loops, so that the inner one goes along the rows.");
	if (is_conflicting(stride) && !should_interchange(a, load) && !is_tiled(a, load))
		prose_add(&p, " Also pad each row by %d bytes.", CACHE_LINE);
	return p.text;
}

static char *evidence_for(const struct adviser *a, const struct load *load, const struct load *sum,
			  u64 stride)
{
	u64 sets = L1_WAY / gcd(stride, L1_WAY);
	struct prose p = {};

	if (stride)
		prose_add(&p, "The load steps %llu bytes at a time", stride);
	else
		prose_add(&p, "The load goes to another row each time");
	prose_add(&p, ", and uses %u of a line's %d bytes. A later pass comes back for the rest.",
		  load->used, CACHE_LINE);
	if (is_conflicting(stride))
		prose_add(&p, " With that stride, its lines all fall in %llu of L1's %d sets.",
			  sets, L1_WAY / CACHE_LINE);
	if (a->sees_hits) {
		prose_add(&p, " L1 misses ");
		prose_percent(&p, sum->waited.period, sum->all.period);
		prose_add(&p, " of these loads%s.", misses_again(a, load) ? "" :
			  ", but a loop that strides is also hard to vectorise");
	}
	if (load->is_revisited && load->has_neighbour && !load->may_interchange &&
	    !is_tiled(a, load))
		prose_add(&p, " An interchange could make another access stride instead.");
	return p.text;
}

static bool advise_loop(struct adviser *a, const struct load *first, const struct load *sum)
{
	u64 stride = stride_of_load(a, first);
	struct advice *advice;

	if (!misses_again(a, first) && adviser_weight(a, &sum->all) < HITS_SHARE * a->total)
		return false;
	advice = advice_add(a, &sum->all);
	advice_set_code(a, advice, first->spot);
	advice_set_data(a, advice, first->spot);
	advice->change = change_for(a, first, stride);
	advice->evidence = evidence_for(a, first, sum, stride);
	advice->details.columns = columns;
	table_add_row(&advice->details);
	table_set_nonzero(&advice->details, "stride", stride);
	table_set(&advice->details, "bytes_used", first->used);
	return true;
}

static void advise(struct adviser *a)
{
	loads_advise(a, qualifies, advise_loop);
}

const struct advice_kind stride_advice = { "stride", FOR_REPORT, advise };
