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

/* The functions that the user says are wrappers. */
struct wrappers {
	const char **names;
	size_t nr;
};

struct sites *sites_new(struct machine *machine, struct wrappers wrappers);
void sites_free(struct sites *sites);
struct origin sites_find(struct sites *sites, struct context context,
			 const struct heap_block *block);

/* Say which of the user's wrappers made no difference. */
void sites_warn(const struct sites *sites);

#endif /* PEBSDUMP_SITE_H */
