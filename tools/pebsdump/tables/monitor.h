/* SPDX-License-Identifier: GPL-2.0 */
/* Live records, an interval at a time, in memory that does not grow. */
#ifndef PEBSDUMP_MONITOR_H
#define PEBSDUMP_MONITOR_H

#include "records/live.h"
#include "tables/access.h"
#include "tables/collector.h"

/* An interval that has this many samples ends early. */
#define WINDOW_LIMIT	262144

/* The tables that a monitor's profiles have, besides the totals. */
#define NR_MONITOR_TABLES	7
extern const enum table_id monitor_tables[NR_MONITOR_TABLES];

/**
 * struct window - one interval.  Its samples are kept, so that they can be counted in another way.
 * @accesses:	the samples
 * @nr:		their number
 * @nr_unnamed_jit: those in generated code that the JIT's map did not have
 * @names:	of their threads
 * @comms:	points into @names
 * @start:	in nanoseconds since sampling began
 * @end:	likewise
 * @lost:	samples that were lost or rejected
 * @gaps:	times that sampling was throttled, or an unknown number was lost
 */
struct window {
	struct access *accesses;
	size_t nr, nr_unnamed_jit;
	struct names names;
	struct comm_cache comms;
	u64 start, end;
	u64 lost, gaps;
};

/**
 * struct monitor - all that top knows
 * @live:	the source
 * @consumer:	of that
 * @windows:	for @filling and @shown
 * @filling:	the interval that is under way
 * @shown:	the last that ended
 * @is_paused:	samples are thrown away
 * @epoch:	when sampling began
 * @lost:	since then
 * @gaps:	likewise
 * @retired:	the source's last machine, while a window may point into it
 * @heap_floor:	the bytes in use before the source had a machine
 * @heap_limit:	past which it gets another; 0 until this one has served alone
 */
struct monitor {
	struct live_source live;
	struct consumer consumer;
	struct window windows[2], *filling, *shown;
	bool is_paused;
	u64 epoch, lost, gaps;
	struct machine *retired;
	size_t heap_floor, heap_limit;
};

/* Whatever this returns, call monitor_close() for the exit status. */
int monitor_open(struct monitor *m, const struct source_options *options,
		 const struct live_request *request);
/* Returns STEP_RECORD if more may be waiting. */
enum step monitor_read(struct monitor *m, int timeout_ms);
/* How long the interval has lasted, in nanoseconds. */
u64 monitor_age(const struct monitor *m);
/* End the interval, which becomes @m->shown. */
void monitor_turn(struct monitor *m);
/* Either way, the interval starts again. */
void monitor_pause(struct monitor *m, bool is_paused);
/* Count @m->shown.  @pid is ANY_PID or a process. */
void monitor_profile(const struct monitor *m, struct profile *profile, size_t top, bool by_events,
		     u32 pid);
int monitor_close(struct monitor *m);

#endif /* PEBSDUMP_MONITOR_H */
