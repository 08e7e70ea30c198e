/* SPDX-License-Identifier: GPL-2.0 */
/* Symbol lists in text: kallsyms, and the maps that JIT compilers write. */
#ifndef PEBSDUMP_SYMLIST_H
#define PEBSDUMP_SYMLIST_H

#include <stdio.h>

#include "symbols/symtab.h"

/**
 * struct anchor - a kernel symbol that shows where the kernel was loaded
 * @name: usually "_text"
 * @addr: its address in the list, or 0 if it is not there
 */
struct anchor {
	const char *name;
	u64 addr;
};

void kallsyms_read(FILE *file, struct symtab *code, struct symtab *data,
		   struct anchor *anchor);
void jit_map_read(FILE *file, struct symtab *code);

#endif /* PEBSDUMP_SYMLIST_H */
