// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "input/archive.h"
#include "input/watch.h"
#include "records/access.h"
#include "records/fill.h"
#include "records/source.h"
#include "records/trace.h"
#include "symbols/sideband.h"
#include "util/diag.h"

struct event_name {
	struct name name;
	u32 nr_names;	/* as in the event when @name was made */
};

static void report_damage(struct problems *problems, const struct damage *damage)
{
	struct source *source = container_of(problems, struct source, reader.problems);
	struct consumer *consumer = source->consumer;

	if (consumer->damage)
		consumer->damage(consumer, damage);
	else
		watch_damage(problems, damage);
}

static void note_build_id(struct perf_file *file, const char *path, bool kernel, const u8 *bytes,
			  size_t size)
{
	struct machine *machine = container_of(file, struct source, reader.file)->machine;
	struct build_id id;

	build_id_set(&id, bytes, size);
	/* perf names the kernel after its vmlinux if it found one. */
	dsos_set_build_id(&machine->dsos, kernel && strstr(path, "vmlinux") ? KERNEL_PATH : path,
			  &id);
}

static void note_release(struct perf_file *file, const char *release)
{
	struct machine *machine = container_of(file, struct source, reader.file)->machine;

	kernel_set_release(&machine->kernel, &machine->dsos, estrdup(release));
}

/* Both "record" and "perf record --kcore" save the kernel's symbols beside the data. */
static void find_saved_kernel(struct source *source)
{
	char *path = easprintf("%s/kcore_dir/kallsyms", source->reader.file.directory);

	if (source->machine && !access(path, R_OK))
		source->machine->kernel.saved_kallsyms = path;
	else
		free(path);
	if (source->machine && strcmp(source->path, "-"))
		source->machine->kernel.kept_path = easprintf("%s" BOOT_SUFFIX, source->path);
}

/* A file that is newer than the capture, or a process, is not the one that was recorded. */
static void note_age(struct source *source)
{
	const struct input *input = &source->reader.file.input;
	struct stat st;

	if (source->machine && input->seekable && !fstat(input->fd, &st))
		source->machine->dsos.written = st.st_mtim;
}

static void forget_blocks(struct machine_watcher *watcher, u32 pid, u64 time)
{
	heap_forget(container_of(watcher, struct source, watcher)->record.heap, pid, time);
}

static bool leaves_out_logger(const struct consumer *consumer)
{
	return !consumer->whole && !consumer->other && !consumer->problems_only;
}

/* Blocks come and go between samples, so with a log those must be in order. */
static void find_heap_log(struct source *source)
{
	const struct consumer *consumer = source->consumer;

	if (!source->machine || !strcmp(source->path, "-") ||
	    !(consumer->fields & FIELDS_ALLOC || leaves_out_logger(consumer)))
		return;
	source->record.heap = heap_open(source->path, consumer->needs_heap ||
					source->options->wrappers.nr);
	if (!source->record.heap)
		return;
	if (heap_is_large(source->record.heap) && source->reader.file.input.seekable)
		heap_keep_only(source->record.heap, consumer->fields & FIELDS_ALLOC ?
			       capture_touches(source->path) : touched_new());
	source->record.sites = sites_new(source->machine, source->options->wrappers);
	source->watcher.memory_gone = forget_blocks;
	source->machine->watcher = &source->watcher;
	source->reader.order.samples_commute = false;
}

static int open_capture(struct source *source)
{
	const struct perf_file *file = &source->reader.file;
	struct symbol_paths paths = source->options->paths;
	struct perf_file_ops ops = {
		.progress = source->consumer->quiet ? watch_end : watch_progress,
	};

	if (archive_unpack(&source->unpacked, source->options->path))
		return -1;
	paths.archive = source->unpacked.path;
	source->path = paths.archive ? easprintf("%s/" MEMBER_CAPTURE, paths.archive) :
				       estrdup(source->options->path);
	if (source->consumer->fields & (FIELDS_NAMED | F(CGROUP))) {
		source->machine = emalloc(sizeof(*source->machine));
		machine_init(source->machine, &paths);
		ops.build_id = note_build_id;
		ops.release = note_release;
	}
	if (reader_open(&source->reader, source->path, &ops))
		return -1;
	if (file->is_pipe && !file->input.seekable)
		watch_interrupt();
	note_age(source);
	find_saved_kernel(source);
	find_heap_log(source);
	source->record.file = file;
	source->record.machine = source->machine;
	return 0;
}

static int open_bare(struct source *source)
{
	source->bare = (struct bare){
		.options = &source->options->bare,
		.books = &source->reader.books,
		.problems_only = source->consumer->problems_only,
		.quiet = source->consumer->quiet,
		.tells_guess = source->consumer->fields & (FIELDS_ACCESS | F(LATENCY)),
	};
	return bare_open(&source->bare, source->options->path);
}

int source_conclude(struct source *source, bool failed)
{
	source->failed = failed;
	watch_failure(&source->reader.problems);
	return -failed;
}

void source_init(struct source *source, const struct source_options *options,
		 struct consumer *consumer)
{
	struct reader_mode mode = {
		.problems_only = consumer->problems_only,
		.file_order = consumer->other,
		.samples_commute = consumer->any_order && !options->filter.has_relative_time,
		.callchains = consumer->fields & F(CALLCHAIN),
	};

	consumer->fields |= options->filter.fields;
	*source = (struct source){ .options = options, .consumer = consumer };
	reader_init(&source->reader, &mode);
	source->reader.problems.report = report_damage;
	members_init(&source->members);
}

int source_open(struct source *source, const struct source_options *options,
		struct consumer *consumer)
{
	source_init(source, options, consumer);
	return source_conclude(source,
			       options->bare.format ? open_bare(source) : open_capture(source));
}

/* Valid until the next record: a pipe may add events, and rename them. */
static const struct name *event_name(struct source *source, const struct event *event)
{
	struct event_name *entry;

	if (unlikely(event->index >= source->nr_event_names)) {
		source->nr_event_names = source->reader.events.nr;
		free(source->event_names);
		source->event_names = ezalloc(source->nr_event_names * sizeof(*entry));
	}
	entry = &source->event_names[event->index];
	if (unlikely(entry->nr_names != event->nr_names))
		*entry = (struct event_name){ name_of(event->name), event->nr_names };
	return &entry->name;
}

/* The costly fields are left until a record has passed the filter. */
static void emit(struct source *source, struct record *record, bool is_loggers)
{
	const struct filter *filter = &source->options->filter;
	struct consumer *consumer = source->consumer;
	struct timeline *timeline = &source->timeline;

	if (record->event)
		record_set_name(record, FIELD_EVENT, event_name(source, record->event));
	time_range_add(&timeline->all, record_get(record, FIELD_TIME));
	if (!filter_passes(filter, ~FILTER_LATE_FIELDS, record, timeline->all.first))
		return;
	if (record->machine && (!is_loggers || filter->fields & FILTER_LATE_FIELDS))
		record_fill_names(record, consumer->fields);
	if (consumer->fields & FIELDS_ACCESS && record_has(record, FIELD_DATA_SRC))
		access_describe(record, record->value[FIELD_DATA_SRC].n, consumer->fields);
	if (!filter_passes(filter, FILTER_LATE_FIELDS, record, timeline->all.first))
		return;
	time_range_add(&timeline->passed, record_get(record, FIELD_TIME));
	source->nr_passed++;
	if (unlikely(is_loggers))
		source->nr_loggers++;
	else
		consumer->record(consumer, record);
}

static noinline void emit_members(struct source *source, const struct record *leader,
				  bool is_loggers)
{
	struct cursor counts = leader->sample->counts;
	struct record member;

	while (members_next(&source->members, leader, &counts, &member))
		emit(source, &member, is_loggers);
}

static noinline void name_cgroup(struct record *record)
{
	const struct name *path = machine_cgroup(record->machine, record->sample->cgroup);

	if (path)
		record_set_name(record, FIELD_CGROUP, path);
}

static void take_record(struct source *source, const struct item *item)
{
	struct record *record = &source->record;
	bool is_loggers = false;

	if (source->consumer->fields & FIELDS_TYPE && item->rec)
		resolve_expect(record->machine, reader_guess_ip(&source->reader, EXPECT_DISTANCE),
			       item->record.pid);
	record_fill(record, item, source->consumer->fields);
	if (unlikely(source->logger.is_loaded)) {
		record_fill_context(record);
		is_loggers = logger_owns(&source->logger, record);
	}
	if (record->machine && unlikely(record->event->attr.sample_type & PERF_SAMPLE_CGROUP))
		name_cgroup(record);
	if (unlikely(record_has(record, FIELD_COUNTS)) && source->consumer->members)
		emit_members(source, record, is_loggers);
	emit(source, record, is_loggers);
}

static noinline void take_other(struct source *source, const struct item *item)
{
	const struct perf_record *rec = item->rec;

	timeline_follow(&source->timeline, rec, source->reader.events.swap);
	if (!sideband_apply(source->machine, rec, source->reader.events.swap, item->time))
		damaged(&source->reader.problems, rec->offset, rec->data, rec->size,
			"a perf record of type %u is shorter than its contents", rec->type);
	else if (source->consumer->other)
		source->consumer->other(source->consumer, rec);
	if (source->machine && leaves_out_logger(source->consumer))
		logger_note_files(&source->logger, &source->machine->dsos);
}

void source_take(struct source *source, const struct item *item)
{
	if (likely(item->is_record))
		take_record(source, item);
	else
		take_other(source, item);
}

/* The consumer is told when a pipe runs dry, and only then do we wait for it. */
static enum step next_item(struct source *source)
{
	struct consumer *consumer = source->consumer;
	int timeout_ms = consumer->idle ? 0 : -1;
	enum step step;

	if (source->options->bare.format)
		return bare_next(&source->bare) ? STEP_RECORD : STEP_END;
	while (unlikely((step = reader_next(&source->reader, timeout_ms)) == STEP_IDLE)) {
		if (consumer->idle)
			consumer->idle(consumer);
		timeout_ms = -1;
	}
	return step;
}

int source_read(struct source *source)
{
	const struct item *item = source->options->bare.format ? &source->bare.item :
								 &source->reader.item;
	enum step step;

	while ((step = next_item(source)) == STEP_RECORD)
		source_take(source, item);
	progress_clear();
	if (source->record.heap) {
		heap_warn(source->record.heap);
		sites_warn(source->record.sites);
	}
	return source_conclude(source, step == STEP_FAILED);
}

/*
 * libdw takes long to free what it has read, so the last machine is left to exit().
 * A pointer to it is kept, which tells leak checkers that it was not lost.
 */
static void drop_machine(struct machine *machine, bool is_last)
{
	static struct machine *volatile left;

	if (is_last && !left) {
		left = machine;
		return;
	}
	machine_free(machine);
	free(machine);
}

int source_close(struct source *source)
{
	int status = source_status(source);

	bare_close(&source->bare);
	trace_free_formats(&source->reader.events);
	reader_close(&source->reader);
	members_free(&source->members);
	heap_close(source->record.heap);
	sites_free(source->record.sites);
	if (source->machine)
		drop_machine(source->machine, source->options->is_last);
	free(source->event_names);
	free(source->path);
	tempdir_remove(&source->unpacked);
	return status;
}
