// SPDX-License-Identifier: GPL-2.0
/* The symbols of an ELF file. */
#include <elfutils/libdwfl.h>

#include "symbols/elffile.h"

struct reading {
	Elf *elf;
	struct symtab *code, *data;
	struct anchor *anchor;
	bool is_complete;	/* the table has every function, not only those exported */
	const u64 *bases;	/* of a module's sections; U64_MAX if one is not placed */
	size_t nr_bases;
};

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

/* @home is the symbol's section. */
static void add_symbol(const struct reading *r, const GElf_Sym *sym, const GElf_Shdr *home,
		       const char *name)
{
	u32 rank = symbol_rank(name, sym->st_size, binding_of(sym));
	u64 start = sym->st_value;
	GElf_Ehdr ehdr;

	if (!(home->sh_flags & SHF_ALLOC))
		return;
	/* The kernel gives some variables a second name, for its own purposes. */
	if (r->anchor && (starts_with(name, "const_") || starts_with(name, "__pi_")))
		rank = 0;
	if (!is_code(sym, home, name)) {
		if (r->data && GELF_ST_TYPE(sym->st_info) == STT_OBJECT && sym->st_size)
			symtab_add(r->data, start, sym->st_size, name, rank);
		return;
	}
	/* Bit 0 of a 32-bit Arm function says that it is Thumb code. */
	if (start & 1 && gelf_getehdr(r->elf, &ehdr) && ehdr.e_machine == EM_ARM)
		start--;
	if (sym->st_size)
		symtab_add(r->code, start, sym->st_size, name, rank);
	else
		symtab_add_label(r->code, start,
				 r->is_complete ? home->sh_addr + home->sh_size : start + 1, name,
				 rank);
}

static void read_table(const struct reading *r, const char *section)
{
	GElf_Shdr shdr, home;
	Elf_Data *table = elf_getdata(elffile_section(r->elf, section, &shdr), NULL);
	GElf_Sym sym;

	for (int i = 0; table && gelf_getsym(table, i, &sym); i++) {
		const char *name = elf_strptr(r->elf, shdr.sh_link, sym.st_name);

		if (!name || !*name || sym.st_shndx == SHN_UNDEF)
			continue;
		if (r->anchor && !strcmp(name, r->anchor->name))
			r->anchor->addr = sym.st_value;
		if (sym.st_shndx >= SHN_LORESERVE ||
		    !gelf_getshdr(elf_getscn(r->elf, sym.st_shndx), &home))
			continue;
		if (r->bases) {
			if (sym.st_shndx >= r->nr_bases || r->bases[sym.st_shndx] == U64_MAX)
				continue;
			home.sh_addr = r->bases[sym.st_shndx];
			sym.st_value += home.sh_addr;
		}
		add_symbol(r, &sym, &home, name);
	}
}

/* @anchor may be NULL. */
void elffile_symbols(Elf *elf, struct symtab *code, struct symtab *data, struct anchor *anchor)
{
	struct reading r = { elf, code, data, anchor, .is_complete = true };

	read_table(&r, ".symtab");
	r.is_complete = false;
	read_table(&r, ".dynsym");
}

/* Does it define a dynamic symbol whose name has @fragment in it? */
bool elffile_exports(Elf *elf, const char *fragment)
{
	GElf_Shdr shdr;
	Elf_Data *table = elf_getdata(elffile_section(elf, ".dynsym", &shdr), NULL);
	GElf_Sym sym;

	for (int i = 0; table && gelf_getsym(table, i, &sym); i++)
		if (sym.st_shndx != SHN_UNDEF &&
		    strstr(elf_strptr(elf, shdr.sh_link, sym.st_name) ?: "", fragment))
			return true;
	return false;
}

/* Of a file that is not linked.  @bases has the address of each section, or U64_MAX. */
void elffile_placed_symbols(Elf *elf, const u64 *bases, size_t nr, struct symtab *code,
			    struct symtab *data)
{
	read_table(&(struct reading){ elf, code, data, NULL, true, bases, nr }, ".symtab");
}

/* libdwfl gets a reference of its own to our handle. */
static int lend_elf(struct Dwfl_Module *module __maybe_unused, void **elf,
		    const char *name __maybe_unused, Dwarf_Addr base __maybe_unused,
		    char **path __maybe_unused, Elf **result)
{
	*result = elf_begin(-1, ELF_C_READ, *elf);
	return -1;
}

static int find_no_debug_file(struct Dwfl_Module *module __maybe_unused,
			      void **elf __maybe_unused,
			      const char *name __maybe_unused, Dwarf_Addr base __maybe_unused,
			      const char *path __maybe_unused, const char *link __maybe_unused,
			      GElf_Word crc __maybe_unused, char **found __maybe_unused)
{
	return -1;
}

/* The string table that the dynamic segment points to, or NULL. */
static Elf_Data *dynamic_strings(Elf *elf)
{
	u64 start = 0, size = 0;
	Elf_Data *entries = NULL;
	GElf_Phdr phdr;
	GElf_Dyn dyn;

	for (int i = 0; !entries && gelf_getphdr(elf, i, &phdr); i++)
		if (phdr.p_type == PT_DYNAMIC)
			entries = elf_getdata_rawchunk(elf, phdr.p_offset, phdr.p_filesz,
						       ELF_T_DYN);
	for (int i = 0; entries && gelf_getdyn(entries, i, &dyn) && dyn.d_tag != DT_NULL; i++) {
		if (dyn.d_tag == DT_STRTAB)
			start = dyn.d_un.d_ptr;
		if (dyn.d_tag == DT_STRSZ)
			size = dyn.d_un.d_val;
	}
	for (int i = 0; size && gelf_getphdr(elf, i, &phdr); i++)
		if (phdr.p_type == PT_LOAD && start - phdr.p_vaddr < phdr.p_filesz)
			return elf_getdata_rawchunk(elf, start - phdr.p_vaddr + phdr.p_offset, size,
						    ELF_T_BYTE);
	return NULL;
}

/* The strings of the best table of symbols that the file has, or NULL. */
static Elf_Data *symbol_strings(Elf *elf)
{
	Elf_Scn *scn = NULL;
	GElf_Word link = 0;
	GElf_Shdr shdr;

	while ((scn = elf_nextscn(elf, scn)) && gelf_getshdr(scn, &shdr))
		if (shdr.sh_type == SHT_SYMTAB || (shdr.sh_type == SHT_DYNSYM && !link))
			link = shdr.sh_link;
	return link ? elf_getdata(elf_getscn(elf, link), NULL) : dynamic_strings(elf);
}

/* Returns NULL unless the string ends inside its table. */
static const char *string_at(const Elf_Data *strings, size_t offset)
{
	const char *text = strings ? strings->d_buf : NULL;

	if (!text || offset >= strings->d_size)
		return NULL;
	return memchr(text + offset, 0, strings->d_size - offset) ? text + offset : NULL;
}

/*
 * For a file with no .symtab: the symbols that are compressed in .gnu_debugdata
 * (MiniDebugInfo), or that only the dynamic segment leads to.
 */
void elffile_hidden_symbols(Elf *elf, struct symtab *code, struct symtab *data)
{
	static const Dwfl_Callbacks callbacks = {
		.find_elf = lend_elf,
		.find_debuginfo = find_no_debug_file,
	};
	const GElf_Shdr home = { .sh_flags = SHF_ALLOC };
	struct reading r = { elf, code, data };
	Elf *from, *last = NULL;
	Elf_Data *strings = NULL;
	Dwfl_Module *module;
	void **user_data;
	GElf_Ehdr ehdr;
	Dwfl *dwfl;

	if (elffile_has_section(elf, ".dynsym") && !elffile_has_section(elf, ".gnu_debugdata"))
		return;
	/* For an object that is not linked, libdwfl would ask us where its sections are. */
	if (!gelf_getehdr(elf, &ehdr) || ehdr.e_type == ET_REL)
		return;
	dwfl = must(dwfl_begin(&callbacks));
	module = must(dwfl_report_module(dwfl, "", 0, U64_MAX));
	dwfl_module_info(module, &user_data, NULL, NULL, NULL, NULL, NULL, NULL);
	*user_data = elf;
	for (int i = 1, nr = dwfl_module_getsymtab(module); i < nr; i++) {
		GElf_Addr address;
		GElf_Word section;
		const char *name;
		GElf_Sym sym;

		/* Unlike elf_strptr(), this does not check that the name that it returns ends. */
		if (!dwfl_module_getsym_info(module, i, &sym, &address, &section, &from, NULL))
			continue;
		if (from != last)
			strings = symbol_strings(from);
		last = from;
		name = string_at(strings, sym.st_name);
		if (name && *name && section != SHN_UNDEF && section < SHN_LORESERVE)
			add_symbol(&r, &sym, &home, name);
	}
	dwfl_end(dwfl);
}
