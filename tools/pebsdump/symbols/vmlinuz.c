// SPDX-License-Identifier: GPL-2.0
/* The ELF file that is packed in a bootable kernel of x86. */
#include <elfutils/libdwelf.h>
#include <endian.h>
#include <stdlib.h>
#include <zstd.h>

#include "symbols/elffile.h"
#include "util/file.h"

/* Offsets in the header of the boot protocol. */
#define SETUP_SECTORS	0x1f1
#define SIGNATURE	0x202
#define PAYLOAD_OFFSET	0x248
#define PAYLOAD_LENGTH	0x24c
#define HEADER_END	0x250

#define SECTOR		512
#define IMAGE_LIMIT	(512 * SZ_1M)

static u32 word_at(const u8 *bytes)
{
	return le32toh(load32(bytes, false));
}

/* The last four bytes of a payload are its size when it is unpacked. */
static Elf *unpack_zstd(struct elffile *file, const u8 *payload, u32 length)
{
	u32 size = word_at(payload + length - sizeof(size));

	file->contents = size <= IMAGE_LIMIT ? malloc(size) : NULL;
	if (!file->contents ||
	    ZSTD_decompress(file->contents, size, payload, length - sizeof(size)) != size)
		return NULL;
	return elf_memory(file->contents, size);
}

/* NULL unless the open @file is one.  libdw unpacks the other kinds, but zstd only from 0.189. */
Elf *vmlinuz_begin(struct elffile *file)
{
	u8 header[HEADER_END], *payload;
	u64 offset, length;
	Elf *elf;

	if (pread_all(file->fd, header, sizeof(header), 0) != sizeof(header) ||
	    memcmp(header + SIGNATURE, "HdrS", strlen("HdrS")))
		return NULL;
	offset = (header[SETUP_SECTORS] + 1ULL) * SECTOR + word_at(header + PAYLOAD_OFFSET);
	length = word_at(header + PAYLOAD_LENGTH);
	if (length < 2 * sizeof(u32) || offset + length > (u64)file->stat.st_size)
		return NULL;
	payload = elffile_read(file, offset, length);
	if (!payload)
		return NULL;
	elf = word_at(payload) == ZSTD_MAGICNUMBER ? unpack_zstd(file, payload, length) :
						     dwelf_elf_begin(file->fd);
	free(payload);
	return elf;
}
