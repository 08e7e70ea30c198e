// SPDX-License-Identifier: GPL-2.0
/* From a type of BTF to its layout.  Names are spelled as they are for DWARF. */
#include <stdlib.h>

#include "debuginfo/btf.h"

/* Damaged BTF can have cycles. */
#define MAX_DEPTH	64
#define MAX_SPELLED	16
#define MAX_SIZE	BIT_ULL(48)

struct known_type {
	struct hash_key key;	/* the ID that names it */
	struct type *type;	/* NULL if it is unusable, or being loaded */
};

void btf_types_init(struct btf_info *b)
{
	hash_init(&b->types, sizeof(struct known_type));
}

void btf_types_free(struct btf_info *b)
{
	struct known_type *known;

	hash_for_each(&b->types, known)
		if (known->type)
			type_free(known->type);
	hash_free(&b->types);
}

static bool has_tag(const struct btf_type *t)
{
	return btf_is_composite(t) || btf_is_any_enum(t);
}

/*
 * Move @id past typedefs and qualifiers; returns NULL for void.  @named gets the ID
 * that names the type: its own, or that of the typedef of an anonymous one.
 */
const struct btf_type *btf_peel(const struct btf_info *b, u32 *id, u32 *named)
{
	*named = 0;
	for (int depth = 0; *id && depth < MAX_DEPTH; depth++) {
		const struct btf_type *t = btf__type_by_id(b->btf, *id);

		if (!t)
			break;
		if (!btf_is_mod(t) && !btf_is_typedef(t)) {
			if (!*named || t->name_off || !has_tag(t))
				*named = *id;
			return t;
		}
		if (btf_is_typedef(t))
			*named = *id;
		*id = t->type;
	}
	return NULL;
}

/* For free(). */
static char *spell(const struct btf_info *b, u32 id, int depth)
{
	u32 named;
	const struct btf_type *t = depth < MAX_SPELLED ? btf_peel(b, &id, &named) : NULL;
	char *inner, *name;
	const char *own;

	if (!t)
		return estrdup("void");
	if (btf_is_func_proto(t))
		return estrdup("(function)");
	if (!btf_is_ptr(t) && !btf_is_array(t)) {
		own = btf_name(b, btf__type_by_id(b->btf, named)->name_off);
		return estrndup(*own ? own : "(anonymous)", NAME_LIMIT);
	}
	inner = spell(b, btf_is_ptr(t) ? t->type : btf_array(t)->type, depth + 1);
	name = easprintf("%s%s", inner, btf_is_array(t) ? "[]" : strchr(inner, '*') ? "*" : " *");
	free(inner);
	return name;
}

static const struct type *load(struct btf_info *b, u32 id, int depth);

static struct type *make_array(struct btf_info *b, const struct btf_type *t, u32 id, int depth)
{
	const struct type *element = load(b, btf_array(t)->type, depth + 1);
	struct type *array;
	u64 size;

	if (!element || !element->size ||
	    __builtin_mul_overflow(element->size, btf_array(t)->nelems, &size) || size > MAX_SIZE)
		return NULL;
	array = type_new(&b->info, TYPE_ARRAY, spell(b, id, 0), size);
	array->element = element;
	array->align = element->align;
	return array;
}

/* Unless its struct has the flag for it, a bit-field has its width in its own type. */
static bool place_part(const struct btf_info *b, const struct btf_type *t, u32 index,
		       struct part *part)
{
	u64 first = btf_member_bit_offset(t, index), bits = btf_member_bitfield_size(t, index);
	u32 id = btf_members(t)[index].type, named;
	const struct btf_type *own = btf_peel(b, &id, &named);

	if (!btf_kflag(t) && btf_is_int(own) && btf_int_bits(own) != 8 * own->size) {
		first += btf_int_offset(own);
		bits = btf_int_bits(own);
	}
	part->offset = first / 8;
	if (bits) {
		part->size = (first % 8 + bits + 7) / 8;
		part->role = PART_BIT_FIELD;
	}
	return bits || !(first % 8);
}

static struct type *make_compound(struct btf_info *b, const struct btf_type *t, u32 id, int depth)
{
	struct type *type = type_new(&b->info, btf_is_union(t) ? TYPE_UNION : TYPE_STRUCT,
				     spell(b, id, 0), t->size);
	struct part *parts = ereallocarray(NULL, btf_vlen(t) + 1, sizeof(*parts));
	size_t nr = 0;

	for (u32 i = 0; i < btf_vlen(t); i++) {
		const struct btf_member *member = &btf_members(t)[i];
		struct part part = { btf_name(b, member->name_off) };

		part.type = load(b, member->type, depth + 1);
		if (!part.type || !place_part(b, t, i, &part)) {
			type->is_partial = true;
			continue;
		}
		if (!*part.name)
			part.name = type_is_compound(part.type) ? NULL : "(anonymous)";
		parts[nr++] = part;
	}
	type->definition = id;
	type_set_parts(type, parts, nr);
	free(parts);
	return type;
}

static struct type *make(struct btf_info *b, const struct btf_type *t, u32 id, int depth)
{
	struct type *type;

	if (btf_is_composite(t))
		return make_compound(b, t, id, depth);
	if (btf_is_array(t))
		return make_array(b, t, id, depth);
	if (btf_is_ptr(t)) {
		type = type_new(&b->info, TYPE_POINTER, spell(b, id, 0), sizeof(u64));
		type->target = t->type;
		return type;
	}
	if ((btf_is_int(t) || btf_is_any_enum(t) || btf_is_float(t)) && t->size)
		return type_new(&b->info, TYPE_SCALAR, spell(b, id, 0), t->size);
	return NULL;
}

static const struct type *load(struct btf_info *b, u32 id, int depth)
{
	u32 named;
	const struct btf_type *t = depth < MAX_DEPTH ? btf_peel(b, &id, &named) : NULL;
	struct known_type *known = t ? hash_find(&b->types, named, 0) : NULL;
	struct type *type;

	if (!t || known)
		return known ? known->type : NULL;
	hash_insert(&b->types, named, 0);
	type = make(b, t, named, depth);
	known = hash_find(&b->types, named, 0);
	known->type = type;
	return type;
}

const struct type *btf_types_load(struct debuginfo *info, debug_ref ref)
{
	return load(to_btf(info), ref, 0);
}

bool btf_has_typedef(struct debuginfo *info, const struct type *type, const char *name)
{
	int id = btf__find_by_name_kind(to_btf(info)->btf, name, BTF_KIND_TYPEDEF);
	const struct type *meaning = id > 0 ? load(to_btf(info), id, 0) : NULL;

	return meaning && meaning->id == type->id;
}
