// SPDX-License-Identifier: GPL-2.0
#include "records/trace.h"
#include "util/base.h"

/* We print no "print fmt", whose expressions libtraceevent would evaluate unchecked. */
static struct tep_handle *parse(const char *format)
{
	const char *end = strstr(format, "\nprint fmt:") ?: strchr(format, '\0');
	char *text = easprintf("%.*s\nprint fmt: \"\"\n", (int)(end - format), format);
	struct tep_handle *tep = must(tep_alloc());

	tep_set_loglevel(TEP_LOG_NONE);
	tep_parse_event(tep, text, strlen(text), "perf");
	free(text);
	return tep;
}

const struct tep_format_field *trace_fields(struct tracepoint *tracepoint)
{
	const struct tep_event *event;

	tracepoint->parsed = tracepoint->parsed ?: parse(tracepoint->format);
	event = tep_get_first_event(tracepoint->parsed);
	return event ? event->format.fields : NULL;
}

struct cursor trace_locate(const struct tep_format_field *field, struct cursor raw)
{
	u64 size;

	if (field->flags & TEP_FIELD_IS_DYNAMIC)
		return tracepoint_dynamic(raw, (u32)field->offset,
					  field->flags & TEP_FIELD_IS_RELATIVE);
	take(&raw, (u32)field->offset);
	size = (u32)field->size ?: raw.left;
	raw.overrun |= size > raw.left;
	raw.left = raw.overrun ? 0 : size;
	return raw;
}

/* libtraceevent takes arrays of u8 for text too. */
bool trace_is_string(const struct tep_format_field *field)
{
	return field->flags & TEP_FIELD_IS_STRING && strstr(field->type, "char") &&
	       !strstr(field->type, "unsigned");
}

bool trace_number(const struct tep_format_field *field, struct cursor bytes, u64 *value)
{
	size_t size = bytes.left;

	if (field->flags & (TEP_FIELD_IS_ARRAY | TEP_FIELD_IS_DYNAMIC) ||
	    (size != 1 && size != 2 && size != 4 && size != 8))
		return false;
	*value = size == 1 ? take8(&bytes) : size == 2 ? load16(bytes.pos, bytes.swap) :
		 size == 4 ? take32(&bytes) : take64(&bytes);
	return true;
}

void trace_free_formats(const struct events *events)
{
	for (size_t i = 0; i < events->nr; i++)
		if (events->list[i]->tracepoint)
			tep_free(events->list[i]->tracepoint->parsed);
}
