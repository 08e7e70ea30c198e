// SPDX-License-Identifier: GPL-2.0
/* Spelling the name of a type. */
#include "debuginfo/die.h"

/* Damaged DWARF can have cycles. */
#define MAX_DEPTH	16

/*
 * DIEs do not point to their parents, so a search for one's namespaces goes from
 * the unit down.  A scope can have thousands of children, so it keeps a list of them.
 */
struct known_scope {
	struct hash_key key;	/* where its DIE is */
	void **children;	/* where theirs are, in order */
	size_t nr, room;
};

void scopes_init(struct dwarf_info *d)
{
	hash_init(&d->scopes, sizeof(struct known_scope));
}

void scopes_free(struct dwarf_info *d)
{
	struct known_scope *known;

	hash_for_each(&d->scopes, known)
		free(known->children);
	hash_free(&d->scopes);
}

static const struct known_scope *list_children(struct dwarf_info *d, Dwarf_Die *scope)
{
	struct known_scope *known = hash_find(&d->scopes, die_ref(scope), 0);
	Dwarf_Die child;

	if (known)
		return known;
	known = hash_insert(&d->scopes, die_ref(scope), 0);
	for_each_child(&child, scope) {
		known->children = egrow(known->children, known->nr, &known->room, sizeof(void *));
		known->children[known->nr++] = child.addr;
	}
	return known;
}

/* Replace @scope with its child that is or contains @die. */
static bool descend(struct dwarf_info *d, Dwarf_Die *scope, const Dwarf_Die *die)
{
	const struct known_scope *known = list_children(d, scope);
	size_t low = 0, high = known->nr;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (known->children[middle] <= die->addr)
			low = middle + 1;
		else
			high = middle;
	}
	return low && die_by_ref(d, (uintptr_t)known->children[low - 1], scope);
}

/*
 * With its namespaces and classes, for free().  @is_global, if not NULL, says
 * whether that name means the same in every unit.
 */
char *die_qualified_name(struct dwarf_info *d, Dwarf_Die *die, bool *is_global)
{
	const char *own = dwarf_diename(die);
	char *prefix = estrdup(""), *name;
	Dwarf_Die scope, declared = *die;
	bool is_local = !own, has_scopes;
	int language;

	die_reference(die, DW_AT_specification, &declared);
	language = die_language(&declared);
	has_scopes = language != DW_LANG_C89 && language != DW_LANG_C99 &&
		     language != DW_LANG_C11 && language != DW_LANG_Go &&
		     dwarf_diecu(&declared, &scope, NULL, NULL);
	while (has_scopes && descend(d, &scope, &declared) && scope.addr != declared.addr) {
		if (!dwarf_diename(&scope) ||
		    !(die_is_compound(&scope) || dwarf_tag(&scope) == DW_TAG_namespace)) {
			is_local = true;
			continue;
		}
		name = easprintf("%s%s::", prefix, dwarf_diename(&scope));
		free(prefix);
		prefix = name;
	}
	if (is_global)
		*is_global = !is_local && die_is_cxx(&declared);
	name = easprintf("%s%s", prefix, own ?: "(anonymous)");
	free(prefix);
	return name;
}

static char *spell(struct dwarf_info *d, Dwarf_Die die, int depth)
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
		return die_qualified_name(d, &named, NULL);
	}
	inner = die_reference(&die, DW_AT_type, &die) ? spell(d, die, depth + 1) :
							estrdup("void");
	name = easprintf("%s%s%s", inner,
			 *suffix == '*' && !strchr(inner, '*') ? " " : "", suffix);
	free(inner);
	return name;
}

/* The caller frees the name. */
char *die_type_name(struct dwarf_info *d, Dwarf_Die *die)
{
	return spell(d, *die, 0);
}
