/* SPDX-License-Identifier: GPL-2.0 */
/* The addresses that samples touch, in fixed space.  It may hold others too. */
#ifndef PEBSDUMP_TOUCHED_H
#define PEBSDUMP_TOUCHED_H

#include "util/base.h"

/* Free it with free(). */
struct touched *touched_new(void);
void touched_add(struct touched *touched, u64 addr);
bool touched_overlaps(const struct touched *touched, u64 addr, u64 size);

#endif /* PEBSDUMP_TOUCHED_H */
