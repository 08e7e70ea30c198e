// SPDX-License-Identifier: GPL-2.0
#include <regex.h>
#include <stdio.h>

#include "records/trace.h"
#include "util/base.h"

#define WORD		"[A-Za-z_][A-Za-z0-9_]*"
#define NUMBER		"[0-9]{1,5};"
#define LENGTH		"(\\[[A-Za-z0-9_ ()+*-]*\\])?"
#define FIXED		WORD "( +" WORD "| *\\*)*( +|\\*)" WORD LENGTH
#define DYNAMIC		"__(data|rel)_loc( " WORD ")+\\[\\] " WORD
#define PLACE		"\toffset:" NUMBER "\tsize:" NUMBER "(\tsigned:[01];)?"
#define FIELD		"^\tfield:(" FIXED "|" DYNAMIC ");" PLACE "$"

/*
 * libtraceevent trusts its input, and a capture may be damaged.  So it gets only
 * the fields that are well formed, and no "print fmt" to evaluate.
 */
static char *sound_part(const char *format)
{
	const char *own = strstr(format, "\n\n") ?: "";
	char *lines = estrdup(own), *rest = lines, *line, *text;
	regex_t pattern;
	size_t size;
	FILE *out = must(open_memstream(&text, &size));

	must(regcomp(&pattern, FIELD, REG_EXTENDED | REG_NOSUB) ? NULL : &pattern);
	fputs("name: event\nID: 1\nformat:\n\n", out);
	while ((line = strsep(&rest, "\n")))
		if (!regexec(&pattern, line, 0, NULL, 0) && !strstr(line, "__attribute__"))
			fprintf(out, "%s\n", line);
	fputs("\nprint fmt: \"\"\n", out);
	fclose(out);
	regfree(&pattern);
	free(lines);
	return must(text);
}

static struct tep_handle *parse(const char *format)
{
	struct tep_handle *tep = must(tep_alloc());
	char *text = sound_part(format);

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
