// SPDX-License-Identifier: GPL-2.0
/* The call stacks of the samples. */
#include <stdint.h>

#include "analysis/collector.h"
#include "records/chain.h"

/* In all stacks together: 128 MiB. */
#define FRAME_LIMIT	(16 * SZ_1M)

/* Keyed by a hash of the frames, and the event. */
struct counted_stack {
	struct counted counted;
	const struct name **frames;
	u32 nr_frames;
};

static const struct name unknown = NAME("[unknown]");

static void forget(struct counts *counts, void *entry)
{
	struct counted_stack *stack = entry;

	container_of(counts, struct stack_counts, counts)->nr_held -= stack->nr_frames;
	free(stack->frames);
}

void stacks_init(struct collector *c)
{
	counts_init(&c->stacks.counts, sizeof(struct counted_stack), COUNTS_LIMIT(21));
	c->stacks.counts.forget = forget;
}

static void push(struct stack_counts *stacks, const struct place *place)
{
	stacks->frames = egrow(stacks->frames, stacks->nr_frames, &stacks->room,
			       sizeof(*stacks->frames));
	stacks->frames[stacks->nr_frames++] = !place || !place->dso ? &unknown :
					      place->symbol ? &place->symbol->name :
							      &place->dso->basename;
}

/* Innermost first. */
static void collect_frames(struct stack_counts *stacks, const struct record *record)
{
	struct chain chain = chain_start(record);
	const struct place *place;
	u64 ip;

	stacks->nr_frames = 0;
	while ((place = chain_next(&chain, &ip)))
		push(stacks, place);
	if (!stacks->nr_frames)
		push(stacks, record_has(record, FIELD_DSO) ? record->code : NULL);
}

static void keep_frames(struct collector *c, struct counted_stack *stack, const struct name *comm)
{
	struct stack_counts *stacks = &c->stacks;
	size_t nr = stacks->nr_frames;

	stack->nr_frames = nr + 1;
	stack->frames = ereallocarray(NULL, nr + 1, sizeof(*stack->frames));
	stack->frames[0] = names_keep(&c->profile->names, comm);
	for (size_t i = 0; i < nr; i++)
		stack->frames[nr - i] = names_keep(&c->profile->names, stacks->frames[i]);
	stacks->nr_held += nr + 1;
}

void stacks_add(struct collector *c, u32 event, const struct record *record,
		const struct tally *tally)
{
	const struct name *comm = record_name(record, FIELD_COMM) ?: &unknown;
	struct stack_counts *stacks = &c->stacks;
	u64 hash = hash_bytes(comm->str, comm->len);
	struct counted_stack *stack;

	collect_frames(stacks, record);
	for (size_t i = 0; i < stacks->nr_frames; i++)
		hash = hash_mix(hash, (uintptr_t)stacks->frames[i]);
	if (stacks->nr_held > FRAME_LIMIT)
		counts_prune(&stacks->counts);
	stack = counts_get(&stacks->counts, hash, event_key(event, 0));
	if (!stack->frames)
		keep_frames(c, stack, comm);
	tally_add(&stack->counted.tally, tally);
}

static int by_event_then_names(const void *pa, const void *pb)
{
	const struct stack *a = pa, *b = pb;

	if (a->event != b->event)
		return cmp_u64(a->event, b->event);
	for (u32 i = 0; i < a->nr_frames && i < b->nr_frames; i++)
		if (a->frames[i] != b->frames[i])
			return strcmp(a->frames[i]->str, b->frames[i]->str);
	return cmp_u64(a->nr_frames, b->nr_frames);
}

void stacks_finish(struct collector *c)
{
	struct counts *counts = &c->stacks.counts;
	struct stack *list = ereallocarray(NULL, counts->hash.nr, sizeof(*list));
	const struct counted_stack *entry;
	size_t nr = 0, kept = 0;

	hash_for_each(&counts->hash, entry)
		list[nr++] = (struct stack){ counted_event(&entry->counted), entry->nr_frames,
					     entry->frames, entry->counted.tally };
	hash_free(&counts->hash);
	sort(list, nr, sizeof(*list), by_event_then_names);

	/* Different functions may have the same name. */
	for (size_t i = 0; i < nr; i++) {
		if (!kept || by_event_then_names(&list[kept - 1], &list[i])) {
			list[kept++] = list[i];
			continue;
		}
		tally_add(&list[kept - 1].tally, &list[i].tally);
		free(list[i].frames);
	}
	c->profile->stacks = list;
	c->profile->nr_stacks = kept;
	if (counts->is_approximate)
		profile_add_note(c->profile, "stacks_note",
				 "Stacks are approximate: there were too many, so the coldest were forgotten along the way, and counts may be low.");
}

void stacks_free(struct collector *c)
{
	struct counted_stack *stack;

	hash_for_each(&c->stacks.counts.hash, stack)
		free(stack->frames);
	hash_free(&c->stacks.counts.hash);
	free(c->stacks.frames);
}
