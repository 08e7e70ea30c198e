/* SPDX-License-Identifier: GPL-2.0 */
/* Numbers for variables and mappings, as a cache line has no room for more. */
#ifndef PEBSDUMP_PLACEMENTS_H
#define PEBSDUMP_PLACEMENTS_H

#include "symbols/resolve.h"

/* A variable, or else a mapping, where a process has it. */
struct placement {
	const struct dso *dso;
	const struct symbol *symbol;
	u64 start;
};

/* Number 0 is unknown. */
struct placements {
	struct hash numbers;
	struct placement *list;
	size_t nr, room;
	bool is_full;
};

static inline u32 placement_kind(const struct placement *at)
{
	return at->dso ? 2 * at->dso->number + !at->symbol : 0;
}

void placements_init(struct placements *placements);
u32 placements_number(struct placements *placements, const struct placement *at);
void placements_free(struct placements *placements);

#endif /* PEBSDUMP_PLACEMENTS_H */
