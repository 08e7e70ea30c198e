// SPDX-License-Identifier: GPL-2.0
#include "records/members.h"

/* Of counters: an inherited event has one for each thread. */
#define COUNTER_LIMIT	600000

#define FIELDS_OF_THE_GROUP	(FIELDS(TIME, CGROUP) | F(IP) | F(CALLCHAIN))

struct last_value {
	struct hash_key key;	/* the ID, and the thread if it has its own count */
	u64 value;
};

void members_init(struct members *members)
{
	hash_init(&members->last_values, sizeof(struct last_value));
}

static u64 increase(struct members *members, const struct record *leader,
		    const struct sample_count *count)
{
	u32 tid = leader->event->attr.inherit ? record_get(leader, FIELD_TID) : 0;
	struct last_value *last = hash_find(&members->last_values, count->id, tid);
	u64 before;

	if (!last && members->last_values.nr >= COUNTER_LIMIT)
		return 0;
	last = last ?: hash_insert(&members->last_values, count->id, tid);
	before = last->value;
	last->value = count->value;
	/* A count that falls was reset, or is that of a new thread with an old ID. */
	return count->value - (count->value >= before ? before : 0);
}

/*
 * Make a record for the next member that has counted anything.  @counts starts
 * as a copy of the sample's.  Returns false at its end.
 */
bool members_next(struct members *members, const struct record *leader, struct cursor *counts,
		  struct record *member)
{
	struct sample_count count;

	while (sample_next_count(counts, leader->event->attr.read_format, &count)) {
		const struct event_id *id = events_find_id(leader->file->events, count.id);
		u64 period;

		/* A member that samples has records of its own. */
		if (!id || id->event == leader->event || id->event->attr.sample_period)
			continue;
		period = increase(members, leader, &count);
		if (!period)
			continue;
		*member = *leader;
		member->has &= FIELDS_OF_THE_GROUP;
		member->event = id->event;
		member->hardware = NULL;
		record_set(member, FIELD_PERIOD, period);
		return true;
	}
	return false;
}

void members_free(struct members *members)
{
	hash_free(&members->last_values);
}
