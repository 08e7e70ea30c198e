/* SPDX-License-Identifier: GPL-2.0 */
/* Reading a capture into a profile. */
#ifndef PEBSDUMP_COLLECTOR_H
#define PEBSDUMP_COLLECTOR_H

#include "records/source.h"
#include "tables/table.h"

struct reading {
	struct source source;
	struct consumer consumer;
	struct collector *collector;	/* only while profile_read() runs */
};

/*
 * This leaves the source open, whether it failed or not, so end with
 * source_close().  @profile must have been initialised, and needs neither.
 */
void profile_read(struct profile *profile, struct reading *reading,
		  const struct source_options *input, const struct collector_options *options);

/* A sample of an exiting task may have -1. */
#define ANY_PID	((u32)-2)

/* Count samples that have been kept: all, or those of @pid.  No table may have add_record(). */
void profile_count(struct profile *profile, const struct events *events,
		   const struct access *accesses, size_t nr, u32 pid,
		   const struct collector_options *options);

#endif /* PEBSDUMP_COLLECTOR_H */
