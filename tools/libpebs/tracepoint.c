// SPDX-License-Identifier: GPL-2.0
/*
 * Only the list of fields is read from a format.  libtraceevent would do that,
 * but it keeps its parser's state in globals, prints, and trusts its input.
 */
#include <stdio.h>

#include "tracepoint.h"

#define TRACING_MAGIC	"\027\010\104tracing"
#define FORMAT_LIMIT	(64 * SZ_1K)
#define WORD		"A-Za-z0-9_"

/* As in "unsigned long caller[8]" and "__data_loc char[] path". */
static bool parse_declaration(struct tracepoint_field *field, char *text)
{
	char *end = text + strlen(text), *name;

	if (end[-1] == ']') {
		end = strrchr(text, '[');
		if (!end)
			return false;
		field->is_array = true;
	}
	*end = '\0';
	for (name = end; name > text && name[-1] != ' ' && name[-1] != '*';)
		name--;
	if (name == text || name == end || (size_t)(end - name) >= sizeof(field->name))
		return false;
	memcpy(field->name, name, end - name);
	*name = '\0';

	field->is_relative = starts_with(text, "__rel_loc");
	field->is_dynamic = field->is_relative || starts_with(text, "__data_loc");
	field->is_array |= field->is_dynamic || strchr(text, '[');
	field->is_string = field->is_array && strstr(text, "char") && !strstr(text, "unsigned");
	field->is_signed &= !strchr(text, '*');
	return true;
}

static bool parse_field(struct tracepoint_field *field, const char *line)
{
	unsigned int is_signed = 0;
	char declaration[256];

	*field = (struct tracepoint_field){};
	if (sscanf(line, " field:%255[^;]; offset:%5u; size:%5u; signed:%1u", declaration,
		   &field->offset, &field->size, &is_signed) < 3)
		return false;
	field->is_signed = is_signed;
	return parse_declaration(field, declaration);
}

/* A blank line ends the common fields.  Returns NULL if there is no memory. */
static struct tracepoint *parse_fields(char *text)
{
	struct tracepoint *tracepoint = calloc(1, sizeof(*tracepoint));
	struct tracepoint_field field, *fields;
	bool common = true;
	char *line;

	while (tracepoint && (line = strsep(&text, "\n")) && !starts_with(line, "print fmt")) {
		common &= !!*line;
		if (common || !parse_field(&field, line))
			continue;
		fields = grow(tracepoint->fields, tracepoint->nr, &tracepoint->room, sizeof(field));
		if (!fields) {
			tracepoint_free(tracepoint);
			return NULL;
		}
		tracepoint->fields = fields;
		fields[tracepoint->nr++] = field;
	}
	return tracepoint;
}

static void bind_event(struct events *events, struct event *event, const char *name,
		       const char *fields)
{
	char *text = strdup(fields);

	event->tracepoint = text ? parse_fields(text) : NULL;
	free(text);
	if (!event->tracepoint) {
		fail_memory(events->problems);
		return;
	}
	event->tracepoint->is_reject = !strcmp(name, "pebs:pebs_reject");
	events_rename(events, event, name, strlen(name), NAME_INFERRED);
}

static void load_format(struct events *events, const char *system, const char *text)
{
	char name[128], full_name[256];
	int header = 0;
	u32 id;

	if (sscanf(text, "name: %127[" WORD "] ID: %9u format:%n", name, &id, &header) != 2 ||
	    !header || text[header] != '\n')
		return;
	snprintf(full_name, sizeof(full_name), "%.127s:%s", system, name);
	for (size_t i = 0; i < events->nr; i++) {
		struct event *event = events->list[i];

		if (event->attr.type == PERF_TYPE_TRACEPOINT && event->attr.config == id &&
		    !event->tracepoint)
			bind_event(events, event, full_name, text + header + 1);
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

void tracepoint_free(struct tracepoint *tracepoint)
{
	if (tracepoint)
		free(tracepoint->fields);
	free(tracepoint);
}

struct cursor tracepoint_locate(const struct tracepoint_field *field, struct cursor raw)
{
	u64 offset = field->offset, size = field->size;

	if (field->is_dynamic) {
		struct cursor pointer = raw;
		u32 word;

		take(&pointer, offset);
		word = take32(&pointer);
		raw.overrun |= pointer.overrun;
		offset = (word & 0xffff) + (field->is_relative ? offset + size : 0);
		size = word >> 16;
	} else if (!size) {
		size = raw.left - min_u64(offset, raw.left);
	}
	take(&raw, offset);
	raw.overrun |= size > raw.left;
	raw.left = raw.overrun ? 0 : size;
	return raw;
}

bool tracepoint_number(struct cursor c, u64 *value)
{
	switch (c.left) {
	case 1:
		*value = take8(&c);
		return true;
	case 2:
		*value = load16(c.pos, c.swap);
		return true;
	case 4:
		*value = take32(&c);
		return true;
	case 8:
		*value = take64(&c);
		return true;
	default:
		return false;
	}
}

struct cursor tracepoint_find(const struct tracepoint *tracepoint, struct cursor raw,
			      const char *name)
{
	for (size_t i = 0; i < tracepoint->nr; i++)
		if (!strcmp(tracepoint->fields[i].name, name))
			return tracepoint_locate(&tracepoint->fields[i], raw);
	return (struct cursor){ .overrun = true };
}
