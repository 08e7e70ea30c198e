/* SPDX-License-Identifier: GPL-2.0 */
/* Symbol lists in text: kallsyms, and the maps that JIT compilers write. */
#ifndef PEBSDUMP_SYMLIST_H
#define PEBSDUMP_SYMLIST_H

#include <stdio.h>

#include "symbols/symtab.h"
#include "util/hash.h"

/**
 * struct anchor - a kernel symbol that shows where the kernel was loaded
 * @name: usually "_text"
 * @addr: its address in the list, or 0 if it is not there
 */
struct anchor {
	const char *name;
	u64 addr;
};

/* What kallsyms lists as "[name]".  Keyed by module_key(). */
struct kallsyms_module {
	struct hash_key key;
	u64 first;		/* the lowest address of its code */
	u32 number;
	char name[64];
};

/* In a number: these are BPF programs or trampolines, which come and go. */
#define MODULE_IS_GENERATED	BIT(31)

/* The rank of a module's symbol is the number of the module. */
struct kallsyms {
	struct symtab code, data;
	struct symtab module_code, module_data;
	struct hash modules;
};

u64 module_key(const char *path);
void kallsyms_read(FILE *file, struct kallsyms *list, struct anchor *anchor);
void kallsyms_free(struct kallsyms *list);
void jit_map_read(FILE *file, struct symtab *code);

#endif /* PEBSDUMP_SYMLIST_H */
