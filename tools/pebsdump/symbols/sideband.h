/* SPDX-License-Identifier: GPL-2.0 */
/* The records that tell what happened to threads and their mappings. */
#ifndef PEBSDUMP_SIDEBAND_H
#define PEBSDUMP_SIDEBAND_H

#include "libpebs/splitter.h"
#include "symbols/machine.h"

bool sideband_apply(struct machine *machine, const struct perf_record *rec,
		    bool swap, u64 time);

#endif /* PEBSDUMP_SIDEBAND_H */
