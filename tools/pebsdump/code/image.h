/* SPDX-License-Identifier: GPL-2.0 */
/* A program or library: its code, and its functions and variables by address. */
#ifndef PEBSDUMP_IMAGE_H
#define PEBSDUMP_IMAGE_H

#include "code/type.h"
#include "symbols/elffile.h"

struct extent {
	u64 start, end;
	Dwarf_Die die;
	const struct type *type;	/* of a variable, once it has been found */
};

struct extents {
	struct extent *list;
	size_t nr, room;
};

/* The indexes are made when first needed. */
struct image {
	Dwarf *dwarf;
	const struct elffile *file;	/* NULL unless it is x86-64 code */
	Dwarf_CFI *cfi;
	struct type_table types;
	struct extents units, globals;
	struct hash functions;		/* the extents in each unit */
	bool has_units, has_globals;
};

void image_init(struct image *image, Dwarf *dwarf, const struct elffile *file);
void image_free(struct image *image);
u8 *image_code(const struct image *image, u64 vaddr, u64 size);
Dwarf_Die *image_function(struct image *image, u64 pc);
const struct type *image_global(struct image *image, u64 vaddr, u64 *offset);
bool image_cfa(const struct image *image, u64 pc, u8 *reg, s64 *offset);

#endif /* PEBSDUMP_IMAGE_H */
