/* SPDX-License-Identifier: GPL-2.0 */
/* A perf.data file, pipe or directory: its description, then its frames. */
#ifndef PEBSDUMP_PERF_FILE_H
#define PEBSDUMP_PERF_FILE_H

#include "read/framer.h"
#include "read/input.h"
#include "sym/machine.h"

#define FEATURE_SIZE_LIMIT	(256 * SZ_1M)

struct blob {
	u8 *data;
	size_t size;
};

struct perf_file {
	/* The caller sets these, and zeroes the rest. */
	struct problems *problems;
	struct machine *machine;	/* told of build IDs; may be NULL */
	bool keep_features;
	bool progress;
	/* Gets all frames but those that describe or wrap others. */
	void (*frame)(struct perf_file *file, const struct frame *frame);
	/* A pipe has had nothing to read for @ms.  May be NULL. */
	void (*idle)(struct perf_file *file, int ms);

	struct events events;
	struct blob features[FEATURE_LIMIT];	/* if @keep_features */
	char *directory;		/* with more data, in "data.N" files */
	bool is_pipe;
	bool is_split;			/* by "perf record --threads" */
	bool is_x86;
	bool has_aux_data;
	struct tep_handle *tep;

	struct input input;
	struct perf_section data;
	struct framer outer, inner;
	struct ZSTD_DCtx_s *zstd;
	struct blob tracing_data;	/* while it arrives in a pipe */
};

/* perf_file.c */
int perf_file_open(struct perf_file *file, const char *path);
int perf_file_read(struct perf_file *file);
void perf_file_close(struct perf_file *file);

/* perf_header.c */
int perf_header_read(struct perf_file *file);

/* perf_meta.c */
bool perf_feature_is_wanted(const struct perf_file *file, u64 feature);
void perf_feature_parse(struct perf_file *file, u64 feature, const u8 *data,
			size_t size, u64 offset);
bool perf_meta_frame(struct perf_file *file, const struct frame *frame);
void perf_name_event_type(struct perf_file *file, u64 config, const char *name,
			  size_t max);

#endif /* PEBSDUMP_PERF_FILE_H */
