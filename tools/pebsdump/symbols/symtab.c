// SPDX-License-Identifier: GPL-2.0
#include <demangle.h>
#include <stdlib.h>

#include "symbols/symtab.h"

#define STRING_BLOCK_SIZE	(16 * SZ_1K)

/* How far before an address to look for a symbol that encloses others. */
#define NESTING_LIMIT		8

/* How many later symbols each is compared with, so that the time stays linear. */
#define OVERLAP_LIMIT		1024

#define MAX_RECENT_BITS		12

struct string_block {
	struct string_block *next;
	size_t used, size;
	char text[];
};

static const char *keep_string(struct symtab *tab, const char *s)
{
	struct string_block *block = tab->strings;
	size_t len = strnlen(s, NAME_LIMIT);
	char *copy;

	if (!block || block->used + len >= block->size) {
		/* Many tables have just one symbol. */
		size_t size = len + 1 + (block ? STRING_BLOCK_SIZE : 0);

		block = emalloc(sizeof(*block) + size);
		block->size = size;
		block->next = tab->strings;
		block->used = 0;
		tab->strings = block;
	}
	copy = block->text + block->used;
	*(char *)mempcpy(copy, s, len) = '\0';
	block->used += len + 1;
	return copy;
}

/*
 * Order aliases so that we show the name that perf shows: one with a size,
 * then the strongest binding, the fewest leading underscores, the longest.
 */
u32 symbol_rank(const char *name, u64 size, enum symbol_binding binding)
{
	u32 underscores = min_u64(strspn(name, "_"), 255);

	return !!size << 26 | binding << 24 | (255 - underscores) << 16 |
	       strnlen(name, NAME_LIMIT);
}

void symtab_add(struct symtab *tab, u64 start, u64 size, const char *name,
		u32 rank)
{
	tab->symbols =
		egrow(tab->symbols, tab->nr, &tab->room, sizeof(*tab->symbols));
	tab->symbols[tab->nr] = (struct symbol){
		.start = start,
		.end = start + min_u64(size, U64_MAX - start),
		.name.str = keep_string(tab, name),
		.name.len = tab->nr,	/* for now, the order of arrival */
		.rank = rank,
	};
	tab->nr++;
}

/* A label reaches to the next symbol, but not past @limit. */
void symtab_add_label(struct symtab *tab, u64 start, u64 limit, const char *name, u32 rank)
{
	if (start >= limit)
		return;
	symtab_add(tab, start, limit - start, name, rank);
	tab->symbols[tab->nr - 1].is_label = true;
}

static int by_address_then_rank(const void *pa, const void *pb)
{
	const struct symbol *a = pa, *b = pb;

	return cmp_u64(a->start, b->start) ?: cmp_u64(b->rank, a->rank) ?:
	       cmp_u64(a->name.len, b->name.len);
}

/* Libraries give a function more names by putting underscores in front. */
static bool is_reserved(const char *name)
{
	return name[0] == '_' && name[1] != 'Z' && name[1] != 'R';
}

/*
 * Are two names at one address those of one function?  That ignores a suffix
 * such as .localalias or @VERSION, and the digit in C++'s C1, C2, D1 and D2,
 * which are forms of one constructor or destructor.
 */
static bool is_same_function(const char *a, const char *b)
{
	size_t i = 0;

	while (a[i] && a[i] != '@' &&
	       (a[i] == b[i] || (i && strchr("CD", a[i - 1]) && starts_with(a, "_Z") &&
				 b[i] && strchr("12", a[i]) && strchr("12", b[i]))))
		i++;
	return strchr(".@", a[i]) && strchr(".@", b[i]);
}

static bool are_merged(const struct symbol *a, const struct symbol *b)
{
	return !a->is_label && !b->is_label && !is_reserved(a->name.str) &&
	       !is_reserved(b->name.str) && !is_same_function(a->name.str, b->name.str);
}

void symtab_sort(struct symtab *tab)
{
	struct symbol *sym = tab->symbols;
	size_t kept = 0;

	sort(sym, tab->nr, sizeof(*sym), by_address_then_rank);
	for (size_t i = 0; i < tab->nr; i++) {
		struct symbol next = sym[i];

		if (!kept || next.start != sym[kept - 1].start) {
			sym[i] = sym[kept];
			sym[kept++] = next;
		} else if (are_merged(&sym[kept - 1], &next)) {
			sym[kept - 1].is_merged = true;
		}
	}
	tab->nr_aliases = tab->nr - kept;
	tab->nr = kept;

	for (size_t i = 0; i + 1 < kept; i++)
		if (sym[i].is_label)
			sym[i].end = min_u64(sym[i].end, sym[i + 1].start);
}

/* Sort, and drop each symbol that one of a higher rank overlaps. */
void symtab_sort_latest(struct symtab *tab)
{
	struct symbol *sym = tab->symbols;
	size_t kept = 0;

	sort(sym, tab->nr, sizeof(*sym), by_address_then_rank);
	for (size_t i = 0; i < tab->nr; i++)
		for (size_t j = i + 1;
		     j < tab->nr && j - i < OVERLAP_LIMIT && sym[j].start < sym[i].end; j++)
			sym[sym[i].rank < sym[j].rank ? i : j].name.str = NULL;
	for (size_t i = 0; i < tab->nr; i++)
		if (sym[i].name.str)
			sym[kept++] = sym[i];
	tab->nr = kept;
}

/*
 * Like perf, leave out parameter lists and Rust's hashes; keep any "@plt".
 * Returns NULL if @name is not mangled, or else a string to free.
 */
char *symbol_demangle(const char *name)
{
	const char *suffix = strchrnul(name, '@');
	char *stem, *plain, *whole;

	if (!starts_with(name, "_Z") && !starts_with(name, "_R"))
		return NULL;
	stem = estrndup(name, suffix - name);
	plain = cplus_demangle(stem, DMGL_AUTO);
	whole = plain ? easprintf("%s%s", plain, suffix) : NULL;
	free(plain);
	free(stem);
	return whole;
}

/* Most symbols are never sampled, so their names are prepared on first use. */
static const struct symbol *prepared(struct symtab *tab, struct symbol *sym)
{
	if (!sym->ready) {
		char *plain = symbol_demangle(sym->name.str);

		sym->name = name_of(plain ? keep_string(tab, plain) : sym->name.str);
		free(plain);
		sym->ready = true;
	}
	return sym;
}

/* A symbol with another inside it is not the answer for all of its addresses. */
static const struct symbol *remember(struct symtab *tab, u64 addr, const struct symbol *sym)
{
	if (sym + 1 < tab->symbols + tab->nr && sym[1].start < sym->end)
		return sym;
	if (!tab->recent) {
		tab->recent_bits = min_u64(64 - __builtin_clzll(tab->nr), MAX_RECENT_BITS);
		tab->recent = ezalloc(sizeof(*tab->recent) << tab->recent_bits);
	}
	*symtab_slot(tab, addr) = sym;
	return sym;
}

const struct symbol *symtab_search(struct symtab *tab, u64 addr)
{
	size_t low = 0, high = tab->nr;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (tab->symbols[middle].start <= addr)
			low = middle + 1;
		else
			high = middle;
	}
	for (size_t i = low; i && low - i < NESTING_LIMIT; i--)
		if (addr < tab->symbols[i - 1].end)
			return remember(tab, addr, prepared(tab, &tab->symbols[i - 1]));
	return NULL;
}

struct known_name {
	struct hash_key key;
	const struct symbol *symbol;	/* NULL if several addresses have the name */
};

static void index_names(struct symtab *tab)
{
	hash_init(&tab->names, sizeof(struct known_name));
	for (size_t i = 0; i < tab->nr + tab->nr_aliases; i++) {
		const struct symbol *sym = &tab->symbols[i];
		u64 hash = hash_string(sym->name.str);
		struct known_name *known = hash_find(&tab->names, hash, 0);

		if (!known) {
			known = hash_insert(&tab->names, hash, 0);
			known->symbol = sym;
		} else if (known->symbol && known->symbol->start != sym->start) {
			known->symbol = NULL;
		}
	}
}

/* NULL unless just one address has @name.  It may be an alias, so use only its addresses. */
const struct symbol *symtab_named(struct symtab *tab, const char *name)
{
	const struct known_name *known;

	if (!tab->names.nr)
		index_names(tab);
	known = hash_find(&tab->names, hash_string(name), 0);
	return known ? known->symbol : NULL;
}

/* Move all that is at @from or above.  That must not change their order. */
void symtab_move(struct symtab *tab, u64 from, u64 distance)
{
	for (size_t i = 0; i < tab->nr + tab->nr_aliases; i++) {
		if (tab->symbols[i].start >= from) {
			tab->symbols[i].start += distance;
			tab->symbols[i].end += distance;
		}
	}
}

void symtab_free(struct symtab *tab)
{
	while (tab->strings) {
		struct string_block *next = tab->strings->next;

		free(tab->strings);
		tab->strings = next;
	}
	free(tab->symbols);
	free(tab->recent);
	hash_free(&tab->names);
	*tab = (struct symtab){};
}

/* What the source calls one of the compiler's copies or pieces of a function.  For free(). */
char *symbol_stem(const char *name)
{
	static const char *const suffixes[] = {
		" [clone ", ".constprop", ".isra", ".part.", ".cold", ".lto_priv", ".llvm.",
	};
	char *stem = estrdup(name);

	for (size_t i = 0; i < ARRAY_SIZE(suffixes); i++) {
		char *suffix = strstr(stem, suffixes[i]);

		if (suffix)
			*suffix = '\0';
	}
	return stem;
}
