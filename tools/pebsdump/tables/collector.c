// SPDX-License-Identifier: GPL-2.0
/*
 * One thread reads the records and finds what each is about, which needs the
 * symbols and the debug information.  Another counts them; see counter.h.
 */
#include "records/access.h"
#include "records/branches.h"
#include "tables/access.h"
#include "tables/collector.h"
#include "tables/counter.h"
#include "util/handoff.h"

/**
 * struct collector - a profile in the making
 * @next:	the place for the next sample, in the batch that is being filled
 * @end:	of that batch
 * @profile:	whose names belong to the reading thread, and its events to the other
 * @events:	by index; NULL for those that were not sampled
 * @nr_events:	their number
 * @record_takers: the tables that have an add_record(), and then NULL
 * @taken_fields: a record with none of these is of no use to them
 * @weight:	of all the samples so far; see fits_totals()
 * @comms:	the names of threads
 * @handoff:	between the two threads
 * @counter:	the other thread's
 */
struct collector {
	struct access *next, *end;
	struct profile *profile;
	const struct event **events;
	size_t nr_events;
	struct builder *record_takers[NR_TABLES + 1];
	fields_t taken_fields;
	u64 weight;
	struct comm_cache comms;
	struct handoff handoff;
	struct counter counter;
};

static noinline void add_events(struct collector *c, size_t nr)
{
	c->events = ereallocarray(c->events, nr, sizeof(*c->events));
	while (c->nr_events < nr)
		c->events[c->nr_events++] = NULL;
}

static void start_batch(struct collector *c, struct access *batch)
{
	c->next = batch;
	c->end = batch + BATCH_SIZE;
}

/*
 * The tables add a sample's period once for each cycle of its latency, or for each of
 * its branches.  No sum of theirs can wrap unless this one would, which takes damage.
 */
static bool fits_totals(struct collector *c, const struct record *record,
			const struct access *access)
{
	u64 times = access->latency ?: 1, weight;

	if (unlikely(record_has(record, FIELD_BRANCHES)))
		times = max_u64(times, branch_stack_of(record).entries.left / PEBS_LBR_SIZE);
	if (__builtin_mul_overflow(access->period, times, &weight) || weight > U64_MAX - c->weight)
		return false;
	c->weight += weight;
	return true;
}

static void add_record(struct consumer *consumer, const struct record *record)
{
	struct reading *reading = container_of(consumer, struct reading, consumer);
	struct collector *c = reading->collector;
	struct access *access = c->next;

	/* A rejected record belongs to no event: it is in the books, and only there. */
	if (record_has(record, FIELD_REASON))
		return;
	access_fill(access, record, &c->comms);
	if (unlikely(!fits_totals(c, record, access))) {
		reading->source.nr_too_heavy++;
		return;
	}

	if (unlikely(access->subject.event >= c->nr_events))
		add_events(c, access->subject.event + 1);
	c->events[access->subject.event] = record->event;
	if (record->has & c->taken_fields)
		for (struct builder **b = c->record_takers; *b; b++)
			(*b)->type->add_record(*b, record, access);
	if (unlikely(++c->next == c->end))
		start_batch(c, handoff_pass(&c->handoff, c->next));
}

static void count_batch(struct handoff *handoff, void *batch, size_t size)
{
	counter_add(&container_of(handoff, struct collector, handoff)->counter, batch,
		    size / sizeof(struct access));
}

/* Keyed by an event's name. */
struct namesakes {
	struct hash_key key;
	unsigned int nr;
};

/* A page picks events by name, so there a second "cycles" is "cycles (2)". */
static const struct name *name_event(struct collector *c, struct hash *seen, const char *text)
{
	const struct name *name = names_add(&c->profile->names, text);
	struct namesakes *namesakes = hash_get(seen, (unsigned long)name, 0);
	char *numbered;

	if (!namesakes->nr++ || !builder_is_for(c->counter.builders, FOR_HTML))
		return name;
	numbered = easprintf("%.*s (%u)", NAME_LIMIT / 2, text, namesakes->nr);
	name = names_add(&c->profile->names, numbered);
	free(numbered);
	return name;
}

/* Returns the number of those that were sampled. */
static size_t describe_events(struct collector *c)
{
	struct profile *profile = c->profile;
	size_t nr_sampled = 0;
	struct hash seen;

	hash_init(&seen, sizeof(struct namesakes));
	for (size_t i = 0; i < profile->nr_events; i++) {
		const struct event *event = c->events[i];

		nr_sampled += !!profile->events[i].total.samples;
		if (!event)
			continue;
		profile->events[i].name = name_event(c, &seen, event->name);
		profile->events[i].code = hash_mix(event->attr.config, event->attr.config1) +
					  event->attr.type;
	}
	hash_free(&seen);
	return nr_sampled;
}

/* @source is NULL if there is no capture to speak of. */
static void finish(struct collector *c, const struct source *source)
{
	struct counter *counter = &c->counter;
	const struct collector_options *options = counter->builders->options;
	bool is_html = builder_is_for(counter->builders, FOR_HTML);
	struct profile *profile = c->profile;
	struct cube_numbers numbers;
	size_t nr_sampled;

	counter_flush(counter);
	nr_sampled = describe_events(c);
	for (size_t i = 0; i < NO_LEVEL; i++)
		profile->levels[i] = names_keep(&profile->names,
						access_level(counter->level_words[i]));
	if (source) {
		profile->timeline = source->timeline;
		losses_count(profile, &source->reader);
	}

	/* Memory is at its peak here, so each part goes as soon as it can. */
	if (!is_html || counter->has_flushed)
		hash_free(&counter->groups);
	if (is_html) {
		heat_draw(profile, &counter->points);
		cube_begin(&numbers, counter->builders, &counter->points, &counter->groups);
		hash_free(&counter->groups);
		points_free(&counter->points);
		cube_pin_rows(&numbers, counter->builders);
	}
	for_each_builder(b, counter)
		b->nr_rows = max_u64(b->options->top,
				     is_html && nr_sampled ? PAGE_ROWS / nr_sampled : 0);
	for_each_builder(b, counter)
		if (b->type->finish)
			b->type->finish(b);
	if (is_html)
		cube_finish(&numbers, profile);
	if (options->review)
		options->review(counter->builders, options->review_arg);
}

static struct collector *collector_new(struct profile *profile,
				       const struct collector_options *options)
{
	struct collector *c = ezalloc(sizeof(*c));

	c->profile = profile;
	c->comms.names = &profile->names;
	profile->by_events = options->by_events;
	counter_init(&c->counter, profile, options);
	return c;
}

static void collector_free(struct collector *c)
{
	counter_free(&c->counter);
	free(c->events);
	free(c);
}

void profile_count(struct profile *profile, const struct events *events,
		   const struct access *accesses, size_t nr, u32 pid,
		   const struct collector_options *options)
{
	struct collector *c = collector_new(profile, options);
	struct access batch[BATCH_SIZE];

	add_events(c, events->nr);
	memcpy(c->events, events->list, events->nr * sizeof(*c->events));
	for (size_t i = 0, size; i < nr;) {
		for (size = 0; i < nr && size < BATCH_SIZE; i++)
			if (pid == ANY_PID || accesses[i].subject.pid == pid)
				batch[size++] = accesses[i];
		counter_add(&c->counter, batch, size);
	}
	finish(c, NULL);
	collector_free(c);
}

void profile_read(struct profile *profile, struct reading *reading,
		  const struct source_options *input, const struct collector_options *options)
{
	struct collector *c = collector_new(profile, options);
	struct builder **taker = c->record_takers;
	bool is_read;

	reading->collector = c;
	reading->consumer = (struct consumer){
		.fields = F(SYMBOL) | F(LATENCY) |
			  (options->purpose & FOR_PPROF ? FIELDS_OBJECT : 0),
		.any_order = true,
		.members = true,
		.record = add_record,
	};
	for_each_builder(b, &c->counter) {
		reading->consumer.fields |= b->type->fields;
		if (!b->type->add_record)
			continue;
		*taker++ = b;
		c->taken_fields |= b->type->only_with ?: ~(fields_t)0;
	}

	start_batch(c, handoff_init(&c->handoff, BATCH_SIZE * sizeof(*c->next), count_batch));
	is_read = !source_open(&reading->source, input, &reading->consumer) &&
		  !source_read(&reading->source);
	handoff_drain(&c->handoff, c->next);
	handoff_free(&c->handoff);
	if (is_read)
		finish(c, &reading->source);
	collector_free(c);
}
