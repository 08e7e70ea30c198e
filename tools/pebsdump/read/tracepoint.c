// SPDX-License-Identifier: GPL-2.0
/*
 * libtraceevent trusts both a format and the data that it describes.  So it is
 * given only well-formed field lists, never the C expression of "print fmt",
 * and every offset that it yields is checked before use.
 */
#include <event-parse.h>
#include <regex.h>
#include <stdlib.h>

#include "read/tracepoint.h"

#define TRACING_MAGIC	"\027\010\104tracing"
#define FORMAT_LIMIT	(64 * SZ_1K)

#define WORD		"[A-Za-z_][A-Za-z0-9_]*"
#define NUMBER		"[0-9]{1,5}"
#define BOUND		"\\[[A-Za-z0-9_ ()*+/<-]*\\]"

static const char field_pattern[] =
	"^\tfield:" WORD "( +(" WORD "|\\*+))*(\\[\\])? +\\**" WORD "(" BOUND ")?;"
	"\toffset:" NUMBER ";\tsize:" NUMBER ";(\tsigned:[01];)?$";

struct loader {
	struct tep_handle *tep;
	struct events *events;
	regex_t field;
};

/* Array bounds can be expressions, and the size says the same more safely. */
static void write_field(FILE *out, const char *line)
{
	const char *end = strchr(line, ';');
	const char *bound = end[-1] == ']' ? memrchr(line, '[', end - line) :
					     end;

	fprintf(out, "%.*s%s%s\n", (int)(bound - line), line,
		bound == end ? "" : "[]", end);
}

/* Copy the field lines of @text, and the blank line after the common ones. */
static void write_fields(struct loader *loader, FILE *out, char *text)
{
	bool common = true;
	char *line;

	while ((line = strsep(&text, "\n")) &&
	       !starts_with(line, "print fmt")) {
		if (!*line && common) {
			fputc('\n', out);
			common = false;
		} else if (strlen(line) < 256 &&
			   !regexec(&loader->field, line, 0, NULL, 0)) {
			write_field(out, line);
		}
	}
	fprintf(out, "%s\nprint fmt: \"\"\n", common ? "\n" : "");
}

static bool is_unbound(const struct event *event, u32 id)
{
	return event->attr.type == PERF_TYPE_TRACEPOINT &&
	       event->attr.config == id && !event->tracepoint;
}

static void bind_events(struct events *events, struct tep_event *format, u32 id)
{
	char *name = easprintf("%s:%s", format->system, format->name);

	for (size_t i = 0; i < events->nr; i++) {
		if (is_unbound(events->list[i], id)) {
			events->list[i]->tracepoint = format;
			event_rename(events->list[i], name, NAME_LIMIT,
				     NAME_INFERRED);
		}
	}
	free(name);
}

static bool is_wanted(const struct events *events, u32 id)
{
	for (size_t i = 0; i < events->nr; i++)
		if (is_unbound(events->list[i], id))
			return true;
	return false;
}

static void load_format(struct loader *loader, const char *system, char *text)
{
	struct tep_event *format = NULL;
	char name[128], *clean;
	int header = 0;
	size_t size;
	FILE *out;
	u32 id;

	if (sscanf(text, "name: %127[A-Za-z0-9_] ID: %9u format:%n", name, &id,
		   &header) != 2 ||
	    !header || text[header] != '\n' || !is_wanted(loader->events, id))
		return;
	out = open_memstream(&clean, &size);
	if (!out)
		return;
	fprintf(out, "name: %s\nID: %u\nformat:\n", name, id);
	write_fields(loader, out, text + header + 1);
	if (!fclose(out) &&
	    !tep_parse_format(loader->tep, &format, clean, size, system))
		bind_events(loader->events, format, id);
	free(clean);
}

static void load_system(struct loader *loader, struct cursor *c,
			const char *system)
{
	for (u32 nr = take32(c); nr && !c->overrun; nr--) {
		u64 size = take64(c);
		const char *format = (const char *)take(c, size);
		char *text =
			format ? estrndup(format, min_u64(size, FORMAT_LIMIT)) :
				 NULL;

		if (text)
			load_format(loader, system, text);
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
struct tep_handle *tracepoints_load(struct cursor *c, struct events *events)
{
	struct loader loader = { .tep = tep_alloc(), .events = events };

	if (!loader.tep ||
	    regcomp(&loader.field, field_pattern, REG_EXTENDED | REG_NOSUB))
		return loader.tep;
	tep_set_loglevel(TEP_LOG_NONE);
	tep_set_long_size(loader.tep, 8);

	skip_preamble(c);
	load_system(&loader, c, "ftrace");
	for (u32 nr = take32(c); nr && !c->overrun; nr--)
		load_system(&loader, c, take_string(c));
	regfree(&loader.field);
	return loader.tep;
}

void tracepoints_free(struct tep_handle *tep)
{
	tep_free(tep);
}

bool tracepoint_is(const struct event *event, const char *system,
		   const char *name)
{
	const struct tep_event *format = event->tracepoint;

	return format && !strcmp(format->system, system) &&
	       !strcmp(format->name, name);
}

/* The result is overrun if the field lies outside @raw. */
static struct cursor locate(const struct tep_format_field *field,
			    struct cursor raw)
{
	u64 offset = field->offset, size = field->size;

	if (field->flags & TEP_FIELD_IS_DYNAMIC) {
		struct cursor pointer = raw;
		u32 word;

		take(&pointer, offset);
		word = take32(&pointer);
		raw.overrun |= pointer.overrun;
		offset = (word & 0xffff) +
			 (field->flags & TEP_FIELD_IS_RELATIVE ? offset + size :
								 0);
		size = word >> 16;
	} else if (!size) {
		size = raw.left - min_u64(offset, raw.left);
	}
	take(&raw, offset);
	raw.overrun |= size > raw.left;
	raw.left = raw.overrun ? 0 : size;
	return raw;
}

static bool read_number(struct cursor c, u64 *value)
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

struct cursor tracepoint_bytes(const struct event *event, struct cursor raw,
			       const char *name)
{
	const struct tep_format_field *field =
		tep_find_field(event->tracepoint, name);

	return field ? locate(field, raw) : (struct cursor){ .overrun = true };
}

bool tracepoint_number(const struct event *event, struct cursor raw,
		       const char *name, u64 *value)
{
	return read_number(tracepoint_bytes(event, raw, name), value);
}

static void describe_field(const struct tep_format_field *field,
			   struct cursor c, struct tree *tree)
{
	unsigned int spare = 64 - 8 * c.left;
	u64 n;

	if (field->flags & TEP_FIELD_IS_STRING && strstr(field->type, "char") &&
	    !strstr(field->type, "unsigned")) {
		struct name text = name_bounded((const char *)c.pos, c.left);

		tree_name(tree, field->name, &text);
	} else if (field->flags & TEP_FIELD_IS_ARRAY || !read_number(c, &n)) {
		tree_bytes(tree, field->name, c.pos, c.left);
	} else if (field->flags & TEP_FIELD_IS_SIGNED &&
		   !(field->flags & TEP_FIELD_IS_POINTER)) {
		tree_number(tree, field->name, KIND_SIGNED,
			    (s64)(n << spare) >> spare);
	} else {
		/*
		 * A field as wide as an address may be one, and keeps one type.
		 */
		tree_number(tree, field->name,
			    c.left == 8 ? KIND_HEX : KIND_DEC, n);
	}
}

void tracepoint_describe(const struct event *event, struct cursor raw,
			 struct tree *tree)
{
	const struct tep_format_field *field = event->tracepoint->format.fields;

	for (; field; field = field->next) {
		struct cursor c = locate(field, raw);

		if (!c.overrun)
			describe_field(field, c, tree);
	}
}
