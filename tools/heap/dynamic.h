/* SPDX-License-Identifier: GPL-2.0 */
/* The segments and dynamic symbols of the objects that are loaded. */
#ifndef PEBS_HEAP_DYNAMIC_H
#define PEBS_HEAP_DYNAMIC_H

#include <link.h>
#include <stdbool.h>

struct range {
	Elf64_Addr start, size;
};

static inline bool range_has(struct range range, const void *addr)
{
	return (Elf64_Addr)addr - range.start < range.size;
}

/* The segment that has @addr; empty if there is none. */
struct range dynamic_segment(const void *addr);

/* Calls @fn for each name that the object takes from another. */
void dynamic_imports(const struct dl_phdr_info *info, void (*fn)(const char *name));

/*
 * The next definition after ours, or NULL.  A dlsym() that fails would call the
 * program's malloc, perhaps before that is ready, and leave a message behind.
 */
void *dynamic_next(const char *name);

#endif /* PEBS_HEAP_DYNAMIC_H */
