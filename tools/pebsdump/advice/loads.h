/* SPDX-License-Identifier: GPL-2.0 */
/* The costly loads that are in loops, with what the code and the samples say of each. */
#ifndef PEBSDUMP_ADVICE_LOADS_H
#define PEBSDUMP_ADVICE_LOADS_H

#include "advice/kind.h"
#include "code/loop.h"
#include "tables/examples.h"

/**
 * struct load - one instruction, over all the data that it touches
 * @spot:	its costliest
 * @all:	its samples of the adviser's event
 * @waited:	as in struct spot
 * @fetched:	likewise
 * @missed:	likewise
 * @loop:	the address at which each iteration of its innermost loop starts
 * @trips:	roughly how many iterations that loop makes in a run; 0 if unknown
 * @step:	what each iteration adds to its address
 * @is_revisited: the next run of the loop touches the same lines, a few bytes on
 * @may_interchange: and with the two loops swapped, no access would skip lines
 * @has_neighbour: some other access of the loop goes through memory in order
 * @used:	the bytes that an iteration reads or writes around that address
 * @pitch:	a constant @step, or its part if the loop is unrolled
 * @origin:	of its address
 * @feeder:	the address of the load that @origin speaks of
 * @has_prefetch: its loop has a prefetch instruction
 * @has_inner_loop: or has another loop in it
 * @length:	of the shortest iteration, in instructions
 *
 * The last three are known only if the address is computed or indexed.
 */
struct load {
	const struct spot *spot;
	struct tally all, waited, fetched, missed;
	u64 loop, trips;
	struct sum step;
	bool is_revisited, may_interchange, has_neighbour;
	u32 used;
	u64 pitch;
	enum address_origin origin;
	u64 feeder;
	bool has_prefetch, has_inner_loop;
	u32 length;
};

/* Fill in the adviser's loads, the costliest first. */
void loads_study(struct adviser *a);

#define for_each_load(l, a) \
	for (const struct load *(l) = (a)->loads; (l) < (a)->loads + (a)->nr_loads; (l)++)

static inline bool loads_share_loop(const struct load *a, const struct load *b)
{
	return a->spot->dso == b->spot->dso && a->loop == b->loop;
}

static inline bool load_has_spot(const struct load *load, const struct spot *spot)
{
	return spot->dso == load->spot->dso && spot->vaddr == load->spot->vaddr &&
	       counted_event(&spot->counted) == counted_event(&load->spot->counted);
}

static inline bool load_has_example(const struct load *load, const struct example *example)
{
	const struct subject *subject = &example->access.subject;

	return subject->dso == load->spot->dso && subject->vaddr == load->spot->vaddr;
}

/*
 * Find each loop whose loads that @qualifies accepts are worth advice together.
 * @advise gets the costliest of them and their sum, and returns whether it gave any.
 * That settles them.
 */
void loads_advise(struct adviser *a, bool (*qualifies)(struct adviser *a, const struct load *load),
		  bool (*advise)(struct adviser *a, const struct load *first,
				 const struct load *sum));

#endif /* PEBSDUMP_ADVICE_LOADS_H */
