// SPDX-License-Identifier: GPL-2.0
/* Where the slots of a file's global offset table lead, if that is in the same file. */
#include "symbols/dso.h"

struct got_slot {
	struct hash_key key;	/* its address */
	u64 target;
};

static bool is_in(const GElf_Shdr *section, u64 vaddr)
{
	return vaddr - section->sh_addr < section->sh_size;
}

static u64 target_of(const GElf_Rela *rela, Elf_Data *symbols)
{
	GElf_Sym sym;

	switch (GELF_R_TYPE(rela->r_info)) {
	case R_X86_64_RELATIVE:
		return rela->r_addend;
	case R_X86_64_GLOB_DAT:
	case R_X86_64_JUMP_SLOT:
		if (gelf_getsym(symbols, GELF_R_SYM(rela->r_info), &sym) &&
		    sym.st_shndx != SHN_UNDEF && GELF_ST_TYPE(sym.st_info) == STT_FUNC)
			return sym.st_value;
	}
	return 0;
}

static void read_slots(struct hash *slots, Elf *elf)
{
	GElf_Shdr shdr, got = {}, got_plt = {};
	Elf_Scn *scn = NULL;
	GElf_Rela rela;

	if (!elffile_section(elf, ".got", &got))
		got.sh_size = 0;
	if (!elffile_section(elf, ".got.plt", &got_plt))
		got_plt.sh_size = 0;
	while ((scn = elf_nextscn(elf, scn)) && gelf_getshdr(scn, &shdr)) {
		Elf_Data *relocations, *symbols;

		if (shdr.sh_type != SHT_RELA || !(shdr.sh_flags & SHF_ALLOC))
			continue;
		relocations = elf_getdata(scn, NULL);
		symbols = elf_getdata(elf_getscn(elf, shdr.sh_link), NULL);
		for (int i = 0; gelf_getrela(relocations, i, &rela); i++) {
			struct got_slot *slot;

			if (!is_in(&got, rela.r_offset) && !is_in(&got_plt, rela.r_offset))
				continue;
			slot = hash_get(slots, rela.r_offset, 0);
			slot->target = target_of(&rela, symbols);
		}
	}
}

/* For x86-64.  0 if @vaddr is no slot, or leads to another file. */
u64 dso_got_target(struct dso *dso, u64 vaddr)
{
	struct dso_image *image = dso->image;
	const struct got_slot *slot;

	if (!image->got.entry_size) {
		hash_init(&image->got, sizeof(*slot));
		read_slots(&image->got, image->file.elf);
	}
	slot = hash_find(&image->got, vaddr, 0);
	return slot && dso_is_intact(dso) ? slot->target : 0;
}
