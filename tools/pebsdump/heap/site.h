/* SPDX-License-Identifier: GPL-2.0 */
/* From the stack of an allocation to the line of the program that asked for it. */
#ifndef PEBSDUMP_SITE_H
#define PEBSDUMP_SITE_H

#include "heap/heap.h"
#include "symbols/resolve.h"

/**
 * struct alloc_site - a line that allocates, as one caller used it for one size
 * @symbol:	its function, or NULL
 * @file:	its source, or NULL
 * @line:	in @file
 * @dso:	the file that has its code
 * @vaddr:	of its call
 * @id:		the same for sites with the same names, whatever their callers and sizes
 * @caller:	the next frame that is no wrapper, or NULL
 * @size:	of the blocks, or 0 for those that are too large to be one object
 */
struct alloc_site {
	const struct name *symbol, *file;
	u32 line;
	const struct dso *dso;
	u64 vaddr;
	u64 id;
	const struct alloc_site *caller;
	u64 size;
};

/* The functions that the user says are wrappers. */
struct wrappers {
	const char **names;
	size_t nr;
};

struct sites *sites_new(struct machine *machine, struct wrappers wrappers);
void sites_free(struct sites *sites);

/* NULL if we cannot tell.  The result lasts as long as @sites. */
const struct alloc_site *sites_find(struct sites *sites, struct context context,
				    const struct heap_block *block);

/* Say which of the user's wrappers made no difference. */
void sites_warn(const struct sites *sites);

#endif /* PEBSDUMP_SITE_H */
