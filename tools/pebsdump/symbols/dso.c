// SPDX-License-Identifier: GPL-2.0
/* What one mapped file says of its addresses. */
#include <elfutils/libdwelf.h>
#include <stdarg.h>

#include "code/types.h"
#include "heap/format.h"
#include "symbols/locate.h"

#define PAGE		4096ULL
#define COMPRESS_ZSTD	2	/* ELFCOMPRESS_ZSTD, which older headers lack */

#define DEBUG_ADVICE	"install its debug package, or set DEBUGINFOD_URLS"

/* The first fault is kept.  Nobody need hear of it unless a sample goes unnamed. */
void dso_note_fault(struct dso *dso, const char *fmt, ...)
{
	char text[2048];
	va_list args;

	va_start(args, fmt);
	vsnprintf(text, sizeof(text), fmt, args);
	va_end(args);
	dso->complaint = dso->complaint ?: estrdup(text);
}

void dso_complain(struct dso *dso)
{
	if (!dso->complaint)
		return;
	dsos_warn(dso->dsos, "%s", dso->complaint);
	free(dso->complaint);
	dso->complaint = NULL;
}

/* Warns the first time that it is not. */
bool dso_is_intact(struct dso *dso)
{
	struct dso_image *image = dso->image;

	if (!image || image->has_changed)
		return !image;
	image->has_changed = !elffile_is_intact(&image->file) ||
			     !elffile_is_intact(&image->debug) ||
			     !elffile_is_intact(&image->supplement);
	if (image->has_changed)
		dsos_warn(dso->dsos,
			  "%s or its debug file was changed while in use; only what had been read by then gives names, so run again with the recorded file",
			  dso->path.str);
	return !image->has_changed;
}

static void read_segments(struct dso_image *image)
{
	image->segments = elffile_segments(image->file.elf, &image->nr_segments);
	image->vaddr_start = U64_MAX;
	for (size_t i = 0; i < image->nr_segments; i++) {
		const struct segment *seg = &image->segments[i];

		image->vaddr_start = min_u64(image->vaddr_start, seg->vaddr);
		image->vaddr_end = max_u64(image->vaddr_end, seg->vaddr + seg->memsz);
	}
}

/* @mapper may be NULL, but for a JIT.  If no file is found, the image is just empty. */
struct dso_image *dso_open(struct dso *dso, const struct mapper *mapper)
{
	if (likely(dso->image))
		return dso->image;
	dso->image = ezalloc(sizeof(*dso->image));
	if (dso->kind == DSO_JIT)
		jit_load(dso, mapper->pid);
	else if ((dso->kind == DSO_FILE || dso->kind == DSO_MODULE) && locate_program(dso, mapper))
		read_segments(dso->image);
	return dso->image;
}

static void read_program_symbols(struct dso *dso)
{
	struct dso_image *image = dso->image;
	Elf *elf = image->file.elf;

	if (!elffile_has_dwarf(elf) && locate_debug(dso))
		elffile_symbols(image->debug.elf, &image->code, &image->data, NULL);
	elffile_symbols(elf, &image->code, &image->data, NULL);
	if (!elffile_has_section(elf, ".symtab") &&
	    !elffile_has_section(image->debug.elf, ".symtab")) {
		elffile_hidden_symbols(elf, &image->code, &image->data);
		if (*dso->path.str != '[' && !elffile_has_section(elf, ".gnu_debugdata"))
			dso_note_fault(dso,
				       "%s is stripped, so some code has no names; " DEBUG_ADVICE,
				       dso->path.str);
	}
	elffile_plt_symbols(elf, &image->code);
}

void dso_load_symbols(struct dso *dso)
{
	struct dso_image *image = dso->image;

	if (likely(image->has_symbols) || !image->file.elf)
		return;
	image->has_symbols = true;
	if (dso->kind == DSO_MODULE)
		elffile_module_symbols(image->file.elf, &image->code);
	else if (dso_is_intact(dso))
		read_program_symbols(dso);
	if (!dso_is_intact(dso)) {
		symtab_free(&image->code);
		symtab_free(&image->data);
	}
	symtab_sort(&image->code);
	symtab_sort(&image->data);
}

/* From a place in the file to the address that its symbols use. */
bool dso_vaddr(const struct dso *dso, u64 offset, u64 *vaddr)
{
	const struct dso_image *image = dso->image;

	for (size_t i = 0; !image->lacks_offsets && i < image->nr_segments; i++) {
		const struct segment *seg = &image->segments[i];

		if (offset - seg->offset < seg->filesz) {
			*vaddr = offset - seg->offset + seg->vaddr;
			return true;
		}
	}
	return false;
}

static u64 mapped_size(const struct segment *seg)
{
	return (seg->vaddr % PAGE + seg->memsz + PAGE - 1) & -PAGE;
}

/* How well a mapping fits a segment; 0 if not at all. */
static int fit(const struct dso_image *image, const struct segment *seg, u64 size, u64 pgoff)
{
	if (!seg->exec)
		return 0;
	if (image->lacks_offsets)
		return size == mapped_size(seg);
	if (pgoff >= seg->offset + seg->filesz || seg->offset >= pgoff + size)
		return 0;
	return pgoff != (seg->offset & -PAGE) ? 1 : 2 + (size == mapped_size(seg));
}

/*
 * Work out, from an executable mapping, what the loader added to the file's
 * addresses.  Segments may share a page of the file; fails if that leaves a doubt.
 */
bool dso_bias(const struct dso *dso, u64 start, u64 size, u64 pgoff, u64 *bias)
{
	const struct dso_image *image = dso->image;
	bool is_sure = false;
	int best = 0;

	for (size_t i = 0; i < image->nr_segments; i++) {
		const struct segment *seg = &image->segments[i];
		int score = fit(image, seg, size, pgoff);
		u64 implied = image->lacks_offsets ? start - (seg->vaddr & -PAGE) :
						     start - pgoff + seg->offset - seg->vaddr;

		if (score > best) {
			best = score;
			*bias = implied;
			is_sure = true;
		} else if (score && score == best && implied != *bias) {
			is_sure = false;
		}
	}
	return is_sure;
}

/* dwz moves what several debug files have in common to another. */
static void add_supplement(struct dso *dso, const struct elffile *file)
{
	struct elffile *supplement = &dso->image->supplement;
	const char *root = dso->image->root ?: dso->dsos->paths.sysroot, *path, *slash;
	const void *bytes;
	ssize_t size = dwelf_dwarf_gnu_debugaltlink(srclines_dwarf(dso->lines), &path, &bytes);
	struct build_id id;

	if (size <= 0 || !file->path)
		return;
	build_id_set(&id, bytes, size);
	slash = strrchr(file->path, '/') ?: file->path;
	if (open_with_id(supplement, *path == '/' ? easprintf("%s%s", root, path) :
			 easprintf("%.*s/%s", (int)(slash - file->path), file->path, path), &id) ||
	    locate_debug_by_id(dso->dsos, supplement, root, &id))
		srclines_supplement(dso->lines, supplement->elf);
}

/* libdw leaves a section compressed if it cannot unpack it. */
static void explain_lack_of_lines(struct dso *dso, Elf *elf)
{
	GElf_Shdr shdr;
	Elf_Scn *scn = elffile_section(elf, ".debug_info", &shdr);
	GElf_Chdr chdr;

	if (!scn || !(shdr.sh_flags & SHF_COMPRESSED))
		scn = elffile_section(elf, ".debug_line", &shdr);
	if (scn && shdr.sh_flags & SHF_COMPRESSED && gelf_getchdr(scn, &chdr))
		dsos_warn(dso->dsos,
			  "the debug sections of %s are compressed%s, and this libdw cannot unpack them, so there are no source lines; use objcopy --compress-debug-sections=zlib",
			  dso->path.str, chdr.ch_type == COMPRESS_ZSTD ? " with zstd" : "");
	else if (scn && elffile_has_endless_string(elf))
		dsos_warn(dso->dsos,
			  "the debug information of %s is damaged, so there are no source lines or types",
			  dso->path.str);
}

/* NULL if there is no DWARF that can be trusted.  A module's would need relocating. */
struct srclines *dso_lines(struct dso *dso)
{
	struct dso_image *image = dso->image;
	const struct elffile *file;

	if (!image || !image->file.elf || dso->kind == DSO_MODULE)
		return NULL;
	dso_load_symbols(dso);
	file = image->debug.elf ? &image->debug : &image->file;
	if (likely(dso->lines))
		return file->is_mapped && !dso_is_intact(dso) ? NULL : dso->lines;
	if (!dso_is_intact(dso))
		return NULL;

	dso->lines = srclines_open(file->elf);
	if (srclines_dwarf(dso->lines))
		add_supplement(dso, file);
	if (!dso_is_intact(dso)) {
		srclines_close(dso->lines);
		dso->lines = NULL;
		return NULL;
	}
	explain_lack_of_lines(dso, file->elf);
	return dso->lines;
}

const struct name *dso_srcline(struct dso *dso, u64 vaddr, u32 *line)
{
	struct srclines *lines = dso_lines(dso);

	return lines ? srclines_find(lines, vaddr, line) : NULL;
}

/* NULL without DWARF.  The kernel's is too large to index, and our logger's of no interest. */
struct types *dso_find_types(struct dso *dso)
{
	bool is_wanted = dso->kind == DSO_FILE && strcmp(dso->basename.str, HEAP_LOGGER);
	struct srclines *lines = is_wanted ? dso_lines(dso) : NULL;

	dso->has_types = dso->image || !is_wanted;
	if (lines && srclines_dwarf(lines))
		dso->types = types_open(srclines_dwarf(lines),
					dso->image->lacks_offsets ? NULL : &dso->image->file,
					dso->image->debug.elf ? &dso->image->debug :
								&dso->image->file);
	return dso->types;
}

/* How to find the caller of the code at @vaddr: a Dwarf_Frame to free, or NULL. */
Dwarf_Frame *dso_frame(struct dso *dso, u64 vaddr)
{
	struct dso_image *image = dso->image;
	struct srclines *lines;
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
	lines = dso_lines(dso);
	if (lines && !dwarf_cfi_addrframe(dwarf_getcfi(srclines_dwarf(lines)), vaddr, &frame))
		return frame;
	return NULL;
}

static void free_image(struct dso_image *image)
{
	dwarf_cfi_end(image->cfi);
	elffile_close(&image->supplement);
	elffile_close(&image->debug);
	elffile_close(&image->file);
	symtab_free(&image->code);
	symtab_free(&image->data);
	free(image->segments);
	free(image->root);
	free(image);
}

void dso_free(struct dso *dso)
{
	types_close(dso->types);
	srclines_close(dso->lines);
	if (dso->image)
		free_image(dso->image);
	free(dso->complaint);
	free((char *)dso->path.str);
	free(dso);
}
