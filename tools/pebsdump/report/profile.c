// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "read/access.h"
#include "report/profile.h"

void profile_init(struct profile *profile, size_t top, bool pictures)
{
	*profile = (struct profile){ .top = top, .heat = pictures ? heat_new() : NULL, };
	data_init(&profile->data);
}

static struct event_profile *new_event(struct profile *profile, size_t index,
				       const struct event *source)
{
	struct event_profile *event = ezalloc(sizeof(*event));

	if (index >= profile->nr_events)
		profile->events = ereallocarray(profile->events, index + 1,
						sizeof(event));
	while (profile->nr_events <= index)
		profile->events[profile->nr_events++] = NULL;
	profile->events[index] = event;
	event->name = source ? &source->name : NULL;
	event->index = index;
	code_init(event);
	hash_init(&event->objects, sizeof(struct counted));
	latency_init(event);
	return event;
}

/* A sample stands for as many events as its period, or for 1 if it has none. */
void profile_add(struct profile *profile, const struct record *record)
{
	size_t index = record->event ? record->event->index : 0;
	struct event_profile *event =
		index < profile->nr_events ? profile->events[index] : NULL;
	struct tally tally = {
		.samples = 1,
		.period = record_get(record, FIELD_PERIOD) ?: 1,
		.latency = record_get(record, FIELD_LATENCY),
	};

	if (unlikely(!event))
		event = new_event(profile, index, record->event);
	tally_add(&event->total, &tally);
	if (record_has(record, FIELD_IP))
		code_add(event, record, &tally);
	if (record_has(record, FIELD_ADDR))
		data_add(profile, event, record, &tally);
	if (tally.latency)
		latency_add(event,
			    access_level(record_get(record, FIELD_DATA_SRC)),
			    tally.latency);
}

void profile_add_tally(struct table *table, const struct event_profile *event,
		       const struct tally *tally)
{
	table_add_name(table, event->name);
	table_add(table, tally->period >= event->total.period ? 10000 :
			 10000.0 * tally->period / event->total.period + 0.5);
	table_add(table, tally->samples);
	table_add(table, tally->period);
	table_add_if(table, tally->latency,
		     (tally->latency + tally->samples / 2) / tally->samples);
}

static void print_events(const struct profile *profile, struct page *page)
{
	static const struct column columns[] = {
		{ "samples", "Samples", KIND_DEC },
		{ "period", "Events", KIND_DEC },
		{ "event", "Event", KIND_NAME },
		{}
	};
	struct table table = {
		.key = "events",
		.title = "Totals",
		.columns = columns,
	};
	const struct event_profile *event;

	for_each_event(profile, event) {
		table_add(&table, event->total.samples);
		table_add(&table, event->total.period);
		table_add_name(&table, event->name);
	}
	page_table(page, &table);
}

void profile_print(struct profile *profile, struct page *page)
{
	print_events(profile, page);
	if (profile->heat) {
		heat_draw(profile, page);
		latency_draw(profile, page);
	}
	code_print(profile, page);
	data_print(profile, page);
	latency_print(profile, page);
}

void profile_free(struct profile *profile)
{
	struct event_profile *event;

	for_each_event(profile, event) {
		hash_free(&event->code);
		hash_free(&event->objects);
		hash_free(&event->latencies);
	}
	for (size_t i = 0; i < profile->nr_events; i++)
		free(profile->events[i]);
	free(profile->events);
	data_free(&profile->data);
	free(profile->heat);
}
