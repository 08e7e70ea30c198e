// SPDX-License-Identifier: GPL-2.0
#include <stdint.h>
#include <stdlib.h>

#include "report/folded.h"

struct stack {
	struct hash_key key;	/* a hash of the frames, and the event */
	const struct event *event;
	char *text;
	u64 period;
};

static const struct name unknown = NAME("[unknown]");

void folded_init(struct folded *folded)
{
	*folded = (struct folded){};
	hash_init(&folded->stacks, sizeof(struct stack));
}

static void push(struct folded *folded, const struct name *name)
{
	folded->frames = egrow(folded->frames, folded->nr_frames, &folded->room,
			       sizeof(name));
	folded->frames[folded->nr_frames++] = name;
}

static const struct name *frame_name(const struct place *place)
{
	if (place->symbol)
		return &place->symbol->name;
	return place->dso ? &place->dso->basename : &unknown;
}

/* Innermost first. */
static void collect_frames(struct folded *folded, const struct record *record)
{
	struct chain chain = chain_start(record);
	const struct place *place;
	u64 ip;

	folded->nr_frames = 0;
	while ((place = chain_next(&chain, record->machine, &ip)))
		push(folded, frame_name(place));
	if (!folded->nr_frames)
		push(folded, record_has(record, FIELD_DSO) ?
				     frame_name(record->code) :
				     &unknown);
}

/* The format has no way to escape its separator. */
static char *put_frame(char *p, const struct name *name)
{
	char *end = put_visible(p, name);

	while ((p = memchr(p, ';', end - p)))
		*p = ':';
	return end;
}

static char *spell(const struct folded *folded, const struct name *comm)
{
	size_t room = comm->len + 1;
	char *text, *p;

	for (size_t i = 0; i < folded->nr_frames; i++)
		room += folded->frames[i]->len + 1;
	text = emalloc(room * NAME_EXPANSION);
	p = put_frame(text, comm);
	for (size_t i = folded->nr_frames; i--;) {
		*p++ = ';';
		p = put_frame(p, folded->frames[i]);
	}
	*p++ = '\0';
	return ereallocarray(text, p - text, 1);
}

void folded_add(struct folded *folded, const struct record *record)
{
	const struct name *comm = record_name(record, FIELD_COMM) ?: &unknown;
	struct stack *stack;
	u64 hash = 0;

	collect_frames(folded, record);
	for (u32 i = 0; i < comm->len; i++)
		hash = hash_mix(hash, comm->str[i]);
	for (size_t i = 0; i < folded->nr_frames; i++)
		hash = hash_mix(hash, (uintptr_t)folded->frames[i]);

	if (!folded->stacks.nr)
		folded->first_event = record->event;
	folded->several_events |= record->event != folded->first_event;
	stack = hash_get(&folded->stacks, hash,
			 record->event ? record->event->index : 0);
	if (!stack->text) {
		stack->event = record->event;
		stack->text = spell(folded, comm);
	}
	stack->period += record_get(record, FIELD_PERIOD) ?: 1;
}

static int by_event_then_text(const void *pa, const void *pb)
{
	const struct stack *a = pa, *b = pb;

	return cmp_u64(a->key.b, b->key.b) ?: strcmp(a->text, b->text);
}

/* Counts of different events must not be added, so each gets its own root. */
void folded_print(struct folded *folded, struct out *out)
{
	struct stack *list = ereallocarray(NULL, folded->stacks.nr,
					   sizeof(*list)),
		     *stack;
	size_t nr = 0;

	hash_for_each(&folded->stacks, stack)
		list[nr++] = *stack;
	sort(list, nr, sizeof(*list), by_event_then_text);
	for (stack = list; stack < list + nr; stack++) {
		/* Different functions may have the same name. */
		if (stack + 1 < list + nr &&
		    !by_event_then_text(stack, stack + 1)) {
			stack[1].period += stack->period;
			continue;
		}
		if (folded->several_events)
			out_end(out, stpcpy(put_frame(out_begin(out),
						      &stack->event->name),
					    ";"));
		out_puts(out, stack->text);
		out_printf(out, " %llu\n", stack->period);
	}
	free(list);
}

void folded_free(struct folded *folded)
{
	struct stack *stack;

	hash_for_each(&folded->stacks, stack)
		free(stack->text);
	hash_free(&folded->stacks);
	free(folded->frames);
}
