// SPDX-License-Identifier: GPL-2.0
/* From the DIEs of a type to its layout. */
#include "debuginfo/die.h"

#define MAX_DEPTH	64
#define MAX_SIZE	BIT_ULL(48)
#define MAX_ALIGN	4096
#define MAX_DIMENSIONS	8
#define MAX_PARTS	16384

/* One DIE gives a type for each dimension of an array, and these. */
enum {
	AS_POINTER = MAX_DIMENSIONS,
	AS_OPAQUE,
	/* The rest refer to a type that another entry owns. */
	AS_REF,		/* by the debug_ref that was asked for */
	AS_CLASS,	/* by a hash of a C++ class's name, size and line */
};

struct known_type {
	struct hash_key key;	/* its DIE, and its dimension or one of the above */
	struct type *type;	/* NULL if it is unusable, or being loaded */
};

struct parts {
	struct part *list;
	size_t nr, room;
	bool is_partial, has_variants;
};

static const struct type *load(struct dwarf_info *d, Dwarf_Die die, int depth);

void type_cache_init(struct dwarf_info *d)
{
	hash_init(&d->types, sizeof(struct known_type));
}

void type_cache_free(struct dwarf_info *d)
{
	struct known_type *known;

	hash_for_each(&d->types, known)
		if (known->type && hash_key_b(&known->key) < AS_REF)
			type_free(known->type);
	hash_free(&d->types);
}

static struct type *keep(struct dwarf_info *d, debug_ref ref, unsigned int as, struct type *type)
{
	struct known_type *known = hash_get(&d->types, ref, as);

	known->type = type;
	return type;
}

static struct type *new_type(struct dwarf_info *d, Dwarf_Die *named, unsigned int as,
			     enum type_kind kind, u64 size)
{
	struct type *type = type_new(&d->info, kind, die_type_name(d, named), size);

	return keep(d, die_ref(named), as, type);
}

/* 0 if it is not a constant. */
u64 die_array_length(Dwarf_Die *subrange, u64 first)
{
	Dwarf_Attribute attr;
	Dwarf_Word n;

	if (die_number(subrange, DW_AT_count, &n))
		return n;
	if (dwarf_attr(subrange, DW_AT_lower_bound, &attr) &&
	    !die_number(subrange, DW_AT_lower_bound, (Dwarf_Word *)&first))
		return 0;
	return die_number(subrange, DW_AT_upper_bound, &n) ? n - first + 1 : 0;
}

/* Each dimension becomes an array of the next. */
static const struct type *load_array(struct dwarf_info *d, Dwarf_Die *die, int depth)
{
	Dwarf_Word ordering = DW_ORD_row_major;
	u64 lengths[MAX_DIMENSIONS], size;
	const struct type *type;
	Dwarf_Sword first = 0;
	unsigned int nr = 0;
	Dwarf_Die child;

	/* What has a data location is a descriptor, and the elements are elsewhere. */
	if (dwarf_hasattr(die, DW_AT_data_location) || !die_reference(die, DW_AT_type, &child))
		return NULL;
	type = load(d, child, depth + 1);
	dwarf_default_lower_bound(die_language(die), &first);
	die_number(die, DW_AT_ordering, &ordering);
	for_each_child(&child, die) {
		if (nr == MAX_DIMENSIONS)
			return NULL;
		lengths[nr++] = die_array_length(&child, first);
	}
	for (unsigned int i = nr; i--;) {
		u64 length = lengths[ordering == DW_ORD_col_major ? nr - 1 - i : i];
		struct type *array;

		if (!type || !type->size || __builtin_mul_overflow(type->size, length, &size) ||
		    size > MAX_SIZE)
			return NULL;
		array = new_type(d, die, i, TYPE_ARRAY, size);
		array->element = type;
		array->align = type->align;
		type = array;
	}
	return nr ? type : NULL;
}

/* Where a bit-field starts in its struct, given its location and the size of its type. */
bool die_first_bit(Dwarf_Die *die, u64 offset, u64 type_size, u64 *first)
{
	Dwarf_Word from_top, bits = 0, unit = type_size;

	if (!die_number(die, DW_AT_bit_offset, &from_top))
		return die_number(die, DW_AT_data_bit_offset, (Dwarf_Word *)first);
	die_number(die, DW_AT_byte_size, &unit);
	die_number(die, DW_AT_bit_size, &bits);
	*first = 8 * (offset + unit) - from_top - bits;
	return true;
}

static bool place_bit_field(Dwarf_Die *die, struct part *part, u64 bits)
{
	u64 first;

	if (!die_first_bit(die, part->offset, part->type->size, &first))
		return false;
	part->offset = first / 8;
	part->size = (first % 8 + bits + 7) / 8;
	part->role = PART_BIT_FIELD;
	return true;
}

/* A part has to have a type, so one that this file does not define is sought elsewhere. */
static const struct type *load_part_type(struct dwarf_info *d, Dwarf_Die die, int depth)
{
	const struct type *type = load(d, die, depth + 1);
	const struct known_type *known = hash_find(&d->types, die_ref(&die), AS_OPAQUE);
	Dwarf_Die peeled = die, named;
	char *name;

	if (type || known)
		return type ?: known->type;
	name = die_type_name(d, &die);
	if (die_peel(&peeled, &named) && die_is_compound(&peeled) && die_is_cxx(&peeled) &&
	    dwarf_hasattr(&peeled, DW_AT_declaration) && !starts_with(name, "std::"))
		type = debuginfo_foreign_class(&d->info, name);
	free(name);
	return type ?: new_type(d, &die, AS_OPAQUE, TYPE_OPAQUE, 0);
}

/* A base whose members we cannot or do not show is called after its class: "(std::vector)". */
static const char *base_name(struct dwarf_info *d, const struct type *base)
{
	const struct name *kept;
	char *name;

	if (base->kind != TYPE_OPAQUE && !base->is_library)
		return NULL;
	name = easprintf("(%.*s)", (int)strcspn(base->name.str, "<"), base->name.str);
	kept = names_add(&d->names, name);
	free(name);
	return kept->str;
}

static bool load_part(struct dwarf_info *d, Dwarf_Die *die, struct part *part, int depth)
{
	Dwarf_Word offset = 0, bits, virtuality = DW_VIRTUALITY_none;
	Dwarf_Die type;

	if (!die_reference(die, DW_AT_type, &type))
		return false;
	part->type = load_part_type(d, type, depth);
	part->name = dwarf_diename(die);
	if (dwarf_tag(die) == DW_TAG_inheritance) {
		die_number(die, DW_AT_virtuality, &virtuality);
		part->role = virtuality ? PART_VIRTUAL_BASE : PART_BASE;
		part->name = base_name(d, part->type);
	} else if (part->role == PART_TAG) {
		part->name = "(tag)";
	} else if (!part->name && !type_is_compound(part->type)) {
		part->name = "(anonymous)";
	} else if (part->name && starts_with(part->name, "__") &&
		   die_language(die) == DW_LANG_Rust) {
		/* The fields of a tuple are numbers in the source. */
		part->name += strlen("__");
	}
	if (!virtuality && dwarf_hasattr(die, DW_AT_data_member_location) &&
	    !die_number(die, DW_AT_data_member_location, &offset))
		return false;
	part->offset = offset;
	return !die_number(die, DW_AT_bit_size, &bits) || place_bit_field(die, part, bits);
}

/* A variant part holds its tag and its variants, each of which holds its fields. */
static void load_parts(struct dwarf_info *d, struct parts *parts, Dwarf_Die *scope,
		       enum part_role role, int depth)
{
	Dwarf_Die die;

	for_each_child(&die, scope) {
		struct part part = { .role = role };
		int tag = dwarf_tag(&die);

		if (tag == DW_TAG_variant_part || tag == DW_TAG_variant) {
			parts->has_variants = true;
			if (depth < MAX_DEPTH)
				load_parts(d, parts, &die,
					   tag == DW_TAG_variant ? PART_VARIANT : PART_TAG,
					   depth + 1);
			continue;
		}
		/* A member that is only declared is static. */
		if ((tag != DW_TAG_member && tag != DW_TAG_inheritance) ||
		    dwarf_hasattr(&die, DW_AT_declaration))
			continue;
		if (parts->nr == MAX_PARTS || !load_part(d, &die, &part, depth)) {
			parts->is_partial = true;
			continue;
		}
		parts->list = egrow(parts->list, parts->nr, &parts->room, sizeof(part));
		parts->list[parts->nr++] = part;
	}
}

static bool has_prefix(const char *name, const char *const *prefixes)
{
	while (*prefixes && !starts_with(name, *prefixes))
		prefixes++;
	return *prefixes;
}

/* C has no namespaces, but its library's members have reserved names, as in pthread_mutex_t. */
static bool is_library(const char *name, int language, const struct parts *parts)
{
	static const char *const cxx[] = { "std::", "__gnu_cxx::", NULL };
	static const char *const rust[] = {
		"std::", "core::", "alloc::", "hashbrown::", "&", "*", NULL
	};
	static const char *const go[] = {
		"[]", "hash<", "bucket<", "hchan<", "runtime.", "internal/", "sync.", "sync/",
		"container/", "strings.", "bytes.", "time.", NULL
	};
	size_t nr_reserved = 0;

	if (language == DW_LANG_Rust)
		return has_prefix(name, rust);
	if (language == DW_LANG_Go)
		return has_prefix(name, go) || !strcmp(name, "string");
	for (size_t i = 0; i < parts->nr; i++)
		nr_reserved += starts_with(parts->list[i].name ?: "", "__");
	return has_prefix(name, cxx) || (nr_reserved && nr_reserved == parts->nr);
}

/* Some members of a library's types are for its users, such as those of a std::pair. */
static bool is_public(const struct part *part, int language)
{
	if (!part->name || part_is_base(part) || language == DW_LANG_Rust)
		return false;
	return language == DW_LANG_Go ? *part->name >= 'A' && *part->name <= 'Z' :
					*part->name != '_';
}

static bool first_template_argument(Dwarf_Die *die, Dwarf_Die *argument)
{
	for_each_child(argument, die)
		if (dwarf_tag(argument) == DW_TAG_template_type_parameter)
			return die_reference(argument, DW_AT_type, argument);
	return false;
}

/* These containers declare plain bytes, and only their template's argument says what of. */
static void restore_element(struct dwarf_info *d, Dwarf_Die *die, struct type *type,
			    struct parts *parts, int depth)
{
	static const char *const buffers[] = {
		"__gnu_cxx::__aligned_membuf<", "__gnu_cxx::__aligned_buffer<", NULL
	};
	const struct type *element;
	Dwarf_Die argument;

	if (starts_with(type->name.str, "alloc::raw_vec::RawVec<") &&
	    first_template_argument(die, &argument))
		type->target = die_ref(&argument);
	if (!has_prefix(type->name.str, buffers) || !parts->nr ||
	    !first_template_argument(die, &argument))
		return;
	element = load(d, argument, depth + 1);
	if (element)
		parts->list[parts->nr - 1].type = element;
}

static struct type *make_compound(struct dwarf_info *d, Dwarf_Die *die, char *name, u64 size,
				  int depth)
{
	int language = die_language(die);
	struct parts parts = {};
	struct type *type;
	Dwarf_Word align;

	load_parts(d, &parts, die, PART_MEMBER, depth);
	type = type_new(&d->info, dwarf_tag(die) == DW_TAG_union_type || parts.has_variants ?
			TYPE_UNION : TYPE_STRUCT, name, size);
	type->definition = die_ref(die);
	type->is_partial = parts.is_partial;
	type->is_library = is_library(type->name.str, language, &parts);
	if (die_number(die, DW_AT_alignment, &align) && align && align <= MAX_ALIGN)
		type->align = align & -align;
	for (size_t i = 0; type->is_library && i < parts.nr; i++)
		parts.list[i].is_internal = !is_public(&parts.list[i], language);
	restore_element(d, die, type, &parts, depth);
	type_set_parts(type, parts.list, parts.nr);
	free(parts.list);
	return type;
}

/* Every unit repeats the classes that it uses.  C++ makes them the same, so one copy will do. */
static const struct type *load_compound(struct dwarf_info *d, Dwarf_Die *die, Dwarf_Die *named,
					u64 size, int depth)
{
	const struct known_type *known = NULL;
	struct type *type;
	bool is_global;
	char *name = die_qualified_name(d, named, &is_global);
	int line = 0;
	u64 hash;

	dwarf_decl_line(die, &line);
	hash = hash_mix(hash_string(name) + size, line);
	if (is_global)
		known = hash_find(&d->types, hash, AS_CLASS);
	if (known) {
		free(name);
		return known->type;
	}
	/* This ends a type that contains itself. */
	hash_insert(&d->types, die_ref(named), 0);
	type = make_compound(d, die, name, size, depth);
	if (is_global)
		keep(d, hash, AS_CLASS, type);
	return keep(d, die_ref(named), 0, type);
}

static const struct type *load_scalar(struct dwarf_info *d, Dwarf_Die *die, Dwarf_Die *named,
				      u64 size)
{
	struct type *type = new_type(d, named, 0, TYPE_SCALAR, size);
	Dwarf_Word encoding;

	/* These are pairs, and aligned as one half is. */
	if (dwarf_tag(die) == DW_TAG_ptr_to_member_type)
		type->align = min_u64(type->align, sizeof(u64));
	else if (die_number(die, DW_AT_encoding, &encoding) && encoding == DW_ATE_complex_float)
		type->align = max_u64(type->align / 2, 1);
	return type;
}

static bool find_definition(struct dwarf_info *d, Dwarf_Die *die)
{
	char *name = die_type_name(d, die);
	bool is_found = index_definition(d, name, die_is_cxx(die), die);

	free(name);
	return is_found;
}

static const struct type *load(struct dwarf_info *d, Dwarf_Die die, int depth)
{
	const struct known_type *known;
	struct type *type;
	Dwarf_Die named;
	Dwarf_Word size;

	if (depth > MAX_DEPTH || !die_peel(&die, &named))
		return NULL;
	if (die_is_compound(&die) && dwarf_hasattr(&die, DW_AT_declaration)) {
		if (!find_definition(d, &die))
			return NULL;
		named = die;
	}
	known = hash_find(&d->types, die_ref(&named), 0);
	if (known)
		return known->type;

	switch (dwarf_tag(&die)) {
	case DW_TAG_array_type:
		hash_insert(&d->types, die_ref(&named), 0);
		return load_array(d, &die, depth);
	case DW_TAG_pointer_type:
	case DW_TAG_reference_type:
	case DW_TAG_rvalue_reference_type:
		type = new_type(d, &named, 0, TYPE_POINTER, sizeof(u64));
		type->target = die_type(&die);
		return type;
	}
	if (dwarf_aggregate_size(&die, &size) || size > MAX_SIZE)
		return NULL;
	if (die_is_compound(&die))
		return load_compound(d, &die, &named, size, depth);
	if (size)
		return load_scalar(d, &die, &named, size);
	/* Rust's () is a struct with nothing in it. */
	type = new_type(d, &named, 0, TYPE_STRUCT, 0);
	type_set_parts(type, NULL, 0);
	return type;
}

static const struct type *load_pointer_to(struct dwarf_info *d, Dwarf_Die *target)
{
	char *name = die_type_name(d, target);
	struct type *type = type_new(&d->info, TYPE_POINTER, easprintf("%s *", name), sizeof(u64));

	free(name);
	type->target = die_ref(target);
	return keep(d, die_ref(target), AS_POINTER, type);
}

const struct type *type_cache_load(struct debuginfo *info, debug_ref ref)
{
	struct dwarf_info *d = to_dwarf(info);
	const struct known_type *known = hash_find(&d->types, ref, AS_REF);
	const struct type *type = NULL;
	Dwarf_Die die;

	if (known)
		return known->type;
	if (die_by_ref(d, ref & ~REF_POINTER, &die))
		type = ref & REF_POINTER ? load_pointer_to(d, &die) : load(d, die, 0);
	return keep(d, ref, AS_REF, (struct type *)type);
}
