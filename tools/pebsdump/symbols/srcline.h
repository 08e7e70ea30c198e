/* SPDX-License-Identifier: GPL-2.0 */
/* Addresses to source lines, through libdw. */
#ifndef PEBSDUMP_SRCLINE_H
#define PEBSDUMP_SRCLINE_H

#include <libelf.h>

#include "util/name.h"

struct srclines;

struct srclines *srclines_open(Elf *elf);
const struct name *srclines_find(struct srclines *lines, u64 vaddr, u32 *line);
void srclines_close(struct srclines *lines);

#endif /* PEBSDUMP_SRCLINE_H */
