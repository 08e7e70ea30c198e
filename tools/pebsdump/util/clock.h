/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PEBSDUMP_CLOCK_H
#define PEBSDUMP_CLOCK_H

#include <time.h>

#include "util/base.h"

/* The clock of live records and of the heap log. */
static inline u64 clock_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * NSEC_PER_SEC + now.tv_nsec;
}

#endif /* PEBSDUMP_CLOCK_H */
