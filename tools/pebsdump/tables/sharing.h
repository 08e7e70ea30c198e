/* SPDX-License-Identifier: GPL-2.0 */
/* What the two halves of the sharing analysis have in common. */
#ifndef PEBSDUMP_SHARING_H
#define PEBSDUMP_SHARING_H

#include "tables/collector.h"

struct line_use {
	const struct use_entry *entry;
	u64 phys_line;		/* 0 if unknown */
};

static inline u8 use_byte(const struct use *use)
{
	return use->addr % BIT(LINE_SHIFT);
}

/* sharing_names.c */
void sharing_describe(struct collector *c, const struct line_use *uses, size_t nr,
		      struct shared_line *line);

#endif /* PEBSDUMP_SHARING_H */
