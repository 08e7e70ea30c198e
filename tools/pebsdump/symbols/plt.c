// SPDX-License-Identifier: GPL-2.0
/*
 * Names for PLT stubs, which have no symbols.  Each linker has its own layouts,
 * so nothing is inferred from a stub's place.  Its instructions are read to
 * find the GOT slot that it jumps through, and that slot's relocation names it.
 */
#include "libpebs/cursor.h"
#include "symbols/elffile.h"
#include "util/hash.h"

#define STUB_ALIGNMENT	8
#define STUB_SIZE	16	/* at most; the rest of a longer one gets no name */

#define ARM64_BTI_C	0xd503245f

/* Kinds of key.  An index is one into the PLT's own relocations. */
enum { BY_SLOT, BY_INDEX, BY_RESOLVER };

struct target {
	struct hash_key key;
	const char *name;
};

struct plt {
	Elf *elf;
	unsigned int machine;
	u64 got;	/* where i386 code points %ebx */
	struct hash targets;
};

static void add_target(struct plt *plt, u64 key, unsigned int kind, const char *name)
{
	struct target *target = name && *name ? hash_get(&plt->targets, key, kind) : NULL;

	if (target && !target->name)
		target->name = name;
}

static const char *find_target(const struct plt *plt, u64 key, unsigned int kind)
{
	const struct target *target = hash_find(&plt->targets, key, kind);

	return target ? target->name : NULL;
}

/* The relocation for a call to an ifunc has only the address of its resolver. */
static void read_ifuncs(struct plt *plt, const char *section)
{
	GElf_Shdr shdr;
	Elf_Data *table = elf_getdata(elffile_section(plt->elf, section, &shdr), NULL);
	GElf_Sym sym;

	for (int i = 0; table && gelf_getsym(table, i, &sym); i++)
		if (GELF_ST_TYPE(sym.st_info) == STT_GNU_IFUNC)
			add_target(plt, sym.st_value, BY_RESOLVER,
				   elf_strptr(plt->elf, shdr.sh_link, sym.st_name));
}

static bool get_relocation(Elf_Data *table, int i, GElf_Rela *rela)
{
	GElf_Rel rel;

	if (table->d_type == ELF_T_RELA)
		return gelf_getrela(table, i, rela);
	if (!gelf_getrel(table, i, &rel))
		return false;
	rela->r_offset = rel.r_offset;
	rela->r_info = rel.r_info;
	rela->r_addend = 0;
	return true;
}

static void read_relocations(struct plt *plt, Elf_Scn *scn, const GElf_Shdr *shdr)
{
	bool is_plts = !strcmp(elffile_section_name(plt->elf, shdr), ".rela.plt");
	Elf_Scn *symbols = elf_getscn(plt->elf, shdr->sh_link);
	Elf_Data *table = elf_getdata(scn, NULL);
	GElf_Shdr symbols_shdr;
	GElf_Rela rela;
	GElf_Sym sym;

	for (int i = 0; table && get_relocation(table, i, &rela); i++) {
		const char *name = NULL;

		if (!GELF_R_SYM(rela.r_info))
			name = find_target(plt, rela.r_addend, BY_RESOLVER);
		else if (gelf_getshdr(symbols, &symbols_shdr) &&
			 gelf_getsym(elf_getdata(symbols, NULL), GELF_R_SYM(rela.r_info), &sym))
			name = elf_strptr(plt->elf, symbols_shdr.sh_link, sym.st_name);
		add_target(plt, rela.r_offset, BY_SLOT, name);
		if (is_plts)
			add_target(plt, i, BY_INDEX, name);
	}
}

/* Pass over @bytes, if they come next. */
static bool accept(struct cursor *c, const char *bytes)
{
	return c->left >= strlen(bytes) && !memcmp(c->pos, bytes, strlen(bytes)) &&
	       take(c, strlen(bytes));
}

/* These three return the name of what the stub at @addr calls, or NULL. */
static const char *decode_x86_64(const struct plt *plt, struct cursor c, u64 addr)
{
	const u8 *start = c.pos;
	s32 displacement;

	/* endbr64; push $index: the lazy half of a stub that is in two sections */
	if (accept(&c, "\xf3\x0f\x1e\xfa") && accept(&c, "\x68"))
		return find_target(plt, take32(&c), BY_INDEX);
	if (accept(&c, "\x41\xbb"))	/* mov $index, %r11d */
		take32(&c);
	accept(&c, "\xf2");		/* bnd */
	/* jmp *slot(%rip), or mov slot(%rip), %r11 for a retpoline */
	if (!accept(&c, "\xff\x25") && !accept(&c, "\x4c\x8b\x1d"))
		return NULL;
	displacement = take32(&c);
	return find_target(plt, addr + (c.pos - start) + displacement, BY_SLOT);
}

static const char *decode_i386(const struct plt *plt, struct cursor c)
{
	accept(&c, "\xf3\x0f\x1e\xfb");	/* endbr32 */
	if (accept(&c, "\xb9"))		/* mov $offset, %ecx */
		take32(&c);
	if (accept(&c, "\xff\x25"))	/* jmp *slot */
		return find_target(plt, take32(&c), BY_SLOT);
	if (accept(&c, "\xff\xa3"))	/* jmp *slot(%ebx) */
		return find_target(plt, (u32)(plt->got + take32(&c)), BY_SLOT);
	return NULL;
}

static const char *decode_arm64(const struct plt *plt, struct cursor c, u64 addr)
{
	u32 adrp = take32(&c), ldr;
	s32 pages;

	if (adrp == ARM64_BTI_C) {
		adrp = take32(&c);
		addr += 4;
	}
	ldr = take32(&c);
	/* adrp x16, page; ldr x17, [x16, offset] */
	if ((adrp & 0x9f00001f) != 0x90000010 || (ldr & 0xffc003ff) != 0xf9400211)
		return NULL;
	pages = (s32)((adrp >> 5 << 2 | (adrp >> 29 & 3)) << 11) >> 11;
	return find_target(plt, (addr & ~0xfffULL) + pages * 4096LL + (ldr >> 10 & 0xfff) * 8,
			   BY_SLOT);
}

static const char *decode(const struct plt *plt, const Elf_Data *code, size_t at, u64 base)
{
	struct cursor c = cursor_over((u8 *)code->d_buf + at, code->d_size - at, false);

	if (plt->machine == EM_X86_64)
		return decode_x86_64(plt, c, base + at);
	return plt->machine == EM_386 ? decode_i386(plt, c) : decode_arm64(plt, c, base + at);
}

/* A stub that is shorter than STUB_SIZE ends at the next, or with its section's entry. */
static void name_stubs(const struct plt *plt, Elf_Scn *scn, const GElf_Shdr *shdr,
		       struct symtab *code)
{
	const Elf_Data *bytes = elf_getdata(scn, NULL);

	for (size_t at = 0; bytes && bytes->d_buf && at < bytes->d_size; at += STUB_ALIGNMENT) {
		const char *target = decode(plt, bytes, at, shdr->sh_addr);
		size_t size = min_u64(bytes->d_size - at, STUB_SIZE);
		char *name;

		if (!target)
			continue;
		if (size == STUB_SIZE &&
		    (shdr->sh_entsize == STUB_ALIGNMENT ||
		     !memcmp((u8 *)bytes->d_buf + at + STUB_ALIGNMENT, "\xff\x25", 2)))
			size = STUB_ALIGNMENT;
		name = easprintf("%s@plt", target);
		symtab_add(code, shdr->sh_addr + at, size, name,
			   symbol_rank(name, size, BINDING_GLOBAL));
		free(name);
	}
}

void elffile_plt_symbols(Elf *elf, struct symtab *code)
{
	struct plt plt = { .elf = elf };
	Elf_Scn *scn = NULL;
	GElf_Shdr shdr;
	GElf_Ehdr ehdr;

	plt.machine = gelf_getehdr(elf, &ehdr) ? ehdr.e_machine : EM_NONE;
	if (plt.machine != EM_X86_64 && plt.machine != EM_386 && plt.machine != EM_AARCH64)
		return;
	if (elffile_section(elf, ".got.plt", &shdr) || elffile_section(elf, ".got", &shdr))
		plt.got = shdr.sh_addr;

	hash_init(&plt.targets, sizeof(struct target));
	read_ifuncs(&plt, ".dynsym");
	read_ifuncs(&plt, ".symtab");
	while ((scn = elf_nextscn(elf, scn)) && gelf_getshdr(scn, &shdr))
		if ((shdr.sh_type == SHT_RELA || shdr.sh_type == SHT_REL) &&
		    shdr.sh_flags & SHF_ALLOC)
			read_relocations(&plt, scn, &shdr);
	for (scn = NULL; (scn = elf_nextscn(elf, scn)) && gelf_getshdr(scn, &shdr);) {
		const char *name = elffile_section_name(elf, &shdr);

		if (shdr.sh_flags & SHF_EXECINSTR &&
		    (starts_with(name, ".plt") || !strcmp(name, ".iplt")))
			name_stubs(&plt, scn, &shdr, code);
	}
	hash_free(&plt.targets);
}
