/* SPDX-License-Identifier: GPL-2.0 */
/* The profile's call stacks, in the formats of other tools. */
#ifndef PEBSDUMP_OUTPUT_STACKS_H
#define PEBSDUMP_OUTPUT_STACKS_H

#include "output/out.h"
#include "tables/profile.h"

/* folded.c */
void folded_print(struct out *out, const struct profile *profile, bool by_latency);

/* pprof.c.  It needs detailed stacks.  On failure it says why, and writes nothing. */
int pprof_write(struct out *out, const struct profile *profile);

#endif /* PEBSDUMP_OUTPUT_STACKS_H */
