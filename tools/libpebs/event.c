// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <stdlib.h>

#include "event.h"
#include "hardware.h"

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

void events_init(struct events *events, struct problems *problems)
{
	*events = (struct events){ .problems = problems };
	hash_init(&events->ids, sizeof(struct event_id));
}

static void event_free(struct event *event)
{
	free(event->tracepoint);
	free(event->name);
	free(event->stored_attr);
	free(event->ids);
	free(event);
}

void events_free(struct events *events)
{
	for (size_t i = 0; i < events->nr; i++)
		event_free(events->list[i]);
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

static void lay_out_sample(struct sample_layout *layout, const struct perf_event_attr *attr)
{
	u64 type = attr->sample_type;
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
	layout->nr_regs = __builtin_popcountll(attr->sample_regs_intr);
	layout->nr_user_regs = __builtin_popcountll(attr->sample_regs_user);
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

void events_rename(struct events *events, struct event *event, const char *name,
		   size_t max, enum name_source source)
{
	char *copy;

	if (!max || !*name || source < event->name_source)
		return;
	copy = strndup(name, min_u64(max, EVENT_NAME_LIMIT));
	if (!copy) {
		fail_memory(events->problems);
		return;
	}
	free(event->name);
	event->name = copy;
	event->blank.event = copy;
	event->nr_names++;
	event->name_source = source;
}

/* perf writes the names last, so a capture that was cut short has none. */
static void guess_name(struct events *events, struct event *event)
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
	events_rename(events, event, name, sizeof(name), NAME_GUESSED);
}

static u32 certain_members(const struct event *event)
{
	const struct sample_layout *at = &event->sample;
	bool has_period = at->period || (!event->attr.freq && event->attr.sample_period);

	return has_if(at->ip, LIBPEBS_HAS_IP) | has_if(at->tid, LIBPEBS_HAS_THREAD) |
	       has_if(at->time, LIBPEBS_HAS_TIME) | has_if(at->cpu, LIBPEBS_HAS_CPU) |
	       has_if(has_period, LIBPEBS_HAS_PERIOD);
}

static void parse_attr(struct event *event, const void *attr, u32 size, bool swap)
{
	memcpy(&event->attr, attr, min_u64(size, sizeof(event->attr)));
	if (swap)
		swap_attr(&event->attr);
	lay_out_sample(&event->sample, &event->attr);
	event->blank.has = certain_members(event);
	event->blank.period = event->attr.freq ? 0 : event->attr.sample_period;
	if (event->attr.sample_id_all)
		lay_out_trailer(&event->trailer, event->attr.sample_type);
	event->has_branch_counters = event->attr.branch_sample_type & BRANCH_SAMPLE_COUNTERS;
}

/* @attr may be older or newer, so shorter or longer, than the one we know. */
struct event *events_add(struct events *events, const void *attr, u32 size)
{
	struct event **list = grow(events->list, events->nr, &events->room, sizeof(*list));
	struct event *event = list ? calloc(1, sizeof(*event)) : NULL;

	events->list = list ?: events->list;
	if (!event)
		goto no_memory;
	parse_attr(event, attr, size, events->swap);
	guess_name(events, event);
	event->stored_attr = malloc(size);
	if (!event->name || !event->stored_attr)
		goto free_event;
	memcpy(event->stored_attr, attr, size);
	event->stored_attr_size = size;
	event->index = events->nr;
	event->blank.event_index = events->nr;
	events->list[events->nr++] = event;
	return event;

free_event:
	event_free(event);
no_memory:
	fail_memory(events->problems);
	return NULL;
}

/* Fails if there are too many, too. */
bool events_add_id(struct events *events, struct event *event, u64 id)
{
	struct event_id *entry;
	u64 *ids;

	if (events->ids.nr >= EVENT_ID_LIMIT)
		return false;
	if (events_find_id(events, id))
		return true;
	ids = grow(event->ids, event->nr_ids, &event->ids_room, sizeof(id));
	event->ids = ids ?: event->ids;
	entry = ids ? hash_try_insert(&events->ids, id, 0) : NULL;
	if (!entry)
		return !fail_memory(events->problems);
	entry->event = event;
	event->ids[event->nr_ids++] = id;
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
