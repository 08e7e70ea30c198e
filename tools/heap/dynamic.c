// SPDX-License-Identifier: GPL-2.0
#include <dlfcn.h>
#include <string.h>

#include "dynamic.h"
#include "unwind.h"

struct tables {
	const Elf64_Sym *symbols;
	const char *names;
	const Elf64_Word *gnu_hash, *hash;
};

struct search {
	const char *name;
	bool is_past_us;
};

/* @arg starts as an empty range at the address. */
static int find_segment(struct dl_phdr_info *info, size_t size, void *arg)
{
	struct range *found = arg;

	for (int i = 0; i < info->dlpi_phnum; i++) {
		const Elf64_Phdr *segment = &info->dlpi_phdr[i];
		struct range range = { info->dlpi_addr + segment->p_vaddr, segment->p_memsz };

		if (segment->p_type == PT_LOAD && range_has(range, (void *)found->start)) {
			*found = range;
			return 1;
		}
	}
	return 0;
}

struct range dynamic_segment(const void *addr)
{
	struct range range = { (Elf64_Addr)addr };

	dl_iterate_phdr(find_segment, &range);
	return range;
}

static struct tables tables_of(const struct dl_phdr_info *info)
{
	const Elf64_Dyn *entry = NULL;
	struct tables tables = {};

	for (int i = 0; i < info->dlpi_phnum; i++)
		if (info->dlpi_phdr[i].p_type == PT_DYNAMIC)
			entry = (void *)(info->dlpi_addr + info->dlpi_phdr[i].p_vaddr);
	for (; entry && entry->d_tag; entry++) {
		/* The dynamic loader has made these absolute, except in the vDSO. */
		Elf64_Addr addr = entry->d_un.d_ptr;
		const void *table = (char *)addr + (addr < info->dlpi_addr ? info->dlpi_addr : 0);

		if (entry->d_tag == DT_SYMTAB)
			tables.symbols = table;
		else if (entry->d_tag == DT_STRTAB)
			tables.names = table;
		else if (entry->d_tag == DT_GNU_HASH)
			tables.gnu_hash = table;
		else if (entry->d_tag == DT_HASH)
			tables.hash = table;
	}
	return tables.symbols && tables.names ? tables : (struct tables){};
}

void dynamic_imports(const struct dl_phdr_info *info, void (*fn)(const char *name))
{
	struct tables tables = tables_of(info);
	const Elf64_Word *hash = tables.hash ?: tables.gnu_hash;

	/* In both kinds of hash table, the second word is past the last import. */
	for (Elf64_Word i = 1; hash && i < hash[1]; i++)
		if (tables.symbols[i].st_shndx == SHN_UNDEF)
			fn(tables.names + tables.symbols[i].st_name);
}

static bool is_definition(const struct tables *tables, Elf64_Word index, const char *name)
{
	const Elf64_Sym *symbol = &tables->symbols[index];

	return symbol->st_shndx != SHN_UNDEF && !strcmp(tables->names + symbol->st_name, name);
}

static bool defines(const struct tables *tables, const char *name)
{
	const Elf64_Word *table = tables->gnu_hash, *buckets, *chains;
	Elf64_Word hash = 5381;

	if (!table || !table[0]) {
		for (Elf64_Word i = 1; tables->hash && i < tables->hash[1]; i++)
			if (is_definition(tables, i, name))
				return true;
		return false;
	}
	/* It starts with the number of buckets, the first symbol, and the size of a filter. */
	buckets = table + 4 + 2 * table[2];
	chains = buckets + table[0] - table[1];
	for (const char *c = name; *c; c++)
		hash = hash * 33 + *c;
	for (Elf64_Word i = buckets[hash % table[0]]; i; i = chains[i] & 1 ? 0 : i + 1)
		if (is_definition(tables, i, name))
			return true;
	return false;
}

static int search_object(struct dl_phdr_info *info, size_t size, void *arg)
{
	struct search *search = arg;
	struct tables tables;

	if (!search->is_past_us) {
		search->is_past_us = info->dlpi_addr == (Elf64_Addr)__ehdr_start;
		return 0;
	}
	tables = tables_of(info);
	return defines(&tables, search->name);
}

void *dynamic_next(const char *name)
{
	struct search search = { name };

	return dl_iterate_phdr(search_object, &search) ? dlsym(RTLD_NEXT, name) : NULL;
}
