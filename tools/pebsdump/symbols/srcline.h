/* SPDX-License-Identifier: GPL-2.0 */
/* Addresses to source lines and inlined functions, through libdw. */
#ifndef PEBSDUMP_SRCLINE_H
#define PEBSDUMP_SRCLINE_H

#include <elfutils/libdw.h>

#include "util/name.h"

#define MAX_SOURCE_FRAMES	32

/* A place in the source.  Either name may be NULL. */
struct source_frame {
	const struct name *function, *file;
	u32 line;
};

struct srclines;

/* Names last as long as the srclines, and equal ones have equal pointers. */
struct srclines *srclines_open(Elf *elf);
void srclines_supplement(struct srclines *lines, Elf *elf);
struct Dwarf *srclines_dwarf(const struct srclines *lines);
void srclines_unit_contents(Dwarf_Die *unit, Dwarf_Die *contents);
const struct name *srclines_find(struct srclines *lines, u64 vaddr, u32 *line);
size_t srclines_frames(struct srclines *lines, u64 vaddr,
		       struct source_frame frames[MAX_SOURCE_FRAMES]);
void srclines_close(struct srclines *lines);

#endif /* PEBSDUMP_SRCLINE_H */
