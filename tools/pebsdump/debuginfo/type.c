// SPDX-License-Identifier: GPL-2.0
/* Making a type out of what a provider knows, and working out what it leaves unsaid. */
#include <stdlib.h>

#include "debuginfo/debuginfo.h"

#define MAX_ALIGN		16
#define MAX_VIRTUAL_BASES	64
#define VPTR_SIZE		8

const struct type *type_target(const struct type *pointer)
{
	return debuginfo_type(pointer->owner, pointer->target);
}

/* "Order" is taken for "book::Order" and "main.Order" too. */
bool name_ends_with(const char *qualified, const char *wanted)
{
	size_t whole = strlen(qualified);
	const char *tail = qualified + whole - min_u64(strlen(wanted), whole);

	return !strcmp(tail, wanted) && (tail == qualified || strchr(":./", tail[-1]));
}

/* By its own name, or by that of a typedef. */
bool type_is_called(const struct type *type, const char *wanted)
{
	return name_ends_with(type->name.str, wanted) ||
	       type->owner->ops->has_typedef(type->owner, type, wanted);
}

/* It takes over @name. */
struct type *type_new(struct debuginfo *owner, enum type_kind kind, char *name, u64 size)
{
	struct type *type = emalloc(sizeof(*type));

	*type = (struct type){
		.kind = kind,
		.name = name_of(name),
		.id = hash_mix(hash_string(name), size),
		.size = size,
		.align = 1,
		.base_align = 1,
		.owner = owner,
	};
	if (size && !type_is_compound(type))
		type->align = min_u64(size & -size, MAX_ALIGN);
	return type;
}

void type_free(struct type *type)
{
	free((char *)type->name.str);
	free(type->parts);
	free(type->virtual_bases);
	free(type);
}

static u64 align_up(u64 n, u64 align)
{
	return (n + align - 1) / align * align;
}

/* Where its own data ends.  A class that derives from it may use the rest. */
u64 type_data_size(const struct type *type)
{
	u64 end = 0;

	for (size_t i = 0; i < type->nr_parts; i++)
		if (type->parts[i].role != PART_VIRTUAL_BASE)
			end = max_u64(end, type->parts[i].offset + type->parts[i].size);
	return end;
}

/* Can an object with this as its last part be longer than its type says? */
bool type_is_open_ended(const struct type *type)
{
	if (type->kind == TYPE_ARRAY)
		return type->size <= type->element->size;
	return type->kind == TYPE_STRUCT && type->nr_parts &&
	       type_is_open_ended(type->parts[type->nr_parts - 1].type);
}

/* Without @with_virtual_bases, those that it inherits through another base are left out too. */
static u32 parts_align(const struct type *type, bool with_virtual_bases)
{
	u32 align = 1;

	for (size_t i = 0; i < type->nr_parts; i++) {
		const struct part *part = &type->parts[i];

		if (part->role == PART_VIRTUAL_BASE && !with_virtual_bases)
			continue;
		if (part->role == PART_BASE && !with_virtual_bases)
			align = max_u64(align, part->type->base_align);
		else if (part->role != PART_BIT_FIELD)
			align = max_u64(align, part->type->align);
	}
	return align;
}

/* Does it begin with the pointer to a table of virtual functions? */
static bool is_dynamic(const struct type *type)
{
	const struct part *first = type->parts;

	if (!type->nr_parts)
		return false;
	return part_is_base(first) ? is_dynamic(first->type) :
				     first->name && starts_with(first->name, "_vptr");
}

/* A base that is plain old data keeps its padding to itself, and DWARF does not say which is. */
static u64 most_size(const struct part *part)
{
	return part_is_base(part) && !is_dynamic(part->type) && !part->type->nr_virtual_bases ?
	       part->type->size : part->size;
}

static void add_virtual_base(struct type *type, const struct part *base)
{
	for (size_t i = 0; i < type->nr_virtual_bases; i++) {
		if (type->virtual_bases[i].type->id == base->type->id) {
			type->virtual_bases[i].size = min_u64(type->virtual_bases[i].size,
							      base->size);
			return;
		}
	}
	if (type->nr_virtual_bases == MAX_VIRTUAL_BASES) {
		type->is_partial = true;
		return;
	}
	type->virtual_bases = ereallocarray(type->virtual_bases, type->nr_virtual_bases + 1,
					    sizeof(*base));
	type->virtual_bases[type->nr_virtual_bases++] = *base;
}

/*
 * A class with no table pointer of its own shares that of its first virtual base
 * that has nothing else.  That base then takes no room among the others.  One that
 * another base shares already is taken only if there is no other.
 */
static void share_vptr(struct type *type)
{
	struct part *shared = NULL;

	for (size_t i = 0; i < type->nr_parts; i++)
		if (!type->parts[i].offset)
			return;
	for (size_t i = 0; i < type->nr_virtual_bases; i++) {
		struct part *base = &type->virtual_bases[i];

		if (type_data_size(base->type) == VPTR_SIZE && is_dynamic(base->type) &&
		    (!shared || (base->size && !shared->size)))
			shared = base;
	}
	if (!shared)
		return;
	type->parts[type->nr_parts] = *shared;
	type->parts[type->nr_parts].size = VPTR_SIZE;
	type->parts[type->nr_parts++].role = PART_BASE;
	shared->size = 0;
}

/*
 * Debug information finds a virtual base only through a live object.  But the
 * Itanium C++ ABI puts them after the class's own data, one after the other.  We
 * lay them out both as tightly and as loosely as it allows, and place those on
 * which the two agree, provided that the class's size bears that out.
 */
static void place_virtual_bases(struct type *type)
{
	u64 tight = type_data_size(type), loose = tight, align = type->align;
	size_t nr_own = type->nr_parts;
	bool has_opaque = false;

	for (size_t i = 0; i < nr_own; i++) {
		loose = max_u64(loose, type->parts[i].offset + most_size(&type->parts[i]));
		has_opaque |= type->parts[i].type->kind == TYPE_OPAQUE;
	}
	for (size_t i = 0; i < type->nr_virtual_bases; i++) {
		struct part base = type->virtual_bases[i];

		has_opaque |= base.type->kind == TYPE_OPAQUE;
		if (!base.size)
			continue;
		base.offset = align_up(tight, base.type->base_align);
		loose = align_up(loose, base.type->base_align);
		if (base.offset == loose)
			type->parts[type->nr_parts++] = base;
		else
			type->is_partial = true;
		tight = base.offset + base.size;
		loose += most_size(&base);
		align = max_u64(align, base.type->align);
	}
	align = max_u64(align, parts_align(type, true));
	if (has_opaque || type->size < tight || type->size > align_up(loose, align)) {
		type->nr_parts = nr_own;
		type->is_partial = true;
	}
}

/* Stable, as parts may share an offset, and quick when they are in order already. */
static void sort_parts(struct type *type)
{
	for (size_t i = 1; type->kind == TYPE_STRUCT && i < type->nr_parts; i++) {
		struct part part = type->parts[i];
		size_t to = i;

		for (; to && type->parts[to - 1].offset > part.offset; to--)
			type->parts[to] = type->parts[to - 1];
		type->parts[to] = part;
	}
}

/* Virtual bases that are not placed may lie after the last part, so that one gets a byte. */
static void size_opaque_parts(struct type *type)
{
	u64 end = type->nr_virtual_bases ? 0 : type->size;

	for (size_t i = type->nr_parts; i--;) {
		struct part *part = &type->parts[i];

		if (i + 1 < type->nr_parts && type->kind == TYPE_STRUCT)
			end = part[1].offset;
		if (part->type->kind == TYPE_OPAQUE && part->role != PART_BIT_FIELD)
			part->size = end >= part->offset ? end - part->offset : 1;
	}
}

static void add_part(struct type *type, struct part part)
{
	const struct type *own = part.type;

	if (part.role != PART_BIT_FIELD)
		part.size = part_is_base(&part) && !own->is_partial ? type_data_size(own) :
								      own->size;
	if (part.role == PART_VIRTUAL_BASE)
		add_virtual_base(type, &part);
	if (part_is_base(&part)) {
		for (size_t i = 0; i < own->nr_virtual_bases; i++)
			add_virtual_base(type, &own->virtual_bases[i]);
		if (own->is_partial && own->nr_virtual_bases)
			part.size = type_data_size(own);
		type->is_partial |= own->is_partial;
	}
	/* An empty class has no data, so the byte that it may take is padding. */
	if (part.role == PART_VIRTUAL_BASE ||
	    (type_is_compound(own) && !own->nr_parts && !own->is_partial))
		return;
	if (part.offset > type->size || part.size > type->size - part.offset)
		type->is_partial = true;
	else
		type->parts[type->nr_parts++] = part;
}

/* @type->align is what the source asked for, if it did. */
void type_set_parts(struct type *type, const struct part *parts, size_t nr)
{
	u32 asked = type->align;

	type->parts = ereallocarray(NULL, nr + MAX_VIRTUAL_BASES, sizeof(*parts));
	for (size_t i = 0; i < nr; i++)
		add_part(type, parts[i]);
	share_vptr(type);
	sort_parts(type);
	size_opaque_parts(type);
	if (type->nr_virtual_bases)
		place_virtual_bases(type);
	type->parts = ereallocarray(type->parts, type->nr_parts + 1, sizeof(*parts));

	type->align = max_u64(type->align, parts_align(type, true));
	for (size_t i = 0; i < type->nr_parts; i++) {
		const struct part *part = &type->parts[i];

		type->id = hash_mix(type->id + part->offset,
				    hash_string(part->name ?: "") + part->type->id);
		/* It is packed. */
		if (part->role != PART_BIT_FIELD && (part->offset | type->size) % part->type->align)
			type->align = 1;
	}
	type->base_align = type->align;
	if (type->nr_virtual_bases && asked <= parts_align(type, true))
		type->base_align = parts_align(type, false);
}
