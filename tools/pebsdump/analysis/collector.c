// SPDX-License-Identifier: GPL-2.0
#include "analysis/collector.h"
#include "records/access.h"

void collector_init(struct collector *c, struct profile *profile,
		    const struct collector_options *options)
{
	*c = (struct collector){
		.options = *options,
		.profile = profile,
		.heat = options->pictures ? heat_new() : NULL,
	};
	code_init(c);
	data_init(c);
	latency_init(c);
	stacks_init(c);
}

/* Those that it needs in its records. */
fields_t collector_fields(const struct collector *c)
{
	return F(SYMBOL) | (c->options.tables ? FIELDS_DATA | F(LATENCY) : 0) |
	       (c->options.stacks ? F(COMM) | F(CALLCHAIN) : 0);
}

static noinline void add_events(struct collector *c, size_t nr)
{
	struct profile *profile = c->profile;

	profile->events = ereallocarray(profile->events, nr, sizeof(*profile->events));
	c->events = ereallocarray(c->events, nr, sizeof(*c->events));
	for (; profile->nr_events < nr; profile->nr_events++) {
		profile->events[profile->nr_events] = (struct profile_event){};
		c->events[profile->nr_events] = NULL;
	}
}

/* A sample stands for as many events as its period, or for 1 if it has none. */
void collector_add(struct collector *c, const struct record *record)
{
	u32 event = record->event ? record->event->index : 0;
	struct tally tally = {
		.samples = 1,
		.period = record_get(record, FIELD_PERIOD) ?: 1,
		.latency = record_get(record, FIELD_LATENCY),
	};

	/* A rejected record belongs to no event: it is in the books, and only there. */
	if (record_has(record, FIELD_REASON))
		return;
	if (unlikely(event >= c->profile->nr_events))
		add_events(c, event + 1);
	c->events[event] = record->event;
	tally_add(&c->profile->events[event].total, &tally);

	if (c->options.stacks)
		stacks_add(c, event, record, &tally);
	if (!c->options.tables)
		return;
	if (record_has(record, FIELD_IP))
		code_add(c, event, record, &tally);
	if (record_has(record, FIELD_ADDR))
		data_add(c, event, record, &tally);
	if (tally.latency)
		latency_add(c, event, access_level(record_get(record, FIELD_DATA_SRC)),
			    tally.latency);
}

/* The largest part goes first, and is freed, to make room for the work of the others. */
void collector_finish(struct collector *c)
{
	struct profile *profile = c->profile;

	for (size_t i = 0; i < profile->nr_events; i++)
		if (c->events[i])
			profile->events[i].name = names_add(&profile->names, c->events[i]->name);
	data_finish(c);
	if (c->heat)
		heat_finish(c);
	code_finish(c);
	latency_finish(c);
	stacks_finish(c);
}

void collector_free(struct collector *c)
{
	code_free(c);
	data_free(c);
	latency_free(c);
	stacks_free(c);
	free(c->heat);
	free(c->events);
}
