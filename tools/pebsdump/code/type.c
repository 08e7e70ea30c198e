// SPDX-License-Identifier: GPL-2.0
#include <dwarf.h>
#include <stdlib.h>

#include "code/type.h"

#define MAX_DEPTH	64
#define MAX_SIZE	BIT_ULL(48)
#define MAX_ALIGN	8

struct known_type {
	struct hash_key key;	/* its DIE, and which dimension of an array */
	struct type *type;	/* NULL if it is unusable, or being loaded */
};

struct definition {
	struct hash_key key;	/* of its qualified name */
	Dwarf_Die die;
	bool is_ambiguous;
};

static const struct type *load(struct type_table *table, Dwarf_Die die,
			       int depth);

void type_table_init(struct type_table *table, Dwarf *dwarf)
{
	*table = (struct type_table){ .dwarf = dwarf };
	hash_init(&table->by_die, sizeof(struct known_type));
	hash_init(&table->definitions, sizeof(struct definition));
}

void type_table_free(struct type_table *table)
{
	struct known_type *known;

	hash_for_each(&table->by_die, known) {
		if (!known->type)
			continue;
		free((char *)known->type->name.str);
		free(known->type->parts);
		free(known->type);
	}
	hash_free(&table->by_die);
	hash_free(&table->definitions);
}

static bool number(Dwarf_Die *die, unsigned int attribute, Dwarf_Word *value)
{
	Dwarf_Attribute attr;

	return !dwarf_formudata(dwarf_attr_integrate(die, attribute, &attr), value);
}

/* Copies of one definition come from one line of the source. */
static bool same_definition(Dwarf_Die *a, Dwarf_Die *b)
{
	int line_a = 0, line_b = 0;

	dwarf_decl_line(a, &line_a);
	dwarf_decl_line(b, &line_b);
	return line_a == line_b && dwarf_bytesize(a) == dwarf_bytesize(b);
}

static void index_definitions(struct type_table *table, Dwarf_Die *scope,
			      const char *prefix, int depth)
{
	struct definition *definition;
	Dwarf_Die die;

	for_each_child(&die, scope) {
		bool is_namespace = dwarf_tag(&die) == DW_TAG_namespace;
		char *name;

		if (!(is_namespace || die_is_compound(&die)) ||
		    dwarf_hasattr(&die, DW_AT_declaration) || !dwarf_diename(&die))
			continue;
		name = easprintf("%s%s%s", prefix, dwarf_diename(&die),
				 is_namespace ? "::" : "");
		if (!is_namespace) {
			definition = hash_get(&table->definitions, hash_string(name), 0);
			if (!definition->die.addr)
				definition->die = die;
			definition->is_ambiguous |= !same_definition(&definition->die, &die);
		} else if (depth < MAX_DEPTH) {
			index_definitions(table, &die, name, depth + 1);
		}
		free(name);
	}
}

/* Replace a declaration with the definition, if the file has just one. */
static bool find_definition(struct type_table *table, Dwarf_Die *die)
{
	char *name = die_type_name(die);
	struct definition *definition;
	Dwarf_CU *cu = NULL;
	Dwarf_Die unit;

	while (!table->has_definitions &&
	       !dwarf_get_units(table->dwarf, cu, &cu, NULL, NULL, &unit, NULL))
		index_definitions(table, &unit, "", 0);
	table->has_definitions = true;
	definition = hash_find(&table->definitions, hash_string(name), 0);
	free(name);
	if (!definition || definition->is_ambiguous)
		return false;
	*die = definition->die;
	return true;
}

static struct type *new_type(struct type_table *table, Dwarf_Die *named,
			     unsigned int dimension, enum type_kind kind, u64 size)
{
	struct known_type *known = hash_get(&table->by_die, (u64)named->addr, dimension);
	struct type *type = ezalloc(sizeof(*type));

	type->kind = kind;
	type->name = name_of(die_type_name(named));
	type->size = size;
	type->align = size && size < MAX_ALIGN ? size & -size : MAX_ALIGN;
	type->id = hash_mix(hash_string(type->name.str), size);
	known->type = type;
	return type;
}

static u64 array_length(Dwarf_Die *subrange)
{
	Dwarf_Word n;

	if (number(subrange, DW_AT_count, &n))
		return n;
	return number(subrange, DW_AT_upper_bound, &n) ? n + 1 : 0;
}

/* Each dimension becomes an array of the next. */
static const struct type *load_array(struct type_table *table, Dwarf_Die *die,
				     int depth)
{
	const struct type *type;
	u64 lengths[8], size;
	unsigned int nr = 0;
	Dwarf_Die child;

	if (!die_reference(die, DW_AT_type, &child))
		return NULL;
	type = load(table, child, depth + 1);
	for_each_child(&child, die) {
		if (nr == ARRAY_SIZE(lengths))
			return NULL;
		lengths[nr++] = array_length(&child);
	}
	if (!nr)
		return NULL;
	while (nr--) {
		struct type *array;

		if (!type || !type->size ||
		    __builtin_mul_overflow(type->size, lengths[nr], &size) ||
		    size > MAX_SIZE)
			return NULL;
		array = new_type(table, die, nr, TYPE_ARRAY, size);
		array->element = type;
		array->align = type->align;
		type = array;
	}
	return type;
}

static bool place_bit_field(Dwarf_Die *die, struct part *part, u64 bits)
{
	Dwarf_Word first, from_top, unit = part->size;

	if (number(die, DW_AT_bit_offset, &from_top)) {
		number(die, DW_AT_byte_size, &unit);
		first = 8 * (part->offset + unit) - from_top - bits;
	} else if (!number(die, DW_AT_data_bit_offset, &first)) {
		return false;
	}
	part->offset = first / 8;
	part->size = (first % 8 + bits + 7) / 8;
	part->is_bit_field = true;
	return true;
}

/* A virtual base has no fixed offset, and is left out like any such part. */
static bool load_part(struct type_table *table, Dwarf_Die *die,
		      struct part *part, int depth)
{
	Dwarf_Word offset = 0, bits;
	Dwarf_Die type;

	if ((dwarf_tag(die) != DW_TAG_member && dwarf_tag(die) != DW_TAG_inheritance) ||
	    dwarf_hasattr(die, DW_AT_declaration) ||
	    (dwarf_hasattr(die, DW_AT_data_member_location) &&
	     !number(die, DW_AT_data_member_location, &offset)) ||
	    !die_reference(die, DW_AT_type, &type))
		return false;
	*part = (struct part){ dwarf_diename(die), load(table, type, depth + 1), offset };
	if (!part->type || (type_is_compound(part->type) && !part->type->nr_parts))
		return false;
	part->size = part->type->size;
	return !number(die, DW_AT_bit_size, &bits) || place_bit_field(die, part, bits);
}

static const struct type *load_compound(struct type_table *table, Dwarf_Die *die,
					Dwarf_Die *named, u64 size, int depth)
{
	struct part *parts = NULL, part;
	size_t nr = 0, room = 0;
	bool is_packed = false;
	struct type *type;
	Dwarf_Die child;

	for_each_child(&child, die) {
		if (!load_part(table, &child, &part, depth) || part.offset > size ||
		    part.size > size - part.offset)
			continue;
		parts = egrow(parts, nr, &room, sizeof(*parts));
		parts[nr++] = part;
	}
	type = new_type(table, named, 0, dwarf_tag(die) == DW_TAG_union_type ?
			TYPE_UNION : TYPE_STRUCT, size);
	type->parts = parts;
	type->nr_parts = nr;
	type->align = 1;
	for (size_t i = 0; i < nr; i++) {
		u32 align = parts[i].is_bit_field ? 1 : parts[i].type->align;

		type->id = hash_mix(type->id + parts[i].offset,
				    hash_string(parts[i].name ?: "") + parts[i].type->id);
		type->align = max_u64(type->align, align);
		is_packed |= (parts[i].offset | size) % align;
	}
	if (is_packed)
		type->align = 1;
	return type;
}

static const struct type *load(struct type_table *table, Dwarf_Die die, int depth)
{
	struct known_type *known;
	struct type *type;
	Dwarf_Die named;
	Dwarf_Word size;

	if (depth > MAX_DEPTH || !die_peel(&die, &named))
		return NULL;
	if (die_is_compound(&die) && dwarf_hasattr(&die, DW_AT_declaration)) {
		if (!find_definition(table, &die))
			return NULL;
		named = die;
	}
	known = hash_find(&table->by_die, (u64)named.addr, 0);
	if (known)
		return known->type;
	hash_insert(&table->by_die, (u64)named.addr, 0);

	switch (dwarf_tag(&die)) {
	case DW_TAG_array_type:
		return load_array(table, &die, depth);
	case DW_TAG_pointer_type:
	case DW_TAG_reference_type:
	case DW_TAG_rvalue_reference_type:
		type = new_type(table, &named, 0, TYPE_POINTER, sizeof(u64));
		type->die = die;
		return type;
	}
	if (dwarf_aggregate_size(&die, &size) || size > MAX_SIZE)
		return NULL;
	if (die_is_compound(&die))
		return load_compound(table, &die, &named, size, depth);
	return size ? new_type(table, &named, 0, TYPE_SCALAR, size) : NULL;
}

/* The type of a variable, or the one that a function returns. */
const struct type *type_of(struct type_table *table, Dwarf_Die *owner)
{
	Dwarf_Die die;

	return die_reference(owner, DW_AT_type, &die) ? load(table, die, 0) : NULL;
}

const struct type *type_target(struct type_table *table,
			       const struct type *pointer)
{
	Dwarf_Die die = pointer->die;

	return pointer->kind == TYPE_POINTER ? type_of(table, &die) : NULL;
}
