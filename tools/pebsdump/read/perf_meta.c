// SPDX-License-Identifier: GPL-2.0
/*
 * What describes a capture.  A file has it in header sections; a pipe has the
 * same things as frames ahead of the data.
 */
#include <stdlib.h>

#include "read/perf_file.h"
#include "read/tracepoint.h"
#include "util/cursor.h"

#define BUILD_ID_FIELD_SIZE	24

/* Header strings are padded, and carry their padded length. */
static char *take_padded_string(struct cursor *c)
{
	u32 size = take32(c);
	const char *s = (const char *)take(c, size);

	return estrndup(s ?: "", min_u64(size, NAME_LIMIT));
}

static void parse_build_id(struct perf_file *file, struct cursor *c, u16 misc)
{
	u8 cpumode = misc & PERF_RECORD_MISC_CPUMODE_MASK;
	const u8 *bytes;
	struct build_id id;
	char *path;

	take32(c);	/* the PID of the machine */
	bytes = take(c, BUILD_ID_FIELD_SIZE);
	if (!bytes || !file->machine ||
	    cpumode == PERF_RECORD_MISC_GUEST_KERNEL ||
	    cpumode == PERF_RECORD_MISC_GUEST_USER)
		return;
	build_id_set(&id, bytes,
		     misc & BUILD_ID_MISC_HAS_SIZE ? bytes[BUILD_ID_MAX] :
						     BUILD_ID_MAX);
	path = estrndup((const char *)c->pos, min_u64(c->left, NAME_LIMIT));
	/* perf names the kernel after its vmlinux if it found one. */
	dsos_set_build_id(&file->machine->dsos,
			  cpumode == PERF_RECORD_MISC_KERNEL &&
					  strstr(path, "vmlinux") ?
				  KERNEL_PATH :
				  path,
			  &id);
	free(path);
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
	struct events *events = &file->events;
	u32 nr = take32(c), attr_size = take32(c);

	for (u32 i = 0; i < nr && take(c, attr_size); i++) {
		u32 nr_ids = take32(c);
		char *name = take_padded_string(c);
		const u8 *ids = take_array(c, nr_ids, 8);
		const struct event_id *id = NULL;

		if (ids && nr_ids)
			id = events_find_id(events, load64(ids, c->swap));
		if (id || i < events->nr)
			event_rename(id ? id->event : events->list[i], name,
				     NAME_LIMIT, NAME_RECORDED);
		free(name);
	}
}

static void parse_release(struct perf_file *file, struct cursor *c)
{
	char *release = take_padded_string(c);

	if (file->machine)
		kernel_set_release(&file->machine->kernel, &file->machine->dsos,
				   release);
	else
		free(release);
}

static void parse_arch(struct perf_file *file, struct cursor *c)
{
	char *arch = take_padded_string(c);

	file->is_x86 = starts_with(arch, "x86") ||
		       (*arch == 'i' && strstr(arch, "86"));
	free(arch);
}

static void parse_tracing_data(struct perf_file *file, struct cursor *c)
{
	if (!file->tep)
		file->tep = tracepoints_load(c, &file->events);
}

static void (*const feature_parsers[])(struct perf_file *file,
				       struct cursor *c) = {
	[FEATURE_TRACING_DATA] = parse_tracing_data,
	[FEATURE_BUILD_ID] = parse_build_ids,
	[FEATURE_OSRELEASE] = parse_release,
	[FEATURE_ARCH] = parse_arch,
	[FEATURE_EVENT_DESC] = parse_event_names,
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
	struct cursor c = cursor_over(data, size, file->events.swap);

	if (has_parser(feature) && size)
		feature_parsers[feature](file, &c);
	if (c.overrun) {
		damaged(file->problems, offset + size - c.left, c.pos, c.left,
			"header section %llu is malformed, or shorter than its contents",
			feature);
	} else if (file->keep_features && feature < FEATURE_LIMIT && size) {
		free(file->features[feature].data);
		file->features[feature] =
			(struct blob){ ememdup(data, size), size };
	}
}

void perf_name_event_type(struct perf_file *file, u64 config, const char *name,
			  size_t max)
{
	for (size_t i = 0; i < file->events.nr; i++) {
		struct event *event = file->events.list[i];

		if (event->attr.config == config &&
		    event->name_source == NAME_GUESSED) {
			event_rename(event, name, max, NAME_INFERRED);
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
	room = file->events.nr < EVENT_LIMIT;
	event = room ? events_add(&file->events, attr, c->pos - attr) : NULL;
	while (room && c->left >= 8)
		room = events_add_id(&file->events, event, take64(c));
	if (!room)
		damaged(file->problems, offset, NULL, 0,
			"there are more than %d events or %d event IDs, which is the limit",
			EVENT_LIMIT, EVENT_ID_LIMIT);
}

/*
 * Says which CPU each ID counts on, for records that do not say so themselves.
 */
static void parse_id_index(struct perf_file *file, struct cursor *c)
{
	for (u64 nr = take64(c); nr && !c->overrun; nr--) {
		struct event_id *id = events_find_id(&file->events, take64(c));
		const u8 *index_cpu_tid = take(c, 24);

		if (id && index_cpu_tid)
			id->cpu = load64(index_cpu_tid + 8, c->swap);
	}
}

static void parse_event_update(struct perf_file *file, struct cursor *c)
{
	u64 kind = take64(c);
	struct event_id *id = events_find_id(&file->events, take64(c));

	if (id && kind == EVENT_UPDATE_NAME && !c->overrun)
		event_rename(id->event, (const char *)c->pos, c->left,
			     NAME_RECORDED);
}

/* Returns true if the frame is used up: its place in a file is the header. */
bool perf_meta_frame(struct perf_file *file, const struct frame *frame)
{
	struct cursor c = cursor_over(frame->data + 8, frame->size - 8,
				      file->events.swap);
	bool used_up = true;
	u64 word;

	switch (frame->type) {
	case RECORD_ATTR:
		parse_attr(file, &c, frame->offset);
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
					   frame->offset + 16);
		break;
	case RECORD_BUILD_ID:
		parse_build_id(file, &c, frame->misc);
		used_up = false;
		break;
	case RECORD_ID_INDEX:
		parse_id_index(file, &c);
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
		damaged(file->problems, frame->offset, frame->data, frame->size,
			"a perf record of type %u is shorter than its contents",
			frame->type);
	return used_up || c.overrun;
}
