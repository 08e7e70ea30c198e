// SPDX-License-Identifier: GPL-2.0
/* Moving the data of a capture through the framer, and unwrapping it. */
#include <libgen.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

#include "read/perf_file.h"
#include "read/tracepoint.h"
#include "util/cursor.h"
#include "util/diag.h"

/* Idle pipes are reported after each of these waits, in milliseconds. */
static const int idle_steps[] = { 0, 100, 1000 };

/* All compressed frames of a file are pieces of one zstd stream. */
static void decompress(struct perf_file *file, const struct frame *frame)
{
	struct cursor c = cursor_over(frame->data + 8, frame->size - 8,
				      file->events.swap);
	u64 size = frame->type == RECORD_COMPRESSED2 ? take64(&c) : c.left;
	ZSTD_inBuffer in = { .src = take(&c, size), .size = size };
	ZSTD_outBuffer out;

	if (c.overrun) {
		damaged(file->problems, frame->offset, frame->data, frame->size,
			"compressed data is larger than the perf record that holds it");
		return;
	}
	if (!file->zstd)
		file->zstd = ZSTD_createDCtx();
	if (!file->zstd)
		die("out of memory");

	file->inner.offset = frame->offset;
	do {
		size_t result;

		out.dst = framer_space(&file->inner, &out.size);
		out.pos = 0;
		result = ZSTD_decompressStream(file->zstd, &out, &in);
		framer_feed(&file->inner, out.pos);
		if (ZSTD_isError(result)) {
			damaged(file->problems, frame->offset, frame->data,
				frame->size,
				"compressed data is corrupt: %s",
				ZSTD_getErrorName(result));
			ZSTD_DCtx_reset(file->zstd, ZSTD_reset_session_only);
			file->inner.searching = true;
			return;
		}
	} while (in.pos < in.size || out.pos == out.size);
}

static void expect_appendix(struct perf_file *file, struct framer *framer,
			    const struct frame *frame)
{
	struct cursor c = cursor_over(frame->data + 8, frame->size - 8,
				      file->events.swap);

	if (frame->type == RECORD_AUXTRACE) {
		framer->appendix_left = take64(&c);
		file->has_aux_data = true;
	} else {
		framer->appendix_left = take32(&c);
		if (framer->appendix_left &&
		    framer->appendix_left <= FEATURE_SIZE_LIMIT &&
		    !framer->packed)
			file->tracing_data.data =
				emalloc(framer->appendix_left);
	}
	if (c.overrun)
		damaged(file->problems, frame->offset, frame->data, frame->size,
			"a perf record lacks the size of its trace data");
}

static void collect_tracing_data(struct framer *framer, const u8 *data,
				 size_t size)
{
	struct perf_file *file = container_of(framer, struct perf_file, outer);
	struct blob *blob = &file->tracing_data;

	if (!blob->data)
		return;
	memcpy(blob->data + blob->size, data, size);
	blob->size += size;
	if (framer->appendix_left)
		return;
	perf_feature_parse(file, FEATURE_TRACING_DATA, blob->data, blob->size,
			   framer->offset + (data + size - framer->buf) -
				   blob->size);
	free(blob->data);
	*blob = (struct blob){};
}

static void discard(struct framer *framer __maybe_unused,
		    const u8 *data __maybe_unused, size_t size __maybe_unused)
{
}

static void route_user_frame(struct perf_file *file, struct framer *framer,
			     const struct frame *frame)
{
	if (frame->type == RECORD_AUXTRACE ||
	    frame->type == RECORD_TRACING_DATA) {
		expect_appendix(file, framer, frame);
	} else if (frame->type != RECORD_COMPRESSED &&
		   frame->type != RECORD_COMPRESSED2) {
		if (!perf_meta_frame(file, frame))
			file->frame(file, frame);
	} else if (!frame->packed) {
		decompress(file, frame);
	} else {
		damaged(file->problems, frame->offset, frame->data, frame->size,
			"compressed data holds more compressed data");
	}
}

static void route(struct framer *framer, const struct frame *frame)
{
	struct perf_file *file =
		framer->packed ? container_of(framer, struct perf_file, inner) :
				 container_of(framer, struct perf_file, outer);

	if (likely(frame->type < RECORD_USER_FIRST))
		file->frame(file, frame);
	else
		route_user_frame(file, framer, frame);
}

static void wait_for_data(struct perf_file *file, const struct input *in)
{
	for (size_t i = 0;
	     i < ARRAY_SIZE(idle_steps) && input_is_idle(in, idle_steps[i]);
	     i++)
		file->idle(file, idle_steps[i]);
}

static int read_stream(struct perf_file *file, struct input *in, u64 left)
{
	ssize_t n = 1;

	in->progress = file->progress;
	file->outer.offset = in->pos;
	while (left && n > 0) {
		size_t room;
		void *space = framer_space(&file->outer, &room);

		if (file->idle)
			wait_for_data(file, in);
		n = input_read(in, space, min_u64(room, left));
		if (n > 0) {
			framer_feed(&file->outer, n);
			left -= n;
		}
	}
	framer_finish(&file->outer);
	framer_finish(&file->inner);
	ZSTD_freeDCtx(file->zstd);
	file->zstd = NULL;
	free(file->tracing_data.data);
	file->tracing_data = (struct blob){};
	input_close(in);
	return n < 0 ? -1 : 0;
}

/* Each thread of "perf record --threads" wrote a file of frames. */
static int read_parts(struct perf_file *file)
{
	for (unsigned int i = 0;; i++) {
		char *path = easprintf("%s/data.%u", file->directory, i);
		bool exists = !access(path, F_OK);
		const char *whole = diag_set_input(path);
		struct input part;
		int err = exists && (input_open(&part, path) ||
				     read_stream(file, &part, U64_MAX));

		diag_set_input(whole);
		free(path);
		if (err)
			return -1;
		if (!exists)
			return i ? 0 :
				   pr_err("the samples of this capture are in %s/data.0 and so on, which are missing",
					  file->directory);
	}
}

int perf_file_read(struct perf_file *file)
{
	if (read_stream(file, &file->input, file->data.size))
		return -1;
	if (file->is_split && read_parts(file))
		return -1;
	if (!file->events.nr) {
		pr_err("the stream ends before any event is described; perf record probably failed");
		return -1;
	}
	return 0;
}

static int open_input(struct perf_file *file, const char *path)
{
	struct stat st;
	char *other;
	int err;

	if (!stat(path, &st) && S_ISDIR(st.st_mode) && strcmp(path, "-")) {
		file->directory = estrdup(path);
		other = easprintf("%s/data", path);
		if (access(other, F_OK))
			err = pr_err("a directory, but not one from perf record");
		else
			err = input_open(&file->input, other);
	} else {
		other = estrdup(path);
		file->directory = estrdup(dirname(other));
		err = input_open(&file->input, path);
	}
	free(other);
	return err;
}

/* Whatever this returns, call perf_file_close(). */
int perf_file_open(struct perf_file *file, const char *path)
{
	events_init(&file->events);
	file->input.fd = -1;
	file->outer = (struct framer){
		.events = &file->events,
		.problems = file->problems,
		.frame = route,
		.appendix = collect_tracing_data,
	};
	file->inner = file->outer;
	file->inner.packed = true;
	file->inner.appendix = discard;

	if (open_input(file, path))
		return -1;
	if (isatty(file->input.fd))
		return pr_err("this is a terminal; pipe \"perf record -o -\" in, or name a file");
	return perf_header_read(file);
}

void perf_file_close(struct perf_file *file)
{
	input_close(&file->input);
	for (size_t i = 0; i < FEATURE_LIMIT; i++)
		free(file->features[i].data);
	tracepoints_free(file->tep);
	events_free(&file->events);
	free(file->directory);
}
