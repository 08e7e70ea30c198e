// SPDX-License-Identifier: GPL-2.0
/* The events are described last, as they are not known until the data is out. */
#include <stdlib.h>

#include "output/perf_writer.h"
#include "util/diag.h"

/* Even if it grows, this much fits in one compressed record.  perf needs whole blocks. */
#define PIECE		(60 * SZ_1K)
/* That, and then the largest record.  perf wants its buffers to be whole pages. */
#define WAITING_ROOM	(128 * SZ_1K)

#define COMPRESSION_ZSTD	1

static void write_zeros(struct out *out, size_t size)
{
	out_end(out, (char *)memset(out_begin(out), 0, size) + size);
}

/* @level is zstd's, or 0 for no compression. */
void perf_writer_begin(struct perf_writer *writer, struct out *out, int level)
{
	*writer = (struct perf_writer){ .out = out, .level = level };
	if (level) {
		writer->zstd = must(ZSTD_createCCtx());
		ZSTD_CCtx_setParameter(writer->zstd, ZSTD_c_compressionLevel, level);
		writer->waiting = emalloc(WAITING_ROOM);
	}
	write_zeros(out, sizeof(struct perf_header));
}

static void compress_piece(struct perf_writer *writer, const char *piece, size_t size)
{
	struct perf_event_header header = { .type = RECORD_COMPRESSED };
	ZSTD_outBuffer to = { out_begin(writer->out), PERF_RECORD_SIZE_MAX, sizeof(header) };
	ZSTD_inBuffer from = { piece, size };
	size_t left = ZSTD_compressStream2(writer->zstd, &to, &from, ZSTD_e_flush);

	if (left)
		die("cannot compress %s: %s", writer->out->name, ZSTD_getErrorName(left));
	header.size = to.pos;
	memcpy(to.dst, &header, sizeof(header));
	out_end(writer->out, (char *)to.dst + to.pos);
	writer->nr_compressed += size;
}

static void compress_waiting(struct perf_writer *writer)
{
	for (size_t at = 0; at < writer->nr_waiting; at += PIECE)
		compress_piece(writer, writer->waiting + at,
			       min_u64(writer->nr_waiting - at, PIECE));
	writer->nr_waiting = 0;
}

/* As perf does, compress only the kernel's records. */
void perf_writer_compress(struct perf_writer *writer, char *end)
{
	char *record = perf_writer_room(writer);
	bool is_kernels = load32(record, false) < RECORD_USER_FIRST;
	size_t size = end - record;

	if (!is_kernels || writer->nr_waiting + size > PIECE) {
		compress_waiting(writer);
		record = memmove(writer->waiting, record, size);
	}
	if (is_kernels)
		writer->nr_waiting += size;
	else
		out_write(writer->out, record, size);
	if (writer->nr_waiting > PIECE)
		compress_waiting(writer);
}

static void write_features(const struct perf_writer *writer, const struct perf_file *like,
			   struct perf_header *header)
{
	/* A version, the method, its level and its ratio, and the room that a reader needs. */
	u32 compression[] = { 0, COMPRESSION_ZSTD, writer->level,
			      writer->nr_compressed / (header->data.size ?: 1), WAITING_ROOM };
	struct perf_section section = { .offset = out_tell(writer->out) };
	struct blob features[FEATURE_LIMIT];

	/* These three describe how the data was stored, which has changed. */
	memcpy(features, like->features, sizeof(features));
	features[FEATURE_AUXTRACE].data = NULL;
	features[FEATURE_DIR_FORMAT].data = NULL;
	features[FEATURE_COMPRESSED] = (struct blob){ writer->zstd ? (u8 *)compression : NULL,
						      sizeof(compression) };

	for (unsigned int i = 0; i < FEATURE_LIMIT; i++) {
		if (features[i].data) {
			header->features[i / 64] |= BIT_ULL(i % 64);
			section.offset += sizeof(section);
		}
	}
	for (unsigned int i = 0; i < FEATURE_LIMIT; i++) {
		if (features[i].data) {
			section.size = features[i].size;
			out_write(writer->out, &section, sizeof(section));
			section.offset += section.size;
		}
	}
	for (unsigned int i = 0; i < FEATURE_LIMIT; i++)
		if (features[i].data)
			out_write(writer->out, features[i].data, features[i].size);
}

static void write_attr(struct out *out, const struct event *event, u32 size,
		       const struct perf_shape *shape)
{
	char *attr = memset(out_begin(out), 0, size);

	memcpy(attr, event->stored_attr, event->stored_attr_size);
	memcpy(attr + offsetof(struct perf_event_attr, size), &size, sizeof(size));
	memcpy(attr + offsetof(struct perf_event_attr, sample_type), &shape->sample_type,
	       sizeof(u64));
	memcpy(attr + offsetof(struct perf_event_attr, sample_regs_intr), &shape->sample_regs_intr,
	       sizeof(u64));
	out_end(out, attr + size);
}

static void write_events(struct out *out, const struct events *events,
			 const struct perf_shape *shapes, struct perf_header *header)
{
	struct perf_section ids = { .offset = out_tell(out) };
	u32 size = PERF_ATTR_SIZE_VER4;		/* the first with sample_regs_intr */

	for (size_t i = 0; i < events->nr; i++) {
		out_write(out, events->list[i]->ids, events->list[i]->nr_ids * sizeof(u64));
		size = max_u64(size, events->list[i]->stored_attr_size);
	}
	header->attr_size = size + sizeof(ids);
	header->attrs = (struct perf_section){ out_tell(out), events->nr * header->attr_size };
	for (size_t i = 0; i < events->nr; i++) {
		write_attr(out, events->list[i], size, &shapes[i]);
		ids.size = events->list[i]->nr_ids * sizeof(u64);
		out_write(out, &ids, sizeof(ids));
		ids.offset += ids.size;
	}
}

/* Describe the records as those of @like, but for the shape of each event's samples. */
void perf_writer_finish(struct perf_writer *writer, const struct perf_file *like,
			const struct perf_shape *shapes)
{
	struct perf_header header = { .magic = PERF_MAGIC, .size = sizeof(header) };
	struct out *out = writer->out;

	compress_waiting(writer);
	header.data = (struct perf_section){ sizeof(header), out_tell(out) - sizeof(header) };
	write_features(writer, like, &header);
	write_zeros(out, -out_tell(out) % 8);
	write_events(out, like->events, shapes, &header);
	out_rewrite_start(out, &header, sizeof(header));
}

void perf_writer_free(struct perf_writer *writer)
{
	ZSTD_freeCCtx(writer->zstd);
	free(writer->waiting);
}
