// SPDX-License-Identifier: GPL-2.0
/* The call stacks of the samples. */
#include "code/member.h"
#include "heap/site.h"
#include "records/access.h"
#include "records/chain.h"
#include "tables/locations.h"
#include "tables/table.h"

/* For all stacks together. */
#define BYTE_LIMIT	(192 * SZ_1M)

/* Keyed by a hash of the frames and labels, and the event. */
struct counted_stack {
	struct counted counted;
	struct stack *stack;
};

struct stack_counts {
	struct counts counts;
	size_t bytes;		/* of all stacks */
	struct place *places;	/* of the last record */
	size_t nr_places, room;
	struct locations locations;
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

static void init(struct builder *b)
{
	struct stack_counts *stacks = b->state;

	counts_init(&stacks->counts, sizeof(struct counted_stack), COUNTS_LIMIT(21));
	stacks->counts.forget = forget;
	locations_init(&stacks->locations, b->profile, builder_is_for(b, FOR_PPROF));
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
static void collect_places(struct builder *b, const struct record *record)
{
	const struct place *place, *sampled = record_has(record, FIELD_DSO) ? record->code : NULL;
	struct stack_counts *stacks = b->state;
	struct chain chain = chain_start(record);
	u64 ip;

	stacks->nr_places = 0;
	while ((place = chain_next(&chain, &ip)))
		push(stacks, place);
	if (!stacks->nr_places)
		push(stacks, sampled);
	else if (sampled && record_get(record, FIELD_EXACT) && !b->options->by_events)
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

static struct stack *make_stack(struct builder *b, u32 event, const struct record *record)
{
	struct stack_counts *stacks = b->state;
	struct stack *stack = ezalloc(stack_size(stacks->nr_places));

	stack->event = event;
	stack->nr_frames = stacks->nr_places;
	for (u32 i = 0; i < stack->nr_frames; i++)
		stack->frames[i] = locations_get(&stacks->locations, &stacks->places[i]);
	stack->labels[LABEL_COMM] = names_keep(&b->profile->names, record_name(record, FIELD_COMM));
	if (builder_is_for(b, FOR_PPROF))
		keep_labels(&b->profile->names, record, stack);
	stacks->bytes += stack_size(stack->nr_frames);
	return stack;
}

static void add_record(struct builder *b, const struct record *record, const struct access *access)
{
	struct tally tally = access_tally(b, access);
	u32 event = access->subject.event;
	const struct name *comm = record_name(record, FIELD_COMM);
	u64 hash = comm ? hash_bytes(comm->str, comm->len) : 0;
	bool detailed = builder_is_for(b, FOR_PPROF);
	struct stack_counts *stacks = b->state;
	struct counted_stack *entry;

	collect_places(b, record);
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
		entry->stack = make_stack(b, event, record);
	tally_add(&entry->counted.tally, &tally);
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

static void finish(struct builder *b)
{
	struct stack_counts *stacks = b->state;
	struct counts *counts = &stacks->counts;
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
	b->profile->stacks = list;
	b->profile->nr_stacks = kept;
	if (counts->is_approximate)
		profile_note_forgotten(b->profile, "stacks", "Stacks");
	locations_finish(&stacks->locations);
}

static void free_stacks(struct builder *b)
{
	struct stack_counts *stacks = b->state;
	struct counted_stack *entry;

	hash_for_each(&stacks->counts.hash, entry)
		free(entry->stack);
	hash_free(&stacks->counts.hash);
	free(stacks->places);
	locations_free(&stacks->locations);
}

const struct table_type stacks_table = {
	.purposes = FOR_FOLDED | FOR_PPROF,
	.fields = F(COMM) | F(CALLCHAIN),
	.state_size = sizeof(struct stack_counts),
	.init = init,
	.add_record = add_record,
	.finish = finish,
	.free = free_stacks,
};
