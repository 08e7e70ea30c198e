// SPDX-License-Identifier: GPL-2.0
#include <sys/utsname.h>

#include "symbols/kernel.h"
#include "symbols/locate.h"
#include "util/file.h"

#define PAGE	4096

/* Where distributions put the image: a path, the release, and the rest of the path. */
static const char *const vmlinux_places[][2] = {
	{ "/usr/lib/debug/boot/vmlinux-", "" },
	{ "/usr/lib/debug/boot/vmlinux-", ".debug" },
	{ "/usr/lib/debug/lib/modules/", "/vmlinux" },
	{ "/usr/lib/debug/usr/lib/modules/", "/vmlinux" },
	{ "/lib/modules/", "/build/vmlinux" },
	{ "/boot/vmlinux-", "" },
};

void kernel_init(struct kernel *kernel, struct dsos *dsos)
{
	*kernel = (struct kernel){
		.dso = dsos_get(dsos, KERNEL_PATH, DSO_KERNEL, NULL),
		.memory = dsos_get(dsos, "[kernel]", DSO_MEMORY, NULL),
	};
	dso_open(kernel->dso, NULL)->has_symbols = true;
}

static struct anchor anchor_of(const struct kernel *kernel)
{
	return (struct anchor){ .name = kernel->anchor_name ?: "_text" };
}

/* The kernel is loaded at a random address, so symbols are no use without the anchor. */
static bool place_symbols(struct kernel *kernel, const struct anchor *anchor)
{
	struct dso_image *image = kernel->dso->image;

	if (image->code.nr && (anchor->addr || !kernel->anchor_addr)) {
		kernel->bias = kernel->anchor_addr ? kernel->anchor_addr - anchor->addr : 0;
		return true;
	}
	symtab_free(&image->code);
	symtab_free(&image->data);
	kallsyms_free(&kernel->list);
	free(kernel->list_path);
	kernel->list_path = NULL;
	elffile_close(&image->file);
	return false;
}

/* Takes ownership of @path, which may be NULL. */
static bool load_kallsyms(struct kernel *kernel, char *path)
{
	struct dso_image *image = kernel->dso->image;
	FILE *file = path ? fopen(path, "re") : NULL;
	struct anchor anchor = anchor_of(kernel);

	if (!file) {
		free(path);
		return false;
	}
	kernel->list_path = path;
	kallsyms_read(file, &kernel->list, &anchor);
	fclose(file);
	image->code = kernel->list.code;
	image->data = kernel->list.data;
	kernel->list.code = (struct symtab){};
	kernel->list.data = (struct symtab){};
	return place_symbols(kernel, &anchor);
}

/* From the image's file, which is open. */
static bool load_vmlinux(struct kernel *kernel)
{
	struct dso_image *image = kernel->dso->image;
	struct anchor anchor = anchor_of(kernel);

	elffile_symbols(image->file.elf, &image->code, &image->data, &anchor);
	if (!elffile_is_intact(&image->file))
		symtab_free(&image->code);
	symtab_sort(&image->code);
	symtab_sort(&image->data);
	return place_symbols(kernel, &anchor);
}

static bool is_running_release(const char *release)
{
	struct utsname uts;

	return release && !uname(&uts) && !strcmp(release, uts.release);
}

/* Takes ownership of @release. */
void kernel_set_release(struct kernel *kernel, struct dsos *dsos, char *release)
{
	free(kernel->release);
	kernel->release = release;
	dsos->from_here = is_running_release(release);
	dsos->from_elsewhere = !dsos->from_here;
}

/* A piped capture has no build IDs, and then the release has to do. */
static bool is_running(const struct kernel *kernel, const struct dsos *dsos)
{
	struct build_id id = {};
	char notes[4096];
	ssize_t size;

	if (!kernel->anchor_addr && !recorded_since_boot(dsos))
		return false;
	if (!kernel->id.size)
		return dsos->from_here;
	size = read_small_file("/sys/kernel/notes", notes, sizeof(notes));
	if (size > 0)
		build_id_from_notes(&id, notes, size, false);
	return build_id_equal(&id, &kernel->id);
}

static bool search_kallsyms(struct kernel *kernel, struct dsos *dsos)
{
	const char *root = dsos->paths.sysroot;

	if (kernel->saved_kallsyms && load_kallsyms(kernel, estrdup(kernel->saved_kallsyms)))
		return true;
	if (root[strspn(root, "/")] && load_kallsyms(kernel, easprintf("%s/proc/kallsyms", root)))
		return true;
	kernel->list_is_live = true;
	if (is_running(kernel, dsos) && load_kallsyms(kernel, estrdup("/proc/kallsyms")))
		return true;
	/* The cache has the list of the first boot that was recorded, which is no better. */
	return kernel->anchor_addr && load_kallsyms(kernel, cache_path(&kernel->id, "/kallsyms"));
}

/* Builds can share a release, so without an ID only the user can vouch for a file. */
static bool search_vmlinux(struct kernel *kernel, struct dsos *dsos)
{
	struct elffile *file = &kernel->dso->image->file;
	const char *root = dsos->paths.sysroot;

	if (!kernel->anchor_addr || (!kernel->id.size && !*root))
		return false;
	for (size_t i = 0; kernel->release && i < ARRAY_SIZE(vmlinux_places); i++) {
		char *path = easprintf("%s%s%s%s", root, vmlinux_places[i][0], kernel->release,
				       vmlinux_places[i][1]);

		if (open_with_id(file, path, &kernel->id) && load_vmlinux(kernel))
			return true;
	}
	return (locate_debug_by_id(dsos, file, root, &kernel->id) && load_vmlinux(kernel)) ||
	       (locate_by_id(dsos, file, &kernel->id) && load_vmlinux(kernel));
}

static void load_given_vmlinux(struct kernel *kernel, const char *path)
{
	struct elffile *file = &kernel->dso->image->file;
	char have[BUILD_ID_TEXT], wanted[BUILD_ID_TEXT];

	if (!elffile_open(file, path) && kernel->id.size &&
	    !build_id_equal(&file->id, &kernel->id)) {
		dso_note_fault(kernel->dso,
			       "%s has build ID %s, but %s was recorded; not using its symbols",
			       path, file->id.size ? build_id_text(&file->id, have) : "none",
			       build_id_text(&kernel->id, wanted));
		elffile_close(file);
	} else if (!file->elf || !load_vmlinux(kernel)) {
		dso_note_fault(kernel->dso, "no kernel symbols from %s", path);
	}
}

void kernel_load(struct kernel *kernel, struct dsos *dsos)
{
	const struct symbol_paths *paths = &dsos->paths;

	if (kernel->is_loaded)
		return;
	kernel->is_loaded = true;
	if (!kernel->id.size)
		kernel->id = dsos_listed_id(dsos, KERNEL_PATH)->id;

	if (paths->vmlinux) {
		load_given_vmlinux(kernel, paths->vmlinux);
	} else if (paths->kallsyms) {
		if (!load_kallsyms(kernel, estrdup(paths->kallsyms)))
			dso_note_fault(kernel->dso,
				       "no kernel symbols in %s; only root can copy the addresses from /proc/kallsyms",
				       paths->kallsyms);
	} else if (!search_kallsyms(kernel, dsos) && !search_vmlinux(kernel, dsos)) {
		dso_note_fault(kernel->dso,
			       "no symbols for the recorded kernel; pass --kallsyms or --vmlinux to name its functions");
	}
}

static const struct kallsyms_module *find_listed(const struct kernel *kernel, const char *path)
{
	return hash_find(&kernel->list.modules, module_key(path), 0);
}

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
 * From kallsyms, if that has the module where the capture does; another boot
 * puts it elsewhere, and so may loading it again.  @module may be NULL.
 */
const struct symbol *kernel_module_symbol(struct kernel *kernel, const struct map *module,
					  u64 addr, bool code)
{
	struct symtab *tab = code ? &kernel->list.module_code : &kernel->list.module_data;
	const struct symbol *symbol = kernel->bias ? NULL : symtab_find(tab, addr);
	const struct kallsyms_module *listed;

	if (!symbol)
		return NULL;
	if (!module)
		return is_good_unmapped(kernel, symbol) ? symbol : NULL;
	listed = find_listed(kernel, module->dso->path.str);
	if (!listed || listed->number != symbol->rank ||
	    listed->first - (module->start - module->pgoff) >= PAGE)
		return NULL;
	return symbol;
}

void kernel_free(struct kernel *kernel, struct history *history)
{
	space_free(&kernel->modules, history);
	space_free(&kernel->generated, history);
	kallsyms_free(&kernel->list);
	free(kernel->release);
	free(kernel->saved_kallsyms);
	free(kernel->list_path);
	free(kernel->anchor_name);
}
