// SPDX-License-Identifier: GPL-2.0
/* Types laid out, each with the samples that touched it wherever it was embedded. */
#include "code/member.h"
#include "debuginfo/layout.h"
#include "tables/collector.h"

/* Keyed by the type's ID, and by the event and a hash of the offset and size. */
struct spot {
	struct counted counted;
	const struct type *type;
	u64 offset, size;
};

/* Keyed by the type's ID and the event. */
struct candidate_type {
	struct hash_key key;
	bool is_judged, is_admitted;
	size_t first_row;
};

/* A row of the members, and where it is in a type. */
struct held {
	u32 member;
	u64 type, offset;
};

void layout_init(struct collector *c)
{
	counts_init(&c->layout.spots, sizeof(struct spot), COUNTS_LIMIT(17));
	hash_init(&c->layout.types, sizeof(struct candidate_type));
}

static void add_spot(struct collector *c, u32 event, const struct holder *holder,
		     const struct tally *tally)
{
	struct spot *spot = counts_get(&c->layout.spots, holder->type->id,
				       event_key(event, hash_mix(holder->offset, holder->size) >> 32));

	spot->type = holder->type;
	spot->offset = holder->offset;
	spot->size = holder->size;
	tally_add(&spot->counted.tally, tally);
}

void layout_add(struct collector *c, u32 event, const struct member *member,
		const struct tally *tally)
{
	for (size_t i = 0; i < member->nr_holders; i++)
		if (type_is_called(member->holders[i].type, c->options.type))
			add_spot(c, event, &member->holders[i], tally);
}

/* Types are taken, the hottest first, while they fit in their event's share of the rows. */
static bool admit(struct collector *c, u32 event, const struct type *type)
{
	struct candidate_type *candidate = hash_get(&c->layout.types, type->id, event);
	struct slots slots;

	if (candidate->is_judged)
		return candidate->is_admitted;
	slots = layout_of(type);
	candidate->is_judged = true;
	candidate->is_admitted = slots.nr && c->layout.nr_slots + slots.nr <= c->nr_rows;
	if (candidate->is_admitted)
		c->layout.nr_slots += slots.nr;
	slots_free(&slots);
	return candidate->is_admitted;
}

/* @row has just been added to the profile's members. */
void layout_add_listed(struct collector *c, const struct row *row, const struct member *member)
{
	struct layout_counts *layout = &c->layout;
	size_t number = row - c->profile->members.list;

	if (number && row[-1].event != row->event)
		layout->nr_slots = 0;
	for (size_t i = member->nr_holders; i--;) {
		const struct holder *holder = &member->holders[i];

		/* The rest are the member's own internals, such as those of a std::atomic. */
		if (i + 1 < member->nr_holders && holder->type->size <= member->size)
			break;
		if (!admit(c, row->event, holder->type))
			continue;
		add_spot(c, row->event, holder, &row->tally);
		layout->held = egrow(layout->held, layout->nr_held, &layout->room,
				     sizeof(*layout->held));
		layout->held[layout->nr_held++] = (struct held){ number, holder->type->id,
								 holder->offset };
	}
}

static struct row *add_row(struct collector *c, const struct spot *spot, u64 offset, u64 size)
{
	struct row *row = profile_add_row(&c->profile->layout, counted_event(&spot->counted),
					  &(struct tally){});

	row->type = names_keep(&c->profile->names, &spot->type->name);
	row->id = spot->type->id;
	row->offset = offset;
	row->size = size;
	return row;
}

/* The spots from @first to @end are those of one event in one type, by offset. */
static void lay_out(struct collector *c, const struct spot *first, const struct spot *end)
{
	struct names *names = &c->profile->names;
	struct candidate_type *candidate;
	struct slots slots = layout_of(first->type);

	candidate = hash_get(&c->layout.types, first->type->id, counted_event(&first->counted));
	candidate->first_row = c->profile->layout.nr;
	for (const struct slot *slot = slots.list; slot < slots.list + slots.nr; slot++) {
		struct row *row = add_row(c, first, slot->offset, slot->size);

		row->member = names_add(names, slot->name);
		row->symbol = slot->type ? names_keep(names, &slot->type->name) : NULL;
		for (const struct spot *spot = first; spot < end; spot++)
			if (slot_is_touched(slot, spot->offset, spot->size))
				tally_add(&row->tally, &spot->counted.tally);
	}
	slots_free(&slots);
}

static int by_type(const struct spot *a, const struct spot *b)
{
	return cmp_u64(counted_event(&a->counted), counted_event(&b->counted)) ?:
	       cmp_u64(a->counted.key.a, b->counted.key.a);
}

static int by_spot(const void *pa, const void *pb)
{
	const struct spot *a = pa, *b = pb;

	return by_type(a, b) ?: cmp_u64(a->offset, b->offset);
}

/* The slot is the last that starts at or before the offset. */
static size_t find_slot(const struct collector *c, const struct held *held)
{
	u32 event = c->profile->members.list[held->member].event;
	const struct candidate_type *candidate = hash_find(&c->layout.types, held->type, event);
	const struct rows *rows = &c->profile->layout;
	size_t slot = candidate->first_row;

	for (size_t i = slot; i < rows->nr; i++) {
		const struct row *row = &rows->list[i];

		if (row->id != held->type || row->event != event || row->offset > held->offset)
			break;
		if (row->member)
			slot = i;
	}
	return slot;
}

static void list_holdings(struct collector *c)
{
	const struct held *held = c->layout.held;
	struct profile *profile = c->profile;

	profile->nr_holdings = c->layout.nr_held;
	profile->holdings = ereallocarray(NULL, profile->nr_holdings, sizeof(*profile->holdings));
	for (size_t i = 0; i < profile->nr_holdings; i++)
		profile->holdings[i] = (struct holding){ held[i].member, find_slot(c, &held[i]) };
}

void layout_finish(struct collector *c)
{
	struct spot *spots = ereallocarray(NULL, c->layout.spots.hash.nr, sizeof(*spots));
	const struct spot *spot;
	size_t nr = 0;

	/* Thousands of events can do this.  A page then goes without layouts. */
	if (c->options.pictures && c->layout.spots.is_approximate) {
		free(spots);
		return;
	}
	hash_for_each(&c->layout.spots.hash, spot)
		spots[nr++] = *spot;
	sort(spots, nr, sizeof(*spots), by_spot);
	for (size_t first = 0, end = 0; first < nr; first = end) {
		while (end < nr && !by_type(&spots[first], &spots[end]))
			end++;
		lay_out(c, spots + first, spots + end);
	}
	free(spots);
	list_holdings(c);
}

void layout_free(struct collector *c)
{
	hash_free(&c->layout.spots.hash);
	hash_free(&c->layout.types);
	free(c->layout.held);
}
