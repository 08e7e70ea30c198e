// SPDX-License-Identifier: GPL-2.0
#include "advice/loads.h"
#include "code/types.h"

/* An unrolled loop spreads its cost over many loads, so small ones are studied too. */
#define MAX_LOADS	32
#define MIN_LOAD_SHARE	0.005

/* How far before a loop to look for a load that runs once for each run of the loop. */
#define MAX_LEAD_IN	48

/* In instructions.  A function that was shorter would have been inlined. */
#define CALL_LENGTH	64

/* Keyed by its address and its file. */
struct instruction {
	struct hash_key key;
	struct load load;
};

struct study {
	struct adviser *a;
	struct hash instructions;
	struct load *load;
	const struct loop *loop;
	u32 node;
};

static void add_tallies(struct load *sum, const struct tally *all, const struct tally *waited,
			const struct tally *fetched, const struct tally *missed)
{
	tally_add(&sum->all, all);
	tally_add(&sum->waited, waited);
	tally_add(&sum->fetched, fetched);
	tally_add(&sum->missed, missed);
}

static const struct insn *insn_at(const struct study *s, u32 node)
{
	return &s->loop->fn->nodes[node].insn;
}

static u64 samples_at(const struct study *s, u32 node)
{
	const struct instruction *found = hash_find(&s->instructions, insn_at(s, node)->pc,
						    s->load->spot->dso->number);

	return found ? found->load.all.samples : 0;
}

/* Samples fall anywhere in a run, so on average half of it is left. */
static u64 trips_by_registers(const struct study *s)
{
	struct countdown countdown = loop_countdown(s->loop);
	u64 sum = 0, nr = 0, left;

	for_each_example(example, &s->a->builders[TABLE_examples])
		if (load_has_example(s->load, example) &&
		    countdown_left(&countdown, &example->regs, &left)) {
			sum += left;
			nr++;
		}
	return nr ? max_u64(2 * sum / nr, 1) : 0;
}

static u32 source_outside(const struct loop *loop, u32 node)
{
	for_each_source(source, loop->fn, node)
		if (!loop->has[source] && !node_is_padding(loop->fn, source))
			return source;
	return NO_NODE;
}

/* The samples of a load on the way to the loop, or else of the function's returns. */
static bool count_runs(const struct study *s, u64 *samples)
{
	const struct function *fn = s->loop->fn;
	u32 node = s->loop->header;

	*samples = 0;
	for (int i = 0; !fn->nodes[node].is_entry; i++) {
		node = source_outside(s->loop, node);
		if (node == NO_NODE || i == MAX_LEAD_IN)
			return false;
		*samples = samples_at(s, node);
		if (insn_at(s, node)->op == OP_CALL)
			*samples = 0;
		else if (insn_at(s, node)->size && !insn_at(s, node)->stores)
			return true;
	}
	for (node = 0; node < fn->nr_nodes; node++)
		*samples += insn_at(s, node)->op == OP_STOP ? samples_at(s, node) : 0;
	return true;
}

/* Loads are sampled alike, unless the event leaves out the fast ones. */
static u64 trips_by_samples(const struct study *s, u32 node)
{
	u64 runs;

	if (!s->a->sees_hits || !count_runs(s, &runs))
		return 0;
	return max_u64(samples_at(s, node) / (runs + 1), 1);
}

static bool is_short(const struct sum *step)
{
	return sum_is_constant(step) && llabs(step->constant) < CACHE_LINE;
}

/* A mask of the bytes from @start up to @end, as far as they are in a line that starts at 0. */
static u64 bytes_between(s64 start, s64 end)
{
	if (end <= 0 || start >= CACHE_LINE)
		return 0;
	return U64_MAX << (start < 0 ? 0 : start) &
	       U64_MAX >> (end > CACHE_LINE ? 0 : CACHE_LINE - end);
}

/* How the load's address moves, and how the loop's other accesses go with it. */
static void study_steps(const struct study *s)
{
	struct sum address = loop_address(s->loop, s->node);
	struct sum outer = loop_outer_step(s->loop, s->node);
	struct load *load = s->load;
	u64 below = 0, above = 0;
	u32 node;

	load->is_revisited = is_short(&outer) && outer.constant;
	load->may_interchange = load->is_revisited;
	load->pitch = sum_is_constant(&load->step) ? llabs(load->step.constant) : 0;
	for_each_loop_node(node, s->loop) {
		s64 size = insn_at(s, node)->size;
		struct sum apart, step;

		if (!size)
			continue;
		step = loop_step(s->loop, node);
		outer = loop_outer_step(s->loop, node);
		load->has_neighbour |= is_short(&step) && step.constant;
		load->may_interchange &= is_short(&outer);
		apart = sum_add(loop_address(s->loop, node), &address, -1);
		if (!sum_is_constant(&apart) || apart.constant + (u64)U32_MAX > 2ULL * U32_MAX)
			continue;
		above |= bytes_between(apart.constant, apart.constant + size);
		below |= bytes_between(apart.constant + CACHE_LINE,
				       apart.constant + CACHE_LINE + size);
		if (load->pitch && llabs(apart.constant) >= CACHE_LINE &&
		    !(load->pitch % llabs(apart.constant)))
			load->pitch = llabs(apart.constant);
	}
	load->used = __builtin_popcountll(below) + __builtin_popcountll(above);
}

static void study_body(const struct study *s)
{
	u32 node;

	for_each_loop_node(node, s->loop)
		s->load->has_prefetch |= insn_at(s, node)->is_prefetch;
	s->load->has_inner_loop = loop_has_inner_loop(s->loop);
	s->load->length = loop_length(s->loop, CALL_LENGTH);
}

static void study_loop(const struct study *s)
{
	struct load *load = s->load;
	u32 feeder;

	load->loop = insn_at(s, s->loop->header)->pc;
	load->step = loop_step(s->loop, s->node);
	load->origin = loop_origin(s->loop, s->node, &feeder);
	if (!load->step.is_known && load->origin == ORIGIN_UNKNOWN)
		return;
	load->feeder = feeder == NO_NODE ? 0 : insn_at(s, feeder)->pc;
	load->trips = load->origin == ORIGIN_CHASED ? trips_by_samples(s, feeder) :
		      trips_by_registers(s) ?: trips_by_samples(s, s->node);
	if (load->origin != ORIGIN_CHASED)
		study_steps(s);
	if (load->origin == ORIGIN_INDEXED || load->origin == ORIGIN_COMPUTED)
		study_body(s);
}

/* A sample that is not exact blames some later instruction.  Only exact ones have a size. */
static bool is_exact(const struct adviser *a, const struct load *load)
{
	for_each_example(example, &a->builders[TABLE_examples])
		if (load_has_example(load, example) && example->access.size)
			return true;
	return false;
}

static bool study_load(struct study *s, struct load *load)
{
	struct types *types = is_exact(s->a, load) ? dso_types(load->spot->dso) : NULL;
	struct function *fn = types ? types_function(types, load->spot->vaddr) : NULL;
	u32 node = fn ? function_node_at(fn, load->spot->vaddr) : NO_NODE;
	struct loop *loop = node != NO_NODE && fn->nodes[node].insn.size ?
			    loop_around(fn, node) : NULL;
	bool is_in_loop = loop && loop->header != NO_NODE;

	s->load = load;
	s->loop = loop;
	s->node = node;
	if (is_in_loop)
		study_loop(s);
	loop_free(loop);
	return is_in_loop;
}

static int by_cost(const void *pa, const void *pb)
{
	const struct load *a = pa, *b = pb;

	return cmp_u64(b->all.cycles, a->all.cycles) ?: cmp_u64(b->all.period, a->all.period) ?:
	       cmp_u64(a->spot->vaddr, b->spot->vaddr);
}

void loads_study(struct adviser *a)
{
	struct study s = { a };
	struct instruction *in;
	size_t nr = 0, room = 0;

	hash_init(&s.instructions, sizeof(*in));
	for_each_spot(spot, a) {
		if (!spot->dso)
			continue;
		in = hash_get(&s.instructions, spot->vaddr, spot->dso->number);
		in->load.spot = in->load.spot ?: spot;
		add_tallies(&in->load, &spot->counted.tally, &spot->waited, &spot->fetched,
			    &spot->missed);
	}
	hash_for_each(&s.instructions, in) {
		if (adviser_weight(a, &in->load.all) < MIN_LOAD_SHARE * a->total)
			continue;
		a->loads = egrow(a->loads, nr, &room, sizeof(*a->loads));
		a->loads[nr++] = in->load;
	}
	sort(a->loads, nr, sizeof(*a->loads), by_cost);
	for (size_t i = 0; i < min_u64(nr, MAX_LOADS); i++)
		if (study_load(&s, &a->loads[i]))
			a->loads[a->nr_loads++] = a->loads[i];
	hash_free(&s.instructions);
}

static void load_settle(struct adviser *a, const struct load *load)
{
	for_each_spot(spot, a)
		if (load_has_spot(load, spot))
			adviser_settle(a, spot);
}

void loads_advise(struct adviser *a, bool (*qualifies)(struct adviser *a, const struct load *load),
		  bool (*advise)(struct adviser *a, const struct load *first,
				 const struct load *sum))
{
	u64 waiting = 0;

	for (size_t i = 0; i < a->nr_loads; i++)
		if (!adviser_has_settled(a, a->loads[i].spot) && qualifies(a, &a->loads[i]))
			waiting |= BIT_ULL(i);
	while (waiting) {
		const struct load *first = &a->loads[__builtin_ctzll(waiting)];
		struct load sum = {};
		u64 chosen = 0;

		for (size_t i = 0; i < a->nr_loads; i++) {
			const struct load *load = &a->loads[i];

			if (!(waiting & BIT_ULL(i)) || !loads_share_loop(load, first))
				continue;
			chosen |= BIT_ULL(i);
			add_tallies(&sum, &load->all, &load->waited, &load->fetched, &load->missed);
		}
		waiting &= ~chosen;
		if (!adviser_is_worthwhile(a, &sum.all) || !advise(a, first, &sum))
			continue;
		for (; chosen; chosen &= chosen - 1)
			load_settle(a, &a->loads[__builtin_ctzll(chosen)]);
	}
}
