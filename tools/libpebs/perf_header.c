// SPDX-License-Identifier: GPL-2.0
/* The header of perf.data, and the sections that it points to. */
#include <errno.h>

#include "file.h"
#include "perf_file.h"

#define ATTR_SIZE_LIMIT		4096
#define EVENT_TYPE_NAME_SIZE	64

#define unreadable(file, ...)	fail((file)->problems, EINVAL, __VA_ARGS__)

static bool in_file(const struct perf_file *file, struct perf_section section)
{
	return section.offset <= file->input.size &&
	       section.size <= file->input.size - section.offset;
}

/* NULL if the section is not all there, or is larger than @limit. */
static u8 *load_section(const struct perf_file *file,
			struct perf_section section, u64 limit)
{
	u8 *data;

	if (!in_file(file, section) || section.size > limit)
		return NULL;
	data = malloc(section.size ?: 1);
	if (!data) {
		fail_memory(file->problems);
		return NULL;
	}
	if (pread_all(file->input.fd, data, section.size, section.offset) ==
	    (ssize_t)section.size)
		return data;
	free(data);
	return NULL;
}

static struct perf_section take_section(struct cursor *c)
{
	struct perf_section section;

	section.offset = take64(c);
	section.size = take64(c);
	return section;
}

static int read_ids(struct perf_file *file, struct event *event,
		    const u8 *pointer, u64 offset, u64 *budget)
{
	struct cursor c = cursor_over(pointer, sizeof(struct perf_section),
				      file->events->swap);
	struct perf_section section = take_section(&c);
	u8 *ids;

	if (!event)
		return -1;
	if (in_file(file, section) && section.size / 8 > *budget)
		return unreadable(file, "it has more than %d event IDs, which is the limit",
				  EVENT_ID_LIMIT);
	ids = load_section(file, section, U64_MAX);
	if (!ids) {
		damaged(file->problems, offset, pointer, sizeof(section),
			"the IDs of event %u lie outside the file",
			event->index);
		return 0;
	}
	*budget -= section.size / 8;
	for (c = cursor_over(ids, section.size, c.swap); c.left >= 8;)
		events_add_id(file->events, event, take64(&c));
	free(ids);
	return 0;
}

static int read_attrs(struct perf_file *file, const struct perf_header *header)
{
	u64 stride = header->attr_size,
	    attr_size = stride - sizeof(struct perf_section);
	u64 budget = EVENT_ID_LIMIT;
	int err = 0;
	u8 *table;

	if (attr_size < PERF_ATTR_SIZE_VER0 || attr_size > ATTR_SIZE_LIMIT)
		return unreadable(file,
				  "offset 0x10: an event description cannot be %llu bytes long",
				  stride);
	if (header->attrs.size < stride)
		return unreadable(file, "offset 0x20: the header describes no events");
	if (header->attrs.size / stride > EVENT_LIMIT)
		return unreadable(file,
				  "offset 0x20: it has more than %d events, which is the limit",
				  EVENT_LIMIT);
	table = load_section(file, header->attrs, U64_MAX);
	if (!table) {
		unreadable(file,
			   "offset 0x18: the event descriptions lie outside the file, which has %llu bytes",
			   file->input.size);
		return -1;
	}

	for (u64 at = 0; !err && at + stride <= header->attrs.size;
	     at += stride)
		err = read_ids(file,
			       events_add(file->events, table + at, attr_size),
			       table + at + attr_size,
			       header->attrs.offset + at + attr_size, &budget);
	free(table);
	return err;
}

/* This is where perf kept the names of events before 3.2. */
static void read_event_types(struct perf_file *file,
			     struct perf_section section)
{
	u8 *table = load_section(file, section, 64 * SZ_1K);
	struct cursor c =
		cursor_over(table, table ? section.size : 0, file->events->swap);

	while (c.left >= 8 + EVENT_TYPE_NAME_SIZE) {
		u64 config = take64(&c);

		perf_name_event_type(file, config,
				     (const char *)take(&c,
							EVENT_TYPE_NAME_SIZE),
				     EVENT_TYPE_NAME_SIZE);
	}
	free(table);
}

/* Returns false if there is no point in trying the later ones. */
static bool read_feature(struct perf_file *file, unsigned int feature,
			 u64 pointer_at)
{
	struct perf_section section = { pointer_at, sizeof(section) };
	u8 *data = load_section(file, section, U64_MAX);
	struct cursor c = cursor_over(data, sizeof(section), file->events->swap);

	if (!data) {
		damaged(file->problems, file->input.size, NULL, 0,
			"the file ends in the table of header sections");
		return false;
	}
	section = take_section(&c);
	if (!in_file(file, section))
		damaged(file->problems, pointer_at, data, sizeof(section),
			"header section %u does not fit in the file", feature);
	free(data);
	if (!in_file(file, section))
		return section.offset > file->input.size ||
		       section.size > file->input.size;
	if (!perf_feature_is_wanted(file, feature))
		return true;

	data = load_section(file, section, FEATURE_SIZE_LIMIT);
	if (data)
		perf_feature_parse(file, feature, data, section.size,
				   section.offset);
	else
		damaged(file->problems, section.offset, NULL, 0,
			"header section %u is unreadable, or over the limit of %lu MiB",
			feature, FEATURE_SIZE_LIMIT / SZ_1M);
	free(data);
	return true;
}

static bool has_feature(const struct perf_header *header, unsigned int feature)
{
	return header->features[feature / 64] & BIT_ULL(feature % 64);
}

static void read_features(struct perf_file *file, struct perf_header *header)
{
	u64 pointer_at = header->data.offset + header->data.size;
	u64 reported = file->problems->nr_damaged;

	/*
	 * The bitmap is in longs, and a big-endian machine's may have 32 bits.
	 */
	if (file->events->swap && !(u32)header->features[0])
		for (size_t i = 0; i < ARRAY_SIZE(header->features); i++)
			header->features[i] = header->features[i] >> 32 |
					      header->features[i] << 32;

	for (unsigned int feature = 0; feature < FEATURE_LIMIT; feature++) {
		if (!has_feature(header, feature))
			continue;
		/* Several bad pointers mean that the table itself is gone. */
		if (!read_feature(file, feature, pointer_at) ||
		    file->problems->nr_damaged - reported > 2)
			return;
		pointer_at += sizeof(struct perf_section);
	}
}

/* Returns true if the data is whole, so that the features can be found. */
static bool locate_data(struct perf_file *file,
			const struct perf_header *header)
{
	u64 rest = file->input.size -
		   min_u64(header->data.offset, file->input.size);

	file->data = header->data;
	if (in_file(file, header->data) && (header->data.size || !rest))
		return true;

	if (header->data.size)
		damaged(file->problems, file->input.size, NULL, 0,
			"the file is cut short: it has %llu of its %llu bytes of data, and no event names or build IDs",
			rest, header->data.size);
	else
		damaged(file->problems, offsetof(struct perf_header, data.size),
			NULL, 0,
			"the size of the data is 0: perf was killed, or is still running; event names and build IDs are missing");
	file->data.size = rest;
	return false;
}

static int read_sections(struct perf_file *file, u64 header_size)
{
	struct perf_header header = {};
	u8 raw[sizeof(header)] = {};
	struct cursor c = cursor_over(raw, sizeof(raw), file->events->swap);
	ssize_t size = min_u64(header_size, sizeof(raw));

	if (header_size < offsetof(struct perf_header, features))
		return unreadable(file, "offset 0x8: a perf.data header cannot be %llu bytes long",
				  header_size);
	if (pread_all(file->input.fd, raw, size, 0) != size)
		return unreadable(file, "the file ends inside its header, after %llu bytes",
				  file->input.size);

	take(&c, offsetof(struct perf_header, attr_size));
	header.attr_size = take64(&c);
	header.attrs = take_section(&c);
	header.data = take_section(&c);
	header.event_types = take_section(&c);
	for (size_t i = 0; i < ARRAY_SIZE(header.features); i++)
		header.features[i] = take64(&c);

	if (read_attrs(file, &header))
		return -1;
	read_event_types(file, header.event_types);
	file->is_split = has_feature(&header, FEATURE_DIR_FORMAT);
	if (locate_data(file, &header))
		read_features(file, &header);
	file->input.pos = file->data.offset;
	return 0;
}

static int refuse(struct perf_file *file, const u8 *head, size_t size)
{
	static const struct {
		const char *magic, *advice;
	} others[] = {
		{ "\x1f\x8b",
		  "it is compressed; pipe it through \"gzip -dc\"" },
		{ "\x28\xb5\x2f\xfd",
		  "it is compressed; pipe it through \"zstd -dc\", or give an archive's name" },
		{ "\3757zXZ",
		  "it is compressed; pipe it through \"xz -dc\"" },
		{ "BZh", "it is compressed; pipe it through \"bzip2 -dc\"" },
		{ "\177ELF", "it is an ELF file" },
	};
	const char *advice =
		"to read a bare DS buffer, pass --raw=FORMAT --enabled=MASK";

	if (!size)
		return unreadable(file,
				  "the input is empty: nothing was recorded, or perf record failed");
	if (!memcmp(head, "PERF", min_u64(size, 4)) &&
	    size < PERF_PIPE_HEADER_SIZE)
		return unreadable(file, "the file ends inside its header, after %zu bytes", size);
	for (size_t i = 0; i < ARRAY_SIZE(others); i++)
		if (!memcmp(head, others[i].magic, strlen(others[i].magic)))
			advice = others[i].advice;
	return unreadable(file, "not a perf.data file; %s", advice);
}

int perf_header_read(struct perf_file *file)
{
	u8 head[PERF_PIPE_HEADER_SIZE] = {};
	ssize_t size = input_read_all(&file->input, head, sizeof(head));
	u64 header_size;

	if (size < 0)
		return -1;
	file->events->swap = load64(head, true) == PERF_MAGIC;
	if (size != sizeof(head) ||
	    (load64(head, file->events->swap) != PERF_MAGIC &&
	     memcmp(head, PERF_MAGIC_OLD, 8)))
		return refuse(file, head, size);

	header_size = load64(head + 8, file->events->swap);
	file->is_pipe = header_size == PERF_PIPE_HEADER_SIZE;
	if (file->is_pipe) {
		file->data = (struct perf_section){ header_size, U64_MAX };
		return 0;
	}
	/* The names and build IDs are at the end, and are needed first. */
	if (input_make_seekable(&file->input, head, sizeof(head), U64_MAX))
		return -1;
	return read_sections(file, header_size);
}
