/* SPDX-License-Identifier: GPL-2.0 */
/* What "report" adds up while the records go by. */
#ifndef PEBSDUMP_PROFILE_H
#define PEBSDUMP_PROFILE_H

#include "out/page.h"
#include "read/record.h"

#define LINE_SHIFT	6
#define PAGE_SHIFT	12
#define KERNEL_PID	U32_MAX		/* its addresses are the same in all processes */

struct tally {
	u64 samples;
	u64 period;
	u64 latency;
};

/* Every entry that gets ranked starts with one of these. */
struct counted {
	struct hash_key key;
	struct tally tally;
};

/* A variable, or a mapping where there is no variable.  Number 0 is unknown. */
struct object {
	const struct dso *dso;
	const struct symbol *symbol;
	u64 start;		/* of the mapping */
};

struct event_profile {
	const struct name *name;
	struct tally total;
	struct hash code;	/* by instruction */
	struct hash objects;	/* by number */
	struct hash lines;	/* by cache line and process */
	struct hash pages;	/* those lines that have been folded into pages */
	struct hash latencies;	/* by level */
};

/* Accesses wait here while the entries for their lines are fetched. */
#define ACCESS_QUEUE	16

struct access {
	struct event_profile *event;
	struct tally tally;
	u64 addr, time;
	u32 pid, tid;
	u32 object, offset;
	bool is_store, is_hitm;
};

struct profile {
	struct event_profile **events;	/* by index; NULL if never sampled */
	size_t nr_events;
	size_t top;			/* rows in each table */

	struct hash object_numbers;
	struct object *objects;
	size_t nr_objects, objects_room;
	struct access queue[ACCESS_QUEUE];
	u64 nr_accesses;
	size_t nr_lines;
	bool lines_pruned;
	struct heat *heat;		/* NULL if there will be no pictures */
};

static inline void tally_add(struct tally *sum, const struct tally *part)
{
	sum->samples += part->samples;
	sum->period += part->period;
	sum->latency += part->latency;
}

#define for_each_event(profile, event)					\
	for (size_t i_ = 0; i_ < (profile)->nr_events; i_++)		\
		for (event = (profile)->events[i_]; event; event = NULL)

/* The columns that profile_add_tally() fills. */
#define TALLY_COLUMNS					\
	{ "event", "Event", KIND_NAME },		\
	{ "percent", "Share", KIND_PERCENT },		\
	{ "samples", "Samples", KIND_DEC },		\
	{ "period", "Events", KIND_DEC },		\
	{ "mean_latency", "Latency", KIND_DEC }

/* profile.c */
void profile_init(struct profile *profile, size_t top, bool pictures);
void profile_add(struct profile *profile, const struct record *record);
void profile_print(struct profile *profile, struct page *page);
void profile_free(struct profile *profile);
void profile_add_tally(struct table *table, const struct event_profile *event,
		       const struct tally *tally);
const void **profile_rank(const struct hash *entries, size_t *nr);

/* code.c */
void code_init(struct event_profile *event);
void code_add(struct event_profile *event, const struct record *record, const struct tally *tally);
void code_print(struct profile *profile, struct page *page);

/* data.c */
void data_init(struct event_profile *event);
void data_start(struct profile *profile);
void data_add(struct profile *profile, struct event_profile *event, const struct record *record,
	      const struct tally *tally);
void data_finish(struct profile *profile);
void data_print(struct profile *profile, struct page *page);

/* latency.c */
void latency_init(struct event_profile *event);
void latency_add(struct event_profile *event, const struct name *level, u64 latency);
void latency_draw(struct profile *profile, struct page *page);
void latency_print(struct profile *profile, struct page *page);

/* heat.c */
struct heat *heat_new(void);
void heat_add(struct heat *heat, const struct access *access);
void heat_draw(const struct profile *profile, struct page *page);

#endif /* PEBSDUMP_PROFILE_H */
