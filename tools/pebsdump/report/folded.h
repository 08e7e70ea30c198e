/* SPDX-License-Identifier: GPL-2.0 */
/* Call stacks in the "folded" form that flame graph tools read. */
#ifndef PEBSDUMP_FOLDED_H
#define PEBSDUMP_FOLDED_H

#include "read/record.h"

struct folded {
	struct hash stacks;
	const struct event *first_event;
	bool several_events;
	const struct name **frames;
	size_t nr_frames, room;
};

void folded_init(struct folded *folded);
void folded_add(struct folded *folded, const struct record *record);
void folded_print(struct folded *folded, struct out *out);
void folded_free(struct folded *folded);

#endif /* PEBSDUMP_FOLDED_H */
