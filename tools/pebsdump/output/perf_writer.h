/* SPDX-License-Identifier: GPL-2.0 */
/* Writing a perf.data file: its records, compressed or not, and what goes around them. */
#ifndef PEBSDUMP_PERF_WRITER_H
#define PEBSDUMP_PERF_WRITER_H

#include "output/out.h"
#include "libpebs/perf_file.h"

struct perf_writer {
	struct out *out;
	ZSTD_CCtx *zstd;	/* NULL if records go out as they are */
	int level;
	char *waiting;		/* records that are yet to be compressed */
	size_t nr_waiting;	/* in bytes */
	u64 nr_compressed;	/* likewise */
};

/* What the samples of one event hold. */
struct perf_shape {
	u64 sample_type;
	u64 sample_regs_intr;
};

void perf_writer_begin(struct perf_writer *writer, struct out *out, int level);
void perf_writer_compress(struct perf_writer *writer, char *end);
void perf_writer_finish(struct perf_writer *writer, const struct perf_file *like,
			const struct perf_shape *shapes);
void perf_writer_free(struct perf_writer *writer);

/* Build one record here, and then give its end to perf_writer_add(). */
static inline char *perf_writer_room(struct perf_writer *writer)
{
	return writer->zstd ? writer->waiting + writer->nr_waiting : out_begin(writer->out);
}

static inline void perf_writer_add(struct perf_writer *writer, char *end)
{
	if (writer->zstd)
		perf_writer_compress(writer, end);
	else
		out_end(writer->out, end);
}

#endif /* PEBSDUMP_PERF_WRITER_H */
