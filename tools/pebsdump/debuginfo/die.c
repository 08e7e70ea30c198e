// SPDX-License-Identifier: GPL-2.0
/* Reading a DIE's attributes, and following a type's DIEs. */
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

/*
 * An attribute that says where something is.  Go writes an expression as a block,
 * which libdw refuses from DWARF 4 on; but a short one has the same bytes either way.
 */
bool die_location(Dwarf_Die *die, unsigned int attribute, Dwarf_Attribute *attr)
{
	Dwarf_Block block;

	if (!dwarf_attr(die, attribute, attr))
		return false;
	if (attr->form == DW_FORM_block1 && !dwarf_formblock(attr, &block) && block.length < 0x80)
		attr->form = DW_FORM_exprloc;
	return true;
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
