/* SPDX-License-Identifier: GPL-2.0 */
/* Opening events on the running machine. */
#ifndef LIBPEBS_LIVE_H
#define LIBPEBS_LIVE_H

#include "reader.h"

/**
 * struct live_event - one event, on however many PMUs
 * @terms:	"TERMS" or "PMU/TERMS/"
 * @name:	for its records
 * @exclude_user: sample no user code
 * @exclude_kernel: or none of the kernel's
 */
struct live_event {
	const char *terms, *name;
	bool exclude_user, exclude_kernel;
};

/**
 * struct live_request - what to open.  Programs get the part that api.c fills in.
 * @options:	has no member that is left to a default.  The events say which
 *		code is sampled, and @pids whose.
 * @events:	at least one
 * @nr_events:	their number
 * @pids:	processes, or just LIBPEBS_ALL_PROCESSES
 * @nr_pids:	their number
 * @cgroup:	with all processes, the directory of the only one to sample; or NULL
 * @raw:	take the module's raw records, which needs privilege
 * @registers:	samples are to have these, by perf's numbers; a raw record has all or none
 * @sideband:	report forks, names and mappings too
 */
struct live_request {
	struct libpebs_options options;
	struct live_event *events;
	size_t nr_events;
	pid_t *pids;
	size_t nr_pids;
	char *cgroup;
	bool raw;
	u64 registers;
	bool sideband;
};

/* Gives @reader its rings. */
int live_open(struct reader *reader, const struct live_request *request);

#endif /* LIBPEBS_LIVE_H */
