// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

#include "code/member.h"

/* Unions within unions multiply the ways down. */
#define MAX_TRIES	256

struct known_member {
	struct hash_key key;	/* the type's ID, and a hash of the path */
	struct member *member;
};

static bool walk(struct path *path, struct path_step step, struct reach reach,
		 bool at_end, unsigned int *tries);

/* Can an object with this as its last part be longer than its type says? */
static bool is_open_ended(const struct type *type)
{
	if (type->kind == TYPE_ARRAY)
		return type->size <= type->element->size;
	return type->kind == TYPE_STRUCT && type->nr_parts &&
	       is_open_ended(type->parts[type->nr_parts - 1].type);
}

static bool is_last(const struct type *type, const struct part *part)
{
	return type->kind == TYPE_UNION || part == &type->parts[type->nr_parts - 1];
}

static bool covers(const struct part *part, struct reach reach, bool at_end)
{
	u64 offset = reach.offset;

	if (part->is_bit_field)
		return offset < part->offset + part->size &&
		       offset + reach.size > part->offset;
	return offset >= part->offset &&
	       (offset - part->offset < part->size ||
		(at_end && is_open_ended(part->type)));
}

static bool walk_part(struct path *path, const struct type *type,
		      const struct part *part, struct reach reach, bool at_end,
		      unsigned int *tries)
{
	at_end &= is_last(type, part);
	if (!covers(part, reach, at_end))
		return false;
	reach.offset = part->is_bit_field ? 0 : reach.offset - part->offset;
	return walk(path, (struct path_step){ part->type, part }, reach, at_end, tries);
}

/*
 * Parts overlap in a union, among bit fields, and where a class reuses its
 * base's padding.  One that has just the size of the access beats the others.
 */
static bool walk_compound(struct path *path, const struct type *type,
			  struct reach reach, bool at_end, unsigned int *tries)
{
	struct { size_t nr, last; u64 mask; } fits[2] = {}, *best;
	unsigned int depth = path->nr;
	size_t latest = type->nr_parts;

	for (size_t i = 0; i < type->nr_parts; i++) {
		if (!covers(&type->parts[i], reach, at_end))
			continue;
		latest = i;
		path->nr = depth;
		if (!walk_part(path, type, &type->parts[i], reach, at_end, tries))
			continue;
		best = &fits[path->is_exact];
		best->nr++;
		best->last = i;
		best->mask |= i < 64 ? BIT_ULL(i) : 0;
	}
	best = &fits[!!fits[true].nr];
	if (best->nr == 1 && best->last == latest)
		return true;
	path->nr = depth;
	if (best->nr == 1)
		return walk_part(path, type, &type->parts[best->last], reach, at_end, tries);
	path->offset = reach.offset;
	path->is_exact = fits[true].nr;
	path->rivals = best->mask;
	return best->nr && best->last < 64;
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
	if (type->kind == TYPE_ARRAY) {
		if (offset >= type->size && !(at_end && is_open_ended(type)))
			return false;
		reach.offset = offset % type->element->size;
		if (reach.stride % type->element->size == 0)
			reach.stride = 0;
		return walk(path, (struct path_step){ type->element }, reach, false, tries);
	}
	path->offset = offset;
	path->rivals = 0;
	path->is_exact = !offset && reach.size == type->size &&
			 !(step.part && step.part->is_bit_field);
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

/* The type of the pointer that is at @reach in @type, or NULL. */
const struct type *path_pointer(const struct type *type, struct reach reach)
{
	struct path path;

	if (!path_find(&path, type, reach) || !path.is_exact)
		return NULL;
	type = path.steps[path.nr - 1].type;
	return type->kind == TYPE_POINTER ? type : NULL;
}

/* Names such as _M_start and __val are the library's, not the user's. */
bool part_is_private(const struct part *part)
{
	const char *name = part->name;

	return name && name[0] == '_' &&
	       (name[1] == '_' || (name[1] == 'M' && name[2] == '_'));
}

static void spell_rivals(FILE *text, const struct type *type, u64 rivals,
			 const char *before)
{
	for (size_t i = 0; i < type->nr_parts && i < 64; i++) {
		const struct part *part = &type->parts[i];

		if (!(rivals & BIT_ULL(i)))
			continue;
		fprintf(text, "%s%s", before, part->name ?: part->type->name.str);
		before = "|";
	}
}

/*
 * Base classes and anonymous members add nothing to the path.  It ends early at
 * the library's internals: "count", not "count._M_i".
 */
static void describe(struct member *member, const struct path_step *step,
		     const struct path_step *end, u64 rivals)
{
	const struct path_step *last = end - 1;
	unsigned int nr_indexes = 0;
	u64 offset = 0;
	size_t length;
	char *path;
	FILE *text = must(open_memstream(&path, &length));

	member->size = member->type->size;
	while (++step < end) {
		const struct part *part = step->part;

		if (part && ftell(text) && part_is_private(part))
			break;
		nr_indexes += !part;
		offset += part ? part->offset : 0;
		if (!part || !part->name)
			continue;
		for (; nr_indexes; nr_indexes--)
			fputs("[]", text);
		fprintf(text, "%s%s", ftell(text) ? "." : "", part->name);
		member->offset = offset;
		member->size = part->size;
	}
	/* A union with a name of its own needs no more. */
	if (step == end && rivals &&
	    !(ftell(text) && last->type->kind == TYPE_UNION &&
	      (!last->part || last->part->name))) {
		const struct part *first = &last->type->parts[__builtin_ctzll(rivals)];

		for (; nr_indexes; nr_indexes--)
			fputs("[]", text);
		spell_rivals(text, last->type, rivals, ftell(text) ? "." : "");
		member->offset = offset + first->offset;
		member->size = first->size;
	}
	fclose(text);
	member->path = name_of(must(path));
	member->id = hash_mix(hash_string(member->type->name.str) + member->offset,
			      hash_string(path));
}

static void list_holders(struct member *member, const struct path_step *first,
			 const struct path_step *end, u64 rivals)
{
	u64 offset = rivals ? end[-1].type->parts[__builtin_ctzll(rivals)].offset : 0;

	member->holders = ereallocarray(NULL, end - first, sizeof(*member->holders));
	while (end-- > first) {
		if (type_is_compound(end->type))
			member->holders[member->nr_holders++] =
				(struct holder){ end->type, offset };
		offset += end->part ? end->part->offset : 0;
	}
}

void member_table_init(struct hash *members)
{
	hash_init(members, sizeof(struct known_member));
}

const struct member *member_table_get(struct hash *members, const struct path *path)
{
	const struct path_step *first = path->steps, *end = first + path->nr;
	struct known_member *known;
	u64 hash = path->rivals;

	while (first->type->kind == TYPE_ARRAY)
		first++;
	for (const struct path_step *step = first + 1; step < end; step++)
		hash = hash_mix(hash, step->part ? step->part - step[-1].type->parts + 2 : 1);
	known = hash_get(members, first->type->id, hash >> 1);
	if (!known->member) {
		known->member = ezalloc(sizeof(*known->member));
		known->member->type = first->type;
		describe(known->member, first, end, path->rivals);
		list_holders(known->member, first, end, path->rivals);
	}
	return known->member;
}

void member_table_free(struct hash *members)
{
	struct known_member *known;

	hash_for_each(members, known) {
		free((char *)known->member->path.str);
		free(known->member->holders);
		free(known->member);
	}
	hash_free(members);
}
