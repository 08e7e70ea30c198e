// SPDX-License-Identifier: GPL-2.0
/* Gathering the combinations and points of facts.h. */
#include "code/member.h"
#include "heap/site.h"
#include "tables/collector.h"

#define COMBINATION_LIMIT	COUNTS_LIMIT(17)

/* A point takes at most some 40 bytes of a page. */
#define POINT_LIMIT		100000

void facts_init(struct collector *c)
{
	hash_init(&c->facts.combinations, sizeof(struct combination));
	if (c->options.pictures)
		c->facts.points = ereallocarray(NULL, POINT_LIMIT, sizeof(struct point));
}

/* The record has been through data_add() already. */
static struct subject subject_of(const struct collector *c, u32 event, const struct record *record)
{
	struct subject subject = {
		.event = event,
		.pid = record_get(record, FIELD_PID),
		.tid = record_get(record, FIELD_TID),
		.level = c->level,
		.has_code = record_has(record, FIELD_IP),
		.has_task = record_has(record, FIELD_TID),
	};

	if (record_has(record, FIELD_DSO))
		subject.code = *record->code;
	else
		subject.code.vaddr = record_get(record, FIELD_IP);
	if (record_has(record, FIELD_TYPE))
		subject.member = row_id(record->member->id, 0);
	if (record_site(record))
		subject.site = row_id(record->site->id, 0);
	if (record_has(record, FIELD_ADDR))
		subject.object = counted_id(&c->data.last_object->counted);
	return subject;
}

static void count(struct fact_counts *facts, const struct subject *subject,
		  const struct tally *tally)
{
	const struct place *code = &subject->code;
	u64 where = hash_mix(code->vaddr, code->dso ? code->dso->number : 0);
	u64 what = hash_mix(hash_mix(subject->member, subject->site), subject->object);
	u64 who = hash_mix((u64)subject->pid << 32 | subject->tid,
			   event_key(subject->event, subject->level));
	struct combination *entry;

	/* The kernel can put another BPF program where one was. */
	entry = hash_get(&facts->combinations, hash_mix(where, (unsigned long)code->symbol),
			 hash_mix(what, who) >> 1);
	if (!entry->counted.tally.samples)
		entry->subject = *subject;
	tally_add(&entry->counted.tally, tally);
	if (unlikely(facts->combinations.nr >= COMBINATION_LIMIT)) {
		hash_free(&facts->combinations);
		hash_init(&facts->combinations, sizeof(*entry));
		facts->has_too_many = true;
	}
}

/* A hash stands in for a random number, so that runs repeat. */
static bool is_chosen(const struct quota *quota, u64 serial)
{
	return hash_mix(hash_mix(serial, 1), 1) >> 32 >= quota->odds_against;
}

/*
 * Drop a quarter of the points of each event that has at least half of an even
 * share.  Those events have at least half of the points, so this frees an eighth.
 */
static noinline void thin(struct fact_counts *facts)
{
	size_t nr_events = 0, nr = 0;

	for (size_t i = 0; i < facts->nr_quotas; i++)
		nr_events += !!facts->quotas[i].nr_points;
	for (size_t i = 0; i < facts->nr_quotas; i++) {
		struct quota *quota = &facts->quotas[i];

		if (2 * nr_events * quota->nr_points >= POINT_LIMIT)
			quota->odds_against += (U32_MAX - quota->odds_against) / 4;
		quota->nr_points = 0;
	}
	for (size_t i = 0; i < facts->nr_points; i++) {
		const struct point *point = &facts->points[i];
		struct quota *quota = &facts->quotas[point->subject.event];

		if (is_chosen(quota, point->serial)) {
			facts->points[nr++] = *point;
			quota->nr_points++;
		}
	}
	facts->nr_points = nr;
}

static struct quota *quota_of(struct fact_counts *facts, u32 event)
{
	if (unlikely(event >= facts->nr_quotas)) {
		facts->quotas = ereallocarray(facts->quotas, event + 1, sizeof(*facts->quotas));
		while (facts->nr_quotas <= event)
			facts->quotas[facts->nr_quotas++] = (struct quota){};
	}
	return &facts->quotas[event];
}

void facts_add(struct collector *c, u32 event, const struct record *record,
	       const struct tally *tally)
{
	struct fact_counts *facts = &c->facts;
	struct subject subject = subject_of(c, event, record);
	struct quota *quota = quota_of(facts, event);
	u64 time = record_get(record, FIELD_TIME), serial = facts->nr_seen++;

	if (!facts->has_too_many)
		count(facts, &subject, tally);
	if (time) {
		facts->first_time = min_u64(facts->first_time ?: time, time);
		facts->last_time = max_u64(facts->last_time, time);
	}
	while (unlikely(facts->nr_points == POINT_LIMIT))
		thin(facts);
	if (!is_chosen(quota, serial))
		return;
	quota->nr_points++;
	facts->points[facts->nr_points++] = (struct point){
		.subject = subject,
		.addr = record_get(record, FIELD_ADDR),
		.time = time,
		.period = tally->period,
		.latency = tally->latency,
		.serial = serial,
		.placement = subject.object ? c->data.last_number : 0,
	};
}

void facts_free(struct collector *c)
{
	hash_free(&c->facts.combinations);
	free(c->facts.points);
	free(c->facts.quotas);
}
