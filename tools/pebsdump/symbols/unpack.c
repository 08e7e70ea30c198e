// SPDX-License-Identifier: GPL-2.0
/*
 * Unpacking compressed debug sections.  libdw would do it, but that is most of
 * the time that a large program takes: libdeflate is three times as fast as its
 * zlib.  Before 0.189 it cannot read zstd at all.
 */
#include <libdeflate.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <zstd.h>

#include "symbols/elffile.h"

#define COMPRESS_ZSTD	2	/* ELFCOMPRESS_ZSTD, which older headers lack */

/* The most that deflate can achieve.  A header that claims more is damaged. */
#define MAX_RATIO	1032

struct unpacked {
	struct unpacked *next;
	u8 bytes[];
};

static bool decompress(u32 type, const u8 *from, size_t from_size, u8 *to, size_t to_size)
{
	struct libdeflate_decompressor *inflater;
	bool is_done;

	if (type == COMPRESS_ZSTD)
		return ZSTD_decompress(to, to_size, from, from_size) == to_size;
	inflater = must(libdeflate_alloc_decompressor());
	is_done = type == ELFCOMPRESS_ZLIB &&
		  !libdeflate_zlib_decompress(inflater, from, from_size, to, to_size, NULL);
	libdeflate_free_decompressor(inflater);
	return is_done;
}

/* @packed is the whole section.  Returns NULL if it is damaged, or too large for memory. */
static struct unpacked *unpack(Elf *elf, u8 *packed, size_t size, u64 *unpacked_size)
{
	bool is_wide = gelf_getclass(elf) == ELFCLASS64;
	size_t header_size = is_wide ? sizeof(Elf64_Chdr) : sizeof(Elf32_Chdr);
	Elf_Data header = { packed, ELF_T_CHDR, EV_CURRENT, header_size };
	struct unpacked *result;

	if (size < header_size ||
	    !gelf_xlatetom(elf, &header, &header, elf_getident(elf, NULL)[EI_DATA]))
		return NULL;
	*unpacked_size = is_wide ? ((Elf64_Chdr *)packed)->ch_size :
				   ((Elf32_Chdr *)packed)->ch_size;
	if (*unpacked_size / MAX_RATIO > size)
		return NULL;
	result = malloc(sizeof(*result) + *unpacked_size);
	if (!result)
		return NULL;
	/* Faults on small pages would take as long as the unpacking. */
	madvise((void *)((uintptr_t)result & -ELF_PAGE), *unpacked_size, MADV_HUGEPAGE);
	if (decompress(((Elf32_Chdr *)packed)->ch_type, packed + header_size,
		       size - header_size, result->bytes, *unpacked_size))
		return result;
	free(result);
	return NULL;
}

/* The section is made empty first, so that libelf does not read and keep the packed bytes. */
static void replace_contents(Elf_Scn *scn, GElf_Shdr shdr, u8 *bytes, u64 size)
{
	Elf_Data *data;

	shdr.sh_flags &= ~(u64)SHF_COMPRESSED;
	shdr.sh_size = 0;
	data = gelf_update_shdr(scn, &shdr) ? elf_getdata(scn, NULL) : NULL;
	if (data) {
		data->d_buf = bytes;
		data->d_size = size;
	}
}

/* A section that cannot be unpacked is left as it is. */
void elffile_unpack_debug(struct elffile *file)
{
	Elf_Scn *scn = NULL;
	GElf_Shdr shdr;

	while ((scn = elf_nextscn(file->elf, scn)) && gelf_getshdr(scn, &shdr)) {
		struct unpacked *unpacked;
		u8 *packed;
		u64 size;

		if (shdr.sh_type != SHT_PROGBITS || !(shdr.sh_flags & SHF_COMPRESSED) ||
		    shdr.sh_size > (u64)file->stat.st_size ||
		    !starts_with(elffile_section_name(file->elf, &shdr), ".debug_"))
			continue;
		packed = elffile_read(file, shdr.sh_offset, shdr.sh_size);
		unpacked = packed ? unpack(file->elf, packed, shdr.sh_size, &size) : NULL;
		free(packed);
		if (!unpacked)
			continue;
		unpacked->next = file->unpacked;
		file->unpacked = unpacked;
		replace_contents(scn, shdr, unpacked->bytes, size);
	}
}

void elffile_free_unpacked(struct elffile *file)
{
	while (file->unpacked) {
		struct unpacked *next = file->unpacked->next;

		free(file->unpacked);
		file->unpacked = next;
	}
}
