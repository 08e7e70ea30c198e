// SPDX-License-Identifier: GPL-2.0
#include "records/timeline.h"

/*
 * perf announces the child that is to run the command as "perf-exec".  Its exit
 * is due in the capture only if its exec is there: with -p it is not traced.
 */
void timeline_follow(struct timeline *timeline, const struct perf_record *rec, bool swap)
{
	static const char child[] = "perf-exec";
	struct cursor c = perf_record_body(rec, swap);
	u32 pid, tid;

	if (rec->type != PERF_RECORD_COMM && rec->type != PERF_RECORD_EXIT)
		return;
	pid = take32(&c);
	if (rec->type == PERF_RECORD_EXIT)
		take32(&c);
	tid = take32(&c);

	if (timeline->command == COMMAND_NONE) {
		if (rec->type == PERF_RECORD_COMM && c.left >= sizeof(child) &&
		    !memcmp(c.pos, child, sizeof(child))) {
			timeline->command = COMMAND_FORKED;
			timeline->pid = pid;
		}
	} else if (tid == timeline->pid && timeline->command != COMMAND_EXITED) {
		if (rec->type == PERF_RECORD_EXIT)
			timeline->command = COMMAND_EXITED;
		else if (rec->misc & PERF_RECORD_MISC_COMM_EXEC)
			timeline->command = COMMAND_RUNNING;
	}
}
