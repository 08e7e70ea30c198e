// SPDX-License-Identifier: GPL-2.0
#include <malloc.h>

#include "libpebs/rings.h"
#include "tables/monitor.h"
#include "util/clock.h"

/* Between two looks at the clock and the keys. */
#define READ_LIMIT	4096

/* See should_renew(). */
#define HEAP_SLACK	(32 * SZ_1M)
#define JIT_PATIENCE	(10 * NSEC_PER_SEC)
#define JIT_RATIO	20

const enum table_id monitor_tables[NR_MONITOR_TABLES] = {
	TABLE_members, TABLE_functions, TABLE_lines, TABLE_objects, TABLE_shared_lines,
	TABLE_threads, TABLE_processes,
};

static void add_record(struct consumer *consumer, const struct record *record)
{
	struct window *window = container_of(consumer, struct monitor, consumer)->filling;
	struct access *access = &window->accesses[window->nr];
	const struct dso *dso;

	if (record_has(record, FIELD_REASON))
		return;
	access_fill(access, record, &window->comms);
	window->nr++;
	dso = access->subject.dso;
	window->nr_unnamed_jit += dso && dso->kind == DSO_JIT && dso->image->code.nr &&
				  !access->subject.symbol;
}

static void clear_window(struct window *window, u64 start)
{
	names_free(&window->names);
	*window = (struct window){ window->accesses, .start = start };
	window->comms.names = &window->names;
	names_init(&window->names);
}

/* The books run from the start, so the window gets what they have gained. */
static void take_losses(struct monitor *m, struct window *window)
{
	const struct reader *reader = &m->live.source.reader;
	struct profile profile;
	u64 lost, gaps;

	profile_init(&profile);
	losses_count(&profile, reader);
	/* A ring tells of a loss only with the next record that fits. */
	lost = max_u64(max_u64(profile.losses.all.lost, rings_lost(reader->rings)), m->lost);
	gaps = profile.losses.summary.throttled + profile.losses.summary.gaps;
	profile_free(&profile);
	window->lost = lost - m->lost;
	window->gaps = gaps - m->gaps;
	m->lost = lost;
	m->gaps = gaps;
}

static size_t heap_in_use(void)
{
	struct mallinfo2 info = mallinfo2();

	return info.uordblks + info.hblkhd;
}

int monitor_open(struct monitor *m, const struct source_options *options,
		 const struct live_request *request)
{
	*m = (struct monitor){
		.consumer = { F(SYMBOL) | F(LATENCY), .whole = true, .record = add_record },
		.filling = &m->windows[0],
		.shown = &m->windows[1],
	};
	for (size_t i = 0; i < NR_MONITOR_TABLES; i++)
		m->consumer.fields |= table_types[monitor_tables[i]]->fields;
	/* Pages that no sample reaches take no memory. */
	for (size_t i = 0; i < ARRAY_SIZE(m->windows); i++) {
		m->windows[i].accesses = ereallocarray(NULL, WINDOW_LIMIT, sizeof(struct access));
		names_init(&m->windows[i].names);
		clear_window(&m->windows[i], 0);
	}
	m->heap_floor = heap_in_use();
	if (live_source_open(&m->live, options, &m->consumer, request))
		return -1;
	m->epoch = m->live.skip_before;
	return 0;
}

enum step monitor_read(struct monitor *m, int timeout_ms)
{
	return live_source_read(&m->live, min_u64(WINDOW_LIMIT - m->filling->nr, READ_LIMIT),
				timeout_ms);
}

u64 monitor_age(const struct monitor *m)
{
	return clock_ns() - m->epoch - m->filling->start;
}

/*
 * A machine keeps all that it has read, and programs come and go.  So it is
 * replaced once it has twice what it needed at first, which bounds both
 * the memory and the time spent reading files again.  That also rereads the map
 * of a JIT that has gone on compiling.
 */
static bool should_renew(struct monitor *m)
{
	size_t used = heap_in_use();

	if (!m->heap_limit)
		m->heap_limit = 2 * used - min_u64(m->heap_floor, used) + HEAP_SLACK;
	return used > m->heap_limit || (m->shown->nr_unnamed_jit * JIT_RATIO > m->shown->nr &&
					clock_ns() - m->live.renewed > JIT_PATIENCE);
}

static void free_retired(struct monitor *m)
{
	if (!m->retired)
		return;
	machine_free(m->retired);
	free(m->retired);
	m->retired = NULL;
	malloc_trim(0);
}

void monitor_turn(struct monitor *m)
{
	struct window *ended = m->filling;

	ended->end = clock_ns() - m->epoch;
	take_losses(m, ended);
	m->filling = m->shown;
	m->shown = ended;
	clear_window(m->filling, ended->end);
	/* An old machine names records for one interval, which is shown during the next. */
	if (!m->live.old)
		free_retired(m);
	m->live.old = NULL;
	if (!m->retired && should_renew(m)) {
		m->retired = live_source_renew(&m->live);
		m->heap_limit = 0;
	}
	live_source_mend(&m->live);
}

void monitor_pause(struct monitor *m, bool is_paused)
{
	u64 now = clock_ns();

	m->is_paused = is_paused;
	/* Records are not even named, so a long pause opens no files. */
	m->live.skip_before = is_paused ? U64_MAX : now;
	take_losses(m, m->filling);
	live_source_mend(&m->live);
	clear_window(m->filling, now - m->epoch);
}

void monitor_profile(const struct monitor *m, struct profile *profile, size_t top, bool by_events,
		     u32 pid)
{
	struct collector_options options = {
		FOR_REPORT, top, by_events, .only_tables = BIT_ULL(TABLE_totals),
	};

	for (size_t i = 0; i < NR_MONITOR_TABLES; i++)
		options.only_tables |= BIT_ULL(monitor_tables[i]);
	profile_count(profile, &m->live.source.reader.events, m->shown->accesses, m->shown->nr, pid,
		      &options);
}

int monitor_close(struct monitor *m)
{
	free_retired(m);
	for (size_t i = 0; i < ARRAY_SIZE(m->windows); i++) {
		names_free(&m->windows[i].names);
		free(m->windows[i].accesses);
	}
	return source_close(&m->live.source);
}
