/* SPDX-License-Identifier: GPL-2.0 */
/* DWARF's types as layouts, without their typedefs and qualifiers. */
#ifndef PEBSDUMP_TYPE_H
#define PEBSDUMP_TYPE_H

#include <elfutils/libdw.h>

#include "util/hash.h"
#include "util/name.h"

enum type_kind {
	TYPE_SCALAR,
	TYPE_POINTER,
	TYPE_ARRAY,
	TYPE_STRUCT,
	TYPE_UNION,
};

/* A data member or a base class.  A bit field has the bytes that it touches. */
struct part {
	const char *name;	/* NULL for a base class or an anonymous member */
	const struct type *type;
	u64 offset, size;
	bool is_bit_field;
};

/**
 * struct type - one layout
 * @kind:	what it is
 * @name:	with its namespaces, and without "struct"
 * @id:		the same for every unit's copy of the type
 * @size:	in bytes; 0 for an array of unknown length
 * @align:	what its address is certainly a multiple of
 * @element:	of an array
 * @die:	of a pointer, whose target is loaded only if it is needed
 * @parts:	of a struct or union
 * @nr_parts:	their number
 */
struct type {
	enum type_kind kind;
	struct name name;
	u64 id;
	u64 size;
	u32 align;
	const struct type *element;
	Dwarf_Die die;
	struct part *parts;
	size_t nr_parts;
};

struct type_table {
	Dwarf *dwarf;
	struct hash by_die;
	struct hash definitions;	/* by name, for types that a unit only declares */
	bool has_definitions;
};

static inline bool type_is_compound(const struct type *type)
{
	return type->kind == TYPE_STRUCT || type->kind == TYPE_UNION;
}

void type_table_init(struct type_table *table, Dwarf *dwarf);
void type_table_free(struct type_table *table);

/* These return NULL for void, for functions and for what is not defined. */
const struct type *type_of(struct type_table *table, Dwarf_Die *owner);
const struct type *type_target(struct type_table *table,
			       const struct type *pointer);

/* type_name.c */
bool die_reference(Dwarf_Die *die, unsigned int attribute, Dwarf_Die *result);
bool die_is_compound(Dwarf_Die *die);
bool die_peel(Dwarf_Die *die, Dwarf_Die *named);
char *die_type_name(Dwarf_Die *die);

#define for_each_child(child, parent)					\
	for (int end_ = dwarf_child(parent, child); !end_;		\
	     end_ = dwarf_siblingof(child, child))

#endif /* PEBSDUMP_TYPE_H */
