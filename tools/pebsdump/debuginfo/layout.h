/* SPDX-License-Identifier: GPL-2.0 */
/* A struct or union as a flat list that accounts for each of its bytes. */
#ifndef PEBSDUMP_LAYOUT_H
#define PEBSDUMP_LAYOUT_H

#include "debuginfo/type.h"

/**
 * struct slot - a run of bytes
 * @name:	a path such as "stats.rx", or several joined by "|" if they overlap;
 *		"(unknown)" for bytes that nothing describes; NULL for padding
 * @offset:	in the type
 * @size:	0 for a flexible array
 * @type:	NULL unless it is one member
 */
struct slot {
	char *name;
	u64 offset, size;
	const struct type *type;
};

struct slots {
	struct slot *list;	/* by offset */
	size_t nr, room;
};

struct slots layout_of(const struct type *type);
void slots_free(struct slots *slots);

/* Does an access to those bytes count for @slot? */
static inline bool slot_is_touched(const struct slot *slot, u64 offset, u64 size)
{
	return slot->name && offset < slot->offset + (slot->size ?: 1) &&
	       slot->offset < offset + (size ?: 1);
}

#endif /* PEBSDUMP_LAYOUT_H */
