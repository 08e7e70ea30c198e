// SPDX-License-Identifier: GPL-2.0
/*
 * One thread reads the records and finds what each is about, which needs the
 * symbols and the debug information.  Another counts them; see counter.h.
 */
#include "records/access.h"
#include "tables/collector.h"
#include "tables/counter.h"
#include "util/handoff.h"

#define COMM_CACHE_BITS	8

struct known_comm {
	char text[COMM_LEN];
	const struct name *name;
};

/**
 * struct collector - a profile in the making
 * @next:	the place for the next sample, in the batch that is being filled
 * @end:	of that batch
 * @profile:	whose names belong to the reading thread, and its events to the other
 * @events:	by index; NULL for those that were not sampled
 * @nr_events:	their number
 * @record_takers: the tables that have an add_record(), and then NULL
 * @comms:	the names of threads, by a hash of the TID
 * @handoff:	between the two threads
 * @counter:	the other thread's
 */
struct collector {
	struct access *next, *end;
	struct profile *profile;
	const struct event **events;
	size_t nr_events;
	struct builder *record_takers[NR_TABLES + 1];
	struct known_comm comms[1 << COMM_CACHE_BITS];
	struct handoff handoff;
	struct counter counter;
};

static noinline void add_events(struct collector *c, size_t nr)
{
	c->events = ereallocarray(c->events, nr, sizeof(*c->events));
	while (c->nr_events < nr)
		c->events[c->nr_events++] = NULL;
}

static const struct name *comm_of(struct collector *c, const struct thread *thread)
{
	struct known_comm *known = &c->comms[hash_small(thread->tid, COMM_CACHE_BITS)];
	struct name name;

	if (unlikely(memcmp(known->text, thread->comm.text, COMM_LEN))) {
		memcpy(known->text, thread->comm.text, COMM_LEN);
		name = name_bounded(known->text, COMM_LEN);
		known->name = name.len ? names_keep(&c->profile->names, &name) : NULL;
	}
	return known->name;
}

static struct placement placement_of(const struct record *record)
{
	const struct place *place = &record->data;

	if (!record_has(record, FIELD_MAPPING))
		return (struct placement){};
	return (struct placement){
		.dso = place->dso,
		.symbol = place->symbol,
		.start = !place->symbol ? place->vaddr :
			 record->value[FIELD_ADDR].n - record->value[FIELD_DATA_OFFSET].n,
	};
}

static void fill_subject(struct collector *c, struct subject *subject, const struct record *record)
{
	const struct place *code = record_has(record, FIELD_DSO) ? record->code : NULL;

	subject->dso = code ? code->dso : NULL;
	subject->symbol = code ? code->symbol : NULL;
	subject->vaddr = code ? code->vaddr : record_get(record, FIELD_IP);
	subject->data = placement_of(record);
	subject->member = record_has(record, FIELD_TYPE) ? record->member : NULL;
	subject->site = record_site(record);
	subject->comm = record->context.thread ? comm_of(c, record->context.thread) : NULL;
	subject->addr = record_get(record, FIELD_ADDR);
	subject->event = record->event ? record->event->index : 0;
	subject->pid = record_get(record, FIELD_PID);
	subject->tid = record_get(record, FIELD_TID);
	subject->has_code = record_has(record, FIELD_IP);
	subject->has_data = record_has(record, FIELD_ADDR);
	subject->has_task = record_has(record, FIELD_TID);
}

static void start_batch(struct collector *c, struct access *batch)
{
	c->next = batch;
	c->end = batch + BATCH_SIZE;
}

static void add_record(struct consumer *consumer, const struct record *record)
{
	struct collector *c = container_of(consumer, struct reading, consumer)->collector;
	struct access *access = c->next;

	/* A rejected record belongs to no event: it is in the books, and only there. */
	if (record_has(record, FIELD_REASON))
		return;
	fill_subject(c, &access->subject, record);
	access->time = record_get(record, FIELD_TIME);
	/* A sample stands for as many events as its period, or for 1 if it has none. */
	access->period = record_get(record, FIELD_PERIOD) ?: 1;
	access->latency = record_get(record, FIELD_LATENCY);
	access->data_src = record_get(record, FIELD_DATA_SRC);
	access->phys_addr = record_get(record, FIELD_PHYS_ADDR);
	access->alloc_size = record_get(record, FIELD_ALLOC_SIZE);
	access->cpu = record_has(record, FIELD_CPU) ? record->value[FIELD_CPU].n : NO_CPU;
	access->size = access->subject.dso && access->subject.has_data ? record->access_size : 0;

	if (unlikely(access->subject.event >= c->nr_events))
		add_events(c, access->subject.event + 1);
	c->events[access->subject.event] = record->event;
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
	profile->timeline = source->timeline;
	losses_count(profile, &source->reader);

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

void profile_read(struct profile *profile, struct reading *reading,
		  const struct source_options *input, const struct collector_options *options)
{
	struct collector *c = ezalloc(sizeof(*c));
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
	c->profile = profile;
	profile->by_events = options->by_events;
	counter_init(&c->counter, profile, options);
	for_each_builder(b, &c->counter) {
		reading->consumer.fields |= b->type->fields;
		if (b->type->add_record)
			*taker++ = b;
	}

	start_batch(c, handoff_init(&c->handoff, BATCH_SIZE * sizeof(*c->next), count_batch));
	is_read = !source_open(&reading->source, input, &reading->consumer) &&
		  !source_read(&reading->source);
	handoff_drain(&c->handoff, c->next);
	handoff_free(&c->handoff);
	if (is_read)
		finish(c, &reading->source);
	counter_free(&c->counter);
	free(c->events);
	free(c);
}
