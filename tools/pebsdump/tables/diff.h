/* SPDX-License-Identifier: GPL-2.0 */
/* How one profile differs from another.  Only names are compared, never addresses. */
#ifndef PEBSDUMP_DIFF_H
#define PEBSDUMP_DIFF_H

#include "tables/table.h"

/* What may be said of a change. */
enum verdict {
	VERDICT_NOISE,		/* it is within two standard deviations */
	VERDICT_BETTER,
	VERDICT_WORSE,
	VERDICT_LOSS,		/* missing samples could explain it */
	VERDICT_NAMING,		/* so could samples that gained or lost a name */
};

/**
 * struct change - one event, function, member or site, before and after
 * @event:	the event's name
 * @names:	in the columns of struct table_diff.  Either may be NULL, and both are
 *		for the samples that no other row has.
 * @tallies:	the old and the new
 * @difference:	new minus old, in cycles or in events
 * @noise:	two standard deviations of @difference
 * @hidden:	the most that each capture's missing samples could add to it
 * @has_cycles:	the event has latencies in both profiles
 * @by_cycles:	those are what is compared
 * @is_thin:	it rests on few samples
 * @verdict:	what may be said of it
 */
struct change {
	const struct name *event;
	const struct name *names[2];
	struct tally tallies[2];
	double difference, noise, hidden[2];
	bool has_cycles, by_cycles, is_thin;
	enum verdict verdict;
};

static inline u64 change_amount(const struct change *change, int side)
{
	return change->by_cycles ? change->tallies[side].cycles : change->tallies[side].period;
}

/* By event, and then the largest change first. */
struct changes {
	struct change *list;
	size_t nr, room;
};

/* An event that was sampled in one capture only. */
struct unpaired {
	int side;
	const struct profile_event *event;
};

/* It points to the profiles, the old and the new. */
struct diff {
	const struct profile *profiles;
	const char *const *paths;
	struct names names;
	struct changes tables[NR_TABLES];	/* the totals, and those that are FOR_DIFF */
	struct unpaired *unpaired;
	size_t nr_unpaired;
	bool is_comparable;	/* no total's verdict is VERDICT_LOSS */
};

/* From the first sample to the last, in nanoseconds. */
static inline u64 diff_elapsed(const struct diff *diff, int side)
{
	const struct time_range *range = &diff->profiles[side].timeline.passed;

	return range->last - range->first;
}

static inline bool is_compared(enum table_id table)
{
	return table_types[table]->diff.keys[0];
}

void diff_compare(struct diff *diff, const struct profile profiles[2], const char *const paths[2],
		  size_t top);
char *diff_describe_losses(const struct diff *diff);
void diff_free(struct diff *diff);

/* verdict.c */
void verdict_on_total(struct change *total, const struct profile profiles[2], const u32 events[2]);
void verdict_on_rows(struct change *rows, size_t nr);

#endif /* PEBSDUMP_DIFF_H */
