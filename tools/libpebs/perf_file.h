/* SPDX-License-Identifier: GPL-2.0 */
/* A perf.data file, pipe or directory: its description, then its records. */
#ifndef LIBPEBS_PERF_FILE_H
#define LIBPEBS_PERF_FILE_H

#include <zstd.h>

#include "input.h"
#include "splitter.h"

#define FEATURE_SIZE_LIMIT	(256 * SZ_1M)

struct blob {
	u8 *data;
	size_t size;
};

struct perf_file;

/**
 * struct perf_file_ops - for a reader that names addresses; any may be NULL
 * @build_id: a sampled file of the host has this ID
 * @release: the kernel's, as from uname
 * @progress: see struct input
 */
struct perf_file_ops {
	void (*build_id)(struct perf_file *file, const char *path, bool kernel,
			 const u8 *id, size_t size);
	void (*release)(struct perf_file *file, const char *release);
	void (*progress)(const struct input *in);
};

struct perf_file {
	/* The caller sets these, and zeroes the rest. */
	struct problems *problems;
	struct events *events;
	struct perf_file_ops ops;
	bool keep_features;

	struct blob features[FEATURE_LIMIT];	/* if @keep_features */
	char *directory;		/* with more data, in "data.N" files */
	bool is_pipe;
	bool is_split;			/* by "perf record --threads" */
	bool is_x86, is_other_arch;	/* neither, if it does not say */
	bool has_aux_data;
	bool has_tracing_data;

	struct input input;
	struct perf_section data;
	u64 data_left;
	unsigned int nr_parts;		/* opened so far */
	char *part;			/* the path of the last */
	struct splitter outer, inner;	/* the second is for decompressed data */
	ZSTD_DCtx *zstd;
	ZSTD_inBuffer compressed;
	struct perf_record wrapper;	/* that @compressed is in */
	bool is_decompressing;
	struct blob tracing_data;	/* while it arrives in a pipe */
};

/* perf_file.c */
int perf_file_open(struct perf_file *file, const char *path);
enum step perf_file_next(struct perf_file *file, struct perf_record *rec, int timeout_ms);
void perf_file_close(struct perf_file *file);

static inline struct splitter *perf_file_splitter(struct perf_file *file,
						  const struct perf_record *rec)
{
	return rec->packed ? &file->inner : &file->outer;
}

/* A short cut: @rec must be the last record, and becomes the next if that is its like. */
static inline bool perf_file_next_sample(struct perf_file *file, struct perf_record *rec)
{
	return splitter_next_alike(perf_file_splitter(file, rec), rec);
}

/* perf_header.c */
int perf_header_read(struct perf_file *file);

/* perf_meta.c */
bool perf_feature_is_wanted(const struct perf_file *file, u64 feature);
void perf_feature_parse(struct perf_file *file, u64 feature, const u8 *data,
			size_t size, u64 offset);
bool perf_meta_record(struct perf_file *file, const struct perf_record *rec);
void perf_name_event_type(struct perf_file *file, u64 config, const char *name,
			  size_t max);

#endif /* LIBPEBS_PERF_FILE_H */
