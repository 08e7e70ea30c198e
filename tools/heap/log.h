/* SPDX-License-Identifier: GPL-2.0 */
/* Writing the log.  Nothing here allocates, takes a lock or changes errno. */
#ifndef PEBS_HEAP_LOG_H
#define PEBS_HEAP_LOG_H

#include <stdbool.h>
#include <stddef.h>

#include "format.h"

void log_open(void);
void log_note(unsigned int note);
void log_forget_stacks(void);

/*
 * log_enter() makes room for one call's records, and says whether to write
 * them.  Until log_leave() it refuses this thread, so that neither a signal
 * handler nor the allocator's calls to itself are logged.
 */
bool log_enter(void);
void log_leave(void);

__u64 log_time(void);
void log_bypass(enum heap_bypass why);
void log_free(__u64 time, const void *addr);
void log_unmap(__u64 time, const void *addr, size_t size);
void log_block(enum heap_record_type type, const void *addr, size_t size);
void log_remap(const void *addr, size_t size, const void *old, size_t old_size);

#endif /* PEBS_HEAP_LOG_H */
