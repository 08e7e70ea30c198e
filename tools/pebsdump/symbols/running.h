/* SPDX-License-Identifier: GPL-2.0 */
/* What is running now, from /proc: live events tell only of changes. */
#ifndef PEBSDUMP_RUNNING_H
#define PEBSDUMP_RUNNING_H

#include "symbols/machine.h"

/* Call this first. */
void running_add_kernel(struct machine *m);

/* @pid is -1 for all.  What was known of a process is replaced, as from @time. */
void running_add_processes(struct machine *m, pid_t pid, u64 time);

/* Likewise, those that are alive in @known, which may be @m. */
void running_add_living(struct machine *m, const struct machine *known, u64 time);

#endif /* PEBSDUMP_RUNNING_H */
