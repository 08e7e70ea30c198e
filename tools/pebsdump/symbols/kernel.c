// SPDX-License-Identifier: GPL-2.0
/* Finding the recorded kernel's symbols and image, and making sure that they are its own. */
#include <errno.h>
#include <sys/utsname.h>

#include "symbols/kernel.h"
#include "symbols/locate.h"

/* Where distributions put the image: a path, the release, and the rest of the path. */
static const char *const vmlinux_places[][2] = {
	{ "/usr/lib/debug/boot/vmlinux-", "" },
	{ "/usr/lib/debug/boot/vmlinux-", ".debug" },
	{ "/usr/lib/debug/lib/modules/", "/vmlinux" },
	{ "/usr/lib/debug/usr/lib/modules/", "/vmlinux" },
	{ "/lib/modules/", "/build/vmlinux" },
	{ "/boot/vmlinux-", "" },
	{}
};

/* The same for the one that boots.  It has code and BTF, but no symbols. */
static const char *const vmlinuz_places[][2] = {
	{ "/boot/vmlinuz-", "" },
	{ "/lib/modules/", "/vmlinuz" },
	{}
};

void kernel_init(struct kernel *kernel, struct dsos *dsos)
{
	*kernel = (struct kernel){
		.dso = dsos_get(dsos, KERNEL_PATH, DSO_KERNEL, NULL),
		.memory = dsos_get(dsos, "[kernel]", DSO_MEMORY, NULL),
	};
	dso_open(kernel->dso, NULL)->has_symbols = true;
	dsos->kernel = kernel;
}

static struct anchor anchor_of(const struct kernel *kernel)
{
	return (struct anchor){ .name = kernel->anchor_name ?: "_text" };
}

/* The kernel is loaded at a random address, so symbols are no use without the anchor. */
static bool adopt_symbols(struct kernel *kernel, struct symtab *code, struct symtab *data,
			  const struct anchor *anchor)
{
	struct dso_image *image = kernel->dso->image;

	if (!code->nr || (!anchor->addr && kernel->anchor_addr)) {
		symtab_free(code);
		symtab_free(data);
		return false;
	}
	kernel->bias = kernel->anchor_addr ? kernel->anchor_addr - anchor->addr : 0;
	symtab_free(&image->code);
	symtab_free(&image->data);
	image->code = *code;
	image->data = *data;
	*code = (struct symtab){};
	*data = (struct symtab){};
	return true;
}

/* Closes @file, which may be NULL. */
static bool read_kallsyms(struct kernel *kernel, FILE *file)
{
	struct anchor anchor = anchor_of(kernel);

	if (!file)
		return false;
	kallsyms_read(file, &kernel->list, &anchor);
	fclose(file);
	if (!adopt_symbols(kernel, &kernel->list.code, &kernel->list.data, &anchor)) {
		kallsyms_free(&kernel->list);
		return false;
	}
	kernel->list_bias = kernel->bias;
	return true;
}

/* Takes ownership of @path, which may be NULL. */
static bool load_kallsyms(struct kernel *kernel, char *path)
{
	if (path && read_kallsyms(kernel, fopen(path, "re")))
		kernel->list_path = path;
	else
		free(path);
	return kernel->list_path;
}

static bool load_boots_kallsyms(struct kernel *kernel)
{
	u64 size;
	u8 *text = boot_file(&kernel->boot, BOOT_KALLSYMS, &size);
	bool is_loaded = text && read_kallsyms(kernel, fmemopen(text, size, "r"));

	free(text);
	return is_loaded;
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
	struct build_id id;

	if (!kernel->anchor_addr && !recorded_since_boot(dsos))
		return false;
	if (!kernel->id.size)
		return dsos->from_here;
	id = boot_build_id(&(struct boot){ .is_running = true }, BOOT_NOTES);
	return build_id_equal(&id, &kernel->id);
}

/* Another recorder may have written a new capture over the one that it was kept for. */
static bool load_kept(struct kernel *kernel, struct dsos *dsos)
{
	const char *path = kernel->kept_path;
	struct dso_image *image = kernel->dso->image;
	struct build_id id;

	if (!path)
		return false;
	if (!boot_open_kept(&kernel->boot, path)) {
		if (errno != ENOENT)
			dsos_warn(dsos, "cannot read %s, which has the kernel's names: %s", path,
				  errno == ENOEXEC ? "it is damaged" : strerror(errno));
		return false;
	}
	id = boot_build_id(&kernel->boot, BOOT_NOTES);
	if ((!kernel->id.size || build_id_equal(&id, &kernel->id)) && kernel->anchor_addr &&
	    load_boots_kallsyms(kernel) && !kernel->bias) {
		kernel->id = id;
		kernel->has_memory = true;
		return true;
	}
	dsos_warn(dsos, "%s is damaged, or of another boot than the capture; not using it", path);
	symtab_free(&image->code);
	symtab_free(&image->data);
	kallsyms_free(&kernel->list);
	boot_close(&kernel->boot);
	return false;
}

/* Its BTF is good for any boot of the same build. */
static bool load_running(struct kernel *kernel, struct dsos *dsos)
{
	if (!is_running(kernel, dsos))
		return false;
	boot_open_running(&kernel->boot);
	if (!kernel->id.size && recorded_since_boot(dsos))
		kernel->id = boot_build_id(&kernel->boot, BOOT_NOTES);
	if (!load_boots_kallsyms(kernel))
		return false;
	kernel->has_memory = !kernel->bias && recorded_since_boot(dsos);
	if (!kernel->has_memory)
		kernel->list_path = estrdup(BOOT_KALLSYMS);
	return true;
}

static bool search_kallsyms(struct kernel *kernel, struct dsos *dsos)
{
	const char *root = dsos->paths.sysroot;

	if (load_kept(kernel, dsos))
		return true;
	if (kernel->saved_kallsyms && load_kallsyms(kernel, estrdup(kernel->saved_kallsyms)))
		return true;
	if (root[strspn(root, "/")] && load_kallsyms(kernel, easprintf("%s/proc/kallsyms", root)))
		return true;
	kernel->list_is_live = true;
	if (load_running(kernel, dsos))
		return true;
	/* The cache has the list of the first boot that was recorded, which is no better. */
	return kernel->anchor_addr && load_kallsyms(kernel, cache_path(&kernel->id, "/kallsyms"));
}

static bool take_image_symbols(struct kernel *kernel)
{
	const struct elffile *file = &kernel->dso->image->file;
	struct anchor anchor = anchor_of(kernel);
	struct symtab code = {}, data = {};

	elffile_symbols(file->elf, &code, &data, &anchor);
	if (!elffile_is_intact(file))
		symtab_free(&code);
	symtab_sort(&code);
	symtab_sort(&data);
	return adopt_symbols(kernel, &code, &data, &anchor);
}

/* For an image with no symbols.  On x86 its code starts at _text. */
static bool move_symbols_to_image(struct kernel *kernel)
{
	struct dso_image *image = kernel->dso->image;
	const struct symbol *text = symtab_named(&image->code, "_text");
	GElf_Shdr shdr;
	u64 slide;

	if (!text || !elffile_is_x86_64(image->file.elf) ||
	    !elffile_section(image->file.elf, ".text", &shdr))
		return false;
	slide = text->start - shdr.sh_addr;
	symtab_move(&image->code, KERNEL_IMAGES, -slide);
	symtab_move(&image->data, KERNEL_IMAGES, -slide);
	kernel->bias += slide;
	return true;
}

/* From the image's file, which is open.  Closes it if it is no use. */
static bool load_image(struct kernel *kernel)
{
	struct dso_image *image = kernel->dso->image;

	if (take_image_symbols(kernel) || move_symbols_to_image(kernel)) {
		dso_read_segments(kernel->dso);
		return true;
	}
	elffile_close(&image->file);
	return false;
}

static bool search_places(struct kernel *kernel, const char *root, const char *const (*places)[2])
{
	for (; kernel->release && **places; places++) {
		char *path = easprintf("%s%s%s%s", root, (*places)[0], kernel->release,
				       (*places)[1]);

		if (open_with_id(&kernel->dso->image->file, path, &kernel->id) &&
		    load_image(kernel))
			return true;
	}
	return false;
}

static bool has_code_in_memory(const struct kernel *kernel)
{
	return kernel->has_memory && kernel->boot.nr_segments;
}

/*
 * Builds can share a release, so without an ID only the user can vouch for a file.
 * One with DWARF is hundreds of megabytes, so a server is asked only if nothing
 * here has the code.
 */
static bool search_image(struct kernel *kernel, struct dsos *dsos)
{
	struct elffile *file = &kernel->dso->image->file;
	const char *root = dsos->paths.sysroot;

	if (!kernel->anchor_addr || (!kernel->id.size && !*root))
		return false;
	if (search_places(kernel, root, vmlinux_places) ||
	    (locate_local_debug(dsos, file, root, &kernel->id) && load_image(kernel)))
		return true;
	if (has_code_in_memory(kernel))
		return false;
	return (locate_debug_by_id(dsos, file, root, &kernel->id) && load_image(kernel)) ||
	       (locate_by_id(dsos, file, &kernel->id) && load_image(kernel)) ||
	       search_places(kernel, root, vmlinuz_places);
}

static bool load_given_image(struct kernel *kernel, struct dsos *dsos, const char *path)
{
	struct elffile *file = &kernel->dso->image->file;
	char have[BUILD_ID_TEXT], wanted[BUILD_ID_TEXT];

	if (!elffile_open(file, path) && kernel->id.size &&
	    !build_id_equal(&file->id, &kernel->id)) {
		dsos_warn(dsos, "%s has build ID %s, but %s was recorded; not using its symbols",
			  path, file->id.size ? build_id_text(&file->id, have) : "none",
			  build_id_text(&kernel->id, wanted));
		elffile_close(file);
	} else if (!file->elf || !load_image(kernel)) {
		dsos_warn(dsos, "no kernel symbols from %s", path);
	}
	return file->elf;
}

void kernel_load(struct kernel *kernel, struct dsos *dsos)
{
	const struct symbol_paths *paths = &dsos->paths;
	struct dso_image *image = kernel->dso->image;

	if (kernel->is_loaded)
		return;
	kernel->is_loaded = true;
	if (!kernel->id.size)
		kernel->id = dsos_listed_id(dsos, KERNEL_PATH)->id;

	if (!paths->kallsyms)
		search_kallsyms(kernel, dsos);
	else if (!load_kallsyms(kernel, estrdup(paths->kallsyms)))
		dso_note_fault(kernel->dso,
			       "no kernel symbols in %s; only root can copy the addresses from /proc/kallsyms",
			       paths->kallsyms);
	if (kernel->has_memory)
		cpu_areas_read(&kernel->cpu_areas, &kernel->boot, &image->data);
	if (paths->vmlinux ? load_given_image(kernel, dsos, paths->vmlinux) :
			     search_image(kernel, dsos))
		return;
	if (has_code_in_memory(kernel))
		image->boot = &kernel->boot;
	if (!image->code.nr && !paths->vmlinux)
		dso_note_fault(kernel->dso,
			       "no symbols for the recorded kernel; pass --kallsyms or --vmlinux to name its functions");
}

/* Fails unless just one function or variable has @name. */
bool kernel_find_named(struct kernel *kernel, const char *name, u64 *vaddr)
{
	struct dso_image *image = kernel->dso->image;
	const struct symbol *symbol = symtab_named(&image->code, name) ?:
				      symtab_named(&image->data, name);

	if (symbol)
		*vaddr = symbol->start;
	return symbol;
}

/* For free(); NULL if there is none. */
u8 *kernel_read_btf(const struct kernel *kernel, u64 *size)
{
	char *path = easprintf(BOOT_BTF, "vmlinux");
	u8 *bytes = boot_file(&kernel->boot, path, size);

	free(path);
	return bytes ?: elffile_copy_section(&kernel->dso->image->file, ".BTF", size);
}

void kernel_free(struct kernel *kernel, struct history *history)
{
	space_free(&kernel->modules, history);
	space_free(&kernel->generated, history);
	kallsyms_free(&kernel->list);
	boot_close(&kernel->boot);
	attachment_release(&kernel->btf);
	free(kernel->cpu_areas.starts);
	free(kernel->release);
	free(kernel->saved_kallsyms);
	free(kernel->kept_path);
	free(kernel->list_path);
	free(kernel->anchor_name);
}
