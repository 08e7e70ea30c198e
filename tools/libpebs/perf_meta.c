// SPDX-License-Identifier: GPL-2.0
/*
 * What describes a capture.  A file has it in header sections; a pipe has the
 * same things as records ahead of the data.
 */
#include "perf_file.h"
#include "tracepoint.h"

#define BUILD_ID_FIELD_SIZE	24
#define STRING_ROOM		(EVENT_NAME_LIMIT + 1)

static char *copy_string(char text[STRING_ROOM], const u8 *bytes, size_t size)
{
	size = bytes ? min_u64(size, STRING_ROOM - 1) : 0;
	text[size] = '\0';
	return size ? memcpy(text, bytes, size) : text;
}

/* Header strings are padded, and carry their padded length. */
static char *take_padded_string(struct cursor *c, char text[STRING_ROOM])
{
	u32 size = take32(c);

	return copy_string(text, take(c, size), size);
}

static void parse_build_id(struct perf_file *file, struct cursor *c, u16 misc)
{
	u8 cpumode = misc & PERF_RECORD_MISC_CPUMODE_MASK;
	char path[STRING_ROOM];
	const u8 *bytes;

	take32(c);	/* the PID of the machine */
	bytes = take(c, BUILD_ID_FIELD_SIZE);
	if (!bytes || !file->ops.build_id || cpumode == PERF_RECORD_MISC_GUEST_KERNEL ||
	    cpumode == PERF_RECORD_MISC_GUEST_USER)
		return;
	file->ops.build_id(file, copy_string(path, c->pos, c->left),
			   cpumode == PERF_RECORD_MISC_KERNEL, bytes,
			   misc & BUILD_ID_MISC_HAS_SIZE ? bytes[BUILD_ID_MAX] : BUILD_ID_MAX);
}

static void parse_build_ids(struct perf_file *file, struct cursor *c)
{
	while (c->left && !c->overrun) {
		const u8 *header = take(c, 8);
		size_t size = header ? load16(header + 6, c->swap) - 8UL : 0;
		struct cursor entry = cursor_over(take(c, size), size, c->swap);

		if (!c->overrun)
			parse_build_id(file, &entry,
				       load16(header + 4, c->swap));
		c->overrun |= entry.overrun;
	}
}

static void parse_event_names(struct perf_file *file, struct cursor *c)
{
	struct events *events = file->events;
	u32 nr = take32(c), attr_size = take32(c);
	char text[STRING_ROOM];

	for (u32 i = 0; i < nr && take(c, attr_size); i++) {
		u32 nr_ids = take32(c);
		const char *name = take_padded_string(c, text);
		const u8 *ids = take_array(c, nr_ids, 8);
		const struct event_id *id = NULL;

		if (ids && nr_ids)
			id = events_find_id(events, load64(ids, c->swap));
		if (id || i < events->nr)
			events_rename(events, id ? id->event : events->list[i], name,
				      sizeof(text), NAME_RECORDED);
	}
}

/* If one event of a group logs branch counters, the samples of all carry them. */
static void parse_groups(struct perf_file *file, struct cursor *c)
{
	struct event **list = file->events->list;
	char name[STRING_ROOM];
	u64 end = 0;

	for (u32 nr = take32(c); nr && !c->overrun; nr--) {
		bool has_counters = false;
		u64 leader;

		take_padded_string(c, name);
		leader = take32(c);
		/* Groups ascend, and do not overlap. */
		if (leader < end)
			return;
		end = min_u64(leader + take32(c), file->events->nr);
		for (u64 i = leader; i < end; i++)
			has_counters |= list[i]->has_branch_counters;
		for (u64 i = leader; i < end; i++)
			list[i]->has_branch_counters = has_counters;
		end = max_u64(end, leader);
	}
}

static void parse_release(struct perf_file *file, struct cursor *c)
{
	char release[STRING_ROOM];

	take_padded_string(c, release);
	if (file->ops.release)
		file->ops.release(file, release);
}

static void parse_arch(struct perf_file *file, struct cursor *c)
{
	char arch[STRING_ROOM];

	take_padded_string(c, arch);
	file->is_x86 = starts_with(arch, "x86") ||
		       (*arch == 'i' && strstr(arch, "86"));
	file->is_other_arch = !file->is_x86;
}

static void parse_tracing_data(struct perf_file *file, struct cursor *c)
{
	if (!file->has_tracing_data)
		tracepoints_load(c, file->events);
	file->has_tracing_data = true;
}

static void (*const feature_parsers[])(struct perf_file *file,
				       struct cursor *c) = {
	[FEATURE_TRACING_DATA] = parse_tracing_data,
	[FEATURE_BUILD_ID] = parse_build_ids,
	[FEATURE_OSRELEASE] = parse_release,
	[FEATURE_ARCH] = parse_arch,
	[FEATURE_EVENT_DESC] = parse_event_names,
	[FEATURE_GROUP_DESC] = parse_groups,
};

static bool has_parser(u64 feature)
{
	return feature < ARRAY_SIZE(feature_parsers) &&
	       feature_parsers[feature];
}

bool perf_feature_is_wanted(const struct perf_file *file, u64 feature)
{
	return file->keep_features || has_parser(feature);
}

void perf_feature_parse(struct perf_file *file, u64 feature, const u8 *data,
			size_t size, u64 offset)
{
	struct cursor c = cursor_over(data, size, file->events->swap);

	if (has_parser(feature) && size)
		feature_parsers[feature](file, &c);
	if (c.overrun) {
		damaged(file->problems, offset + size - c.left, c.pos, c.left,
			"header section %llu is malformed, or shorter than its contents",
			feature);
	} else if (file->keep_features && feature < FEATURE_LIMIT && size) {
		u8 *copy = malloc(size);

		if (!copy) {
			fail_memory(file->problems);
			return;
		}
		free(file->features[feature].data);
		file->features[feature] = (struct blob){ memcpy(copy, data, size), size };
	}
}

void perf_name_event_type(struct perf_file *file, u64 config, const char *name,
			  size_t max)
{
	for (size_t i = 0; i < file->events->nr; i++) {
		struct event *event = file->events->list[i];

		if (event->attr.config == config &&
		    event->name_source == NAME_GUESSED) {
			events_rename(file->events, event, name, max, NAME_INFERRED);
			return;
		}
	}
}

static void parse_attr(struct perf_file *file, struct cursor *c, u64 offset)
{
	u32 size = c->left >= 8 ? load32(c->pos + 4, c->swap) : 0;
	const u8 *attr = take(c, max_u64(size, PERF_ATTR_SIZE_VER0));
	struct event *event;
	bool room;

	if (!attr)
		return;
	room = file->events->nr < EVENT_LIMIT;
	event = room ? events_add(file->events, attr, c->pos - attr) : NULL;
	while (event && room && c->left >= 8)
		room = events_add_id(file->events, event, take64(c));
	if (!room && !file->problems->error)
		damaged(file->problems, offset, NULL, 0,
			"there are more than %d events or %d event IDs, which is the limit",
			EVENT_LIMIT, EVENT_ID_LIMIT);
}

static void parse_event_update(struct perf_file *file, struct cursor *c)
{
	u64 kind = take64(c);
	struct event_id *id = events_find_id(file->events, take64(c));

	if (id && kind == EVENT_UPDATE_NAME && !c->overrun)
		events_rename(file->events, id->event, (const char *)c->pos, c->left,
			      NAME_RECORDED);
}

/* Returns true if the record is used up: its place in a file is the header. */
bool perf_meta_record(struct perf_file *file, const struct perf_record *rec)
{
	struct cursor c = perf_record_body(rec, file->events->swap);
	bool used_up = true;
	u64 word;

	switch (rec->type) {
	case RECORD_ATTR:
		parse_attr(file, &c, rec->offset);
		break;
	case RECORD_EVENT_TYPE:
		word = take64(&c);
		if (!c.overrun)
			perf_name_event_type(file, word, (const char *)c.pos,
					     c.left);
		break;
	case RECORD_FEATURE:
		word = take64(&c);
		if (!c.overrun)
			perf_feature_parse(file, word, c.pos, c.left,
					   rec->offset + 16);
		break;
	case RECORD_BUILD_ID:
		parse_build_id(file, &c, rec->misc);
		used_up = false;
		break;
	case RECORD_EVENT_UPDATE:
		parse_event_update(file, &c);
		used_up = false;
		break;
	default:
		return false;
	}
	if (c.overrun)
		damaged(file->problems, rec->offset, rec->data, rec->size,
			"a perf record of type %u is shorter than its contents",
			rec->type);
	return used_up || c.overrun;
}
