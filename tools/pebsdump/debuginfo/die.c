// SPDX-License-Identifier: GPL-2.0
/* Reading a DIE's attributes, following a type's DIEs, and spelling its name. */
#include "debuginfo/die.h"

/* Damaged DWARF can have cycles. */
#define MAX_DEPTH	16

bool die_by_ref(struct dwarf_info *d, debug_ref ref, Dwarf_Die *die)
{
	return dwarf_die_addr_die(d->dwarf, (void *)(uintptr_t)ref, die);
}

bool die_reference(Dwarf_Die *die, unsigned int attribute, Dwarf_Die *result)
{
	Dwarf_Attribute attr;

	return dwarf_formref_die(dwarf_attr_integrate(die, attribute, &attr),
				 result);
}

bool die_number(Dwarf_Die *die, unsigned int attribute, Dwarf_Word *value)
{
	Dwarf_Attribute attr;

	return !dwarf_formudata(dwarf_attr_integrate(die, attribute, &attr), value);
}

const char *die_string(Dwarf_Die *die, unsigned int attribute)
{
	Dwarf_Attribute attr;

	return dwarf_formstring(dwarf_attr_integrate(die, attribute, &attr));
}

/* The type that @die has, returns or points to; 0 for void. */
debug_ref die_type(Dwarf_Die *die)
{
	Dwarf_Die type;

	return die_reference(die, DW_AT_type, &type) ? die_ref(&type) : 0;
}

/* Negative if its unit does not say, as those that dwz makes do not. */
int die_language(Dwarf_Die *die)
{
	Dwarf_Die unit;

	return dwarf_srclang(dwarf_diecu(die, &unit, NULL, NULL));
}

bool die_is_cxx(Dwarf_Die *die)
{
	int language = die_language(die);

	return language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_03 ||
	       language == DW_LANG_C_plus_plus_11 || language == DW_LANG_C_plus_plus_14 ||
	       dwarf_tag(die) == DW_TAG_class_type;
}

bool die_is_compound(Dwarf_Die *die)
{
	int tag = dwarf_tag(die);

	return tag == DW_TAG_structure_type || tag == DW_TAG_class_type ||
	       tag == DW_TAG_union_type;
}

/*
 * Move @die past typedefs and qualifiers; returns false for void.  @named gets
 * the DIE that names the type: itself, or the typedef of an anonymous one.
 */
bool die_peel(Dwarf_Die *die, Dwarf_Die *named)
{
	bool has_typedef = false;

	for (int depth = 0; depth < MAX_DEPTH; depth++) {
		switch (dwarf_tag(die)) {
		case DW_TAG_typedef:
			*named = *die;
			has_typedef = true;
			break;
		case DW_TAG_const_type:
		case DW_TAG_volatile_type:
		case DW_TAG_restrict_type:
		case DW_TAG_atomic_type:
			break;
		default:
			if (die_reference(die, DW_AT_signature, die))
				continue;
			if (!has_typedef || dwarf_diename(die) ||
			    !(die_is_compound(die) ||
			      dwarf_tag(die) == DW_TAG_enumeration_type))
				*named = *die;
			return true;
		}
		if (!die_reference(die, DW_AT_type, die))
			return false;
	}
	return false;
}

/* Replace @scope with its child that is or contains the DIE at @offset. */
static bool descend(Dwarf_Die *scope, Dwarf_Off offset)
{
	Dwarf_Die child, parent = *scope;
	bool found = false;

	for_each_child(&child, &parent) {
		if (dwarf_dieoffset(&child) > offset)
			break;
		*scope = child;
		found = true;
	}
	return found;
}

/* DIEs do not point to their parents, so this searches from the unit down. */
char *die_qualified_name(Dwarf_Die *die)
{
	const char *own = dwarf_diename(die) ?: "(anonymous)";
	char *prefix = estrdup(""), *name;
	Dwarf_Die scope, declared = *die;
	int language;

	die_reference(die, DW_AT_specification, &declared);
	language = dwarf_srclang(dwarf_diecu(&declared, &scope, NULL, NULL));
	while (language != DW_LANG_C89 && language != DW_LANG_C99 &&
	       language != DW_LANG_C11 && language != DW_LANG_Go &&
	       descend(&scope, dwarf_dieoffset(&declared)) &&
	       scope.addr != declared.addr) {
		if (!dwarf_diename(&scope) ||
		    !(die_is_compound(&scope) || dwarf_tag(&scope) == DW_TAG_namespace))
			continue;
		name = easprintf("%s%s::", prefix, dwarf_diename(&scope));
		free(prefix);
		prefix = name;
	}
	name = easprintf("%s%s", prefix, own);
	free(prefix);
	return name;
}

static char *spell(Dwarf_Die die, int depth)
{
	char *inner, *name;
	Dwarf_Die named;
	const char *suffix;

	if (depth > MAX_DEPTH || !die_peel(&die, &named))
		return estrdup("void");
	switch (dwarf_tag(&die)) {
	case DW_TAG_pointer_type:
	case DW_TAG_reference_type:
	case DW_TAG_rvalue_reference_type:
		suffix = "*";
		break;
	case DW_TAG_array_type:
		suffix = "[]";
		break;
	case DW_TAG_subroutine_type:
		return estrdup("(function)");
	case DW_TAG_base_type:
		return estrdup(dwarf_diename(&die) ?: "(anonymous)");
	default:
		return die_qualified_name(&named);
	}
	inner = die_reference(&die, DW_AT_type, &die) ? spell(die, depth + 1) :
							estrdup("void");
	name = easprintf("%s%s%s", inner,
			 *suffix == '*' && !strchr(inner, '*') ? " " : "", suffix);
	free(inner);
	return name;
}

/* The caller frees the name. */
char *die_type_name(Dwarf_Die *die)
{
	return spell(*die, 0);
}
