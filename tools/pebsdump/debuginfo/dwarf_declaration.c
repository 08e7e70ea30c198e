// SPDX-License-Identifier: GPL-2.0
/* From the DIEs of a struct to its declaration. */
#include "debuginfo/die.h"

#define MAX_MEMBERS	1024
#define MAX_ALIGN	4096

/* Of one struct, at any depth.  Damaged DWARF can have cycles. */
#define MAX_DIES	65536

struct reader_state {
	struct dwarf_info *d;
	struct declaration *result;
	size_t room;
	unsigned int nr_dies;
	u64 padded_start;	/* where the bases end if they keep their padding */
};

/* One that is only declared is static. */
static bool is_data_member(Dwarf_Die *die)
{
	return dwarf_tag(die) == DW_TAG_member && !dwarf_hasattr(die, DW_AT_declaration);
}

static u32 asked_align(Dwarf_Die *die)
{
	Dwarf_Word align;

	return die_number(die, DW_AT_alignment, &align) && align <= MAX_ALIGN ? align & -align : 0;
}

/* What struct type does not know: the alignment of typedefs, vectors and atomics within. */
static u32 hidden_align(struct reader_state *r, Dwarf_Die *owner, int depth)
{
	Dwarf_Die type, child;
	Dwarf_Word size;
	u32 align;

	if (depth == DEPTH_LIMIT || ++r->nr_dies > MAX_DIES ||
	    !die_reference(owner, DW_AT_type, &type))
		return 1;
	die_reference(&type, DW_AT_signature, &type);
	align = asked_align(&type) ?: 1;
	switch (dwarf_tag(&type)) {
	case DW_TAG_pointer_type:
	case DW_TAG_reference_type:
	case DW_TAG_rvalue_reference_type:
	case DW_TAG_ptr_to_member_type:
		return align;
	}
	if ((dwarf_hasattr(&type, DW_AT_GNU_vector) || dwarf_tag(&type) == DW_TAG_atomic_type) &&
	    !dwarf_aggregate_size(&type, &size) && size == (size & -size) &&
	    size <= (dwarf_tag(&type) == DW_TAG_atomic_type ? 16 : CACHE_LINE))
		align = max_u64(align, size);
	if (!die_is_compound(&type))
		return max_u64(align, hidden_align(r, &type, depth + 1));
	for_each_child(&child, &type)
		if (is_data_member(&child) || dwarf_tag(&child) == DW_TAG_inheritance)
			align = max_u64(max_u64(align, asked_align(&child)),
					hidden_align(r, &child, depth + 1));
	return align;
}

static const char *access_of(Dwarf_Die *die, Dwarf_Die *owner)
{
	Dwarf_Word access = dwarf_tag(owner) == DW_TAG_class_type ? DW_ACCESS_private :
								    DW_ACCESS_public;

	die_number(die, DW_AT_accessibility, &access);
	return access == DW_ACCESS_private ? "private" :
	       access == DW_ACCESS_protected ? "protected" : "public";
}

static void add_inner_names(struct words *names, const struct type *type)
{
	for (size_t i = 0; i < type->nr_parts; i++)
		if (type->parts[i].name)
			words_add(names, estrdup(type->parts[i].name));
		else if (names->nr < MAX_MEMBERS)
			add_inner_names(names, type->parts[i].type);
}

static bool read_member(struct reader_state *r, Dwarf_Die *die, Dwarf_Die *owner,
			const struct type *type, u64 offset)
{
	struct declaration *result = r->result;
	struct data_member *member;
	Dwarf_Word width = 0;
	int line = 0;

	result->members = egrow(result->members, result->nr_members, &r->room, sizeof(*member));
	member = &result->members[result->nr_members++];
	die_number(die, DW_AT_bit_size, &width);
	dwarf_decl_line(die, &line);
	*member = (struct data_member){
		.text = die_declarator(r->d, die),
		.access = access_of(die, owner),
		.type = type,
		.first_bit = 8 * offset,
		.width = width,
		.align = max_u64(type->align, hidden_align(r, die, 0)),
		.line = line,
		.is_anonymous = !dwarf_diename(die),
	};
	if (asked_align(die) > member->align)
		member->asked_align = asked_align(die);
	if (member->is_anonymous)
		add_inner_names(&member->names, type);
	else
		words_add(&member->names, estrdup(dwarf_diename(die)));
	return member->text && member->names.nr && width <= 8 * type->size &&
	       result->nr_members <= MAX_MEMBERS &&
	       (!width || die_first_bit(die, offset, type->size, &member->first_bit));
}

/* Bases and the pointer to the virtual functions come first, whatever the order of the rest. */
static void read_base(struct reader_state *r, Dwarf_Die *die, Dwarf_Die *owner,
		      const struct type *type, u64 offset)
{
	struct declaration *result = r->result;
	char *head = result->head;

	result->least_align = max_u64(max_u64(result->least_align, type->align),
				      hidden_align(r, die, 0));
	if (!type_is_compound(type) || type->nr_parts) {
		r->padded_start = max_u64(r->padded_start, offset + type->size);
		result->start = max_u64(result->start,
					offset + (type_data_size(type) ?: type->size));
	}
	if (dwarf_tag(die) != DW_TAG_inheritance)
		return;
	result->head = easprintf("%s%s %s %s", head, strstr(head, " : ") ? "," : " :",
				 access_of(die, owner), type->name.str);
	free(head);
}

static bool read_parts(struct reader_state *r, Dwarf_Die *owner)
{
	Dwarf_Die die;

	for_each_child(&die, owner) {
		const struct type *type;
		Dwarf_Word offset = 0;

		if (!is_data_member(&die) && dwarf_tag(&die) != DW_TAG_inheritance)
			continue;
		type = debuginfo_type(&r->d->info, die_type(&die));
		if (!type || type->is_partial)
			return false;
		die_number(&die, DW_AT_data_member_location, &offset);
		if (dwarf_tag(&die) == DW_TAG_inheritance ||
		    starts_with(dwarf_diename(&die) ?: "", "_vptr"))
			read_base(r, &die, owner, type, offset);
		else if (!read_member(r, &die, owner, type, offset))
			return false;
	}
	return r->nr_dies <= MAX_DIES;
}

/* How many members does @other start with that have the names and types of the first here? */
static size_t common_members(const struct declaration *declaration, struct dwarf_info *d,
			     Dwarf_Die *other)
{
	const struct data_member *member = declaration->members;
	const struct type *type;
	Dwarf_Die die;

	for_each_child(&die, other) {
		if (!is_data_member(&die))
			continue;
		if (member == declaration->members + declaration->nr_members ||
		    strcmp(dwarf_diename(&die) ?: "", member->names.list[0]))
			break;
		type = debuginfo_type(&d->info, die_type(&die));
		if (!type || type->id != member->type->id)
			break;
		member++;
	}
	/* A header is short.  What goes on for longer is a struct that is merely alike. */
	if (member > declaration->members &&
	    data_member_offset(member - 1) + member[-1].type->size >= CACHE_LINE)
		return 0;
	return member - declaration->members;
}

/* Structs of C that start with the same members may be read through each other. */
static size_t common_header(const struct declaration *declaration, struct dwarf_info *d,
			    Dwarf_Die *own)
{
	Dwarf_Die unit, other;
	size_t most = 0;

	if (!dwarf_diecu(own, &unit, NULL, NULL))
		return 0;
	for_each_child(&other, &unit)
		if (dwarf_tag(&other) == DW_TAG_structure_type && other.addr != own->addr)
			most = max_u64(most, common_members(declaration, d, &other));
	return most;
}

/*
 * Members may use the padding at the end of a base unless it is plain old data,
 * which DWARF does not say.  If the first one does not show it, that one stays.
 */
static void settle_start(struct declaration *result, u64 padded_start)
{
	u64 first = data_member_offset(result->members);

	if (first < padded_start || result->start == padded_start)
		return;
	result->start = first;
	result->nr_leading = 1;
}

static void settle_align(struct declaration *result, u32 asked)
{
	result->align = result->least_align;
	for (size_t i = 0; i < result->nr_members; i++)
		result->align = max_u64(result->align,
					result->members[i].asked_align ?: result->members[i].align);
	result->asks_align = asked > result->align;
	if (result->asks_align) {
		result->align = asked;
		result->least_align = asked;
	}
}

bool declaration_read(struct debuginfo *info, struct declaration *result)
{
	struct reader_state r = { to_dwarf(info), result };
	Dwarf_Die die;
	int language;

	if (!die_by_ref(r.d, result->type->definition, &die) || !die_keyword(&die))
		return false;
	language = die_language(&die);
	result->is_cxx = die_is_cxx(&die);
	if (!result->is_cxx && language != DW_LANG_C89 && language != DW_LANG_C &&
	    language != DW_LANG_C99 && language != DW_LANG_C11)
		return false;
	result->is_typedef = !dwarf_diename(&die);
	result->head = easprintf("%s%s%s", die_keyword(&die), result->is_typedef ? "" : " ",
				 dwarf_diename(&die) ?: "");
	result->least_align = 1;
	if (!read_parts(&r, &die) || !result->nr_members)
		return false;
	settle_start(result, r.padded_start);
	settle_align(result, asked_align(&die));
	if (!result->is_cxx)
		result->nr_leading = common_header(result, r.d, &die);
	return true;
}
