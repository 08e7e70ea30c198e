// SPDX-License-Identifier: GPL-2.0
#include "code/path.h"

/* Unions within unions multiply the ways down. */
#define MAX_TRIES	256

#define MAX_RIVALS	64

/* The parts of one struct or union that an access fits. */
struct fits {
	const struct part *first, *last;
	u64 mask;
	u64 left;
};

static bool walk(struct path *path, struct path_step step, struct reach reach,
		 bool at_end, unsigned int *tries);

static bool is_last(const struct type *type, const struct part *part)
{
	return type->kind == TYPE_UNION || part == &type->parts[type->nr_parts - 1];
}

static bool covers(const struct part *part, struct reach reach, bool at_end)
{
	u64 offset = reach.offset;

	if (part->role == PART_BIT_FIELD)
		return offset < part->offset + part->size &&
		       offset + (reach.size ?: 1) > part->offset;
	if ((part->role == PART_VIRTUAL_BASE && !reach.is_complete) ||
	    (part->role == PART_TAG && reach.is_pointer))
		return false;
	return offset >= part->offset &&
	       (offset - part->offset < part->size || (at_end && type_is_open_ended(part->type)));
}

static struct reach within(const struct part *part, struct reach reach)
{
	reach.offset = part->role == PART_BIT_FIELD ? 0 : reach.offset - part->offset;
	reach.is_complete = !part_is_base(part);
	return reach;
}

static bool walk_part(struct path *path, const struct type *type, const struct part *part,
		      struct reach reach, bool at_end, unsigned int *tries)
{
	at_end &= is_last(type, part);
	if (!covers(part, reach, at_end) ||
	    !walk(path, (struct path_step){ part->type, part }, within(part, reach), at_end, tries))
		return false;
	if (part->role == PART_BIT_FIELD || part->type->kind == TYPE_OPAQUE)
		path->left = part->offset + part->size - reach.offset;
	/* An enum whose field is followed holds the variant that has a pointer there. */
	return part->role != PART_VARIANT || !reach.is_pointer ||
	       path->steps[path->nr - 1].type->kind == TYPE_POINTER;
}

/* Bit fields are all touched, so they end with the last.  A union may end with its shortest. */
static bool add_fit(struct fits *fits, const struct type *type, const struct part *part, u64 left)
{
	if (!fits->first)
		*fits = (struct fits){ part, .left = left };
	if (part - fits->first >= MAX_RIVALS)
		return false;
	fits->last = part;
	fits->mask |= BIT_ULL(part - fits->first);
	fits->left = type->kind == TYPE_UNION ? min_u64(fits->left, left) :
						max_u64(fits->left, left);
	return true;
}

/*
 * Parts overlap in a union and among bit fields.  One that has just the size of
 * the access beats the others.
 */
static bool walk_compound(struct path *path, const struct type *type,
			  struct reach reach, bool at_end, unsigned int *tries)
{
	const struct part *part, *latest = NULL;
	struct fits fits[2] = {}, *best;
	unsigned int depth = path->nr;

	for (part = type->parts; part < type->parts + type->nr_parts; part++) {
		if (!covers(part, reach, at_end))
			continue;
		latest = part;
		path->nr = depth;
		if (walk_part(path, type, part, reach, at_end, tries) &&
		    !add_fit(&fits[path->is_exact], type, part, path->left))
			return false;
	}
	best = &fits[!!fits[true].first];
	if (best->mask == 1 && best->last == latest)
		return true;
	path->nr = depth;
	if (best->mask == 1)
		return walk_part(path, type, best->last, reach, at_end, tries);
	path->reach = reach;
	path->left = best->left;
	path->is_exact = fits[true].first;
	path->rivals = best->mask;
	path->first_rival = best->first;
	return best->mask;
}

static bool walk_array(struct path *path, const struct type *type, struct reach reach,
		       bool at_end, unsigned int *tries)
{
	const struct type *element = type->element;
	bool is_endless = at_end && type_is_open_ended(type);
	u64 offset = reach.offset;

	if (offset >= type->size && !is_endless)
		return false;
	reach.offset = offset % element->size;
	reach.is_complete = true;
	if (reach.stride % element->size == 0)
		reach.stride = 0;
	if (!walk(path, (struct path_step){ element }, reach, false, tries))
		return false;
	/* An array of scalars is one member. */
	if (!type_is_compound(element) && element->kind != TYPE_ARRAY)
		path->left = is_endless ? U32_MAX : type->size - offset;
	return true;
}

static bool walk(struct path *path, struct path_step step, struct reach reach,
		 bool at_end, unsigned int *tries)
{
	const struct type *type = step.type;
	u64 offset = reach.offset;

	if (path->nr == PATH_DEPTH || ++*tries > MAX_TRIES)
		return false;
	path->steps[path->nr++] = step;
	if (type_is_compound(type))
		return walk_compound(path, type, reach, at_end, tries);
	if (type->kind == TYPE_ARRAY)
		return walk_array(path, type, reach, at_end, tries);
	path->reach = reach;
	path->left = type->size - offset;
	path->rivals = 0;
	path->is_exact = !offset && reach.size && reach.size == type->size &&
			 !(step.part && step.part->role == PART_BIT_FIELD);
	if (type->kind == TYPE_OPAQUE)
		return true;
	/* One that starts with the scalar may go on: compilers merge accesses. */
	return !reach.stride && offset < type->size &&
	       (!offset || offset + reach.size <= type->size);
}

/* Fails in padding, outside the type, or if no array explains the stride. */
bool path_find(struct path *path, const struct type *type, struct reach reach)
{
	unsigned int tries = 0;

	path->nr = 0;
	if (reach.offset < 0 || !walk(path, (struct path_step){ type }, reach, true, &tries) ||
	    tries > MAX_TRIES)
		path->nr = 0;
	return path->nr;
}

/* The rest of the way, if the access of @outer is to @rival. */
bool path_find_in_rival(struct path *path, const struct path *outer, const struct part *rival)
{
	return path_find(path, rival->type, within(rival, outer->reach));
}

static bool is_same_member(const struct path *a, const struct path *b)
{
	for (unsigned int i = 0; i < a->nr && i < b->nr; i++)
		if (a->steps[i].part != b->steps[i].part)
			return false;
	return a->nr == b->nr;
}

/* Is another member than that of @here @distance further on, perhaps in the next object? */
static bool is_other_at(const struct path *here, struct reach reach, u64 distance)
{
	const struct type *type = here->steps[0].type;
	struct path there;

	reach.offset += distance;
	if (!path_find(&there, type, reach) && !reach.is_complete) {
		reach.offset %= type->size;
		path_find(&there, type, reach);
	}
	return there.nr && !is_same_member(here, &there);
}

/*
 * The displacement of b[i - 1] lies before b.  So one that is at the end of an
 * array, or in the middle of an element, may as well be meant for what follows.
 */
bool path_may_be_next(const struct type *type, struct reach reach)
{
	struct reach moved = reach;
	struct path here, before;

	if (!reach.stride || !type->size || !path_find(&here, type, reach))
		return false;
	if ((here.reach.offset && here.steps[here.nr - 1].type->kind == TYPE_SCALAR) ||
	    is_other_at(&here, reach, reach.stride))
		return true;
	/* At the start of an array, a[i] is more likely than b[i - 2]. */
	moved.offset -= reach.stride;
	if (path_find(&before, type, moved) && is_same_member(&here, &before) &&
	    is_other_at(&here, reach, 2 * reach.stride))
		return true;
	reach.stride = 0;
	return reach.steps[1] && (is_other_at(&here, reach, reach.steps[0]) ||
				  is_other_at(&here, reach, reach.steps[1]));
}

/* What the pointer at @reach in @type points to; NULL if no single pointer is there. */
const struct type *path_target(const struct type *type, struct reach reach)
{
	struct path path;

	reach.size = sizeof(u64);
	reach.is_pointer = true;
	if (!path_find(&path, type, reach) || !path.is_exact ||
	    path.steps[path.nr - 1].type->kind != TYPE_POINTER || path_may_be_next(type, reach))
		return NULL;
	for (unsigned int i = 0; i < path.nr; i++)
		if (path.steps[i].type->target)
			return type_target(path.steps[i].type);
	return NULL;
}
