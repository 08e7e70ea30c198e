// SPDX-License-Identifier: GPL-2.0
/*
 * The events are described last, as they are not known until the data is out.
 */
#include "output/perf_writer.h"

static void write_zeros(struct out *out, size_t size)
{
	out_end(out, (char *)memset(out_begin(out), 0, size) + size);
}

void perf_writer_begin(struct out *out)
{
	write_zeros(out, sizeof(struct perf_header));
}

/* The others describe how the data was stored, which has changed. */
static bool is_carried_over(const struct perf_file *like, unsigned int feature)
{
	return like->features[feature].data && feature != FEATURE_AUXTRACE &&
	       feature != FEATURE_DIR_FORMAT && feature != FEATURE_COMPRESSED;
}

static void write_features(struct out *out, const struct perf_file *like,
			   struct perf_header *header)
{
	struct perf_section section = { .offset = out_tell(out) };

	for (unsigned int i = 0; i < FEATURE_LIMIT; i++) {
		if (is_carried_over(like, i)) {
			header->features[i / 64] |= BIT_ULL(i % 64);
			section.offset += sizeof(section);
		}
	}
	for (unsigned int i = 0; i < FEATURE_LIMIT; i++) {
		if (is_carried_over(like, i)) {
			section.size = like->features[i].size;
			out_write(out, &section, sizeof(section));
			section.offset += section.size;
		}
	}
	for (unsigned int i = 0; i < FEATURE_LIMIT; i++)
		if (is_carried_over(like, i))
			out_write(out, like->features[i].data,
				  like->features[i].size);
}

static void write_attr(struct out *out, const struct event *event, u32 size,
		       u64 sample_type)
{
	char *attr = memset(out_begin(out), 0, size);

	memcpy(attr, event->stored_attr, event->stored_attr_size);
	memcpy(attr + offsetof(struct perf_event_attr, size), &size,
	       sizeof(size));
	memcpy(attr + offsetof(struct perf_event_attr, sample_type),
	       &sample_type, sizeof(sample_type));
	out_end(out, attr + size);
}

static void write_events(struct out *out, const struct events *events,
			 const u64 *sample_types, struct perf_header *header)
{
	struct perf_section ids = { .offset = out_tell(out) };
	u32 size = 0;

	for (size_t i = 0; i < events->nr; i++) {
		out_write(out, events->list[i]->ids,
			  events->list[i]->nr_ids * sizeof(u64));
		size = max_u64(size, events->list[i]->stored_attr_size);
	}
	header->attr_size = size + sizeof(ids);
	header->attrs = (struct perf_section){ out_tell(out),
					       events->nr * header->attr_size };
	for (size_t i = 0; i < events->nr; i++) {
		write_attr(out, events->list[i], size, sample_types[i]);
		ids.size = events->list[i]->nr_ids * sizeof(u64);
		out_write(out, &ids, sizeof(ids));
		ids.offset += ids.size;
	}
}

/* Describe the records as those of @like, but for each event's sample type. */
void perf_writer_finish(struct out *out, const struct perf_file *like,
			const u64 *sample_types)
{
	struct perf_header header = {
		.magic = PERF_MAGIC,
		.size = sizeof(header),
		.data = { sizeof(header), out_tell(out) - sizeof(header) },
	};

	write_features(out, like, &header);
	write_zeros(out, -out_tell(out) % 8);
	write_events(out, like->events, sample_types, &header);
	out_rewrite_start(out, &header, sizeof(header));
}
