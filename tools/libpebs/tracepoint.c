// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>

#include "tracepoint.h"

#define TRACING_MAGIC	"\027\010\104tracing"
#define FORMAT_LIMIT	(64 * SZ_1K)
#define WORD		"A-Za-z0-9_"

/* Our own tracepoint's fields are known, but the kernel decides where they start. */
static void find_reject_fields(struct tracepoint *tracepoint)
{
	static const char *const names[REJECT_NR] = {
		" reason;", " format;", " cpu_family;", " cpu_model;", " core_type;", " enabled;",
		" record;",
	};

	for (size_t i = 0; i < REJECT_NR; i++) {
		const char *found = strstr(tracepoint->format, names[i]);

		if (!found || sscanf(found, "%*s offset:%4hu", &tracepoint->reject_offsets[i]) != 1)
			return;
	}
}

static void bind_event(struct events *events, struct event *event, const char *name,
		       const char *format)
{
	struct tracepoint *tracepoint = calloc(1, sizeof(*tracepoint) + strlen(format) + 1);

	if (!tracepoint) {
		fail_memory(events->problems);
		return;
	}
	memcpy(tracepoint->format, format, strlen(format));
	tracepoint->is_reject = !strcmp(name, "pebs:pebs_reject");
	if (tracepoint->is_reject)
		find_reject_fields(tracepoint);
	event->tracepoint = tracepoint;
	events_rename(events, event, name, strlen(name), NAME_INFERRED);
}

static void load_format(struct events *events, const char *system, const char *text)
{
	char name[128], full_name[256];
	u32 id;

	if (sscanf(text, "name: %127[" WORD "] ID: %9u", name, &id) != 2)
		return;
	snprintf(full_name, sizeof(full_name), "%.127s:%s", system, name);
	for (size_t i = 0; i < events->nr; i++) {
		struct event *event = events->list[i];

		if (event->attr.type == PERF_TYPE_TRACEPOINT && event->attr.config == id &&
		    !event->tracepoint)
			bind_event(events, event, full_name, text);
	}
}

static void load_system(struct events *events, struct cursor *c, const char *system)
{
	for (u32 nr = take32(c); nr && !c->overrun; nr--) {
		u64 size = take64(c);
		const char *format = (const char *)take(c, size);
		char *text = format ? strndup(format, min_u64(size, FORMAT_LIMIT)) : NULL;

		if (text)
			load_format(events, system, text);
		else if (format)
			fail_memory(events->problems);
		free(text);
	}
}

static void skip_preamble(struct cursor *c)
{
	const u8 *magic = take(c, strlen(TRACING_MAGIC));

	if (magic && memcmp(magic, TRACING_MAGIC, strlen(TRACING_MAGIC)))
		c->overrun = true;
	take_string(c);		/* version */
	take(c, 1 + 1 + 4);	/* byte order, size of long, page size */
	for (int i = 0; i < 2; i++) {
		take_string(c);	/* the layouts of ftrace's own ring */
		take(c, take64(c));
	}
}

/* Give each tracepoint among @events its format, from perf's tracing data. */
void tracepoints_load(struct cursor *c, struct events *events)
{
	skip_preamble(c);
	load_system(events, c, "ftrace");
	for (u32 nr = take32(c); nr && !c->overrun; nr--)
		load_system(events, c, take_string(c));
}

struct cursor tracepoint_dynamic(struct cursor raw, u64 offset, bool is_relative)
{
	struct cursor pointer = raw;
	u32 word;

	take(&pointer, offset);
	word = take32(&pointer);
	take(&raw, (word & 0xffff) + (is_relative ? offset + sizeof(word) : 0));
	raw.overrun |= pointer.overrun || word >> 16 > raw.left;
	raw.left = raw.overrun ? 0 : word >> 16;
	return raw;
}
