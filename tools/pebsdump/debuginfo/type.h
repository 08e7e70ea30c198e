/* SPDX-License-Identifier: GPL-2.0 */
/* Types as layouts, without their typedefs and qualifiers, whatever described them. */
#ifndef PEBSDUMP_TYPE_H
#define PEBSDUMP_TYPE_H

#include "util/hash.h"
#include "util/name.h"

/* A provider's own handle on a type or a function.  0 is none. */
typedef u64 debug_ref;

enum type_kind {
	TYPE_SCALAR,
	TYPE_POINTER,
	TYPE_ARRAY,
	TYPE_STRUCT,
	TYPE_UNION,
	TYPE_OPAQUE,	/* a part's type of which only the name is known */
};

enum part_role {
	PART_MEMBER,
	PART_BIT_FIELD,		/* has the bytes that it touches */
	PART_BASE,		/* has the bytes up to the end of its data */
	PART_VIRTUAL_BASE,	/* is at its offset only in a complete object */
	PART_TAG,		/* says which variant a Rust enum holds */
	PART_VARIANT,
};

/**
 * struct part - a data member or a base class
 * @name:	NULL if its own parts count as its owner's, as those of most bases do
 * @type:	its type
 * @offset:	in its owner
 * @size:	see enum part_role; one of an opaque type reaches to the next part
 * @role:	what it is
 * @is_internal: a standard library hides it from its users, and so do we
 */
struct part {
	const char *name;
	const struct type *type;
	u64 offset, size;
	enum part_role role;
	bool is_internal;
};

/**
 * struct type - one layout
 * @kind:	what it is
 * @name:	with its namespaces, and without "struct"
 * @id:		the same for every unit's copy of the type
 * @size:	in bytes; 0 for an array of unknown length, or an opaque type
 * @align:	what its address is a multiple of
 * @base_align:	of a class, the same as a base, when its virtual bases lie elsewhere
 * @element:	of an array
 * @owner:	the provider that made it
 * @definition:	of a struct or union, for declaration_of()
 * @target:	of a pointer, for type_target().  A container that keeps its elements
 *		behind a pointer to bytes has their real type here.
 * @parts:	of a struct, by offset, or of a union
 * @nr_parts:	their number
 * @virtual_bases: direct and inherited, in the order in which they are laid out
 * @nr_virtual_bases: their number
 * @is_library:	it belongs to a standard library
 * @is_partial:	some part could not be placed, so its gaps need not be padding
 */
struct type {
	enum type_kind kind;
	struct name name;
	u64 id;
	u64 size;
	u32 align, base_align;
	const struct type *element;
	struct debuginfo *owner;
	debug_ref definition, target;
	struct part *parts;
	size_t nr_parts;
	struct part *virtual_bases;
	size_t nr_virtual_bases;
	bool is_library, is_partial;
};

static inline bool type_is_compound(const struct type *type)
{
	return type->kind == TYPE_STRUCT || type->kind == TYPE_UNION;
}

static inline bool part_is_base(const struct part *part)
{
	return part->role == PART_BASE || part->role == PART_VIRTUAL_BASE;
}

/* NULL for void, for functions and for what is not defined. */
const struct type *type_target(const struct type *pointer);
u64 type_data_size(const struct type *type);
bool type_is_open_ended(const struct type *type);
bool type_is_called(const struct type *type, const char *wanted);
bool name_ends_with(const char *qualified, const char *wanted);

/* For providers.  A struct or union gets its parts in the order of their declaration. */
struct type *type_new(struct debuginfo *owner, enum type_kind kind, char *name, u64 size);
void type_set_parts(struct type *type, const struct part *parts, size_t nr);
void type_free(struct type *type);

#endif /* PEBSDUMP_TYPE_H */
