/* SPDX-License-Identifier: GPL-2.0 */
/* When a capture begins and ends. */
#ifndef PEBSDUMP_TIMELINE_H
#define PEBSDUMP_TIMELINE_H

#include "libpebs/reader.h"
#include "util/base.h"

/* The times of some samples.  Both are 0 if none had one. */
struct time_range {
	u64 first, last;
};

enum command_state { COMMAND_NONE, COMMAND_FORKED, COMMAND_RUNNING, COMMAND_EXITED };

/**
 * struct timeline - what is known of the recording as a whole
 * @all:	of all samples so far
 * @passed:	of those that passed the filters
 * @command:	of the command that perf started
 * @pid:	that command's
 */
struct timeline {
	struct time_range all, passed;
	enum command_state command;
	u32 pid;
};

static inline void time_range_add(struct time_range *range, u64 time)
{
	if (!time)
		return;
	range->first = min_u64(range->first ?: time, time);
	range->last = max_u64(range->last, time);
}

void timeline_follow(struct timeline *timeline, const struct perf_record *rec, bool swap);

/* As after --max-size: the file is whole, but it is of only a part of the run. */
static inline bool timeline_is_cut(const struct timeline *timeline)
{
	return timeline->command == COMMAND_RUNNING;
}

#endif /* PEBSDUMP_TIMELINE_H */
