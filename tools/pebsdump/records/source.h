/* SPDX-License-Identifier: GPL-2.0 */
/* One stream of named records, from whatever kind of input. */
#ifndef PEBSDUMP_SOURCE_H
#define PEBSDUMP_SOURCE_H

#include "heap/site.h"
#include "input/bare.h"
#include "records/filter.h"
#include "records/logger.h"
#include "records/members.h"
#include "records/timeline.h"
#include "util/tempdir.h"

struct source_options {
	const char *path;
	struct symbol_paths paths;
	struct filter filter;
	struct wrappers wrappers;
	struct bare_options bare;	/* its format is 0 for perf.data */
	bool is_last;			/* the program will soon exit */
};

/**
 * struct consumer - what a command wants from the stream
 * @fields:	those that it reads.  It may be given others too.
 * @problems_only: it wants only records that are rejected or have warnings
 * @any_order:	records need be in order only with the forks and mappings
 * @members:	it wants a record for each member of a sampled group too
 * @whole:	it wants the heap logger's own samples too, as it does with @other
 * @needs_heap:	say so if there is no heap log
 * @quiet:	show no progress
 * @record:	gets each record, in time order unless @problems_only or @other
 * @other:	if not NULL, gets every perf record that is not a sample, and the
 *		header sections are kept
 * @idle:	if not NULL, is called before a wait for more input
 * @damage:	if not NULL, is told of damage in place of standard error
 */
struct consumer {
	fields_t fields;
	bool problems_only;
	bool any_order;
	bool members;
	bool whole;
	bool needs_heap;
	bool quiet;
	void (*record)(struct consumer *consumer, const struct record *record);
	void (*other)(struct consumer *consumer, const struct perf_record *rec);
	void (*idle)(struct consumer *consumer);
	void (*damage)(struct consumer *consumer, const struct damage *damage);
};

struct source {
	const struct source_options *options;
	struct consumer *consumer;
	struct tempdir unpacked;	/* if the input is an archive */
	char *path;			/* of the capture, which may be in there */
	bool failed;
	u64 nr_passed;			/* by the filter */
	struct timeline timeline;
	u64 nr_loggers;			/* of those, left out as the heap logger's own */
	u64 nr_too_heavy;		/* left out by the consumer: its sums would wrap */

	struct reader reader;		/* has the books and problems of @bare too */
	struct bare bare;
	struct machine *machine;	/* NULL if no names are wanted */
	struct machine_watcher watcher;
	struct logger logger;
	struct members members;
	struct event_name *event_names;
	size_t nr_event_names;
	struct record record;
};

/* Whatever source_open() returns, call source_close() for the exit status. */
int source_open(struct source *source, const struct source_options *options,
		struct consumer *consumer);
int source_read(struct source *source);
int source_close(struct source *source);

/* The steps of those, for live.c. */
void source_init(struct source *source, const struct source_options *options,
		 struct consumer *consumer);
void source_take(struct source *source, const struct item *item);
int source_conclude(struct source *source, bool failed);

/* summary.c */
void source_summarize(const struct source *source);
int source_status(const struct source *source);

#endif /* PEBSDUMP_SOURCE_H */
