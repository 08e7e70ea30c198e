// SPDX-License-Identifier: GPL-2.0
/* What one mapped file says of its addresses. */
#include <elfutils/libdw.h>
#include <stdarg.h>

#include "symbols/kernel.h"
#include "symbols/locate.h"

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

void dso_read_segments(struct dso *dso)
{
	struct dso_image *image = dso->image;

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
		dso_read_segments(dso);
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
		module_link(dso);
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

/* How well a mapping fits a segment; 0 if not at all. */
static int fit(const struct dso_image *image, const struct segment *seg, u64 size, u64 pgoff)
{
	if (!seg->exec)
		return 0;
	if (image->lacks_offsets)
		return size == segment_mapped_size(seg);
	if (pgoff >= seg->offset + seg->filesz || seg->offset >= pgoff + size)
		return 0;
	return pgoff != (seg->offset & -ELF_PAGE) ? 1 : 2 + (size == segment_mapped_size(seg));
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
		u64 implied = image->lacks_offsets ? start - (seg->vaddr & -ELF_PAGE) :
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

/*
 * A copy of the code at @vaddr, for free(), or NULL.  @size is cut at the end
 * of the segment.
 */
u8 *dso_read_code(const struct dso *dso, u64 vaddr, u64 *size)
{
	const struct dso_image *image = dso->image;

	if (image->boot)
		return boot_read(image->boot, vaddr, size);
	if (dso->kind == DSO_MODULE) {
		u64 offset = vaddr - image->vaddr_start;

		if (!image->text || offset >= image->text_size)
			return NULL;
		*size = min_u64(*size, image->text_size - offset);
		return ememdup(image->text + offset, *size);
	}
	if (image->lacks_offsets)
		return NULL;
	return elffile_read_code(&image->file, image->segments, image->nr_segments, vaddr, size);
}

static void free_image(struct dso_image *image)
{
	dwarf_cfi_end(image->cfi);
	elffile_close(&image->supplement);
	elffile_close(&image->debug);
	elffile_close(&image->file);
	symtab_free(&image->code);
	symtab_free(&image->data);
	hash_free(&image->got);
	free(image->segments);
	free(image->text);
	free(image->root);
	free(image);
}

/*
 * Open a file that no sample has needed.  If that fails it is left as it was,
 * as a sample may yet bring a process through which the file can be had.
 */
bool dso_try_open(struct dso *dso)
{
	if (dso->kind != DSO_FILE)
		return false;
	if (!dso->image && !dso_open(dso, NULL)->file.elf) {
		free_image(dso->image);
		dso->image = NULL;
	}
	return dso->image && dso->image->file.elf;
}

void dso_free(struct dso *dso)
{
	attachment_release(&dso->types);
	attachment_release(&dso->debuginfo);
	if (dso->image)
		free_image(dso->image);
	free(dso->complaint);
	free((char *)dso->path.str);
	free(dso);
}
