// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "symbols/boot.h"
#include "util/file.h"

static bool open_memory(struct boot *boot, const char *path)
{
	enum elffile_fault fault = elffile_open(&boot->file, path);

	if (!fault)
		boot->segments = elffile_segments(boot->file.elf, &boot->nr_segments);
	else if (fault != ELFFILE_MISSING)
		errno = ENOEXEC;
	return !fault;
}

bool boot_open_kept(struct boot *boot, const char *path)
{
	*boot = (struct boot){};
	return open_memory(boot, path);
}

bool boot_open_running(struct boot *boot)
{
	*boot = (struct boot){ .is_running = true };
	return open_memory(boot, BOOT_MEMORY);
}

void boot_close(struct boot *boot)
{
	elffile_close(&boot->file);
	free(boot->segments);
	*boot = (struct boot){};
}

/* The files of /proc do not know their sizes. */
static u8 *read_to_end(const char *path, u64 *size)
{
	int fd = open_regular(path);
	u8 *bytes = NULL;
	size_t room = 0;
	ssize_t got;

	if (fd < 0)
		return NULL;
	*size = 0;
	do {
		bytes = egrow(bytes, *size, &room, 1);
		got = read(fd, bytes + *size, room - *size);
		*size += got;
	} while (got > 0);
	close(fd);
	if (!got)
		return bytes;
	free(bytes);
	return NULL;
}

u8 *boot_file(const struct boot *boot, const char *path, u64 *size)
{
	return boot->is_running ? read_to_end(path, size) :
				  elffile_copy_section(&boot->file, path, size);
}

/* @size is cut where the piece ends. */
u8 *boot_read(const struct boot *boot, u64 addr, u64 *size)
{
	if (addr < KERNEL_IMAGES)
		return NULL;
	return elffile_read_code(&boot->file, boot->segments, boot->nr_segments, addr, size);
}

struct build_id boot_build_id(const struct boot *boot, const char *path)
{
	struct build_id id = {};
	u64 size;
	u8 *notes = boot_file(boot, path, &size);

	if (notes)
		build_id_from_notes(&id, notes, size, false);
	free(notes);
	return id;
}
