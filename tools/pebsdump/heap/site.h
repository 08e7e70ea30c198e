/* SPDX-License-Identifier: GPL-2.0 */
/* From the stack of an allocation to the line of the program that asked for it. */
#ifndef PEBSDUMP_SITE_H
#define PEBSDUMP_SITE_H

#include "heap/heap.h"
#include "symbols/resolve.h"

/* @symbol and @file may be NULL.  @id is the same for sites with the same names. */
struct alloc_site {
	const struct name *symbol, *file;
	u32 line;
	const struct dso *dso;
	u64 vaddr;
	u64 id;
};

struct sites *sites_new(struct machine *machine);
void sites_free(struct sites *sites);
const struct alloc_site *sites_find(struct sites *sites, struct context context,
				    const struct heap_block *block);

#endif /* PEBSDUMP_SITE_H */
