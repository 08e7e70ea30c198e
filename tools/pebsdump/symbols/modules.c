// SPDX-License-Identifier: GPL-2.0
/* Where a module's symbols and code come from: its file, or else the recorded boot. */
#include <stdlib.h>

#include "symbols/kernel.h"

#define PAGE	4096

/*
 * With no mapping to check it against, a symbol is as good as the list.  But
 * generated code comes and goes, and a capture that tracks it has announced it.
 */
static bool is_good_unmapped(const struct kernel *kernel, const struct symbol *symbol)
{
	const struct map *map = ranges_above(kernel->modules.maps, symbol->start);

	if (map && map->start <= symbol->start)
		return false;
	if (!(symbol->rank & MODULE_IS_GENERATED))
		return true;
	return !kernel->list_is_live && !kernel->generated.version;
}

/*
 * NULL unless kallsyms has the module where the capture does; another boot puts it
 * elsewhere, and so may loading it again.
 */
static const struct kallsyms_module *find_listed(const struct kernel *kernel,
						 const struct map *module)
{
	const struct kallsyms_module *listed =
		hash_find(&kernel->list.modules, module_key(module->dso->path.str), 0);

	return listed && !kernel->list_bias &&
	       listed->first - (module->start - module->pgoff) < PAGE ? listed : NULL;
}

/* From kallsyms.  @module may be NULL. */
const struct symbol *kernel_module_symbol(struct kernel *kernel, const struct map *module,
					  u64 addr, bool code)
{
	struct symtab *tab = code ? &kernel->list.module_code : &kernel->list.module_data;
	const struct symbol *symbol = kernel->list_bias ? NULL : symtab_find(tab, addr);
	const struct kallsyms_module *listed;

	if (!symbol)
		return NULL;
	if (!module)
		return is_good_unmapped(kernel, symbol) ? symbol : NULL;
	listed = find_listed(kernel, module);
	return listed && listed->number == symbol->rank ? symbol : NULL;
}

static struct build_id listed_build_id(const struct kernel *kernel,
				       const struct kallsyms_module *listed)
{
	char *path = easprintf(BOOT_MODULE_NOTES, listed->name);
	struct build_id id = boot_build_id(&kernel->boot, path);

	free(path);
	return id;
}

static void copy_symbols(struct symtab *to, const struct symtab *from, u32 module)
{
	for (size_t i = 0; i < from->nr + from->nr_aliases; i++) {
		const struct symbol *symbol = &from->symbols[i];

		if (symbol->rank == module)
			symtab_add(to, symbol->start, symbol->end - symbol->start,
				   symbol->name.str, 0);
	}
	symtab_sort(to);
}

/* It may have been built again, and loaded at the same address. */
static bool is_recorded_build(const struct dso *dso, const struct build_id *id)
{
	const struct build_id *recorded = dso->identity.id.size ? &dso->identity.id :
					  &dsos_listed_id(dso->dsos, dso->path.str)->id;

	return !recorded->size || !id->size || build_id_equal(recorded, id);
}

/* The first mapping of a module decides.  Its file comes first, as that may have DWARF. */
void kernel_load_module(struct kernel *kernel, const struct map *module)
{
	const struct kallsyms_module *listed = find_listed(kernel, module);
	struct dso *dso = module->dso;
	struct build_id id = {};
	struct dso_image *image;

	if (likely(dso->image))
		return;
	if (listed && kernel->has_memory)
		id = listed_build_id(kernel, listed);
	if (!is_recorded_build(dso, &id))
		listed = NULL;
	else if (id.size)
		dso->identity.id = id;
	image = dso_open(dso, NULL);
	dso_load_symbols(dso);
	if (listed && kernel->has_memory)
		image->listed = listed;
	if (image->has_symbols || !image->listed)
		return;
	image->boot = &kernel->boot;
	copy_symbols(&image->code, &kernel->list.module_code, listed->number);
	copy_symbols(&image->data, &kernel->list.module_data, listed->number);
}

/*
 * What it adds to the kernel's BTF, for free(), or NULL.  That in its file is not
 * used, as nothing shows which build of the kernel it adds to.
 */
u8 *kernel_module_btf(const struct dso *module, u64 *size)
{
	char *path;
	u8 *bytes;

	if (!module->image->listed)
		return NULL;
	path = easprintf(BOOT_BTF, module->image->listed->name);
	bytes = boot_file(&module->dsos->kernel->boot, path, size);
	free(path);
	return bytes;
}

/*
 * Whose function or variable is it that the code of @dso has at *@vaddr?  A module
 * uses the kernel's too, and *@vaddr then becomes the kernel's address.
 */
struct dso *dso_defining(struct dso *dso, u64 *vaddr)
{
	struct kernel *kernel = dso->dsos->kernel;
	struct dso_image *image = dso->image;

	if (dso->kind != DSO_MODULE || !kernel || symtab_find(&image->code, *vaddr) ||
	    symtab_find(&image->data, *vaddr))
		return dso;
	if (image->boot)
		*vaddr = kernel_vaddr(kernel, *vaddr);
	return kernel->dso;
}
