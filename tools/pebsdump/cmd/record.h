/* SPDX-License-Identifier: GPL-2.0 */
/* The parts of "pebsdump record". */
#ifndef PEBSDUMP_CMD_RECORD_H
#define PEBSDUMP_CMD_RECORD_H

#include <cpu.h>
#include <linux/perf_event.h>

#include "util/base.h"

/* A list of strings that it owns, with NULL after the last. */
struct words {
	char **list;
	size_t nr, room;
};

struct record_options {
	const struct mode *mode;	/* NULL for the default */
	const char *output;
	struct words events;
	u64 period;		/* 0 for the mode's */
	const char *pids;
	bool all_cpus, call_graph, heap, dry_run;
	char **command;		/* NULL if there is none */
};

/**
 * struct event_setup - how the events are to be opened
 * @caps:	this CPU
 * @attr:	what perf will ask of every event, to try them beforehand
 * @pid:	as for perf_event_open()
 * @use_module:	events go on pebs/ where they can
 * @bulk:	with bulk samples, on pebs/
 * @dry_run:	open nothing
 */
struct event_setup {
	struct pebs_caps caps;
	struct perf_event_attr attr;
	int pid;
	bool use_module, bulk, dry_run;
};

/* record.c */
void record_set_mode(struct record_options *options, const char *name);
void words_add(struct words *words, char *word);
void words_free(struct words *words);

/* record_events.c */
bool event_is_available(const struct event_setup *setup, const char *name);
void event_add(struct words *perf, const struct event_setup *setup, const char *name,
	       u64 period);

/* record_pmu.c */
bool pmu_has(const char *pmu, const char *dir, const char *name);
const char *const *kernel_pmus(void);
void pmu_try(const struct event_setup *setup, const char *event, const char *pmu,
	     const char *terms, u64 period);

/* record_heap.c */
void heap_add_preload(struct words *perf, const char *log, const char *program);
void heap_create_log(const char *log);
void heap_finish_log(const char *log, const char *program);

#endif /* PEBSDUMP_CMD_RECORD_H */
