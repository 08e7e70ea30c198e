// SPDX-License-Identifier: GPL-2.0
#include "tables/counts.h"
#include "tables/placements.h"

#define PLACEMENT_LIMIT	COUNTS_LIMIT(19)

/* Keyed by the start and placement_kind(). */
struct numbered {
	struct hash_key key;
	u32 number;
};

static u32 add(struct placements *placements, struct placement at)
{
	placements->list = egrow(placements->list, placements->nr, &placements->room, sizeof(at));
	placements->list[placements->nr] = at;
	return placements->nr++;
}

void placements_init(struct placements *placements)
{
	*placements = (struct placements){};
	hash_init(&placements->numbers, sizeof(struct numbered));
	add(placements, (struct placement){});
}

u32 placements_number(struct placements *placements, const struct placement *at)
{
	struct numbered *entry;

	if (!at->dso)
		return 0;
	entry = hash_find(&placements->numbers, at->start, placement_kind(at));
	if (!entry && placements->nr > PLACEMENT_LIMIT) {
		placements->is_full = true;
		return 0;
	}
	if (!entry) {
		entry = hash_insert(&placements->numbers, at->start, placement_kind(at));
		entry->number = add(placements, *at);
	}
	return entry->number;
}

void placements_free(struct placements *placements)
{
	hash_free(&placements->numbers);
	free(placements->list);
}
