// SPDX-License-Identifier: GPL-2.0
/*
 * Types laid out, each with the samples that touched it wherever it was embedded:
 * the one that --type names or, for a page, those of the costliest members.
 */
#include "code/member.h"
#include "debuginfo/layout.h"
#include "tables/table.h"

#define LINE_SIZE	64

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
	struct slots slots;		/* once it is laid out */
};

/* A row of the members, and where it is in a type. */
struct listed_member {
	u32 row, event;
	const struct holder *holder;
};

struct layouts {
	struct counts spots;
	struct hash types;
	size_t nr_slots;		/* in the types of one event so far */
	struct listed_member *listed;
	size_t nr_listed, room;
};

static const struct column columns[] = {
	{ "type", "Type", KIND_NAME },
	{ "cache_line", "Cache line", KIND_DEC },
	{ "last_cache_line", "to", KIND_DEC },
	{ "member_offset", "Offset", KIND_DEC },
	{ "size", "Size", KIND_DEC },
	{ "hole", "Hole", KIND_BOOL },
	{ "member", "Member", KIND_NAME },
	{ "member_type", "Of type", KIND_NAME },
	{}
};

static void init(struct builder *b)
{
	struct layouts *layouts = b->state;

	counts_init(&layouts->spots, sizeof(struct spot), COUNTS_LIMIT(17));
	hash_init(&layouts->types, sizeof(struct candidate_type));
}

static void add_spot(struct layouts *layouts, u32 event, const struct holder *holder,
		     const struct tally *tally)
{
	u32 place = hash_mix(holder->offset, holder->size) >> 32;
	struct spot *spot = counts_get(&layouts->spots, holder->type->id, event_key(event, place));

	spot->type = holder->type;
	spot->offset = holder->offset;
	spot->size = holder->size;
	tally_add(&spot->counted.tally, tally);
}

/* Members of the same name can lie in different types, so this goes by the pointer. */
static bool member_key(const struct builder *b, const struct subject *subject, struct hash_key *key)
{
	*key = (struct hash_key){ (uintptr_t)subject->member };
	return subject->member && b->options->type;
}

static void add_named_type(struct builder *b)
{
	const struct counted *entry;

	hash_for_each(&b->entries.hash, entry) {
		const struct member *member = (const void *)(uintptr_t)entry->key.a;

		for (size_t i = 0; i < member->nr_holders; i++)
			if (type_is_called(member->holders[i].type, b->options->type))
				add_spot(b->state, counted_event(entry), &member->holders[i],
					 &entry->tally);
	}
	if (b->entries.is_approximate)
		profile_note_forgotten(b->profile, b->type->key, "Layouts");
}

/* Types are taken, the hottest first, while they fit in their event's share of the rows. */
static bool admit(struct builder *b, u32 event, const struct type *type)
{
	struct layouts *layouts = b->state;
	struct candidate_type *candidate = hash_get(&layouts->types, type->id, event);
	struct slots slots;

	if (candidate->is_judged)
		return candidate->is_admitted;
	slots = layout_of(type);
	candidate->is_judged = true;
	candidate->is_admitted = slots.nr && layouts->nr_slots + slots.nr <= b->nr_rows;
	if (candidate->is_admitted)
		layouts->nr_slots += slots.nr;
	slots_free(&slots);
	return candidate->is_admitted;
}

static void add_listed_member(struct builder *b, const struct builder *members, size_t number)
{
	const struct row *row = &members->rows->list[number];
	const struct member *member = member_of_row(members, row);
	struct layouts *layouts = b->state;

	if (number && row[-1].event != row->event)
		layouts->nr_slots = 0;
	for (size_t i = member->nr_holders; i--;) {
		const struct holder *holder = &member->holders[i];

		/* The rest are the member's own internals, such as those of a std::atomic. */
		if (i + 1 < member->nr_holders && holder->type->size <= member->size)
			break;
		if (!admit(b, row->event, holder->type))
			continue;
		add_spot(layouts, row->event, holder, &row->tally);
		layouts->listed = egrow(layouts->listed, layouts->nr_listed, &layouts->room,
					sizeof(*layouts->listed));
		layouts->listed[layouts->nr_listed++] =
			(struct listed_member){ number, row->event, holder };
	}
}

/* Lines are counted as if the object began one. */
static void describe_slot(struct builder *b, const struct type *type, const struct slot *slot)
{
	u64 first = slot->offset / LINE_SIZE;
	u64 last = (slot->offset + slot->size - !!slot->size) / LINE_SIZE;

	row_set_name(b, "type", &type->name);
	row_set(b, "cache_line", first);
	row_set_if(b, "last_cache_line", last != first, last);
	row_set(b, "member_offset", slot->offset);
	row_set(b, "size", slot->size);
	row_set_if(b, "hole", !slot->name, true);
	table_set_string(&b->rows->cells, "member", slot->name);
	row_set_name(b, "member_type", slot->type ? &slot->type->name : NULL);
}

/* The spots from @first to @end are those of one event in one type. */
static void lay_out(struct builder *b, const struct spot *first, const struct spot *end)
{
	struct layouts *layouts = b->state;
	u32 event = counted_event(&first->counted);
	struct candidate_type *candidate = hash_get(&layouts->types, first->type->id, event);

	candidate->first_row = b->rows->nr;
	candidate->slots = layout_of(first->type);
	for (size_t i = 0; i < candidate->slots.nr; i++) {
		const struct slot *slot = &candidate->slots.list[i];
		struct row *row = builder_add_row(b, event, NULL);

		describe_slot(b, first->type, slot);
		for (const struct spot *spot = first; spot < end; spot++)
			if (slot_is_touched(slot, spot->offset, spot->size))
				tally_add(&row->tally, &spot->counted.tally);
	}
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

static void list_contents(const struct layouts *layouts, struct profile *profile)
{
	size_t room = 0;

	for (size_t i = 0; i < layouts->nr_listed; i++) {
		const struct listed_member *listed = &layouts->listed[i];
		const struct holder *holder = listed->holder;
		const struct candidate_type *type = hash_find(&layouts->types, holder->type->id,
							      listed->event);

		for (size_t slot = 0; slot < type->slots.nr; slot++) {
			if (!slot_is_touched(&type->slots.list[slot], holder->offset, holder->size))
				continue;
			profile->contents = egrow(profile->contents, profile->nr_contents, &room,
						  sizeof(*profile->contents));
			profile->contents[profile->nr_contents++] =
				(struct slot_content){ listed->row, type->first_row + slot };
		}
	}
}

static void finish(struct builder *b)
{
	const struct builder *members = builder_of(b, TABLE_members);
	struct layouts *layouts = b->state;
	const struct spot *spot;
	struct spot *spots;
	size_t nr = 0;

	add_named_type(b);
	for (size_t i = 0; !b->options->type && i < members->rows->nr; i++)
		add_listed_member(b, members, i);
	/* Thousands of events can do this.  A page then goes without layouts. */
	if (!b->options->type && layouts->spots.is_approximate)
		return;

	spots = ereallocarray(NULL, layouts->spots.hash.nr, sizeof(*spots));
	hash_for_each(&layouts->spots.hash, spot)
		spots[nr++] = *spot;
	sort(spots, nr, sizeof(*spots), by_spot);
	for (size_t first = 0, end = 0; first < nr; first = end) {
		while (end < nr && !by_type(&spots[first], &spots[end]))
			end++;
		lay_out(b, spots + first, spots + end);
	}
	free(spots);
	list_contents(layouts, b->profile);
}

static void free_layouts(struct builder *b)
{
	struct layouts *layouts = b->state;
	struct candidate_type *type;

	hash_for_each(&layouts->types, type)
		slots_free(&type->slots);
	hash_free(&layouts->types);
	hash_free(&layouts->spots.hash);
	free(layouts->listed);
}

const struct table_type layout_table = {
	.key = "layout",
	.title = "Layout",
	.columns = columns,
	.shape = TABLE_TALLIED,
	.purposes = FOR_LAYOUT | FOR_HTML,
	.shown_for = FOR_LAYOUT,
	.fields = FIELDS_TYPE,
	.row_key = member_key,
	.limit = COUNTS_LIMIT(19),
	.state_size = sizeof(struct layouts),
	.init = init,
	.add_group = builder_count,
	.finish = finish,
	.free = free_layouts,
};
