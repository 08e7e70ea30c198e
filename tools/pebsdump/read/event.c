// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <stdlib.h>

#include "read/event.h"
#include "read/field.h"

#define ATTR_FLAGS_OFFSET	(offsetof(struct perf_event_attr, read_format) + 8)

#define SAMPLE_SIMPLE							\
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |	\
	 PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR | PERF_SAMPLE_ID |		\
	 PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD |	\
	 PERF_SAMPLE_WEIGHT_TYPE | PERF_SAMPLE_DATA_SRC)

#define SAMPLE_RARE_WORDS						\
	(PERF_SAMPLE_TRANSACTION | PERF_SAMPLE_PHYS_ADDR |		\
	 PERF_SAMPLE_CGROUP | PERF_SAMPLE_DATA_PAGE_SIZE |		\
	 PERF_SAMPLE_CODE_PAGE_SIZE)

void events_init(struct events *events)
{
	*events = (struct events){};
	hash_init(&events->ids, sizeof(struct event_id));
}

void events_free(struct events *events)
{
	for (size_t i = 0; i < events->nr; i++) {
		struct event *event = events->list[i];

		free((char *)event->name.str);
		free(event->stored_attr);
		free(event->ids);
		free(event);
	}
	free(events->list);
	hash_free(&events->ids);
}

static u8 reverse_bits(u8 byte)
{
	byte = byte >> 4 | byte << 4;
	byte = (byte & 0xcc) >> 2 | (byte & 0x33) << 2;
	return (byte & 0xaa) >> 1 | (byte & 0x55) << 1;
}

/*
 * Only the members that we read.  Bit fields are laid out from the other end.
 */
static void swap_attr(struct perf_event_attr *attr)
{
	__u64 *words[] = {
		&attr->config,		 &attr->config1,
		&attr->sample_period,	 &attr->sample_type,
		&attr->read_format,	 &attr->branch_sample_type,
		&attr->sample_regs_user, &attr->sample_regs_intr,
	};
	u8 *flags = (u8 *)attr + ATTR_FLAGS_OFFSET;

	attr->type = __builtin_bswap32(attr->type);
	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		*words[i] = __builtin_bswap64(*words[i]);
	for (size_t i = 0; i < 8; i++)
		flags[i] = reverse_bits(flags[i]);
}

/* Give the word at @*pos to the field @bit, if samples have that field. */
static u16 place(u64 sample_type, u64 bit, u16 *pos)
{
	if (!(sample_type & bit))
		return 0;
	*pos += 8;
	return *pos - 8;
}

static void lay_out_sample(struct sample_layout *layout, u64 type)
{
	u16 pos = sizeof(struct perf_event_header);
	u16 identifier = place(type, PERF_SAMPLE_IDENTIFIER, &pos), id;

	layout->ip = place(type, PERF_SAMPLE_IP, &pos);
	layout->tid = place(type, PERF_SAMPLE_TID, &pos);
	layout->time = place(type, PERF_SAMPLE_TIME, &pos);
	layout->addr = place(type, PERF_SAMPLE_ADDR, &pos);
	id = place(type, PERF_SAMPLE_ID, &pos);
	layout->id = identifier ?: id;
	place(type, PERF_SAMPLE_STREAM_ID, &pos);
	layout->cpu = place(type, PERF_SAMPLE_CPU, &pos);
	layout->period = place(type, PERF_SAMPLE_PERIOD, &pos);
	layout->head_size = pos;

	layout->weight = place(type, PERF_SAMPLE_WEIGHT_TYPE, &pos);
	layout->data_src = place(type, PERF_SAMPLE_DATA_SRC, &pos);
	layout->min_size =
		pos + 8 * __builtin_popcountll(type & SAMPLE_RARE_WORDS);
	layout->simple = !(type & ~SAMPLE_SIMPLE);
	layout->fixed = !(type & ~(SAMPLE_SIMPLE | SAMPLE_RARE_WORDS));
}

static void lay_out_trailer(struct trailer_layout *layout, u64 type)
{
	u16 pos = 8;
	u16 identifier = place(type, PERF_SAMPLE_IDENTIFIER, &pos), id;

	layout->cpu = place(type, PERF_SAMPLE_CPU, &pos);
	place(type, PERF_SAMPLE_STREAM_ID, &pos);
	id = place(type, PERF_SAMPLE_ID, &pos);
	layout->id = identifier ?: id;
	layout->time = place(type, PERF_SAMPLE_TIME, &pos);
	place(type, PERF_SAMPLE_TID, &pos);
	layout->size = pos - 8;
}

static u64 certain_fields(u64 type)
{
	return F(EVENT) | F(OFFSET) | F(BYTES) |
	       (type & PERF_SAMPLE_IP ? F(IP) | F(EXACT) : 0) |
	       (type & PERF_SAMPLE_TID ? F(PID) | F(TID) : 0) |
	       (type & PERF_SAMPLE_TIME ? F(TIME) : 0) |
	       (type & PERF_SAMPLE_CPU ? F(CPU) : 0);
}

void event_rename(struct event *event, const char *name, size_t max,
		  enum name_source source)
{
	if (!max || !*name || source < event->name_source)
		return;
	free((char *)event->name.str);
	event->name = name_of(estrndup(name, max));
	event->name_source = source;
}

/* perf writes the names last, so a capture that was cut short has none. */
static void guess_name(struct event *event)
{
	static const char *const generic[][6] = {
		[PERF_TYPE_HARDWARE] = { "cycles", "instructions",
					 "cache-references", "cache-misses",
					 "branches", "branch-misses" },
		[PERF_TYPE_SOFTWARE] = { "cpu-clock", "task-clock",
					 "page-faults", "context-switches",
					 "cpu-migrations", "minor-faults" },
	};
	const struct perf_event_attr *attr = &event->attr;
	char name[64];

	if (attr->type < ARRAY_SIZE(generic) &&
	    attr->config < ARRAY_SIZE(*generic))
		snprintf(name, sizeof(name), "%s",
			 generic[attr->type][attr->config]);
	else
		snprintf(name, sizeof(name), "type%u/config=0x%llx/",
			 attr->type, attr->config);
	event_rename(event, name, sizeof(name), NAME_GUESSED);
}

/* @attr may be older or newer, so shorter or longer, than the one we know. */
struct event *events_add(struct events *events, const void *attr, u32 size)
{
	struct event *event = ezalloc(sizeof(*event));

	event->stored_attr = ememdup(attr, size);
	event->stored_attr_size = size;
	memcpy(&event->attr, attr, min_u64(size, sizeof(event->attr)));
	if (events->swap)
		swap_attr(&event->attr);
	lay_out_sample(&event->sample, event->attr.sample_type);
	if (event->attr.sample_id_all)
		lay_out_trailer(&event->trailer, event->attr.sample_type);
	event->fields = certain_fields(event->attr.sample_type);
	guess_name(event);

	event->index = events->nr;
	events->list = egrow(events->list, events->nr, &events->room,
			     sizeof(*events->list));
	events->list[events->nr++] = event;
	return event;
}

/* Fails if there are too many. */
bool events_add_id(struct events *events, struct event *event, u64 id)
{
	struct event_id *entry;

	if (events->ids.nr >= EVENT_ID_LIMIT)
		return false;
	entry = hash_get(&events->ids, id, 0);
	if (!entry->event) {
		entry->event = event;
		entry->cpu = CPU_UNKNOWN;
		event->ids = egrow(event->ids, event->nr_ids, &event->ids_room,
				   sizeof(id));
		event->ids[event->nr_ids++] = id;
	}
	return true;
}

/*
 * The event whose trailer is on a kernel record other than a sample.  Records
 * that perf made up have an ID of 0 and the trailer of the first event.
 */
struct event *events_owner(const struct events *events, const u8 *record,
			   u16 size)
{
	struct event *first = events->nr ? events->list[0] : NULL;
	const struct event_id *entry;

	if (events->nr <= 1 || !first->trailer.id || first->trailer.id >= size)
		return first;
	entry = events_find_id(events, load64(record + size - first->trailer.id,
					      events->swap));
	return entry ? entry->event : first;
}
