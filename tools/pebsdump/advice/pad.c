// SPDX-License-Identifier: GPL-2.0
/* False sharing.  The lines that have one cause make one piece of advice. */
#include <stdlib.h>

#include "advice/neighbours.h"
#include "advice/proposal.h"
#include "debuginfo/debuginfo.h"
#include "heap/site.h"

#define MAX_CASES	64

/* Threads that have an element each meet in fewer lines than this for each thread. */
#define LINES_PER_THREAD	2

/**
 * struct sharing_case - the falsely shared lines that have one cause
 * @key:	stands for the cause
 * @neighbours:	on the busiest line
 * @lines:	the lines, the busiest first
 * @nr_lines:	their number
 * @room:	in @lines
 */
struct sharing_case {
	u64 key;
	struct neighbours neighbours;
	const struct shared_line **lines;
	size_t nr_lines, room;
};

/* What one event's samples say of a case, but for threads that truly share the lines. */
struct proof {
	u32 event;
	struct tally tally, moved;
	u64 nr_hitm;
};

struct use_cursor {
	size_t line, use;
};

static const struct use_entry *next_use(const struct sharing_case *c, struct use_cursor *at)
{
	if (at->use == c->lines[at->line]->nr_uses)
		*at = (struct use_cursor){ at->line + 1 };
	return at->line < c->nr_lines ? c->lines[at->line]->uses[at->use++].entry : NULL;
}

#define for_each_use(entry, c)	for (struct use_cursor at_ = {}; (entry = next_use(c, &at_));)

static const struct placement *placement_of(const struct adviser *a, const struct use *use)
{
	return &a->builders->placements->list[use->placement];
}

static struct proof proof_in(const struct sharing_case *c, u32 event)
{
	struct proof proof = { event };
	const struct use_entry *entry;

	for_each_use(entry, c) {
		if (entry->use.event != event || entry->is_contested)
			continue;
		tally_add(&proof.tally, &entry->counted.tally);
		tally_add(&proof.moved, &entry->moved);
		proof.nr_hitm += entry->nr_hitm;
	}
	return proof;
}

/* Sharing costs only when the line moves. */
static bool is_convincing(const struct adviser *a, const struct proof *proof)
{
	return proof->tally.samples >= ADVICE_MIN_SAMPLES && proof->moved.samples >= FEW_SAMPLES &&
	       adviser_weight(a, &proof->moved) >=
	       ADVICE_MIN_SHARE * adviser_weight(a, &a->profile->events[proof->event].total);
}

/* Threads that only store have no samples of the adviser's event.  Then another may show it. */
static bool find_proof(const struct adviser *a, const struct sharing_case *c, struct proof *proof)
{
	*proof = proof_in(c, a->event);
	if (proof->tally.samples >= ADVICE_MIN_SAMPLES)
		return is_convincing(a, proof);
	*proof = proof_in(c, c->lines[0]->needless.writer->event);
	return is_convincing(a, proof);
}

static size_t count_threads(const struct sharing_case *c)
{
	const struct use_entry *entry;
	struct hash seen;
	size_t nr;

	hash_init(&seen, sizeof(struct hash_key));
	for_each_use(entry, c)
		hash_get(&seen, entry->use.tid, 0);
	nr = seen.nr;
	hash_free(&seen);
	return nr;
}

static void add_once(struct words *words, const char *word)
{
	for (size_t i = 0; i < words->nr; i++)
		if (!strcmp(words->list[i], word))
			return;
	words_add(words, estrdup(word));
}

static void describe_use(struct prose *p, const struct adviser *a, const struct sharing_case *c,
			 const struct use *use)
{
	const struct symbol *variable = placement_of(a, use)->symbol;

	prose_add(p, "thread %u %s ", use->tid,
		  use->writes || use == c->lines[0]->needless.writer ? "writes" : "reads");
	if (use->member && use->member->path.len)
		prose_add(p, "%s at ", use->member->path.str);
	else if (variable && c->neighbours.kind == VARIABLES)
		prose_add(p, "%s at ", variable->name.str);
	prose_add(p, "byte %llu", use->addr % (c->lines[0]->is_pair ? LINE_PAIR : CACHE_LINE));
	if (use->symbol) {
		prose_add(p, " in ");
		prose_function(p, use->symbol);
	}
}

static void describe_proof(struct prose *p, const struct adviser *a, const struct sharing_case *c,
			   const struct proof *proof)
{
	const struct shared_line *line = c->lines[0];

	prose_add(p, line->is_pair ? "In a pair of lines, which the CPU fetches together, " :
				     "In one cache line, ");
	describe_use(p, a, c, line->needless.writer);
	prose_add(p, ", while ");
	describe_use(p, a, c, line->needless.other);
	prose_add(p, ". %zu threads meet there", count_threads(c));
	if (c->nr_lines > 1)
		prose_add(p, " and in %zu more like it", c->nr_lines - 1);
	if (proof->nr_hitm)
		prose_add(p, ", and %llu of %llu samples found the line modified by another core",
			  proof->nr_hitm, proof->tally.samples);
	prose_add(p, ".");
	if (!line->is_pair)
		prose_add(p, " Lines are fetched in pairs, hence %lu bytes.", LINE_PAIR);
}

static void list_members(struct prose *p, const struct adviser *a, const struct sharing_case *c)
{
	struct words names = {};

	for (size_t i = 0; i < c->nr_lines; i++) {
		struct neighbours found = neighbours_of(c->lines[i], a->builders->placements);

		for (size_t j = 0; j < ARRAY_SIZE(found.members); j++)
			add_once(&names,
				 found.members[j]->name ?: found.members[j]->type->name.str);
	}
	prose_list(p, &names);
	words_free(&names);
}

/* Only those that have to part from others are named. */
static void list_parties(struct prose *p, const struct survey *survey, const u32 *parties, u32 nr)
{
	const struct declaration *declaration = survey->declaration;
	size_t nr_members = declaration->nr_members;
	struct words groups = {};

	for (u32 party = 0; party < nr; party++) {
		struct words names = {};
		struct prose group = {};

		for (size_t i = 0; i < nr_members; i++)
			if (parties[i] == party && memchr(&survey->apart[i * nr_members], true,
							  nr_members))
				words_add(&names, estrdup(declaration->members[i].names.list[0]));
		prose_add(&group, "%s", names.nr > 1 ? "(" : "");
		prose_list(&group, &names);
		prose_add(&group, "%s", names.nr > 1 ? ")" : "");
		if (names.nr)
			words_add(&groups, group.text);
		else
			free(group.text);
		words_free(&names);
	}
	prose_list(p, &groups);
	words_free(&groups);
}

static void propose_packing(struct adviser *a, struct advice *advice, struct prose *why,
			    struct survey *survey, const struct packing *packing)
{
	struct arrangement proposed = arrange(survey->declaration, packing);

	prose_add(why, " The size goes from %llu to %llu bytes.", survey->declaration->type->size,
		  proposed.size);
	if (!advice->data_symbol && dso_is_in_kernel(survey->declaration->type->owner->dso))
		prose_add(why, " Its slab cache must be made with that alignment.");
	else if (!advice->data_symbol)
		prose_add(why, survey->declaration->is_cxx ?
			  " From C++17 on, new honours the alignment; malloc() does not." :
			  " On the heap it needs aligned_alloc(), as malloc() ignores the alignment.");
	propose(a, advice, survey, &proposed);
	survey->is_padded = true;
	arrangement_free(&proposed);
}

static void part_members(struct adviser *a, struct advice *advice, const struct sharing_case *c,
			 struct prose *change, struct prose *why)
{
	struct survey *survey = survey_of(a, c->neighbours.type);
	u32 *parties = NULL, nr = 0;

	for (size_t i = 0; survey && i < c->nr_lines; i++) {
		struct neighbours found = neighbours_of(c->lines[i], a->builders->placements);

		survey_keep_apart(survey, found.members[0]->offset, found.members[1]->offset);
	}
	if (survey)
		parties = survey_parties(survey, &nr);
	prose_add(change, "In %s, keep ", c->neighbours.type->name.str);
	if (parties && nr > 1) {
		list_parties(change, survey, parties, nr);
		propose_packing(a, advice, why, survey, &(struct packing){ .parties = parties });
	} else {
		list_members(change, a, c);
	}
	prose_add(change, " %lu bytes apart.", LINE_PAIR);
	free(parties);
}

static void part_objects(struct adviser *a, struct advice *advice, const struct sharing_case *c,
			 struct prose *change, struct prose *why)
{
	const struct type *type = c->neighbours.type;
	struct survey *survey = survey_of(a, type);

	if (survey && survey->is_padded)
		survey = NULL;
	if (type->align >= LINE_PAIR || (type->align >= CACHE_LINE && !c->lines[0]->is_pair)) {
		prose_add(change, "Allocate %s at its alignment of %u, as with %s.",
			  type->name.str, type->align,
			  dso_is_in_kernel(type->owner->dso) ? "KMEM_CACHE()" : "aligned_alloc()");
		return;
	}
	prose_add(change, "Align each thread's %s to %lu bytes.", type->name.str, LINE_PAIR);
	if (survey)
		propose_packing(a, advice, why, survey, &(struct packing){ .is_apart = true });
}

static void part_variables(struct prose *change, const struct adviser *a,
			   const struct sharing_case *c)
{
	const struct use_entry *entry;
	struct words names = {};

	for_each_use(entry, c)
		if (placement_of(a, &entry->use)->symbol &&
		    (entry->counted.tally.samples >= FEW_SAMPLES || entry->use.writes ||
		     &entry->use == c->lines[0]->needless.other))
			add_once(&names, placement_of(a, &entry->use)->symbol->name.str);
	prose_add(change, "Align each of the variables ");
	prose_list(change, &names);
	prose_add(change, " to %lu bytes.", LINE_PAIR);
	words_free(&names);
}

static void name_array(struct prose *p, const struct advice *advice, const struct neighbours *found)
{
	if (found->kind == OBJECTS)
		prose_add(p, "In the array of %s, ", found->type->name.str);
	else if (found->type && !found->type->is_library)
		prose_add(p, "In %s.%s, ", found->type->name.str,
			  found->members[0]->name ?: "(anonymous)");
	else
		prose_add(p, "In %s, ",
			  advice->data_symbol ? advice->data_symbol->str : "the array");
}

static void prescribe(struct adviser *a, struct advice *advice, const struct sharing_case *c,
		      struct prose *change, struct prose *why)
{
	enum neighbourhood kind = c->neighbours.kind;

	if (kind == MEMBERS) {
		part_members(a, advice, c, change, why);
	} else if (kind == VARIABLES) {
		part_variables(change, a, c);
	} else if (kind == BYTES) {
		prose_add(change, "Keep what each thread writes here %lu bytes from %s", LINE_PAIR,
			  "what the others use.");
	} else if (c->nr_lines > LINES_PER_THREAD * count_threads(c)) {
		/* To pad so many would multiply the memory that they take. */
		name_array(change, advice, &c->neighbours);
		prose_add(change, "give each thread whole runs of elements, of %lu bytes or more.",
			  LINE_PAIR);
	} else if (kind == OBJECTS) {
		part_objects(a, advice, c, change, why);
	} else {
		name_array(change, advice, &c->neighbours);
		prose_add(change, "give each thread's elements %lu bytes, or work on a local copy.",
			  LINE_PAIR);
	}
}

static struct spot spot_of(const struct adviser *a, const struct use *use)
{
	return (struct spot){
		.dso = use->dso, .symbol = use->symbol, .vaddr = use->vaddr,
		.data = *placement_of(a, use), .member = use->member, .site = use->site,
		.max_alloc_size = use->site ? use->site->size : 0,
	};
}

static void settle(struct adviser *a, const struct sharing_case *c)
{
	const struct use_entry *entry;
	struct hash code;

	hash_init(&code, sizeof(struct hash_key));
	for_each_use(entry, c)
		hash_get(&code, entry->use.vaddr, (uintptr_t)entry->use.dso);
	for_each_spot(spot, a)
		if (hash_find(&code, spot->vaddr, (uintptr_t)spot->dso))
			adviser_settle(a, spot);
	hash_free(&code);
}

static void give(struct adviser *a, const struct sharing_case *c, const struct proof *proof)
{
	struct advice *advice = advice_add(a, &proof->tally);
	struct spot spot = spot_of(a, c->lines[0]->needless.writer);
	struct prose change = {}, why = {};

	advice->event = proof->event;
	advice_set_code(a, advice, &spot);
	advice_set_data(a, advice, &spot);
	describe_proof(&why, a, c, proof);
	prescribe(a, advice, c, &change, &why);
	advice->change = change.text;
	advice->evidence = why.text;
	settle(a, c);
}

/* Each process may have a variable at another address, so those go by their files' addresses. */
static u64 cause_of(const struct adviser *a, const struct shared_line *line,
		    const struct neighbours *found)
{
	const struct use *use = line->needless.writer;
	const struct placement *at = placement_of(a, use);

	if (found->type)
		return hash_mix(found->type->id + found->kind,
				found->kind == ELEMENTS ? found->members[0]->offset : 0);
	if (found->kind == VARIABLES)
		return hash_mix(placement_kind(at),
				(use->addr - at->start + at->symbol->start) / LINE_PAIR);
	return hash_mix(found->kind, use->site || at->symbol ? data_id(use->site, at) : use->vaddr);
}

static int busiest_first(const void *pa, const void *pb)
{
	const struct shared_line *a = *(void *const *)pa, *b = *(void *const *)pb;

	return cmp_u64(b->nr_hitm, a->nr_hitm) ?: cmp_u64(b->samples, a->samples) ?:
	       cmp_u64(a->needless.writer->addr, b->needless.writer->addr);
}

/* Nobody can part the members of a library's type, such as a lock's. */
static bool is_wanted(const struct adviser *a, const struct neighbours *found)
{
	const char *wanted = a->builders->options->type;

	if (found->kind == MEMBERS && !type_is_users_own(found->type))
		return false;
	return !wanted || (found->type && type_is_called(found->type, wanted));
}

/*
 * With few samples, threads that all use the same bytes can seem to have their own.
 * Then it takes the samples of all objects of the type to tell.
 */
static bool is_no_chance(struct adviser *a, const struct shared_line *line,
			 const struct neighbours *found)
{
	const struct survey *survey;

	if (line->needless.samples >= FEW_SAMPLES)
		return true;
	survey = found->kind == MEMBERS ? survey_of(a, found->type) : NULL;
	return survey && survey_users_differ(survey, found->members[0]->offset,
					     found->members[1]->offset);
}

/* Returns their number. */
static size_t list_cases(struct adviser *a, struct sharing_case *cases)
{
	const struct sharing *sharing = a->builders[TABLE_shared_lines].state;
	const struct shared_line **lines = ereallocarray(NULL, sharing->nr_lines, sizeof(*lines));
	size_t nr_lines = 0, nr = 0;

	for (size_t i = 0; i < sharing->nr_lines; i++)
		if (sharing->lines[i].needless.samples && !sharing->lines[i].is_on_one_cpu)
			lines[nr_lines++] = &sharing->lines[i];
	sort(lines, nr_lines, sizeof(*lines), busiest_first);
	for (size_t i = 0; i < nr_lines; i++) {
		struct neighbours found = neighbours_of(lines[i], a->builders->placements);
		u64 key = cause_of(a, lines[i], &found);
		struct sharing_case *c = cases;

		if (!is_no_chance(a, lines[i], &found))
			continue;
		while (c < cases + nr && c->key != key)
			c++;
		if (c == cases + MAX_CASES || (c == cases + nr && !is_wanted(a, &found)))
			continue;
		if (c == cases + nr)
			cases[nr++] = (struct sharing_case){ key, found };
		c->lines = egrow(c->lines, c->nr_lines, &c->room, sizeof(*c->lines));
		c->lines[c->nr_lines++] = lines[i];
	}
	free(lines);
	return nr;
}

/* A thread that only stores has no samples of loads, so its readers seem to be alone. */
static void doubt_lone_readers(struct adviser *a)
{
	const struct sharing *sharing = a->builders[TABLE_shared_lines].state;
	const struct use_entry *entry;
	struct tally tally = {};

	if (sharing->uses.has_stores || a->builders->options->type)
		return;
	hash_for_each(&sharing->uses.counts.hash, entry)
		if (entry->nr_hitm && entry->use.event == a->event && !entry->is_shared)
			tally_add(&tally, &entry->moved);
	if (adviser_is_worthwhile(a, &tally))
		adviser_doubt(a, "Loading lines that another core has modified", &(struct spot){},
			      &tally, "\"pebsdump record sharing\" would show who writes there");
}

static void advise(struct adviser *a)
{
	struct sharing_case cases[MAX_CASES];
	size_t nr = list_cases(a, cases);
	struct proof proof;

	for (size_t i = 0; i < nr; i++) {
		if (find_proof(a, &cases[i], &proof))
			give(a, &cases[i], &proof);
		free(cases[i].lines);
	}
	doubt_lone_readers(a);
}

const struct advice_kind pad_advice = { "pad", FOR_REPORT | FOR_LAYOUT, advise };
