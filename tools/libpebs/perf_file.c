// SPDX-License-Identifier: GPL-2.0
/* Moving the data of a capture through the splitters, and unwrapping it. */
#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "perf_file.h"

/* All compressed records of a file are pieces of one zstd stream. */
static void start_decompressing(struct perf_file *file, const struct perf_record *rec)
{
	struct cursor c = perf_record_body(rec, file->events->swap);
	u64 size = rec->type == RECORD_COMPRESSED2 ? take64(&c) : c.left;

	file->compressed.src = take(&c, size);
	file->compressed.size = size;
	file->compressed.pos = 0;
	file->wrapper = *rec;
	file->is_decompressing = !c.overrun;
	if (c.overrun)
		damaged(file->problems, rec->offset, rec->data, rec->size,
			"compressed data is larger than the perf record that holds it");
}

static int decompress_some(struct perf_file *file)
{
	const struct perf_record *rec = &file->wrapper;
	ZSTD_inBuffer *in = &file->compressed;
	ZSTD_outBuffer out = {};
	size_t result;

	file->zstd = file->zstd ?: ZSTD_createDCtx();
	out.dst = splitter_space(&file->inner, &out.size);
	if (!file->zstd || !out.dst)
		return fail_memory(file->problems);

	file->inner.offset = rec->offset;
	result = ZSTD_decompressStream(file->zstd, &out, in);
	splitter_feed(&file->inner, out.pos);
	file->is_decompressing = in->pos < in->size || out.pos == out.size;
	if (ZSTD_isError(result)) {
		damaged(file->problems, rec->offset, rec->data, rec->size,
			"compressed data is corrupt: %s", ZSTD_getErrorName(result));
		ZSTD_DCtx_reset(file->zstd, ZSTD_reset_session_only);
		file->inner.searching = true;
		file->is_decompressing = false;
	}
	return 0;
}

static void expect_appendix(struct perf_file *file, const struct perf_record *rec)
{
	struct cursor c = perf_record_body(rec, file->events->swap);
	u64 size = rec->type == RECORD_AUXTRACE ? take64(&c) : take32(&c);

	perf_file_splitter(file, rec)->appendix_left = size;
	if (rec->type == RECORD_AUXTRACE) {
		file->has_aux_data = true;
	} else if (size && size <= FEATURE_SIZE_LIMIT && !rec->packed) {
		file->tracing_data.data = malloc(size);
		if (!file->tracing_data.data)
			fail_memory(file->problems);
	}
	if (c.overrun)
		damaged(file->problems, rec->offset, rec->data, rec->size,
			"a perf record lacks the size of its trace data");
}

static void drop_tracing_data(struct perf_file *file)
{
	free(file->tracing_data.data);
	file->tracing_data = (struct blob){};
}

static void collect_tracing_data(struct perf_file *file, const struct perf_record *rec)
{
	struct blob *blob = &file->tracing_data;

	if (!blob->data || rec->packed)
		return;
	memcpy(blob->data + blob->size, rec->data, rec->size);
	blob->size += rec->size;
	if (file->outer.appendix_left)
		return;
	perf_feature_parse(file, FEATURE_TRACING_DATA, blob->data, blob->size,
			   rec->offset + rec->size - blob->size);
	drop_tracing_data(file);
}

/* Returns true if the record only describes or wraps others. */
static noinline bool use_up(struct perf_file *file, const struct perf_record *rec)
{
	switch (rec->type) {
	case RECORD_APPENDIX:
		collect_tracing_data(file, rec);
		return true;
	case RECORD_AUXTRACE:
	case RECORD_TRACING_DATA:
		expect_appendix(file, rec);
		return true;
	case RECORD_COMPRESSED:
	case RECORD_COMPRESSED2:
		if (rec->packed)
			damaged(file->problems, rec->offset, rec->data, rec->size,
				"compressed data holds more compressed data");
		else
			start_decompressing(file, rec);
		return true;
	default:
		return perf_meta_record(file, rec);
	}
}

static void end_stream(struct perf_file *file)
{
	splitter_reset(&file->outer);
	splitter_reset(&file->inner);
	ZSTD_freeDCtx(file->zstd);
	file->zstd = NULL;
	drop_tracing_data(file);
	input_close(&file->input);
}

static void check_appendix(struct perf_file *file, const struct splitter *splitter)
{
	if (splitter->appendix_left)
		damaged(file->problems, splitter->packed ? splitter->offset : file->input.pos,
			NULL, 0, "the data ends %llu bytes before the end of a block of trace data",
			splitter->appendix_left);
}

/* Each thread of "perf record --threads" wrote a file of records. */
static enum step open_next_part(struct perf_file *file)
{
	check_appendix(file, &file->outer);
	check_appendix(file, &file->inner);
	end_stream(file);
	file->problems->part = NULL;
	if (!file->events->nr)
		return fail(file->problems, EINVAL,
			    "the stream ends before any event is described; perf record probably failed");
	if (!file->is_split)
		return STEP_END;

	free(file->part);
	if (asprintf(&file->part, "%s/data.%u", file->directory, file->nr_parts) < 0) {
		file->part = NULL;
		return fail_memory(file->problems);
	}
	if (access(file->part, F_OK))
		return file->nr_parts ? STEP_END :
		       fail(file->problems, ENOENT,
			    "the samples of this capture are in %s and so on, which are missing",
			    file->part);
	file->nr_parts++;
	file->problems->part = file->part;
	file->data_left = U64_MAX;
	return input_open(&file->input, file->part) ? STEP_FAILED : STEP_RECORD;
}

/* Returns STEP_RECORD if the splitters are worth asking again. */
static noinline enum step refill(struct perf_file *file, int timeout_ms)
{
	size_t room;
	void *space;
	ssize_t n;

	if (file->inner.final)
		return open_next_part(file);
	if (file->outer.final) {
		file->inner.final = true;
		return STEP_RECORD;
	}
	if (input_is_idle(&file->input, timeout_ms))
		return STEP_IDLE;
	space = splitter_space(&file->outer, &room);
	if (!space)
		return fail_memory(file->problems);
	n = input_read(&file->input, space, min_u64(room, file->data_left));
	if (n < 0)
		return STEP_FAILED;
	splitter_feed(&file->outer, n);
	file->data_left -= n;
	file->outer.final = !n;
	return STEP_RECORD;
}

/* Gives all records but those that describe or wrap others, in the order of the file. */
enum step perf_file_next(struct perf_file *file, struct perf_record *rec, int timeout_ms)
{
	enum step step = STEP_RECORD;

	while (step == STEP_RECORD) {
		bool found = unlikely(file->zstd) && splitter_next(&file->inner, rec);

		if (!found && unlikely(file->is_decompressing))
			step = decompress_some(file) ? STEP_FAILED : STEP_RECORD;
		else if (!found && !splitter_next(&file->outer, rec))
			step = refill(file, timeout_ms);
		else if (likely(rec->event) || !use_up(file, rec))
			break;
		else if (file->problems->error)
			step = STEP_FAILED;
	}
	return step;
}

static int open_input(struct perf_file *file, const char *path)
{
	char other[PATH_MAX];
	struct stat st;
	bool is_directory = !stat(path, &st) && S_ISDIR(st.st_mode) && strcmp(path, "-");

	snprintf(other, sizeof(other), is_directory ? "%s/data" : "%s", path);
	file->directory = strdup(is_directory ? path : dirname(other));
	if (!file->directory)
		return fail_memory(file->problems);
	if (is_directory && access(other, F_OK))
		return fail(file->problems, EISDIR, "a directory, but not one from perf record");
	return input_open(&file->input, is_directory ? other : path);
}

/* Whatever this returns, call perf_file_close(). */
int perf_file_open(struct perf_file *file, const char *path)
{
	file->input = (struct input){
		.fd = -1,
		.problems = file->problems,
		.progress = file->ops.progress,
	};
	file->outer = (struct splitter){ .events = file->events };
	file->inner = (struct splitter){ .events = file->events, .packed = true };

	if (open_input(file, path))
		return -1;
	if (isatty(file->input.fd))
		return fail(file->problems, EINVAL,
			    "this is a terminal; pipe \"perf record -o -\" in, or name a file");
	if (perf_header_read(file) || file->problems->error)
		return -1;
	file->outer.offset = file->input.pos;
	file->data_left = file->data.size;
	return 0;
}

void perf_file_close(struct perf_file *file)
{
	end_stream(file);
	for (size_t i = 0; i < FEATURE_LIMIT; i++)
		free(file->features[i].data);
	free(file->part);
	free(file->directory);
}
