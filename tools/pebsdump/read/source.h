/* SPDX-License-Identifier: GPL-2.0 */
/* One stream of records, from whatever kind of input. */
#ifndef PEBSDUMP_SOURCE_H
#define PEBSDUMP_SOURCE_H

#include "read/books.h"
#include "read/filter.h"
#include "read/hextext.h"
#include "read/order.h"
#include "read/perf_file.h"

struct source_options {
	const char *path;
	struct symbol_paths paths;
	struct filter filter;

	/* For a bare buffer.  All but the first three are 0 if not given. */
	unsigned int format;	/* 0 for perf.data */
	u64 enabled;
	enum input_form form;
	unsigned int model; /* with the family in bits 15:8, unless it is 6 */
	unsigned int core_type;
	u32 config;
};

/**
 * struct consumer - what a command wants from the stream
 * @fields:	those that it reads.  It may be given others too.
 * @problems_only: it wants only records that are rejected or have warnings
 * @any_order:	records need be in order only with the forks and mappings
 * @quiet:	show no progress
 * @record:	gets each record, in time order unless @problems_only or @frame
 * @frame:	if not NULL, gets every frame that is not a sample, and the
 *		header sections are kept
 * @idle:	if not NULL, is called before a wait for more input
 * @damage:	if not NULL, is told of damage in place of standard error
 */
struct consumer {
	u64 fields;
	bool problems_only;
	bool any_order;
	bool quiet;
	void (*record)(struct consumer *consumer, const struct record *record);
	void (*frame)(struct consumer *consumer, const struct frame *frame);
	void (*idle)(struct consumer *consumer);
	void (*damage)(struct consumer *consumer, const struct damage *damage);
};

struct source {
	const struct source_options *options;
	struct consumer *consumer;
	struct problems problems;
	struct books books;
	bool failed;
	u64 nr_passed;		/* by the filter */

	/* perf.data */
	struct perf_file file;
	struct machine *machine;	/* NULL if no names are wanted */
	struct order order;
	bool ordered;
	bool between_rounds;
	u64 nr_unknown_frames;

	/* A bare buffer */
	u8 *buffer;
	size_t buffer_size;
	bool is_mapped;
	bool has_guessed;
};

/* Whatever source_open() returns, call source_close() for the exit status. */
int source_open(struct source *source, const struct source_options *options,
		struct consumer *consumer);
int source_read(struct source *source);
void source_summarize(const struct source *source);
int source_status(const struct source *source);
int source_close(struct source *source);

/* bare.c */
int bare_open(struct source *source);
void bare_read(struct source *source);
void bare_close(struct source *source);
void bare_guess_source(struct hardware *hw, unsigned int model,
		       unsigned int core_type);

/* capture.c */
int capture_open(struct source *source);
int capture_read(struct source *source);
void capture_close(struct source *source);

/* payload.c */
bool payload_is_ours(const struct sample *sample);
bool payload_read(struct source *source, struct record *record);
bool payload_read_reject(struct source *source, struct record *record);

#endif /* PEBSDUMP_SOURCE_H */
