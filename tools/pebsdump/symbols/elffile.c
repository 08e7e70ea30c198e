// SPDX-License-Identifier: GPL-2.0
#include <elfutils/libdwelf.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "symbols/elffile.h"
#include "libpebs/cursor.h"
#include "util/file.h"
#include "util/number.h"

#define X86_PLT_ENTRY	16

void build_id_set(struct build_id *id, const u8 *bytes, size_t size)
{
	*id = (struct build_id){ .size = min_u64(size, BUILD_ID_MAX) };
	memcpy(id->bytes, bytes, id->size);
}

/* Sizes are not compared: before 5.11, perf padded short IDs with zeros. */
bool build_id_equal(const struct build_id *a, const struct build_id *b)
{
	return !memcmp(a->bytes, b->bytes, BUILD_ID_MAX);
}

char *build_id_text(const struct build_id *id, char text[BUILD_ID_TEXT])
{
	char *p = text;

	for (unsigned int i = 0; i < id->size; i++)
		p = put_hex_byte(p, id->bytes[i]);
	*p = '\0';
	return text;
}

/* For notes outside any ELF file, such as those of the running kernel. */
void build_id_from_notes(struct build_id *id, const void *notes, size_t size,
			 bool swap)
{
	struct cursor c = cursor_over(notes, size, swap);

	while (c.left && !c.overrun) {
		u64 name_size = take32(&c), desc_size = take32(&c),
		    type = take32(&c);
		const u8 *name = take(&c, (name_size + 3) & ~3ULL);
		const u8 *desc = take(&c, (desc_size + 3) & ~3ULL);

		if (desc && type == NT_GNU_BUILD_ID && name_size == 4 &&
		    !memcmp(name, "GNU", 4))
			build_id_set(id, desc, desc_size);
	}
}

/* The result holds no descriptor: a capture can name thousands of files. */
Elf *elffile_open(const char *path)
{
	int fd = open_regular(path);
	Elf *elf;

	if (fd < 0)
		return NULL;
	elf_version(EV_CURRENT);
	elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
	if (elf &&
	    (elf_kind(elf) != ELF_K_ELF || elf_cntl(elf, ELF_C_FDREAD))) {
		elf_end(elf);
		elf = NULL;
	}
	close(fd);
	return elf;
}

/* The running kernel's vDSO is a whole file, with its section headers last. */
Elf *elffile_open_vdso(void)
{
	Elf64_Ehdr *ehdr = (void *)getauxval(AT_SYSINFO_EHDR);

	if (!ehdr || ehdr->e_ident[EI_CLASS] != ELFCLASS64)
		return NULL;
	elf_version(EV_CURRENT);
	return elf_memory((char *)ehdr,
			  ehdr->e_shoff + ehdr->e_shnum * sizeof(Elf64_Shdr));
}

void elffile_build_id(Elf *elf, struct build_id *id)
{
	const void *bytes;
	ssize_t size = dwelf_elf_gnu_build_id(elf, &bytes);

	*id = (struct build_id){};
	if (size > 0)
		build_id_set(id, bytes, size);
}

struct segment *elffile_segments(Elf *elf, size_t *nr)
{
	struct segment *segments = NULL;
	size_t room = 0;
	GElf_Phdr phdr;

	*nr = 0;
	for (int i = 0; gelf_getphdr(elf, i, &phdr); i++) {
		if (phdr.p_type != PT_LOAD)
			continue;
		segments = egrow(segments, *nr, &room, sizeof(*segments));
		segments[(*nr)++] = (struct segment){
			.vaddr = phdr.p_vaddr,
			.memsz = phdr.p_memsz,
			.offset = phdr.p_offset,
			.filesz = phdr.p_filesz,
			.exec = phdr.p_flags & PF_X,
		};
	}
	return segments;
}

static Elf_Scn *find_section(Elf *elf, const char *wanted, GElf_Shdr *shdr)
{
	Elf_Scn *scn = NULL;
	size_t names;

	if (elf_getshdrstrndx(elf, &names))
		return NULL;
	while ((scn = elf_nextscn(elf, scn)) && gelf_getshdr(scn, shdr)) {
		const char *name = elf_strptr(elf, names, shdr->sh_name);

		if (name && !strcmp(name, wanted) &&
		    shdr->sh_type != SHT_NOBITS)
			return scn;
	}
	return NULL;
}

bool elffile_has_section(Elf *elf, const char *name)
{
	GElf_Shdr shdr;

	return find_section(elf, name, &shdr);
}

static enum symbol_binding binding_of(const GElf_Sym *sym)
{
	if (GELF_ST_BIND(sym->st_info) == STB_WEAK)
		return BINDING_WEAK;
	return GELF_ST_BIND(sym->st_info) == STB_LOCAL ? BINDING_LOCAL :
							 BINDING_GLOBAL;
}

/* Assembly labels have no type.  Arm's "$x" and "$d" are not names. */
static bool is_code(const GElf_Sym *sym, const GElf_Shdr *home,
		    const char *name)
{
	int type = GELF_ST_TYPE(sym->st_info);

	if (type == STT_NOTYPE)
		return home->sh_flags & SHF_EXECINSTR && *name != '$' &&
		       GELF_ST_VISIBILITY(sym->st_other) == STV_DEFAULT;
	return type == STT_FUNC || type == STT_GNU_IFUNC;
}

static void add_symbol(Elf *elf, const GElf_Sym *sym, const char *name,
		       struct symtab *code, struct symtab *data)
{
	u32 rank = symbol_rank(name, sym->st_size, binding_of(sym));
	u64 start = sym->st_value;
	GElf_Ehdr ehdr;
	GElf_Shdr home;

	if (!gelf_getshdr(elf_getscn(elf, sym->st_shndx), &home) ||
	    !(home.sh_flags & SHF_ALLOC))
		return;

	if (is_code(sym, &home, name)) {
		/* Bit 0 of a 32-bit Arm function says that it is Thumb code. */
		if (start & 1 && gelf_getehdr(elf, &ehdr) &&
		    ehdr.e_machine == EM_ARM)
			start--;
		symtab_add(code, start, sym->st_size, name, rank);
	} else if (GELF_ST_TYPE(sym->st_info) == STT_OBJECT && sym->st_size) {
		symtab_add(data, start, sym->st_size, name, rank);
	}
}

static void read_table(Elf *elf, const char *section, struct symtab *code,
		       struct symtab *data, struct anchor *anchor)
{
	GElf_Shdr shdr;
	Elf_Data *table = elf_getdata(find_section(elf, section, &shdr), NULL);
	GElf_Sym sym;

	for (int i = 0; table && gelf_getsym(table, i, &sym); i++) {
		const char *name = elf_strptr(elf, shdr.sh_link, sym.st_name);

		if (!name || !*name || sym.st_shndx == SHN_UNDEF)
			continue;
		if (anchor && !strcmp(name, anchor->name))
			anchor->addr = sym.st_value;
		if (sym.st_shndx < SHN_LORESERVE)
			add_symbol(elf, &sym, name, code, data);
	}
}

/* @anchor may be NULL.  The caller sorts the tables. */
void elffile_symbols(Elf *elf, struct symtab *code, struct symtab *data,
		     struct anchor *anchor)
{
	read_table(elf, ".symtab", code, data, anchor);
	read_table(elf, ".dynsym", code, data, anchor);
}

/* The name that a relocation of the GOT refers to; NULL for an ifunc. */
static const char *relocated_name(Elf *elf, const GElf_Shdr *relocations,
				  const GElf_Rela *rela)
{
	Elf_Scn *scn = elf_getscn(elf, relocations->sh_link);
	GElf_Shdr shdr;
	GElf_Sym sym;

	if (!GELF_R_SYM(rela->r_info) || !gelf_getshdr(scn, &shdr) ||
	    !gelf_getsym(elf_getdata(scn, NULL), GELF_R_SYM(rela->r_info),
			 &sym))
		return NULL;
	return elf_strptr(elf, shdr.sh_link, sym.st_name);
}

/*
 * Name the x86-64 PLT stubs, which have no symbols.  Stub N jumps through GOT
 * slot N + 3, whatever the order of the relocations.
 */
void elffile_plt_symbols(Elf *elf, struct symtab *code)
{
	GElf_Shdr relocations, plt, got;
	Elf_Data *table =
		elf_getdata(find_section(elf, ".rela.plt", &relocations), NULL);
	GElf_Ehdr ehdr;
	GElf_Rela rela;
	u64 first = 0;

	if (!table || !gelf_getehdr(elf, &ehdr) || ehdr.e_machine != EM_X86_64)
		return;
	if (!find_section(elf, ".got.plt", &got) &&
	    !find_section(elf, ".got", &got))
		return;
	if (!find_section(elf, ".plt.sec", &plt)) {
		if (!find_section(elf, ".plt", &plt))
			return;
		first = 1;	/* the resolver's stub */
	}

	for (int i = 0; gelf_getrela(table, i, &rela); i++) {
		u64 stub = (rela.r_offset - got.sh_addr) / 8 - 3 + first;
		char *name;

		if (stub >= plt.sh_size / X86_PLT_ENTRY)
			continue;
		name = easprintf("%s@plt",
				 relocated_name(elf, &relocations, &rela) ?:
									    "");
		symtab_add(code, plt.sh_addr + stub * X86_PLT_ENTRY,
			   X86_PLT_ENTRY, name, 0);
		free(name);
	}
}
