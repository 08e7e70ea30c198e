/* SPDX-License-Identifier: GPL-2.0 */
/* How one profile differs from another.  Only names are compared, never addresses. */
#ifndef PEBSDUMP_DIFF_H
#define PEBSDUMP_DIFF_H

#include "tables/profile.h"

/**
 * struct change - one event, function, member or site, before and after
 * @event:	the event's name
 * @names:	a type and a member; or a function, and its file if it has no name.
 *		Either may be NULL.
 * @tallies:	the old and the new
 * @variance:	of the difference that it is ranked by, from sampling alone
 * @difference:	new minus old, in cycles or in events
 * @has_cycles:	the event has latencies in both profiles
 * @is_noise:	@difference is within two standard deviations
 */
struct change {
	const struct name *event;
	const struct name *names[2];
	struct tally tallies[2];
	double variance, difference;
	bool has_cycles, is_noise;
};

/* By event, and then the largest change first. */
struct changes {
	struct change *list;
	size_t nr, room;
};

struct diff {
	struct names names;
	struct changes events, functions, members, allocations;
};

void diff_init(struct diff *diff);
void diff_add_event(struct diff *diff, const struct profile profiles[2], const u32 events[2],
		    size_t top, bool by_events);
void diff_free(struct diff *diff);

#endif /* PEBSDUMP_DIFF_H */
