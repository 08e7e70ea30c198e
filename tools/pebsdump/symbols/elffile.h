/* SPDX-License-Identifier: GPL-2.0 */
/* What we need from an ELF file, through libelf. */
#ifndef PEBSDUMP_ELFFILE_H
#define PEBSDUMP_ELFFILE_H

#include <gelf.h>
#include <sys/stat.h>

#include "symbols/buildid.h"
#include "symbols/symlist.h"

/*
 * Sections are read when they are first asked for, and the file may have been
 * written to by then.  So call elffile_is_intact() before trusting new ones.
 */
struct elffile {
	Elf *elf;		/* NULL if none is open */
	char *path;
	int fd;			/* -1 if all of it is in memory */
	bool is_mapped;		/* then nothing that was read is safe from a change */
	struct stat stat;	/* when it was opened */
	struct build_id id;
	struct unpacked *unpacked;	/* the contents of its compressed sections */
	char *contents;		/* of the whole, if we have unpacked that */
};

enum elffile_fault {
	ELFFILE_OK,
	ELFFILE_MISSING,	/* see errno */
	ELFFILE_NOT_ELF,
	ELFFILE_TRUNCATED,
};

struct segment {
	u64 vaddr, memsz;
	u64 offset, filesz;
	bool exec;
};

#define ELF_PAGE	4096ULL

#define COMPRESS_ZSTD	2	/* ELFCOMPRESS_ZSTD, which older headers lack */

static inline u64 segment_mapped_size(const struct segment *seg)
{
	return (seg->vaddr % ELF_PAGE + seg->memsz + ELF_PAGE - 1) & -ELF_PAGE;
}

/* elffile.c */
enum elffile_fault elffile_open(struct elffile *file, const char *path);
bool elffile_open_vdso(struct elffile *file);
bool elffile_is_intact(const struct elffile *file);
bool elffile_has_crc(const struct elffile *file, u32 crc);
u8 *elffile_read(const struct elffile *file, u64 offset, u64 size);
u8 *elffile_read_code(const struct elffile *file, const struct segment *segments, size_t nr,
		      u64 vaddr, u64 *size);
void elffile_close(struct elffile *file);
struct segment *elffile_segments(Elf *elf, size_t *nr);
const char *elffile_section_name(Elf *elf, const GElf_Shdr *shdr);
Elf_Scn *elffile_section(Elf *elf, const char *name, GElf_Shdr *shdr);
bool elffile_has_section(Elf *elf, const char *name);
bool elffile_is_x86_64(Elf *elf);
bool elffile_has_dwarf(Elf *elf);
bool elffile_has_endless_string(Elf *elf);

/* elfsyms.c.  The caller sorts the tables. */
void elffile_symbols(Elf *elf, struct symtab *code, struct symtab *data, struct anchor *anchor);
void elffile_hidden_symbols(Elf *elf, struct symtab *code, struct symtab *data);
void elffile_placed_symbols(Elf *elf, const u64 *bases, size_t nr, struct symtab *code,
			    struct symtab *data);
bool elffile_exports(Elf *elf, const char *fragment);

/* unpack.c */
void elffile_unpack_debug(struct elffile *file);
u8 *elffile_copy_section(const struct elffile *file, const char *name, u64 *size);
Elf_Data *elffile_writable_section(struct elffile *file, Elf_Scn *scn);
void elffile_free_unpacked(struct elffile *file);

/* vmlinuz.c */
Elf *vmlinuz_begin(struct elffile *file);

/* plt.c */
void elffile_plt_symbols(Elf *elf, struct symtab *code);

#endif /* PEBSDUMP_ELFFILE_H */
