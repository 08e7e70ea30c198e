// SPDX-License-Identifier: GPL-2.0
/*
 * Successive samples seldom hit one object, so they cannot show what is used
 * together.  The code can.  Each hot instruction starts a visit, which takes in
 * the others that use its pointer, be they stores or loads that are never sampled.
 */
#include <stdlib.h>

#include "advice/survey.h"
#include "code/together.h"
#include "code/types.h"

#define MAX_SITES	256	/* sampled instructions that are looked at */
#define MAX_VISITS	48

/* An instruction with fewer samples than this says little. */
#define MIN_SAMPLES	3

/* A branch that is taken less than once in this many times is no part of a visit. */
#define RARE_BRANCH	8

/* A visit with less than this share of its struct's cost does not matter. */
#define MIN_VISIT_SHARE	0.02

struct known_survey {
	struct hash_key key;	/* the type's ID */
	struct survey *survey;
};

/* A sampled instruction. */
struct sampled {
	const struct spot *spot;
	bool is_taken;		/* by a visit */
	bool is_ambiguous;	/* it touches several members, so it is given a pointer to one */
};

struct surveyor {
	struct adviser *a;
	struct survey *survey;
	struct sampled list[MAX_SITES];
	size_t nr;
};

/* The visit that is being made. */
struct tour {
	struct visit visit;
	size_t room;
	struct types *types;
	struct scope scope;
	u32 anchor;
	bool *companions;	/* of @anchor */
	struct roots roots;
};

const struct holder *holder_in(const struct member *member, const struct type *type)
{
	for (size_t i = 0; member && i < member->nr_holders; i++)
		if (member->holders[i].type->id == type->id)
			return &member->holders[i];
	return NULL;
}

static void add_piece(struct tour *tour, struct footprint_piece piece)
{
	struct footprint *footprint = &tour->visit.footprint;

	for (size_t i = 0; i < footprint->nr_pieces; i++)
		if (!memcmp(&footprint->pieces[i], &piece, sizeof(piece)))
			return;
	footprint->pieces = egrow(footprint->pieces, footprint->nr_pieces, &tour->room,
				  sizeof(piece));
	footprint->pieces[footprint->nr_pieces++] = piece;
}

/* An index can take an access to any line of it, whatever the order. */
static bool is_large_array(const struct data_member *member)
{
	return member->type->kind == TYPE_ARRAY &&
	       (member->type->size > CACHE_LINE || !member->type->size);
}

/* Notes an access by the threads of @spot.  Returns false if it is to a large array alone. */
static bool touch(struct survey *survey, struct tour *tour, const struct holder *holder,
		  const struct spot *spot, bool writes)
{
	const struct declaration *declaration = survey->declaration;
	u64 end = holder->offset + (holder->size ?: 1);
	bool is_placed = holder->offset < declaration->start;

	if (is_placed)
		add_piece(tour, (struct footprint_piece){
			declaration->nr_members, holder->offset, end - holder->offset });
	for (size_t i = 0; i < declaration->nr_members; i++) {
		const struct data_member *member = &declaration->members[i];
		u64 start = data_member_offset(member);
		u64 size = data_member_size(member, member->first_bit) ?: 1;
		u64 from = max_u64(holder->offset, start), to = min_u64(end, start + size);

		if (from >= to)
			continue;
		survey->uses[i].users |= spot->threads;
		survey->uses[i].writers |= writes ? spot->threads : 0;
		tally_add(&survey->uses[i].tally, &spot->counted.tally);
		/* A flexible array is often short, and then it counts what lies before it. */
		if (!member->type->size)
			add_piece(tour, (struct footprint_piece){ i, 0, 1 });
		if (is_large_array(member))
			continue;
		add_piece(tour, member->type->kind == TYPE_ARRAY ?
				(struct footprint_piece){ i, 0, size } :
				(struct footprint_piece){ i, from - start, to - from });
		is_placed = true;
	}
	return is_placed;
}

static void take_in(struct surveyor *s, struct tour *tour, struct sampled *sampled)
{
	const struct spot *spot = sampled->spot;
	const struct holder *holder = holder_in(spot->member, s->survey->declaration->type);
	bool writes = tour->types && types_is_write(tour->types, spot->vaddr);

	sampled->is_taken = true;
	if (!touch(s->survey, tour, holder, spot, writes) ||
	    counted_event(&spot->counted) != s->a->event)
		return;
	tally_add(&tour->visit.tally, &spot->counted.tally);
	tally_add(&tour->visit.waited, &spot->waited);
}

static bool has_same_pointer(const struct tour *tour, u32 node)
{
	struct roots roots = scope_roots(&tour->scope, node);

	return node == tour->anchor || roots_agree(&tour->roots, &roots);
}

static bool belongs(const struct tour *tour, const struct sampled *sampled)
{
	const struct spot *first = tour->visit.spot, *spot = sampled->spot;
	u32 node = function_node_at(tour->scope.fn, spot->vaddr);

	if (sampled->is_taken || sampled->is_ambiguous || node == NO_NODE ||
	    spot->dso != first->dso || !scope_has(&tour->scope, node))
		return false;
	return (spot->counted.tally.samples * RARE_BRANCH >= first->counted.tally.samples ||
		tour->companions[node]) && has_same_pointer(tour, node);
}

/* Returns how many of the accesses are to the member that the visit started from. */
static unsigned int read_companions(struct surveyor *s, struct tour *tour)
{
	struct function *fn = tour->scope.fn;
	unsigned int nr_copies = 0;

	for (u32 node = 0; node < fn->nr_nodes; node++) {
		const struct insn *insn = &fn->nodes[node].insn;
		const struct member *member;
		const struct holder *holder;

		if (!tour->companions[node] || !insn->size || insn->op == OP_SUM ||
		    insn->is_prefetch)
			continue;
		member = types_member_at(tour->types, fn, node);
		holder = holder_in(member, s->survey->declaration->type);
		if (!holder || !has_same_pointer(tour, node))
			continue;
		touch(s->survey, tour, holder, tour->visit.spot, insn->stores);
		nr_copies += member == tour->visit.spot->member;
	}
	return nr_copies;
}

/* A loop that is unrolled steps by as many elements as it has copies of each access. */
static bool is_sweep(const struct tour *tour, u64 size, unsigned int nr_copies)
{
	struct sum step = loop_step(tour->scope.loop, tour->anchor);
	u64 bytes = llabs(step.constant);

	return sum_is_constant(&step) && bytes && bytes % size == 0 &&
	       bytes / size <= max_u64(nr_copies, 1);
}

static void follow_code(struct surveyor *s, struct tour *tour)
{
	unsigned int nr_copies;

	tour->scope.loop = loop_around(tour->scope.fn, tour->anchor);
	tour->companions = scope_companions(&tour->scope, tour->anchor);
	tour->roots = scope_roots(&tour->scope, tour->anchor);
	tour->visit.is_loop = tour->scope.loop;
	for (size_t i = 0; i < s->nr; i++)
		if (belongs(tour, &s->list[i]))
			take_in(s, tour, &s->list[i]);
	nr_copies = read_companions(s, tour);
	tour->visit.footprint.is_sweep =
		tour->scope.loop && is_sweep(tour, s->survey->declaration->type->size, nr_copies);
	loop_free(tour->scope.loop);
	free(tour->companions);
}

static int by_place(const void *pa, const void *pb)
{
	const struct footprint_piece *a = pa, *b = pb;

	return cmp_u64(a->member, b->member) ?: cmp_u64(a->offset, b->offset);
}

static struct visit visit_from(struct surveyor *s, struct sampled *first)
{
	const struct spot *spot = first->spot;
	struct tour tour = { { spot }, .types = spot->dso ? dso_types(spot->dso) : NULL };
	struct footprint *footprint = &tour.visit.footprint;

	take_in(s, &tour, first);
	if (tour.types && !first->is_ambiguous)
		tour.scope.fn = types_function(tour.types, spot->vaddr);
	tour.anchor = tour.scope.fn ? function_node_at(tour.scope.fn, spot->vaddr) : NO_NODE;
	if (tour.anchor != NO_NODE)
		follow_code(s, &tour);
	sort(footprint->pieces, footprint->nr_pieces, sizeof(*footprint->pieces), by_place);
	footprint->weight = adviser_weight(s->a, &tour.visit.tally);
	return tour.visit;
}

static void list_sampled(struct surveyor *s)
{
	for (size_t i = 0; i < s->a->nr_spots && s->nr < MAX_SITES; i++) {
		const struct spot *spot = s->a->spots[i];
		struct sampled *new = &s->list[s->nr];

		if (!holder_in(spot->member, s->survey->declaration->type))
			continue;
		*new = (struct sampled){ spot };
		for (struct sampled *old = s->list; old < new; old++) {
			if (old->spot->vaddr == spot->vaddr && old->spot->dso == spot->dso &&
			    old->spot->member->path.len && spot->member->path.len &&
			    strcmp(old->spot->member->path.str, spot->member->path.str) &&
			    old->spot->member->type->id == spot->member->type->id) {
				old->is_ambiguous = true;
				new->is_ambiguous = true;
			}
		}
		s->nr++;
	}
}

static int costliest_first(const void *pa, const void *pb)
{
	const struct visit *a = pa, *b = pb;

	return (a->footprint.weight < b->footprint.weight) -
	       (a->footprint.weight > b->footprint.weight) ?:
	       cmp_u64(a->spot->vaddr, b->spot->vaddr);
}

static void drop_minor_visits(struct survey *survey)
{
	double total = 0;

	sort(survey->visits, survey->nr_visits, sizeof(struct visit), costliest_first);
	for (size_t i = 0; i < survey->nr_visits; i++)
		total += survey->visits[i].footprint.weight;
	while (survey->nr_visits &&
	       survey->visits[survey->nr_visits - 1].footprint.weight <= MIN_VISIT_SHARE * total)
		free(survey->visits[--survey->nr_visits].footprint.pieces);
}

static struct survey *survey_new(struct adviser *a, struct declaration *declaration)
{
	struct survey *survey = ezalloc(sizeof(*survey));
	struct surveyor s = { a, survey };
	size_t nr = declaration->nr_members;

	survey->declaration = declaration;
	survey->visits = ereallocarray(NULL, MAX_VISITS, sizeof(*survey->visits));
	survey->footprints = ereallocarray(NULL, MAX_VISITS, sizeof(*survey->footprints));
	survey->uses = ezalloc((nr + 1) * sizeof(*survey->uses));
	survey->apart = ezalloc(nr * nr);
	list_sampled(&s);
	for (size_t i = 0; i < s.nr && survey->nr_visits < MAX_VISITS; i++)
		if (!s.list[i].is_taken && s.list[i].spot->counted.tally.samples >= MIN_SAMPLES)
			survey->visits[survey->nr_visits++] = visit_from(&s, &s.list[i]);
	drop_minor_visits(survey);
	for (size_t i = 0; i < survey->nr_visits; i++) {
		survey->footprints[i] = survey->visits[i].footprint;
		for (size_t j = 0; j < survey->footprints[i].nr_pieces; j++)
			survey->uses[survey->footprints[i].pieces[j].member].is_hot = true;
	}
	survey_note_sharing(survey, a);
	return survey;
}

struct survey *survey_of(struct adviser *a, const struct type *type)
{
	struct declaration *declaration;
	struct known_survey *known;

	if (!a->surveys) {
		a->surveys = emalloc(sizeof(*a->surveys));
		hash_init(a->surveys, sizeof(*known));
	}
	known = hash_find(a->surveys, type->id, 0);
	if (known)
		return known->survey;
	known = hash_insert(a->surveys, type->id, 0);
	declaration = declaration_of(type);
	if (declaration && packer_understands(declaration))
		known->survey = survey_new(a, declaration);
	else
		declaration_free(declaration);
	return known->survey;
}

void surveys_free(struct adviser *a)
{
	struct known_survey *known;

	if (!a->surveys)
		return;
	hash_for_each(a->surveys, known) {
		struct survey *survey = known->survey;

		if (!survey)
			continue;
		for (size_t i = 0; i < survey->nr_visits; i++)
			free(survey->footprints[i].pieces);
		declaration_free(survey->declaration);
		free(survey->visits);
		free(survey->footprints);
		free(survey->uses);
		free(survey->apart);
		free(survey);
	}
	hash_free(a->surveys);
	free(a->surveys);
}

bool survey_covers(const struct survey *survey, const struct spot *spot)
{
	const struct spot *first = survey->visits->spot;

	/* A whole mapping may hold anything else too. */
	return holder_in(spot->member, survey->declaration->type) ||
	       (spot_data_size(first) &&
		data_id(spot->site, &spot->data) == data_id(first->site, &first->data));
}

void survey_settle(struct adviser *a, const struct survey *survey)
{
	for_each_spot(spot, a)
		if (survey_covers(survey, spot))
			adviser_settle(a, spot);
}

struct type_cost {
	struct hash_key key;	/* the type's ID */
	struct tally waited;
	bool is_judged, is_in_file;
};

/* Memory that is mapped from a file has a format, which the program cannot change alone. */
static bool is_in_file(const struct spot *spot)
{
	const struct dso *dso = spot->data.dso;

	return dso && dso->kind == DSO_MEMORY && !spot->site && dso->path.str[0] == '/' &&
	       dso->path.str[1] != '/' && !strstr(dso->path.str, " (deleted)") &&
	       !starts_with(dso->path.str, "/dev/zero");
}

static const struct type *nth_holder(const struct spot *spot, size_t n)
{
	return spot->member && n < spot->member->nr_holders ? spot->member->holders[n].type : NULL;
}

/*
 * Gives @judge each struct whose misses are worth advice, but with --type only that
 * one.  A survey takes time, so @may_apply first rules out what it can.
 */
void survey_costly_types(struct adviser *a,
			 bool (*may_apply)(const struct adviser *a, const struct type *type),
			 void (*judge)(struct adviser *a, struct survey *survey))
{
	const char *wanted = a->builders->options->type;
	const struct type *type;
	struct type_cost *cost;
	struct hash costs;

	hash_init(&costs, sizeof(*cost));
	for_each_spot(spot, a) {
		for (size_t n = 0; (type = nth_holder(spot, n)); n++) {
			cost = hash_get(&costs, type->id, 0);
			tally_add(&cost->waited, &spot->waited);
			cost->is_in_file |= is_in_file(spot);
		}
	}
	for_each_spot(spot, a) {
		for (size_t n = 0; (type = nth_holder(spot, n)); n++) {
			struct survey *survey = NULL;

			cost = hash_find(&costs, type->id, 0);
			if (!cost->is_judged && !cost->is_in_file &&
			    adviser_is_worthwhile(a, &cost->waited) && may_apply(a, type) &&
			    (!wanted || type_is_called(type, wanted)))
				survey = survey_of(a, type);
			cost->is_judged = true;
			if (survey && survey->nr_visits)
				judge(a, survey);
		}
	}
	hash_free(&costs);
}
