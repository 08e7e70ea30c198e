// SPDX-License-Identifier: GPL-2.0
/*
 * /proc is read after the events have started, so no change is missed.  Some are
 * then applied twice, which leaves the same result.
 */
#include "records/live.h"
#include "symbols/running.h"
#include "util/clock.h"

static void start_machine(struct source *source)
{
	source->machine = emalloc(sizeof(*source->machine));
	machine_init(source->machine, &source->options->paths);
	running_add_kernel(source->machine);
}

int live_source_open(struct live_source *live, const struct source_options *options,
		     struct consumer *consumer, const struct live_request *request)
{
	struct source *source = &live->source;

	*live = (struct live_source){};
	source_init(source, options, consumer);
	source->reader.file.is_x86 = true;
	source->record.file = &source->reader.file;
	if (live_open(&source->reader, request))
		return source_conclude(source, true);
	start_machine(source);
	for (size_t i = 0; i < request->nr_pids; i++)
		running_add_processes(source->machine, request->pids[i], 0);
	live->renewed = clock_ns();
	live->skip_before = live->renewed;
	return 0;
}

/* Its fork was lost.  If it has gone since, it is entered as dead, so as to look only once. */
static void meet_process(struct machine *machine, const struct libpebs_record *record)
{
	if (record->pid <= 0 || machine_thread(machine, record->pid, record->tid))
		return;
	running_add_processes(machine, record->pid, 0);
	if (machine_thread(machine, record->pid, record->tid))
		return;
	machine_rename(machine, record->pid, record->tid, "", 0);
	machine_exit(machine, record->tid);
}

static void take_with(struct source *source, struct machine *machine, const struct item *item)
{
	struct machine *own = source->machine;

	source->machine = machine;
	source->record.machine = machine;
	if (item->is_record)
		meet_process(machine, &item->record);
	source_take(source, item);
	source->machine = own;
}

/* Records that waited in the rings during a renewal may be of programs that /proc no longer has. */
static void take_item(struct live_source *live, const struct item *item)
{
	struct source *source = &live->source;
	bool is_old = live->old && item->record.time < live->renewed;

	if (item->is_record) {
		if (item->record.time >= live->skip_before)
			take_with(source, is_old ? live->old : source->machine, item);
		return;
	}
	if (live->old)
		take_with(source, live->old, item);
	take_with(source, source->machine, item);
}

enum step live_source_read(struct live_source *live, size_t limit, int timeout_ms)
{
	struct source *source = &live->source;
	const struct item *item = &source->reader.item;
	enum step step = STEP_RECORD;

	for (; limit && step == STEP_RECORD; limit--, timeout_ms = 0) {
		step = reader_next(&source->reader, timeout_ms);
		if (step == STEP_RECORD)
			take_item(live, item);
	}
	if (step == STEP_FAILED)
		source_conclude(source, true);
	return step;
}

void live_source_mend(struct live_source *live)
{
	const struct books *books = &live->source.reader.books;
	u64 lost = 0;

	for (size_t i = 0; i < books->nr_accounts; i++)
		lost += books->accounts[i].ring_lost;
	if (lost != live->ring_lost)
		running_add_living(live->source.machine, live->source.machine, clock_ns());
	live->ring_lost = lost;
}

struct machine *live_source_renew(struct live_source *live)
{
	struct machine *old = live->source.machine;

	start_machine(&live->source);
	running_add_living(live->source.machine, old, 0);
	live->old = old;
	live->renewed = clock_ns();
	live->source.machine->dsos.nr_warnings = old->dsos.nr_warnings;
	return old;
}
