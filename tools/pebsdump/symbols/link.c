// SPDX-License-Identifier: GPL-2.0
/*
 * A module's file is not linked, so neither its code nor its DWARF has addresses.
 * We link it as Linux would, but always at MODULE_BASE.  The code is laid out just
 * as it was when it ran.  The data is not, so it is known only through the code.
 */
#include <endian.h>
#include <stdlib.h>

#include "symbols/kernel.h"
#include "symbols/locate.h"

#define SIZE_LIMIT	(256 * SZ_1M)
#define UNPLACED	U64_MAX

/* Stands for what the kernel does not define.  No symbol is near it. */
#define NOWHERE		(MODULE_BASE + 2 * SIZE_LIMIT)

struct layout {
	Elf *elf;
	u64 *bases;	/* by section */
	size_t nr;
	u64 code_end, end;
};

/* Linux keeps the order of the file, and puts apart what is only for loading. */
static void place_sections(struct layout *layout, u64 flags)
{
	GElf_Shdr shdr;

	for (size_t i = 0; i < layout->nr; i++) {
		u64 align, start;

		if (!gelf_getshdr(elf_getscn(layout->elf, i), &shdr) ||
		    (shdr.sh_flags & (SHF_ALLOC | SHF_EXECINSTR)) != flags ||
		    starts_with(elffile_section_name(layout->elf, &shdr), ".init"))
			continue;
		align = shdr.sh_addralign ?: 1;
		start = (layout->end + align - 1) & -align;
		if (align > SIZE_LIMIT || shdr.sh_size > SIZE_LIMIT ||
		    start + shdr.sh_size - MODULE_BASE > SIZE_LIMIT)
			return;
		layout->bases[i] = start;
		layout->end = max_u64(layout->end, start + shdr.sh_size);
	}
}

static struct layout lay_out(Elf *elf)
{
	struct layout layout = { elf, .end = MODULE_BASE };

	if (elf_getshdrnum(elf, &layout.nr))
		layout.nr = 0;
	layout.bases = ereallocarray(NULL, layout.nr + 1, sizeof(u64));
	for (size_t i = 0; i < layout.nr; i++)
		layout.bases[i] = UNPLACED;
	place_sections(&layout, SHF_ALLOC | SHF_EXECINSTR);
	layout.code_end = layout.end;
	place_sections(&layout, SHF_ALLOC);
	return layout;
}

struct linker {
	const struct layout *layout;
	struct kernel *kernel;	/* may be NULL */
	Elf_Data *symbols;
	size_t strings;		/* the section that has their names */
};

/* Debug sections count from 0.  What is not placed goes there too, as a linker has it. */
static u64 value_of(const struct linker *linker, const GElf_Rela *rela)
{
	const struct layout *layout = linker->layout;
	GElf_Shdr home;
	GElf_Sym sym;
	u64 vaddr;

	if (!gelf_getsym(linker->symbols, GELF_R_SYM(rela->r_info), &sym))
		return NOWHERE;
	if (sym.st_shndx == SHN_UNDEF) {
		const char *name = elf_strptr(layout->elf, linker->strings, sym.st_name);

		return name && linker->kernel && kernel_find_named(linker->kernel, name, &vaddr) ?
		       vaddr + rela->r_addend : NOWHERE;
	}
	if (sym.st_shndx >= layout->nr ||
	    !gelf_getshdr(elf_getscn(layout->elf, sym.st_shndx), &home))
		return NOWHERE;
	if (!(home.sh_flags & SHF_ALLOC))
		return sym.st_value + rela->r_addend;
	vaddr = layout->bases[sym.st_shndx];
	if (vaddr == UNPLACED)
		return GELF_R_TYPE(rela->r_info) == R_X86_64_64 ? 0 : NOWHERE;
	return vaddr + sym.st_value + rela->r_addend;
}

static size_t width_of(u32 type)
{
	switch (type) {
	case R_X86_64_64:
		return sizeof(u64);
	case R_X86_64_32:
	case R_X86_64_32S:
	case R_X86_64_PC32:
	case R_X86_64_PLT32:
		return sizeof(u32);
	default:
		return 0;
	}
}

/* @bytes are the contents of the section at @vaddr. */
static void relocate(const struct linker *linker, Elf_Data *table, u8 *bytes, u64 size, u64 vaddr)
{
	GElf_Rela rela;

	for (int i = 0; gelf_getrela(table, i, &rela); i++) {
		u32 type = GELF_R_TYPE(rela.r_info);
		u64 value = value_of(linker, &rela);

		if (type == R_X86_64_PC32 || type == R_X86_64_PLT32)
			value -= vaddr + rela.r_offset;
		value = htole64(value);
		if (rela.r_offset < size && width_of(type) <= size - rela.r_offset)
			memcpy(bytes + rela.r_offset, &value, width_of(type));
	}
}

static bool is_placed_code(const struct layout *layout, size_t index, const GElf_Shdr *shdr)
{
	return index < layout->nr && layout->bases[index] != UNPLACED &&
	       shdr->sh_flags & SHF_EXECINSTR;
}

/* The debug sections are changed where they are, and the code in @text, unless that is NULL. */
static void relocate_file(struct dso *dso, struct elffile *file, const struct layout *layout,
			  u8 *text)
{
	struct linker linker = { layout, dso->dsos->kernel };
	GElf_Shdr shdr, target;
	Elf_Scn *scn = NULL;

	linker.symbols = elf_getdata(elffile_section(file->elf, ".symtab", &shdr), NULL);
	if (!linker.symbols)
		return;
	linker.strings = shdr.sh_link;
	while ((scn = elf_nextscn(file->elf, scn)) && gelf_getshdr(scn, &shdr)) {
		Elf_Scn *changed = shdr.sh_type == SHT_RELA ? elf_getscn(file->elf, shdr.sh_info) :
							      NULL;
		Elf_Data *data;

		if (!gelf_getshdr(changed, &target) || target.sh_type != SHT_PROGBITS ||
		    target.sh_flags & SHF_COMPRESSED)
			continue;
		if (starts_with(elffile_section_name(file->elf, &target), ".debug_")) {
			data = elffile_writable_section(file, changed);
			if (data)
				relocate(&linker, elf_getdata(scn, NULL), data->d_buf,
					 data->d_size, 0);
		} else if (text && is_placed_code(layout, shdr.sh_info, &target)) {
			u64 vaddr = layout->bases[shdr.sh_info];

			relocate(&linker, elf_getdata(scn, NULL), text + (vaddr - MODULE_BASE),
				 target.sh_size, vaddr);
		}
	}
}

/* NULL if the file is one of debug information alone. */
static u8 *copy_code(const struct layout *layout)
{
	u8 *text = ezalloc(layout->code_end - MODULE_BASE + 1);
	GElf_Shdr shdr;

	for (size_t i = 0; i < layout->nr; i++) {
		Elf_Scn *scn = elf_getscn(layout->elf, i);
		Elf_Data *data;

		if (!gelf_getshdr(scn, &shdr) || !shdr.sh_size || !is_placed_code(layout, i, &shdr))
			continue;
		data = elf_getdata(scn, NULL);
		if (!data || !data->d_buf || data->d_size != shdr.sh_size) {
			free(text);
			return NULL;
		}
		memcpy(text + (layout->bases[i] - MODULE_BASE), data->d_buf, data->d_size);
	}
	return text;
}

/*
 * For one whose file is open.  A debug file has the same sections as the module,
 * though they may be empty, and so gets the same layout.
 */
void module_link(struct dso *dso)
{
	struct dso_image *image = dso->image;
	struct layout own = lay_out(image->file.elf), other = {}, *named;
	bool can_link = elffile_is_x86_64(image->file.elf);

	if (can_link && !elffile_has_dwarf(image->file.elf) && locate_debug(dso))
		other = lay_out(image->debug.elf);
	if (other.code_end != own.code_end || other.end != own.end ||
	    !elffile_is_x86_64(image->debug.elf))
		elffile_close(&image->debug);
	named = image->debug.elf ? &other : &own;
	elffile_placed_symbols(named->elf, named->bases, named->nr, &image->code, &image->data);
	image->vaddr_start = MODULE_BASE;
	image->vaddr_end = own.end;
	if (can_link) {
		elffile_unpack_debug(dso_debug_file(dso));
		image->text = copy_code(&own);
		image->text_size = own.code_end - MODULE_BASE;
		relocate_file(dso, &image->file, &own, image->text);
	}
	if (image->debug.elf)
		relocate_file(dso, &image->debug, &other, NULL);
	free(own.bases);
	free(other.bases);
}
