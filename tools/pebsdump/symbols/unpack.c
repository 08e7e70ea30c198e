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
#include "util/thread.h"

/* The most that deflate can achieve.  A header that claims more is damaged. */
#define MAX_RATIO	1032

/* Fewer packed bytes than this take no longer than a thread takes to start. */
#define THREAD_WORTH	(64 * SZ_1K)

struct unpacked {
	struct unpacked *next;
	u8 bytes[];
};

struct section {
	Elf_Scn *scn;
	GElf_Shdr shdr;
	struct unpacked *unpacked;	/* NULL if that failed */
	u64 size;
};

/* The sections that one thread unpacks. */
struct share {
	const struct elffile *file;
	struct section *sections;
	size_t nr, room;
	u64 packed_size;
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

/* This changes nothing in libelf, which is not safe for threads. */
static void *unpack_share(void *arg)
{
	const struct share *share = arg;

	for (size_t i = 0; i < share->nr; i++) {
		struct section *section = &share->sections[i];
		u64 size = section->shdr.sh_size;
		u8 *packed = elffile_read(share->file, section->shdr.sh_offset, size);

		if (packed)
			section->unpacked = unpack(share->file->elf, packed, size, &section->size);
		free(packed);
	}
	return NULL;
}

/* .debug_info is about half of the whole, and cannot be divided.  It goes in the first. */
static void share_out(const struct elffile *file, struct share shares[2])
{
	Elf_Scn *scn = NULL;
	GElf_Shdr shdr;

	while ((scn = elf_nextscn(file->elf, scn)) && gelf_getshdr(scn, &shdr)) {
		const char *name = elffile_section_name(file->elf, &shdr);
		struct share *share = &shares[!!strcmp(name, ".debug_info")];

		if (shdr.sh_type != SHT_PROGBITS || !(shdr.sh_flags & SHF_COMPRESSED) ||
		    shdr.sh_size > (u64)file->stat.st_size || !starts_with(name, ".debug_"))
			continue;
		share->sections = egrow(share->sections, share->nr, &share->room,
					sizeof(*share->sections));
		share->sections[share->nr++] = (struct section){ scn, shdr };
		share->packed_size += shdr.sh_size;
	}
}

static void adopt_share(struct elffile *file, struct share *share)
{
	for (size_t i = 0; i < share->nr; i++) {
		struct section *section = &share->sections[i];

		if (!section->unpacked)
			continue;
		section->unpacked->next = file->unpacked;
		file->unpacked = section->unpacked;
		replace_contents(section->scn, section->shdr, section->unpacked->bytes,
				 section->size);
	}
	free(share->sections);
}

/* A section that cannot be unpacked is left as it is. */
void elffile_unpack_debug(struct elffile *file)
{
	struct share shares[2] = { { file }, { file } };

	share_out(file, shares);
	if (shares[1].packed_size < THREAD_WORTH) {
		unpack_share(&shares[0]);
		unpack_share(&shares[1]);
	} else {
		pthread_t thread = thread_start(unpack_share, &shares[1]);

		unpack_share(&shares[0]);
		pthread_join(thread, NULL);
	}
	adopt_share(file, &shares[0]);
	adopt_share(file, &shares[1]);
}

/* Unpacked if need be, and for free().  NULL if it is missing or damaged. */
u8 *elffile_copy_section(const struct elffile *file, const char *name, u64 *size)
{
	struct unpacked *unpacked;
	GElf_Shdr shdr;
	u8 *bytes;

	if (!elffile_section(file->elf, name, &shdr) ||
	    (file->fd >= 0 && shdr.sh_size > (u64)file->stat.st_size))
		return NULL;
	*size = shdr.sh_size;
	bytes = elffile_read(file, shdr.sh_offset, shdr.sh_size);
	if (!bytes || !(shdr.sh_flags & SHF_COMPRESSED))
		return bytes;
	unpacked = unpack(file->elf, bytes, shdr.sh_size, size);
	free(bytes);
	return unpacked ? memmove(unpacked, unpacked->bytes, *size) : NULL;
}

/* Its contents, which those who read it later will see changed.  NULL if it has none. */
Elf_Data *elffile_writable_section(struct elffile *file, Elf_Scn *scn)
{
	Elf_Data *data = elf_getdata(scn, NULL);
	struct unpacked *copy;

	if (!data || !data->d_buf)
		return NULL;
	if (file->is_mapped) {
		copy = emalloc(sizeof(*copy) + data->d_size);
		copy->next = file->unpacked;
		file->unpacked = copy;
		data->d_buf = memcpy(copy->bytes, data->d_buf, data->d_size);
	}
	return data;
}

void elffile_free_unpacked(struct elffile *file)
{
	while (file->unpacked) {
		struct unpacked *next = file->unpacked->next;

		free(file->unpacked);
		file->unpacked = next;
	}
}
