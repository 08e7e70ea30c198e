// SPDX-License-Identifier: GPL-2.0
#include "advice/neighbours.h"
#include "advice/survey.h"
#include "heap/site.h"

static const struct part *part_at(const struct type *type, u64 offset)
{
	for (const struct part *part = type->parts; part < type->parts + type->nr_parts; part++)
		if (offset - part->offset < part->size ||
		    (offset >= part->offset && !part->size && part->type->kind == TYPE_ARRAY))
			return part;
	return NULL;
}

/* Can an access to @to be @distance after one to @from, in the same object? */
static bool is_same_object(const struct part *from, const struct part *to, s64 distance)
{
	s64 between = to->offset - from->offset;

	return (!from->size || distance > between - (s64)from->size) &&
	       (!to->size || distance < between + (s64)to->size);
}

/*
 * Goes from the outermost struct that has @known inwards, until the two accesses
 * part.  @other may have no type, as in a library's lock: then its address tells.
 */
static struct neighbours within_type(const struct use *known, const struct use *other, s64 distance)
{
	struct neighbours found = { BYTES };

	for (size_t i = known->member->nr_holders; i--;) {
		const struct holder *holder = &known->member->holders[i];
		const struct type *type = holder->type;
		const struct holder *twin = holder_in(other->member, type);
		const struct part *own = part_at(type, holder->offset);
		const struct part *next = part_at(type, twin ? twin->offset :
								holder->offset + distance);

		if (!own || !next || !is_same_object(own, next, distance)) {
			if (twin && !(type->is_library && found.kind == ELEMENTS))
				found = (struct neighbours){ OBJECTS, type };
			break;
		}
		if (type->is_library && found.type)
			break;
		if (own != next)
			return (struct neighbours){ MEMBERS, type, { own, next } };
		found = (struct neighbours){
			own->type->kind == TYPE_ARRAY || own->type->is_library ? ELEMENTS : BYTES,
			type, { own }
		};
	}
	return found;
}

static bool is_in_struct(const struct use *use)
{
	return use->member && use->member->nr_holders;
}

struct neighbours neighbours_of(const struct shared_line *line, const struct placements *placements)
{
	const struct use *a = line->needless.writer, *b = line->needless.other;
	const struct symbol *variable = placements->list[a->placement].symbol;
	const struct symbol *other = placements->list[b->placement].symbol;

	if (variable && other && variable != other)
		return (struct neighbours){ VARIABLES };
	if (a->site && b->site && a->site->id != b->site->id &&
	    !(a->member && b->member && a->member->type->id == b->member->type->id))
		return (struct neighbours){ BYTES };
	if (!is_in_struct(a) ||
	    (is_in_struct(b) && b->member->type->size > a->member->type->size)) {
		a = line->needless.other;
		b = line->needless.writer;
	}
	/* Processes can have a line at different addresses, but not at another place in a page. */
	if (is_in_struct(a))
		return within_type(a, b, (s64)(b->addr % LINE_PAIR) - (s64)(a->addr % LINE_PAIR));
	return (struct neighbours){ a->member && a->member == b->member ? ELEMENTS : BYTES };
}
