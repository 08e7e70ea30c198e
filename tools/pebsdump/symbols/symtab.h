/* SPDX-License-Identifier: GPL-2.0 */
/* Symbols, sorted for lookup by address. */
#ifndef PEBSDUMP_SYMTAB_H
#define PEBSDUMP_SYMTAB_H

#include "util/hash.h"
#include "util/name.h"

struct symbol {
	u64 start;
	u64 end;
	struct name name;	/* valid once symtab_find() has returned it */
	u32 rank;		/* among aliases, the highest is kept */
	bool is_label;		/* it has no size, and @end is only a limit */
	bool is_merged;		/* other functions, whose names were dropped, share its code */
	bool ready;
};

struct symtab {
	struct symbol *symbols;
	size_t nr, room;
	size_t nr_aliases;		/* that sorting has dropped; they follow the rest */
	struct hash names;		/* empty until a search by name */
	const struct symbol **recent;	/* by a hash of the address; NULL until a search */
	unsigned int recent_bits;
	struct string_block *strings;
};

void symtab_add(struct symtab *tab, u64 start, u64 size, const char *name,
		u32 rank);
void symtab_add_label(struct symtab *tab, u64 start, u64 limit, const char *name, u32 rank);
void symtab_sort(struct symtab *tab);
void symtab_sort_latest(struct symtab *tab);
const struct symbol *symtab_search(struct symtab *tab, u64 addr);
const struct symbol *symtab_named(struct symtab *tab, const char *name);
void symtab_move(struct symtab *tab, u64 from, u64 distance);
void symtab_free(struct symtab *tab);

static inline const struct symbol **symtab_slot(const struct symtab *tab, u64 addr)
{
	return &tab->recent[hash_small(addr / sizeof(u64), tab->recent_bits)];
}

static inline const struct symbol *symtab_find(struct symtab *tab, u64 addr)
{
	const struct symbol *sym = likely(tab->recent) ? *symtab_slot(tab, addr) : NULL;

	if (likely(sym && addr - sym->start < sym->end - sym->start))
		return sym;
	return symtab_search(tab, addr);
}

enum symbol_binding {
	BINDING_WEAK,
	BINDING_LOCAL,
	BINDING_GLOBAL,
};

char *symbol_demangle(const char *name);
char *symbol_stem(const char *name);
u32 symbol_rank(const char *name, u64 size, enum symbol_binding binding);

#endif /* PEBSDUMP_SYMTAB_H */
