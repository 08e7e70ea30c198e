// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "debuginfo/layout.h"

/* Nested structs can multiply into any number of slots; past this they stay whole. */
#define OPEN_LIMIT	4096
#define VISIT_LIMIT	(8 * OPEN_LIMIT)

struct flattener {
	struct piece {
		struct slot slot;
		size_t number;
	} *pieces;
	size_t nr, room;
	size_t nr_visits;
	bool is_partial;	/* some data is in no piece */
};

static bool has_visible_parts(const struct type *type)
{
	for (size_t i = 0; i < type->nr_parts; i++)
		if (type->parts[i].is_internal)
			return false;
	return type->nr_parts;
}

static bool is_opened(const struct flattener *f, const struct part *part)
{
	if (!part->name)
		return type_is_compound(part->type);
	return part->type->kind == TYPE_STRUCT && has_visible_parts(part->type) &&
	       f->nr < OPEN_LIMIT;
}

static void flatten(struct flattener *f, const struct type *type, const char *prefix, u64 base,
		    bool is_complete)
{
	f->is_partial |= type->is_partial;
	for (const struct part *part = type->parts; part < type->parts + type->nr_parts; part++) {
		char *path;

		if (++f->nr_visits > VISIT_LIMIT) {
			f->is_partial = true;
			return;
		}
		if (part->role == PART_VIRTUAL_BASE && !is_complete)
			continue;
		path = easprintf("%s%s%s", prefix, *prefix && part->name ? "." : "",
				 part->name ?: "");
		if (is_opened(f, part)) {
			flatten(f, part->type, path, base + part->offset, !part_is_base(part));
			free(path);
			continue;
		}
		f->pieces = egrow(f->pieces, f->nr, &f->room, sizeof(*f->pieces));
		f->pieces[f->nr] = (struct piece){
			{ path, base + part->offset, part->size, part->type }, f->nr
		};
		f->nr++;
	}
}

static int by_offset(const void *pa, const void *pb)
{
	const struct piece *a = pa, *b = pb;

	return cmp_u64(a->slot.offset, b->slot.offset) ?: cmp_u64(a->number, b->number);
}

static void add_slot(struct slots *slots, struct slot slot)
{
	slots->list = egrow(slots->list, slots->nr, &slots->room, sizeof(slot));
	slots->list[slots->nr++] = slot;
}

static void add_gap(struct slots *slots, u64 start, u64 end, bool is_padding)
{
	struct slot gap = { NULL, start, end - start };

	if (start >= end)
		return;
	if (!is_padding)
		gap.name = estrdup("(unknown)");
	add_slot(slots, gap);
}

/* Bit fields and the parts of a union share their bytes, and so a slot. */
static void join(struct slot *slot, const struct slot *next)
{
	char *name = easprintf("%.*s|%s", NAME_LIMIT, slot->name, next->name);

	free(slot->name);
	free(next->name);
	slot->name = name;
	slot->size = max_u64(slot->size, next->offset + next->size - slot->offset);
	slot->type = NULL;
}

struct slots layout_of(const struct type *type)
{
	struct flattener f = {};
	struct slots slots = {};
	u64 reached = 0;

	flatten(&f, type, "", 0, true);
	sort(f.pieces, f.nr, sizeof(*f.pieces), by_offset);
	for (size_t i = 0; i < f.nr; i++) {
		const struct slot *slot = &f.pieces[i].slot;

		if (slot->offset < reached) {
			join(&slots.list[slots.nr - 1], slot);
		} else {
			add_gap(&slots, reached, slot->offset, !f.is_partial);
			add_slot(&slots, *slot);
		}
		reached = max_u64(reached, slot->offset + slot->size);
	}
	add_gap(&slots, reached, type->size, !f.is_partial);
	free(f.pieces);
	return slots;
}

void slots_free(struct slots *slots)
{
	for (size_t i = 0; i < slots->nr; i++)
		free(slots->list[i].name);
	free(slots->list);
}
