/* SPDX-License-Identifier: GPL-2.0 */
/* What we need from an ELF file, through libelf. */
#ifndef PEBSDUMP_ELFFILE_H
#define PEBSDUMP_ELFFILE_H

#include <gelf.h>

#include "libpebs/perf_format.h"
#include "symbols/symlist.h"

#define BUILD_ID_TEXT	(2 * BUILD_ID_MAX + 1)

struct build_id {
	u8 bytes[BUILD_ID_MAX];
	u8 size;	/* 0 if there is none */
};

struct segment {
	u64 vaddr, memsz;
	u64 offset, filesz;
	bool exec;
};

void build_id_set(struct build_id *id, const u8 *bytes, size_t size);
bool build_id_equal(const struct build_id *a, const struct build_id *b);
char *build_id_text(const struct build_id *id, char text[BUILD_ID_TEXT]);
void build_id_from_notes(struct build_id *id, const void *notes, size_t size,
			 bool swap);

Elf *elffile_open(const char *path);
Elf *elffile_open_vdso(void);
void elffile_build_id(Elf *elf, struct build_id *id);
struct segment *elffile_segments(Elf *elf, size_t *nr);
bool elffile_has_section(Elf *elf, const char *name);
void elffile_symbols(Elf *elf, struct symtab *code, struct symtab *data,
		     struct anchor *anchor);
void elffile_plt_symbols(Elf *elf, struct symtab *code);

#endif /* PEBSDUMP_ELFFILE_H */
