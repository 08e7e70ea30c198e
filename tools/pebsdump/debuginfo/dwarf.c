// SPDX-License-Identifier: GPL-2.0
/* The DWARF provider: opening a file's DWARF through libdw, and its rules for frames. */
#include <elfutils/libdwelf.h>

#include "debuginfo/die.h"
#include "symbols/locate.h"

static debug_ref find_function(struct debuginfo *info, u64 pc)
{
	Dwarf_Die *die = index_function(to_dwarf(info), pc);

	return die ? die_ref(die) : 0;
}

static debug_ref find_class(struct debuginfo *info, const char *name)
{
	Dwarf_Die die;

	return index_definition(to_dwarf(info), name, true, &die) ? die_ref(&die) : 0;
}

static const struct debuginfo_ops dwarf_ops = {
	.find_line	= line_table_find,
	.find_frames	= line_table_find_frames,
	.find_heading = line_table_find_heading,
	.find_function	= find_function,
	.read_function	= subprogram_read,
	.read_callee	= subprogram_read_callee,
	.find_variable	= index_variable,
	.find_class	= find_class,
	.load_type	= type_cache_load,
	.has_typedef	= index_has_typedef,
	.find_definition = line_table_find_definition,
	.read_declaration = declaration_read,
	.list_includers	= line_table_list_includers,
};

static Dwarf *open_dwarf(struct elffile *file)
{
	Dwarf *dwarf;

	elffile_unpack_debug(file);
	dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
	if (!dwarf || !elffile_has_endless_string(file->elf))
		return dwarf;
	dwarf_end(dwarf);
	return NULL;
}

/* dwz moves what several debug files have in common to another. */
static void add_supplement(struct dwarf_info *d, const struct elffile *file)
{
	struct dso *dso = d->info.dso;
	struct elffile *supplement = &dso->image->supplement;
	const char *root = dso->image->root ?: dso->dsos->paths.sysroot, *path, *slash;
	const void *bytes;
	ssize_t size = dwelf_dwarf_gnu_debugaltlink(d->dwarf, &path, &bytes);
	struct build_id id;

	if (size <= 0 || !file->path)
		return;
	build_id_set(&id, bytes, size);
	slash = strrchr(file->path, '/') ?: file->path;
	if (open_with_id(supplement, *path == '/' ? easprintf("%s%s", root, path) :
			 easprintf("%.*s/%s", (int)(slash - file->path), file->path, path), &id) ||
	    locate_debug_by_id(dso->dsos, supplement, root, &id))
		d->supplement = open_dwarf(supplement);
	if (d->supplement)
		dwarf_setalt(d->dwarf, d->supplement);
}

static bool is_still_packed(Elf *elf, const char *section)
{
	GElf_Shdr shdr;

	return elffile_section(elf, section, &shdr) && shdr.sh_flags & SHF_COMPRESSED;
}

static void explain_lack_of_lines(struct dso *dso, Elf *elf)
{
	if (is_still_packed(elf, ".debug_info") || is_still_packed(elf, ".debug_line") ||
	    elffile_has_endless_string(elf))
		dsos_warn(dso->dsos,
			  "the debug information of %s is damaged, so there are no source lines or types",
			  dso->path.str);
}

static void release(void *state)
{
	struct dwarf_info *d = state;

	type_cache_free(d);
	scopes_free(d);
	index_free(d);
	hash_free(&d->known_names);
	names_free(&d->names);
	debuginfo_exit(&d->info);
	dwarf_end(d->dwarf);
	dwarf_end(d->supplement);
	free(d);
}

void dwarf_attach(struct dso *dso)
{
	struct elffile *file = dso_debug_file(dso);
	struct dwarf_info *d = ezalloc(sizeof(*d));

	debuginfo_init(&d->info, &dwarf_ops, dso);
	d->dwarf = open_dwarf(file);
	if (d->dwarf)
		add_supplement(d, file);
	names_init(&d->names);
	index_init(d);
	line_table_init(d);
	scopes_init(d);
	type_cache_init(d);
	if (dso_is_intact(dso))
		explain_lack_of_lines(dso, file->elf);
	if (d->dwarf && !dso->image->has_changed)
		dso->debuginfo = (struct attachment){ d, release, true };
	else
		release(d);
}

/* How to find the caller of the code at @vaddr: a Dwarf_Frame to free, or NULL. */
Dwarf_Frame *dso_frame(struct dso *dso, u64 vaddr)
{
	struct dso_image *image = dso->image;
	struct debuginfo *info;
	Dwarf_Frame *frame;

	if (!image->file.elf || (image->file.is_mapped && !dso_is_intact(dso)))
		return NULL;
	if (!image->has_cfi) {
		image->has_cfi = true;
		image->cfi = dwarf_getcfi_elf(image->file.elf);
		if (!dso_is_intact(dso)) {
			dwarf_cfi_end(image->cfi);
			image->cfi = NULL;
		}
	}
	if (!dwarf_cfi_addrframe(image->cfi, vaddr, &frame))
		return frame;
	info = dso_debuginfo(dso);
	if (info && info->ops == &dwarf_ops &&
	    !dwarf_cfi_addrframe(dwarf_getcfi(to_dwarf(info)->dwarf), vaddr, &frame))
		return frame;
	return NULL;
}
