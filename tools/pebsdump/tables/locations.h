/* SPDX-License-Identifier: GPL-2.0 */
/* The places in the code that stacks are made of.  The profile has each once. */
#ifndef PEBSDUMP_LOCATIONS_H
#define PEBSDUMP_LOCATIONS_H

#include "symbols/resolve.h"
#include "tables/profile.h"

struct locations {
	struct profile *profile;
	bool is_detailed;	/* they are instructions, and not functions */
	struct hash known;
	size_t bytes, room;
	bool is_full;
};

void locations_init(struct locations *locations, struct profile *profile, bool is_detailed);
const struct location *locations_get(struct locations *locations, const struct place *place);
void locations_finish(struct locations *locations);
void locations_free(struct locations *locations);

/* Stands for the function of @place, or else for its file. */
static inline uintptr_t place_owner(const struct place *place)
{
	return (uintptr_t)place->symbol ?: (uintptr_t)place->dso;
}

#endif /* PEBSDUMP_LOCATIONS_H */
