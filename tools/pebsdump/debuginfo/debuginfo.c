// SPDX-License-Identifier: GPL-2.0
/* Choosing a file's provider, and the questions that take more than one provider's answer. */
#include <stdlib.h>

#include "debuginfo/debuginfo.h"
#include "symbols/kernel.h"

static void attach(struct dso *dso)
{
	const struct dso_image *image = dso->image;

	dso_load_symbols(dso);
	if (!dso_is_intact(dso))
		return;
	/* The DWARF of a module is no use unless we have linked it. */
	if (image->file.elf && (dso->kind != DSO_MODULE || elffile_is_x86_64(image->file.elf)) &&
	    (!dso_is_in_kernel(dso) || elffile_has_dwarf(dso_debug_file(dso)->elf)))
		dwarf_attach(dso);
	if (!dso->debuginfo.state && dso_is_in_kernel(dso))
		btf_attach(dso);
}

/* NULL if there is none that can be trusted. */
struct debuginfo *dso_debuginfo(struct dso *dso)
{
	if (!dso_has_image(dso))
		return NULL;
	if (unlikely(!dso->debuginfo.is_known)) {
		dso->debuginfo.is_known = true;
		attach(dso);
	}
	return dso_debug_file(dso)->is_mapped && !dso_is_intact(dso) ? NULL : dso->debuginfo.state;
}

/* The compiler's own data has no description, and to look for one reads every unit. */
static bool is_generated(const struct symbol *symbol)
{
	static const char *const prefixes[] = {
		"vtable for ", "construction vtable for ", "VTT for ", "typeinfo ",
		"guard variable for ", "DW.ref.", "CSWTCH.", "_GLOBAL_OFFSET_TABLE_",
	};

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
		if (starts_with(symbol->name.str, prefixes[i]))
			return true;
	return false;
}

struct known_global {
	struct hash_key key;	/* its address */
	const struct type *type;
};

/* The type of the variable that the code of @dso has at @vaddr, or NULL. */
const struct type *dso_global(struct dso *dso, u64 vaddr, u64 *offset)
{
	struct debuginfo *info = dso_debuginfo(dso_defining(dso, &vaddr));
	const struct symbol *symbol = info ? symtab_find(&info->dso->image->data, vaddr) : NULL;
	struct known_global *known = symbol ? hash_find(&info->globals, symbol->start, 0) : NULL;

	if (!symbol)
		return NULL;
	if (!known) {
		known = hash_insert(&info->globals, symbol->start, 0);
		if (!is_generated(symbol))
			known->type = debuginfo_type(info,
						     info->ops->find_variable(info, symbol->start));
	}
	*offset = vaddr - symbol->start;
	return known->type && *offset < known->type->size ? known->type : NULL;
}

void debuginfo_init(struct debuginfo *info, const struct debuginfo_ops *ops, struct dso *dso)
{
	*info = (struct debuginfo){ ops, dso };
	hash_init(&info->globals, sizeof(struct known_global));
}

void debuginfo_exit(struct debuginfo *info)
{
	hash_free(&info->globals);
}

/* How the symbols of a class spell it: "5Shape" for "geo::Shape<int>".  For free(). */
static char *mangled_stem(const char *name)
{
	const char *end = strchrnul(name, '<'), *start = end;

	while (start > name && start[-1] != ':')
		start--;
	return easprintf("%d%.*s", (int)(end - start), (int)(end - start), start);
}

/*
 * Compilers describe a class only beside its virtual functions or constructors,
 * which may be in a library.  Returns NULL unless the files that export such
 * symbols agree on the class.
 */
const struct type *debuginfo_foreign_class(struct debuginfo *info, const char *name)
{
	const struct type *found = NULL, *type;
	char *stem = mangled_stem(name);

	for (struct dso *dso = info->dso->dsos->list; dso; dso = dso->next) {
		struct debuginfo *other;

		if (dso == info->dso || !dso_try_open(dso) ||
		    !elffile_exports(dso->image->file.elf, stem))
			continue;
		other = dso_debuginfo(dso);
		type = other ? debuginfo_type(other, other->ops->find_class(other, name)) : NULL;
		if (type && found && type->id != found->id) {
			found = NULL;
			break;
		}
		found = found ?: type;
	}
	free(stem);
	return found;
}
