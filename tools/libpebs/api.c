// SPDX-License-Identifier: GPL-2.0
/* The public interface. */
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "level.h"
#include "live.h"
#include "rings.h"

#define DEFAULT_PERIOD		10007
#define DEFAULT_RING_SIZE	(512 * SZ_1K)

#define KNOWN_FLAGS \
	(LIBPEBS_OPEN_KERNEL | LIBPEBS_OPEN_PHYS_ADDR | LIBPEBS_OPEN_BULK | LIBPEBS_OPEN_ON_EXEC)

struct libpebs_reader {
	struct reader reader;
	char *path;		/* of a capture, for messages */
	u64 nr_records;
};

static void explain(const struct libpebs_reader *handle, struct libpebs_error *error)
{
	const struct problems *problems = &handle->reader.problems;
	const char *path = problems->part ?: handle->path;

	if (!error)
		return;
	error->code = problems->error;
	snprintf(error->message, sizeof(error->message), "%.200s%s%.300s", path ?: "",
		 path ? ": " : "", problems->message);
}

static struct libpebs_reader *new_handle(struct libpebs_error *error)
{
	struct libpebs_reader *handle = calloc(1, sizeof(*handle));

	if (handle)
		reader_init(&handle->reader, &(struct reader_mode){});
	else if (error)
		*error = (struct libpebs_error){ ENOMEM, "out of memory" };
	return handle;
}

static struct libpebs_reader *give_up(struct libpebs_reader *handle, struct libpebs_error *error)
{
	explain(handle, error);
	libpebs_close(handle);
	return NULL;
}

struct libpebs_reader *libpebs_open_capture(const char *path, struct libpebs_error *error)
{
	struct libpebs_reader *handle = new_handle(error);

	if (!handle)
		return NULL;
	handle->path = strdup(path);
	if (handle->path ? reader_open(&handle->reader, path, NULL) :
			   fail_memory(&handle->reader.problems))
		return give_up(handle, error);
	return handle;
}

/* The caller's structure may be from an older or a newer header than ours. */
static int copy_options(struct libpebs_options *ours, const struct libpebs_options *theirs,
			struct problems *problems)
{
	if (theirs->size < offsetof(struct libpebs_options, ring_size) + sizeof(size_t))
		return fail(problems, EINVAL, "the size of the options is not set");
	memcpy(ours, theirs, min_u64(theirs->size, sizeof(*ours)));
	for (size_t i = sizeof(*ours); i < theirs->size; i++)
		if (((const u8 *)theirs)[i])
			return fail(problems, E2BIG, "an option is too new for this libpebs");
	return 0;
}

static int complete_options(struct libpebs_options *options, struct problems *problems)
{
	options->pid = options->pid ?: getpid();
	options->period = options->period ?: DEFAULT_PERIOD;
	options->ring_size = options->ring_size ?: DEFAULT_RING_SIZE;
	if (options->flags & ~KNOWN_FLAGS)
		return fail(problems, EINVAL, "a flag is too new for this libpebs");
	if (options->ring_size & (options->ring_size - 1))
		return fail(problems, EINVAL, "the size of a ring must be a power of two");
	if (options->flags & LIBPEBS_OPEN_ON_EXEC && options->pid == LIBPEBS_ALL_PROCESSES)
		return fail(problems, EINVAL, "LIBPEBS_OPEN_ON_EXEC needs one process");
	return 0;
}

static int open_live(struct reader *reader, const char *const *names,
		     struct libpebs_options *options)
{
	struct live_request request = {
		*options, .pids = &options->pid, .nr_pids = 1, .raw = true,
	};
	bool user_only = !(options->flags & LIBPEBS_OPEN_KERNEL);
	int err;

	while (names[request.nr_events])
		request.nr_events++;
	request.events = calloc(request.nr_events, sizeof(*request.events));
	if (!request.events)
		return fail_memory(&reader->problems);
	for (size_t i = 0; i < request.nr_events; i++)
		request.events[i] = (struct live_event){ names[i], names[i], false, user_only };
	err = live_open(reader, &request);
	free(request.events);
	return err;
}

struct libpebs_reader *libpebs_open_events(const char *const *events,
					   const struct libpebs_options *options,
					   struct libpebs_error *error)
{
	struct libpebs_reader *handle = new_handle(error);
	struct libpebs_options ours = {};
	struct problems *problems;

	if (!handle)
		return NULL;
	problems = &handle->reader.problems;
	if (!events || !*events)
		fail(problems, EINVAL, "no event is named");
	if (problems->error || (options && copy_options(&ours, options, problems)) ||
	    complete_options(&ours, problems) || open_live(&handle->reader, events, &ours))
		return give_up(handle, error);
	return handle;
}

static void describe_access(struct libpebs_record *record)
{
	u32 flags;

	record->level = level_decode(record->data_src, &flags);
	record->flags |= (record->level ? flags : 0) |
			 has_if(record->data_src & PERF_MEM_S(OP, LOAD), LIBPEBS_IS_LOAD) |
			 has_if(record->data_src & PERF_MEM_S(OP, STORE), LIBPEBS_IS_STORE);
}

enum libpebs_status libpebs_next(struct libpebs_reader *handle,
				 const struct libpebs_record **record, int timeout_ms,
				 struct libpebs_error *error)
{
	struct reader *reader = &handle->reader;
	enum step step = reader->problems.error ? STEP_FAILED : STEP_RECORD;

	*record = NULL;
	while (step == STEP_RECORD) {
		step = reader_next(reader, timeout_ms);
		if (step == STEP_RECORD && reader->item.is_record) {
			describe_access(&reader->item.record);
			*record = &reader->item.record;
			handle->nr_records++;
			return LIBPEBS_RECORD;
		}
	}
	if (step != STEP_FAILED)
		return step == STEP_END ? LIBPEBS_END : LIBPEBS_TIMEOUT;
	explain(handle, error);
	return LIBPEBS_FAILED;
}

void libpebs_stop(struct libpebs_reader *handle)
{
	if (handle->reader.rings)
		rings_stop(handle->reader.rings);
}

void libpebs_get_totals(struct libpebs_reader *handle, struct libpebs_totals *totals)
{
	const struct reader *reader = &handle->reader;
	struct summary summary = books_summary(&reader->books);
	struct libpebs_totals ours = {
		.size = totals->size,
		.records = handle->nr_records,
		.repaired = summary.repaired,
		.rejected = summary.rejected,
		/* A ring tells of a loss only with the next record that fits. */
		.lost = max_u64(summary.lost, reader->rings ? rings_lost(reader->rings) : 0),
		.throttled = summary.throttled,
		.gaps = summary.gaps,
		.damaged = reader->problems.nr_damaged,
	};

	memset(totals, 0, ours.size);
	memcpy(totals, &ours, min_u64(ours.size, sizeof(ours)));
}

const char *libpebs_event_pmu(const struct libpebs_reader *handle, uint32_t event_index)
{
	const struct reader *reader = &handle->reader;

	if (!reader->rings || event_index >= reader->events.nr)
		return NULL;
	return reader->events.list[event_index]->pmu;
}

void libpebs_close(struct libpebs_reader *handle)
{
	if (!handle)
		return;
	reader_close(&handle->reader);
	free(handle->path);
	free(handle);
}
