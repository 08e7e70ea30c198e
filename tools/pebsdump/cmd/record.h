/* SPDX-License-Identifier: GPL-2.0 */
/* The parts of "pebsdump record". */
#ifndef PEBSDUMP_CMD_RECORD_H
#define PEBSDUMP_CMD_RECORD_H

#include <cpu.h>
#include <linux/perf_event.h>
#include <sys/types.h>

#include "libpebs/live.h"
#include "util/words.h"

/* As a shell has them. */
#define STATUS_NOT_RUN		126
#define STATUS_NOT_FOUND	127
#define STATUS_SIGNAL		128

/* "-F max": whatever the kernel allows. */
#define FREQUENCY_MAX		U64_MAX

enum call_graph { CALL_GRAPH_NONE, CALL_GRAPH_FP, CALL_GRAPH_LBR };

/* A number is 0, and a pointer NULL, unless its option was given. */
struct record_options {
	const struct mode *mode;
	const char *output;
	struct words events;
	u64 period, frequency, delay_ms, compression, max_size, ldlat;
	const char *pids, *cgroup;
	enum call_graph call_graph;
	bool all_cpus, heap, dry_run;
	char **command;
};

/**
 * struct event_choice - one of perf's events; a hybrid CPU may need several for a name
 * @name:	as the user gave it, or the mode
 * @pmu:	that it goes on
 * @terms:	which say what it counts, and not how it is sampled
 * @modifiers:	if the user wrote "PMU/TERMS/MODIFIERS", those; perhaps none
 * @period:	unless the user gives another
 * @needs_aux:	it is load latency on the kernel's PMU
 */
struct event_choice {
	const char *name;
	char *pmu, *terms;
	const char *modifiers;
	u64 period;
	bool needs_aux;
};

/**
 * struct event_setup - the events, and how they are to be opened
 * @options:	the user's
 * @caps:	this CPU
 * @attr:	what perf will ask of every event, to try them beforehand
 * @pid:	as for perf_event_open()
 * @use_module:	events go on pebs/ where they can
 * @has_ldlat:	--ldlat has been applied to an event
 * @choices:	the events
 * @nr:		how many
 * @room:	for how many
 */
struct event_setup {
	const struct record_options *options;
	struct pebs_caps caps;
	struct perf_event_attr attr;
	int pid;
	bool use_module, has_ldlat;
	struct event_choice *choices;
	size_t nr, room;
};

/**
 * struct record_plan - what perf is to do
 * @perf:	its command line, as far as the "--"
 * @is_bulk:	it takes bulk samples
 * @growth:	the size of the finished capture, as a percentage of what perf writes
 */
struct record_plan {
	struct words perf;
	bool is_bulk;
	unsigned int growth;
};

/**
 * struct record_files - where a recording goes
 * @name:	of the capture, as the user knows it
 * @capture:	where the capture is now
 * @log:	and its heap log, if it has one
 * @is_stream:	@name is a pipe or a device, to which perf writes directly
 */
struct record_files {
	const char *name;
	char *capture, *log;
	bool is_stream;
};

/**
 * struct record_outcome - how perf ended
 * @status:	as a shell would give it
 * @by_signal:	one ended perf, or the command.  perf's own errors are over 128 too.
 * @is_at_limit: --max-size was reached
 */
struct record_outcome {
	int status;
	bool by_signal, is_at_limit;
};

/* record.c */
void record_check_target(const struct record_options *options);

/* record_plan.c */
void record_set_mode(struct record_options *options, const char *name);
void plan_make(struct record_plan *plan, const struct record_options *options,
	       const struct record_files *files);
void plan_live(struct live_request *request, const struct record_options *options, u64 max_rate);

/* record_live.c */
void request_add_event(struct live_request *request, const struct event_setup *setup,
		       const struct event_choice *choice, const char *sampling);
void request_set_target(struct live_request *request, const struct record_options *options);
void request_free(struct live_request *request);

/* record_events.c */
bool event_is_available(const struct event_setup *setup, const char *name);
void event_choose(struct event_setup *setup, const char *name, u64 period);
void event_add(struct words *perf, const struct event_setup *setup,
	       const struct event_choice *choice, const char *sampling);
char *event_label(const struct event_choice *choice);
void events_forget(struct event_setup *setup);

/* record_pmu.c */
char *pmu_read(const char *pmu, const char *dir, const char *name, char *line);
bool pmu_has(const char *pmu, const char *dir, const char *name);
const char *const *kernel_pmus(void);
void pmu_choose(struct event_setup *setup);
bool pmu_allows_raw(const struct event_setup *setup, const struct event_choice *choice);
void pmu_try(const struct event_setup *setup, const char *event, const char *pmu,
	     const char *terms);
const char *cgroup_for_perf(const char *path);
char *cgroup_directory(const char *path);

/* record_files.c */
void files_name(struct record_files *files, const struct record_options *options);
void files_create(const struct record_files *files);
bool files_replace_old(struct record_files *files, bool keep);
void files_discard(const struct record_files *files);
void files_close(struct record_files *files);
u64 file_size(const char *path);

/* record_run.c */
void signals_hold(void);
pid_t child_start(void);
bool child_succeeds(pid_t child);
struct record_outcome perf_run(char *const *words, const struct record_options *options,
			       const struct record_plan *plan, const struct record_files *files);
bool perf_explain_failure(const struct record_plan *plan, const struct record_files *files);

/* record_finish.c */
int record_finish(const struct record_options *options, const struct record_plan *plan,
		  struct record_files *files, struct record_outcome outcome);

/* record_heap.c */
void heap_add_preload(struct words *perf, const char *log, const char *program);
void heap_create_log(const char *log);
void heap_finish_log(const char *log, const char *program);

#endif /* PEBSDUMP_CMD_RECORD_H */
