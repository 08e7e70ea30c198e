// SPDX-License-Identifier: GPL-2.0
/* The call stacks of the samples. */
#include "code/member.h"
#include "heap/site.h"
#include "records/access.h"
#include "records/chain.h"
#include "tables/collector.h"

/* For all stacks together. */
#define BYTE_LIMIT	(192 * SZ_1M)

/* Keyed by a hash of the frames and labels, and the event. */
struct counted_stack {
	struct counted counted;
	struct stack *stack;
};

static size_t stack_size(size_t nr_frames)
{
	return sizeof(struct stack) + nr_frames * sizeof(struct location *);
}

static void forget(struct counts *counts, void *entry)
{
	struct stack *stack = ((struct counted_stack *)entry)->stack;

	container_of(counts, struct stack_counts, counts)->bytes -= stack_size(stack->nr_frames);
	free(stack);
}

void stacks_init(struct collector *c)
{
	counts_init(&c->stacks.counts, sizeof(struct counted_stack), COUNTS_LIMIT(21));
	c->stacks.counts.forget = forget;
	locations_init(c);
}

static void push(struct stack_counts *stacks, const struct place *place)
{
	stacks->places = egrow(stacks->places, stacks->nr_places, &stacks->room, sizeof(*place));
	stacks->places[stacks->nr_places++] = place && place->dso ? *place : (struct place){};
}

/*
 * The kernel's own driver takes a call chain at the interrupt, some instructions
 * after the record.  By then the sampled function may have called another, whose
 * frames must go, or returned, so that its own is missing.
 */
static void undo_skid(struct stack_counts *stacks, const struct place *sampled)
{
	size_t first = 0, nr = stacks->nr_places;

	while (first < nr && (stacks->places[first].dso != sampled->dso ||
			      stacks->places[first].symbol != sampled->symbol))
		first++;
	first = first < nr ? first + 1 : 0;
	push(stacks, NULL);
	memmove(stacks->places + 1, stacks->places + first, (nr - first) * sizeof(*sampled));
	stacks->places[0] = *sampled;
	stacks->nr_places = nr - first + 1;
}

/* Innermost first. */
static void collect_places(struct collector *c, const struct record *record)
{
	const struct place *place, *sampled = record_has(record, FIELD_DSO) ? record->code : NULL;
	struct stack_counts *stacks = &c->stacks;
	struct chain chain = chain_start(record);
	u64 ip;

	stacks->nr_places = 0;
	while ((place = chain_next(&chain, &ip)))
		push(stacks, place);
	if (!stacks->nr_places)
		push(stacks, sampled);
	else if (sampled && record_get(record, FIELD_EXACT) && !c->options.by_events)
		undo_skid(stacks, sampled);
}

static u64 hash_labels(u64 hash, const struct record *record)
{
	hash = hash_mix(hash, (uintptr_t)access_level(record_get(record, FIELD_DATA_SRC)));
	hash = hash_mix(hash, record_has(record, FIELD_TYPE) ? record->member->id : 0);
	return hash_mix(hash, record_site(record) ? record->site->id : 0);
}

static const struct name *keep_text(struct names *names, char *text)
{
	const struct name *name = names_add(names, text);

	free(text);
	return name;
}

static const struct name *site_label(struct names *names, const struct alloc_site *site)
{
	if (!site->symbol)
		return keep_text(names, easprintf("%s+0x%llx", site->dso->basename.str,
						  site->vaddr));
	if (!site->file)
		return names_keep(names, site->symbol);
	return keep_text(names, easprintf("%s (%s:%u)", site->symbol->str,
					  basename(site->file->str), site->line));
}

static void keep_labels(struct names *names, const struct record *record, struct stack *stack)
{
	const struct name *type = record_name(record, FIELD_TYPE);
	const struct name *member = record_name(record, FIELD_MEMBER);

	stack->labels[LABEL_LEVEL] =
		names_keep(names, access_level(record_get(record, FIELD_DATA_SRC)));
	stack->labels[LABEL_TYPE] = names_keep(names, type);
	if (member)
		stack->labels[LABEL_MEMBER] =
			keep_text(names, easprintf("%s.%s", type->str, member->str));
	if (record_site(record))
		stack->labels[LABEL_SITE] = site_label(names, record->site);
}

static struct stack *make_stack(struct collector *c, u32 event, const struct record *record)
{
	struct stack_counts *stacks = &c->stacks;
	struct stack *stack = ezalloc(stack_size(stacks->nr_places));

	stack->event = event;
	stack->nr_frames = stacks->nr_places;
	for (u32 i = 0; i < stack->nr_frames; i++)
		stack->frames[i] = locations_get(c, &stacks->places[i]);
	stack->labels[LABEL_COMM] = names_keep(&c->profile->names, record_name(record, FIELD_COMM));
	if (c->options.detailed_stacks)
		keep_labels(&c->profile->names, record, stack);
	stacks->bytes += stack_size(stack->nr_frames);
	return stack;
}

void stacks_add(struct collector *c, u32 event, const struct record *record,
		const struct tally *tally)
{
	const struct name *comm = record_name(record, FIELD_COMM);
	u64 hash = comm ? hash_bytes(comm->str, comm->len) : 0;
	bool detailed = c->options.detailed_stacks;
	struct stack_counts *stacks = &c->stacks;
	struct counted_stack *entry;

	collect_places(c, record);
	for (size_t i = 0; i < stacks->nr_places; i++) {
		hash = hash_mix(hash, place_owner(&stacks->places[i]));
		if (detailed)
			hash = hash_mix(hash, stacks->places[i].vaddr);
	}
	if (detailed)
		hash = hash_labels(hash, record);
	if (stacks->bytes > BYTE_LIMIT)
		counts_prune(&stacks->counts);
	entry = counts_get(&stacks->counts, hash, event_key(event, 0));
	if (!entry->stack)
		entry->stack = make_stack(c, event, record);
	tally_add(&entry->counted.tally, tally);
}

static int cmp_names(const struct name *a, const struct name *b)
{
	return a == b ? 0 : !a ? -1 : !b ? 1 : strcmp(a->str, b->str);
}

/* By event, labels and then frames, from the outermost. */
static int cmp_stacks(const void *pa, const void *pb)
{
	const struct stack *a = *(struct stack *const *)pa, *b = *(struct stack *const *)pb;
	int order = cmp_u64(a->event, b->event);

	for (int i = 0; !order && i < LABEL_NR; i++)
		order = cmp_names(a->labels[i], b->labels[i]);
	for (u32 i = a->nr_frames, j = b->nr_frames; !order && i && j;) {
		const struct location *x = a->frames[--i], *y = b->frames[--j];

		order = cmp_names(x->name, y->name) ?: cmp_u64(x->index, y->index);
	}
	return order ?: cmp_u64(a->nr_frames, b->nr_frames);
}

void stacks_finish(struct collector *c)
{
	struct counts *counts = &c->stacks.counts;
	struct stack **list = ereallocarray(NULL, counts->hash.nr, sizeof(*list));
	const struct counted_stack *entry;
	size_t nr = 0, kept = 0;

	hash_for_each(&counts->hash, entry) {
		entry->stack->tally = entry->counted.tally;
		list[nr++] = entry->stack;
	}
	hash_free(&counts->hash);
	sort(list, nr, sizeof(*list), cmp_stacks);

	/* Different functions may have the same name. */
	for (size_t i = 0; i < nr; i++) {
		if (!kept || cmp_stacks(&list[kept - 1], &list[i])) {
			list[kept++] = list[i];
			continue;
		}
		tally_add(&list[kept - 1]->tally, &list[i]->tally);
		free(list[i]);
	}
	c->profile->stacks = list;
	c->profile->nr_stacks = kept;
	if (counts->is_approximate)
		profile_add_note(c->profile, "stacks_note",
				 "Stacks are approximate: there were too many, so the coldest were forgotten along the way, and counts may be low.");
	locations_finish(c);
}

void stacks_free(struct collector *c)
{
	struct counted_stack *entry;

	hash_for_each(&c->stacks.counts.hash, entry)
		free(entry->stack);
	hash_free(&c->stacks.counts.hash);
	free(c->stacks.places);
	locations_free(c);
}
