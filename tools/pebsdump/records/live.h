/* SPDX-License-Identifier: GPL-2.0 */
/* A source whose records come from the running machine. */
#ifndef PEBSDUMP_LIVE_H
#define PEBSDUMP_LIVE_H

#include "libpebs/live.h"
#include "records/source.h"

/**
 * struct live_source - which may be read for ever
 * @source:	end with source_close()
 * @skip_before: records that are older are thrown away
 * @old:	the machine before the source's, while it still names records; or NULL
 * @renewed:	it names those that are older than this
 * @ring_lost:	as when /proc was last read
 */
struct live_source {
	struct source source;
	u64 skip_before;
	struct machine *old;
	u64 renewed, ring_lost;
};

int live_source_open(struct live_source *live, const struct source_options *options,
		     struct consumer *consumer, const struct live_request *request);

/* Give the consumer at most @limit records.  Waits up to @timeout_ms for the first. */
enum step live_source_read(struct live_source *live, size_t limit, int timeout_ms);

/* A full ring loses forks and mappings too.  If one has, this looks at /proc again. */
void live_source_mend(struct live_source *live);

/*
 * Forget all files and processes, and start again from /proc.  The old machine
 * is the caller's, to free once it has cleared @live->old and kept no record.
 */
struct machine *live_source_renew(struct live_source *live);

#endif /* PEBSDUMP_LIVE_H */
