/* SPDX-License-Identifier: GPL-2.0 */
/* The events of a capture, and how to tell whose a record is. */
#ifndef LIBPEBS_EVENT_H
#define LIBPEBS_EVENT_H

#include "hash.h"
#include "libpebs.h"
#include "perf_format.h"
#include "problem.h"

#define EVENT_LIMIT	16384
#define EVENT_ID_LIMIT	4194304
#define EVENT_NAME_LIMIT 4096

/* Offsets in a record, in bytes; 0 if the field is absent. */
struct sample_layout {
	u16 id, ip, tid, time, addr, cpu, period;
	u16 head_size;	/* up to and including the period */
	bool fixed;	/* every sample has the same size, @min_size */
	u16 min_size;
	bool simple;	/* it has nothing after the head but these two */
	u16 weight, data_src;
	u8 nr_regs, nr_user_regs;
};

/* The IDs that follow other records.  Offsets count back from the end. */
struct trailer_layout {
	u16 id, time, cpu;
	u16 size;
};

/* How good the source of an event's name is. */
enum name_source {
	NAME_GUESSED,
	NAME_INFERRED,
	NAME_RECORDED,
};

struct event {
	u32 index;
	char *name;
	u32 nr_names;			/* that it has had, to tell when it changes */
	enum name_source name_source;
	char pmu[64];			/* of a live event */
	struct perf_event_attr attr;	/* in this machine's byte order */
	struct sample_layout sample;
	struct trailer_layout trailer;
	struct libpebs_record blank;	/* what all its samples have in common */
	bool has_branch_counters;	/* some event of its group asked for them */
	void *stored_attr;		/* as it is in the file */
	u32 stored_attr_size;
	u64 *ids;
	size_t nr_ids, ids_room;
	struct tracepoint *tracepoint;
};

struct event_id {
	struct hash_key key;
	struct event *event;
};

struct events {
	struct event **list;
	size_t nr, room;
	struct hash ids;
	bool swap;
	struct problems *problems;
};

/* Those that allocate tell @problems if they cannot. */
void events_init(struct events *events, struct problems *problems);
void events_free(struct events *events);
struct event *events_add(struct events *events, const void *attr, u32 size);
bool events_add_id(struct events *events, struct event *event, u64 id);
struct event *events_owner(const struct events *events, const u8 *record,
			   u16 size);
void events_rename(struct events *events, struct event *event, const char *name,
		   size_t max, enum name_source source);

/* perf opens one to learn of forks and mappings. */
static inline bool event_is_dummy(const struct event *event)
{
	return event->attr.type == PERF_TYPE_SOFTWARE && event->attr.config == PERF_COUNT_SW_DUMMY;
}

static inline struct event_id *events_find_id(const struct events *events,
					      u64 id)
{
	return hash_find(&events->ids, id, 0);
}

/* NULL if the sample is too short to say, or has an ID that no event has. */
static inline struct event *events_sampler(const struct events *events,
					   const u8 *sample, u16 size)
{
	struct event *first = events->nr ? events->list[0] : NULL;
	const struct event_id *entry;
	u64 id;

	if (events->nr <= 1 || !first->sample.id || !events->ids.nr)
		return first;
	if (first->sample.id + sizeof(id) > size)
		return NULL;
	id = load64(sample + first->sample.id, events->swap);
	entry = events_find_id(events, id);
	return entry ? entry->event : id ? NULL : first;
}

#endif /* LIBPEBS_EVENT_H */
