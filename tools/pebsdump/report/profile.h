/* SPDX-License-Identifier: GPL-2.0 */
/* What "report" adds up while the records go by. */
#ifndef PEBSDUMP_PROFILE_H
#define PEBSDUMP_PROFILE_H

#include "out/page.h"
#include "read/record.h"
#include "report/lines.h"

/*
 * A variable, or else a mapping, where a process has it.  Number 0 is unknown.
 */
struct placement {
	const struct dso *dso;
	const struct symbol *symbol;
	u64 start;
};

struct data_profile {
	struct hash placement_numbers;
	struct placement *placements;
	size_t nr_placements, room;
	u32 last;
	bool has_stores;
	struct lines lines;
};

#define CODE_HINT_BITS	13

struct event_profile {
	const struct name *name;
	u32 index;
	struct tally total;
	struct hash code;	/* by instruction */
	struct hash objects;	/* by placement */
	u32 code_hints[1 << CODE_HINT_BITS];
	u32 object_hint;
	struct hash latencies;	/* by level */
};

struct profile {
	struct event_profile **events;	/* by index; NULL if never sampled */
	size_t nr_events;
	size_t top;			/* rows in each table */
	struct data_profile data;
	struct heat *heat;		/* NULL if there will be no pictures */
};

/* The first event from @index on that has samples, or NULL. */
static inline struct event_profile *event_from(const struct profile *profile,
					       size_t index)
{
	for (; index < profile->nr_events; index++)
		if (profile->events[index])
			return profile->events[index];
	return NULL;
}

#define for_each_event(profile, event)			\
	for (event = event_from(profile, 0); event;	\
	     event = event_from(profile, (event)->index + 1))

/* The columns that profile_add_tally() fills, and then a table's own. */
#define TALLY_COLUMNS(...) {				\
	{ "event", "Event", KIND_NAME },		\
	{ "percent", "Share", KIND_PERCENT },		\
	{ "samples", "Samples", KIND_DEC },		\
	{ "period", "Events", KIND_DEC },		\
	{ "mean_latency", "Latency", KIND_DEC },	\
	__VA_ARGS__, {}					\
}

/* profile.c */
void profile_init(struct profile *profile, size_t top, bool pictures);
void profile_add(struct profile *profile, const struct record *record);
void profile_print(struct profile *profile, struct page *page);
void profile_free(struct profile *profile);
void profile_add_tally(struct table *table, const struct event_profile *event,
		       const struct tally *tally);

/* code.c */
void code_init(struct event_profile *event);
void code_add(struct event_profile *event, const struct record *record,
	      const struct tally *tally);
void code_print(struct profile *profile, struct page *page);

/* data.c */
void data_init(struct data_profile *data);
void data_free(struct data_profile *data);
void data_add(struct profile *profile, struct event_profile *event,
	      const struct record *record, const struct tally *tally);
void data_print(struct profile *profile, struct page *page);

/* latency.c */
void latency_init(struct event_profile *event);
void latency_add(struct event_profile *event, const struct name *level,
		 u64 latency);
void latency_draw(struct profile *profile, struct page *page);
void latency_print(struct profile *profile, struct page *page);

/* heat.c */
struct heat *heat_new(void);
void heat_add(struct heat *heat, u64 addr, u64 time, u32 placement);
void heat_draw(const struct profile *profile, struct page *page);

#endif /* PEBSDUMP_PROFILE_H */
