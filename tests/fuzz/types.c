// SPDX-License-Identifier: GPL-2.0
/* A program's code and DWARF: ask for the type at every byte of it. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "fuzz.h"
#include "code/types.h"

/* Where make-corpus links its seeds. */
#define TEXT	0x10000
#define SPAN	0x600

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct sampled_access access = {};
	int fd = memfd_create("program", 0);
	struct elffile file;
	struct srclines *lines;
	struct types *types;
	char path[32];
	Dwarf *dwarf;

	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	if (write(fd, data, size) < 0)
		abort();
	lines = elffile_open(&file, path) ? NULL : srclines_open(file.elf);
	dwarf = lines ? srclines_dwarf(lines) : NULL;
	types = dwarf ? types_open(dwarf, &file, &file) : NULL;
	for (u64 i = 0; types && i < 2 * SPAN; i++) {
		access.pc = TEXT + i / 2;
		access.addr = i % 3 * 8;
		access.known = i % 2 ? 0xffff : 0;
		types_find_access(types, &access);
		types_find_global(types, TEXT + i * 4);
	}
	types_close(types);
	srclines_close(lines);
	elffile_close(&file);
	close(fd);
	return 0;
}
