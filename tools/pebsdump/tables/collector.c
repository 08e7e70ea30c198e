// SPDX-License-Identifier: GPL-2.0
#include "tables/collector.h"

void collector_init(struct collector *c, struct profile *profile,
		    const struct collector_options *options)
{
	*c = (struct collector){
		.options = *options,
		.profile = profile,
	};
	profile->by_events = options->by_events;
	code_init(c);
	data_init(c);
	objects_init(c);
	layout_init(c);
	tasks_init(c);
	levels_init(c);
	latency_init(c);
	stacks_init(c);
	facts_init(c);
}

/* Those that it needs in its records. */
fields_t collector_fields(const struct collector *c)
{
	return F(SYMBOL) | (c->options.names ? FIELDS_OBJECT | F(LATENCY) : 0) |
	       (c->options.tables ? FIELDS_DATA : 0) |
	       (c->options.stacks ? F(COMM) | F(CALLCHAIN) | F(LATENCY) : 0) |
	       (c->options.detailed_stacks ? FIELDS_OBJECT : 0);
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
	struct tally tally = tally_of_sample(record_get(record, FIELD_PERIOD) ?: 1,
					     record_get(record, FIELD_LATENCY),
					     c->options.by_events);

	/* A rejected record belongs to no event: it is in the books, and only there. */
	if (record_has(record, FIELD_REASON))
		return;
	if (unlikely(event >= c->profile->nr_events))
		add_events(c, event + 1);
	c->events[event] = record->event;
	tally_add(&c->profile->events[event].total, &tally);

	if (c->options.stacks)
		stacks_add(c, event, record, &tally);
	if (!c->options.names)
		return;
	if (record_get(record, FIELD_DATA_SRC) != c->levels.data_src)
		levels_decode(c, record_get(record, FIELD_DATA_SRC));
	if (record_has(record, FIELD_IP))
		code_add(c, event, record, &tally);
	if (record_has(record, FIELD_TYPE))
		objects_add_member(c, event, record, &tally);
	if (record_site(record))
		objects_add_site(c, event, record, &tally);
	if (!c->options.tables)
		return;
	if (record_has(record, FIELD_ADDR))
		data_add(c, event, record, &tally);
	if (record_has(record, FIELD_TID))
		tasks_add(c, event, record, &tally);
	if (tally.latency)
		latency_add(c, event, c->levels.names[c->level], tally.latency);
	if (c->options.pictures)
		facts_add(c, event, record, &tally);
}

struct row *collector_add_row(struct rows *rows, u32 event, const struct counted *entry)
{
	struct row *row = profile_add_row(rows, event, &entry->tally);

	row->id = counted_id(entry);
	return row;
}

void collector_add_rows(struct collector *c, struct rows *rows, const struct hash *entries,
			void (*describe)(struct collector *c, const void *entry, struct row *row))
{
	struct ranking *rankings = rankings_new(c->profile->nr_events, entries->entry_size,
						c->nr_rows, c->options.by_events);
	const struct counted *entry;

	hash_for_each(entries, entry)
		ranking_offer(&rankings[counted_event(entry)], entry);
	for (u32 event = 0; event < c->profile->nr_events; event++)
		ranking_drain(&rankings[event], entry)
			describe(c, entry, collector_add_row(rows, event, entry));
	free(rankings);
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

	if (!namesakes->nr++ || !c->options.pictures)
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

/* The largest part goes first, and is freed, to make room for the work of the others. */
void collector_finish(struct collector *c, const struct source *source)
{
	size_t nr_sampled = describe_events(c);

	c->profile->timeline = source->timeline;
	losses_count(c->profile, &source->reader);
	c->nr_rows = c->options.top;
	if (c->options.pictures && nr_sampled)
		c->nr_rows = max_u64(c->nr_rows, PAGE_ROWS / nr_sampled);
	data_finish(c);
	code_finish(c);
	objects_finish(c);
	layout_finish(c);
	tasks_finish(c);
	levels_finish(c);
	latency_finish(c);
	stacks_finish(c);
	if (c->options.pictures) {
		heat_finish(c);
		facts_finish(c);
	}
}

void collector_free(struct collector *c)
{
	code_free(c);
	data_free(c);
	objects_free(c);
	layout_free(c);
	tasks_free(c);
	levels_free(c);
	latency_free(c);
	stacks_free(c);
	facts_free(c);
	free(c->events);
}
