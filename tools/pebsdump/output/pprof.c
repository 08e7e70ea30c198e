// SPDX-License-Identifier: GPL-2.0
/*
 * The stacks as a profile for pprof: a protocol buffer, compressed with gzip.
 *
 * Messages that follow one another are read as one, with their lists joined.
 * So each string, function and sample goes out as a small Profile of its own,
 * and the whole is never in memory.
 */
#include <stdint.h>
#include <zlib.h>

#include "output/stacks.h"
#include "pprof.pb-c.h"
#include "util/diag.h"

/* Every sample has a value for every column, so the size grows with their number. */
#define PPROF_EVENT_LIMIT	64
#define MAX_COLUMNS		(3 * PPROF_EVENT_LIMIT)

#define GZIP_WINDOW_BITS	(MAX_WBITS + 16)

/* Keyed by one or two of the profile's names. */
struct numbered {
	struct hash_key key;
	u64 number;
};

struct pprof {
	ProtobufCBuffer buffer;
	z_stream gzip;
	struct out *out;
	const struct profile *profile;
	struct hash strings, functions, mappings;
	u64 nr_strings;
	u64 label_keys[LABEL_NR];
	size_t nr_columns;
	size_t *first_column;	/* of each event: samples, then events, then any latency */
};

static void compress_bytes(struct pprof *pprof, const u8 *data, size_t size, int flush)
{
	z_stream *gzip = &pprof->gzip;

	gzip->next_in = (u8 *)data;
	gzip->avail_in = size;
	do {
		gzip->next_out = (u8 *)out_begin(pprof->out);
		gzip->avail_out = OUT_ROOM;
		deflate(gzip, flush);
		out_end(pprof->out, (char *)gzip->next_out);
	} while (!gzip->avail_out);
}

static void append(ProtobufCBuffer *buffer, size_t size, const u8 *data)
{
	compress_bytes(container_of(buffer, struct pprof, buffer), data, size, Z_NO_FLUSH);
}

/* Write a Profile that has nothing but @item, in its list @field. */
#define emit(pprof, field, item) do {					\
	Pprof__Profile part = PPROF__PROFILE__INIT;			\
	typeof(*part.field) only = (item);				\
									\
	part.n_##field = 1;						\
	part.field = &only;						\
	pprof__profile__pack_to_buffer(&part, &(pprof)->buffer);	\
} while (0)

/* Strings must be UTF-8, and pprof prints them as they are. */
static u64 add_string(struct pprof *pprof, const char *text)
{
	char visible[NAME_EXPANSION * NAME_LIMIT + 1];
	struct name name = name_of(text);

	*put_visible(visible, &name) = '\0';
	emit(pprof, string_table, visible);
	return pprof->nr_strings++;
}

static struct numbered *lookup(struct hash *hash, const struct name *a, const struct name *b)
{
	return hash_get(hash, (uintptr_t)a, (uintptr_t)b);
}

static u64 string_index(struct pprof *pprof, const struct name *name)
{
	struct numbered *entry;

	if (!name || !name->len)
		return 0;
	entry = lookup(&pprof->strings, name, NULL);
	if (!entry->number)
		entry->number = add_string(pprof, name->str);
	return entry->number;
}

static u64 function_id(struct pprof *pprof, const struct source_frame *frame)
{
	struct numbered *entry = lookup(&pprof->functions, frame->function, frame->file);
	Pprof__Function function = PPROF__FUNCTION__INIT;

	if (entry->number)
		return entry->number;
	entry->number = pprof->functions.nr;
	function.id = entry->number;
	function.name = string_index(pprof, frame->function);
	function.filename = string_index(pprof, frame->file);
	emit(pprof, function, &function);
	return function.id;
}

/*
 * A mapping of the whole address space tells pprof that the addresses are the
 * file's own.  The flags keep it from looking for names itself, in a file that
 * may not be the recorded one.
 */
static u64 mapping_id(struct pprof *pprof, const struct location *location)
{
	struct numbered *entry = lookup(&pprof->mappings, location->dso, location->build_id);
	Pprof__Mapping mapping = PPROF__MAPPING__INIT;

	if (entry->number)
		return entry->number;
	entry->number = pprof->mappings.nr;
	mapping.id = entry->number;
	mapping.memory_limit = U64_MAX;
	mapping.filename = string_index(pprof, location->dso);
	mapping.build_id = string_index(pprof, location->build_id);
	mapping.has_functions = true;
	mapping.has_filenames = true;
	mapping.has_line_numbers = true;
	mapping.has_inline_frames = true;
	emit(pprof, mapping, &mapping);
	return mapping.id;
}

/* pprof shows code that has no line by the name of its mapping. */
static void write_location(struct pprof *pprof, const struct location *from)
{
	Pprof__Line lines[MAX_SOURCE_FRAMES], *pointers[MAX_SOURCE_FRAMES];
	Pprof__Location location = PPROF__LOCATION__INIT;

	location.id = from->index + 1;
	location.mapping_id = from->dso ? mapping_id(pprof, from) : 0;
	location.address = from->address;
	location.line = pointers;
	for (u32 i = 0; i < from->nr_frames; i++) {
		Pprof__Line *line = &lines[location.n_line];

		if (!from->frames[i].function)
			continue;
		pprof__line__init(line);
		line->function_id = function_id(pprof, &from->frames[i]);
		line->line = from->frames[i].line;
		pointers[location.n_line++] = line;
	}
	emit(pprof, location, &location);
}

static void write_sample(struct pprof *pprof, const struct stack *stack)
{
	size_t column = pprof->first_column[stack->event];
	Pprof__Label labels[LABEL_NR], *pointers[LABEL_NR];
	Pprof__Sample sample = PPROF__SAMPLE__INIT;
	s64 values[MAX_COLUMNS] = {};

	sample.n_location_id = stack->nr_frames;
	sample.location_id = ereallocarray(NULL, stack->nr_frames, sizeof(*sample.location_id));
	for (u32 i = 0; i < stack->nr_frames; i++)
		sample.location_id[i] = stack->frames[i]->index + 1;

	values[column] = stack->tally.samples;
	values[column + 1] = stack->tally.period;
	if (pprof->profile->events[stack->event].total.cycles)
		values[column + 2] = stack->tally.cycles;
	sample.n_value = pprof->nr_columns;
	sample.value = (void *)values;

	sample.label = pointers;
	for (int i = 0; i < LABEL_NR; i++) {
		Pprof__Label *label = &labels[sample.n_label];

		pprof__label__init(label);
		label->key = pprof->label_keys[i];
		label->str = string_index(pprof, stack->labels[i]);
		if (label->str)
			pointers[sample.n_label++] = label;
	}
	emit(pprof, sample, &sample);
	free(sample.location_id);
}

/* Returns the index of the column's name. */
static u64 add_column(struct pprof *pprof, const char *what, const char *unit,
		      const struct name *event)
{
	char *name = event ? easprintf("%s:%s", what, event->str) : estrdup(what);
	Pprof__ValueType type = PPROF__VALUE_TYPE__INIT;

	type.type = add_string(pprof, name);
	type.unit = add_string(pprof, unit);
	emit(pprof, sample_type, &type);
	pprof->nr_columns++;
	free(name);
	return type.type;
}

/* Counts of different events must not be added, so each gets its own columns. */
static void write_columns(struct pprof *pprof, size_t nr_sampled)
{
	const struct profile *profile = pprof->profile;
	Pprof__Profile part = PPROF__PROFILE__INIT;
	u64 first_events = 0, first_latency = 0, index;

	for (size_t i = 0; i < profile->nr_events; i++) {
		const struct profile_event *event = &profile->events[i];
		const struct name *suffix = nr_sampled > 1 ? event->name : NULL;

		if (!event->total.samples)
			continue;
		pprof->first_column[i] = pprof->nr_columns;
		add_column(pprof, "samples", "count", suffix);
		index = add_column(pprof, "events", "count", suffix);
		first_events = first_events ?: index;
		index = event->total.cycles ? add_column(pprof, "latency", "cycles", suffix) : 0;
		first_latency = first_latency ?: index;
	}
	/* pprof refuses a profile that has no column. */
	if (!nr_sampled)
		add_column(pprof, "samples", "count", NULL);
	part.default_sample_type = first_latency ?: first_events;
	pprof__profile__pack_to_buffer(&part, &pprof->buffer);
}

/* pprof takes the first mapping for the program, so pass over libraries and the kernel. */
static void write_main_mapping(struct pprof *pprof)
{
	const struct location *best = NULL;
	u64 most = 0;

	for (size_t i = 0; i < pprof->profile->nr_stacks; i++) {
		const struct stack *stack = pprof->profile->stacks[i];

		for (u32 j = 0; j < stack->nr_frames && stack->tally.samples > most; j++) {
			const struct name *dso = stack->frames[j]->dso;

			if (!dso || *dso->str != '/' || strstr(basename(dso->str), ".so") ||
			    strstr(basename(dso->str), ".ko"))
				continue;
			best = stack->frames[j];
			most = stack->tally.samples;
		}
	}
	if (best)
		mapping_id(pprof, best);
}

static void write_profile(struct pprof *pprof, size_t nr_sampled)
{
	static const char *const keys[LABEL_NR] = {
		[LABEL_COMM] = "comm",
		[LABEL_LEVEL] = "level",
		[LABEL_TYPE] = "type",
		[LABEL_MEMBER] = "member",
		[LABEL_SITE] = "alloc_site",
	};
	const struct profile *profile = pprof->profile;

	add_string(pprof, "");
	for (int i = 0; i < LABEL_NR; i++)
		pprof->label_keys[i] = add_string(pprof, keys[i]);
	write_columns(pprof, nr_sampled);
	write_main_mapping(pprof);
	for (size_t i = 0; i < profile->nr_locations; i++)
		write_location(pprof, profile->locations[i]);
	for (size_t i = 0; i < profile->nr_stacks; i++)
		write_sample(pprof, profile->stacks[i]);
	for (size_t i = 0; i < profile->nr_notes; i++) {
		emit(pprof, comment, add_string(pprof, profile->notes[i].text));
		pr_notice("warning: %s", profile->notes[i].text);
	}
}

int pprof_write(struct out *out, const struct profile *profile)
{
	struct pprof pprof = { .buffer.append = append, .out = out, .profile = profile };
	size_t nr_sampled = 0;

	for (size_t i = 0; i < profile->nr_events; i++)
		nr_sampled += !!profile->events[i].total.samples;
	if (nr_sampled > PPROF_EVENT_LIMIT)
		return pr_err("%zu events have samples, but a profile takes %d; choose with -e",
			      nr_sampled, PPROF_EVENT_LIMIT);
	if (deflateInit2(&pprof.gzip, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW_BITS,
			 MAX_MEM_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
		return pr_err("out of memory");
	pprof.first_column = ereallocarray(NULL, profile->nr_events, sizeof(size_t));
	hash_init(&pprof.strings, sizeof(struct numbered));
	hash_init(&pprof.functions, sizeof(struct numbered));
	hash_init(&pprof.mappings, sizeof(struct numbered));

	write_profile(&pprof, nr_sampled);
	compress_bytes(&pprof, NULL, 0, Z_FINISH);

	hash_free(&pprof.mappings);
	hash_free(&pprof.functions);
	hash_free(&pprof.strings);
	free(pprof.first_column);
	deflateEnd(&pprof.gzip);
	return 0;
}
