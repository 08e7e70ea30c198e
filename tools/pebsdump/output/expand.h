/* SPDX-License-Identifier: GPL-2.0 */
/* From bulk samples to the ordinary ones that perf's reports need. */
#ifndef PEBSDUMP_EXPAND_H
#define PEBSDUMP_EXPAND_H

#include "output/perf_writer.h"
#include "records/source.h"

/* The caller sets @consumer.damage if it wishes, and zeroes the rest. */
struct expansion {
	struct consumer consumer;
	struct source source;
	u64 nr_expanded;
	u64 nr_too_large;	/* to be copied, and so left out */

	struct perf_writer writer;
	u64 *types;		/* by event; 0 until its first sample */
	size_t nr_types;
	u64 newest;		/* of the samples so far */
	u64 newest_last_round;	/* when the input's last round ended */
	u64 newest_written;	/* when the output's last round ended */
	u64 longest_wait;	/* of a record for its drain */
};

/* Whatever expansion_open() returns, call expansion_close() for the exit status. */
int expansion_open(struct expansion *expansion, const struct source_options *options);
int expansion_write(struct expansion *expansion, struct out *out, int compression);
int expansion_close(struct expansion *expansion);

#endif /* PEBSDUMP_EXPAND_H */
