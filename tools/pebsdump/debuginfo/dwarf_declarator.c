// SPDX-License-Identifier: GPL-2.0
/* Spelling a declaration as a compiler takes it, with its typedefs and qualifiers. */
#include "debuginfo/die.h"

/* Damaged DWARF can have cycles. */
#define MAX_TYPES	512

struct speller {
	struct dwarf_info *d;
	unsigned int nr_types;
	bool failed;
};

static char *declare(struct speller *s, Dwarf_Die *owner, char *inner);

/* Frees both. */
static char *join(char *left, const char *between, char *right)
{
	char *text = easprintf("%s%s%s", left, *left && *right ? between : "", right);

	free(left);
	free(right);
	return text;
}

static char *surround(const char *before, char *inner, const char *after)
{
	char *text = easprintf("%s%s%s", before, inner, after);

	free(inner);
	return text;
}

static bool is_pointer(int tag)
{
	return tag == DW_TAG_pointer_type || tag == DW_TAG_reference_type ||
	       tag == DW_TAG_rvalue_reference_type;
}

static const char *qualifier_of(int tag)
{
	return tag == DW_TAG_const_type ? "const" : tag == DW_TAG_volatile_type ? "volatile" :
	       tag == DW_TAG_restrict_type ? "__restrict" :
	       tag == DW_TAG_atomic_type ? "_Atomic" : NULL;
}

/* The tag of @owner's type, whatever its qualifiers. */
static int unqualified_tag(Dwarf_Die *owner)
{
	Dwarf_Die type = *owner;

	for (int depth = 0; depth < DEPTH_LIMIT && die_reference(&type, DW_AT_type, &type); depth++)
		if (!qualifier_of(dwarf_tag(&type)))
			return dwarf_tag(&type);
	return DW_TAG_unspecified_type;
}

const char *die_keyword(Dwarf_Die *die)
{
	int tag = dwarf_tag(die);

	return tag == DW_TAG_structure_type ? "struct" : tag == DW_TAG_class_type ? "class" :
	       tag == DW_TAG_union_type ? "union" : tag == DW_TAG_enumeration_type ? "enum" : NULL;
}

static char *declare_member(struct speller *s, Dwarf_Die *member)
{
	char *text = declare(s, member, estrdup(dwarf_diename(member) ?: ""));
	Dwarf_Word width;

	if (die_number(member, DW_AT_bit_size, &width))
		text = join(text, " : ", easprintf("%llu", (u64)width));
	return text;
}

/* A type without a name can only be spelled by its definition. */
static char *define(struct speller *s, Dwarf_Die *type)
{
	char *text = easprintf("%s {", die_keyword(type));
	Dwarf_Attribute attr;
	Dwarf_Sword value = 0;
	Dwarf_Die child;

	for_each_child(&child, type) {
		if (dwarf_tag(&child) == DW_TAG_member) {
			text = join(text, " ", surround("", declare_member(s, &child), ";"));
		} else if (dwarf_tag(&child) == DW_TAG_enumerator) {
			/* Compilers use a signed form only for what is negative. */
			if (dwarf_attr(&child, DW_AT_const_value, &attr) &&
			    attr.form == DW_FORM_sdata)
				dwarf_formsdata(&attr, &value);
			else
				die_number(&child, DW_AT_const_value, (Dwarf_Word *)&value);
			text = join(text, " ", easprintf("%s = %lld,", dwarf_diename(&child) ?: "",
							 (s64)value));
		}
	}
	return surround("", text, " }");
}

static char *name_type(struct speller *s, Dwarf_Die *type)
{
	const char *keyword = die_keyword(type), *name = dwarf_diename(type);
	int size = dwarf_bytesize(type);
	Dwarf_Word encoding;

	s->failed |= !name && !keyword;
	if (!name)
		return keyword ? define(s, type) : estrdup("");
	/* gcc calls it "complex float", which takes a header, and clang just "complex". */
	if (die_number(type, DW_AT_encoding, &encoding) && encoding == DW_ATE_complex_float)
		return easprintf("_Complex %s",
				 starts_with(name, "complex ") ? strchr(name, ' ') + 1 :
				 size == 8 ? "float" : size == 16 ? "double" : "long double");
	if (die_is_cxx(type))
		return die_qualified_name(s->d, type, NULL);
	return join(estrdup(keyword ?: ""), " ", estrdup(name));
}

static char *dimensions_of(Dwarf_Die *array)
{
	char *text = estrdup("");
	Dwarf_Die child;

	for_each_child(&child, array) {
		u64 length = die_array_length(&child, 0);

		text = join(text, "", length || dwarf_hasattr(&child, DW_AT_count) ?
				      easprintf("[%llu]", length) : estrdup("[]"));
	}
	return text;
}

static char *parameters_of(struct speller *s, Dwarf_Die *function)
{
	char *text = estrdup("");
	Dwarf_Die child;

	for_each_child(&child, function)
		if (dwarf_tag(&child) == DW_TAG_formal_parameter)
			text = join(text, ", ", declare(s, &child, estrdup("")));
		else if (*text)
			text = join(text, ", ", estrdup("..."));
	return surround("(", text,
			!*text && dwarf_hasattr(function, DW_AT_prototyped) ? "void)" : ")");
}

/* Wraps @inner, which it takes over, in the type of @owner: C is read from the inside out. */
static char *declare(struct speller *s, Dwarf_Die *owner, char *inner)
{
	const char *qualifier;
	Dwarf_Die type;
	int tag, next;

	s->failed |= ++s->nr_types > MAX_TYPES;
	if (s->failed || !die_reference(owner, DW_AT_type, &type))
		return join(estrdup("void"), " ", inner);
	die_reference(&type, DW_AT_signature, &type);
	tag = dwarf_tag(&type);
	qualifier = qualifier_of(tag);
	next = unqualified_tag(&type);
	if (qualifier && is_pointer(next))
		return declare(s, &type, join(estrdup(qualifier), " ", inner));
	if (qualifier) {
		inner = declare(s, &type, inner);
		/* gcc qualifies both an array and its elements. */
		return next == DW_TAG_array_type && starts_with(inner, qualifier) ? inner :
		       join(estrdup(qualifier), " ", inner);
	}
	if (is_pointer(tag)) {
		inner = surround(tag == DW_TAG_pointer_type ? "*" :
				 tag == DW_TAG_reference_type ? "&" : "&&", inner, "");
		if (next == DW_TAG_array_type || next == DW_TAG_subroutine_type)
			inner = surround("(", inner, ")");
		return declare(s, &type, inner);
	}
	s->failed |= dwarf_hasattr(&type, DW_AT_GNU_vector);
	if (tag == DW_TAG_array_type)
		return declare(s, &type, join(inner, "", dimensions_of(&type)));
	if (tag == DW_TAG_subroutine_type)
		return declare(s, &type, join(inner, "", parameters_of(s, &type)));
	return join(name_type(s, &type), " ", inner);
}

/* For free(); NULL if it cannot be spelled. */
char *die_declarator(struct dwarf_info *d, Dwarf_Die *member)
{
	struct speller speller = { d };
	char *text = declare_member(&speller, member);

	if (!speller.failed)
		return text;
	free(text);
	return NULL;
}
