/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PEBS_HEAP_MARK_H
#define PEBS_HEAP_MARK_H

/*
 * Call @fn with HEAP_MARK in every register that it has no argument in.  So a
 * sample in libc or the vDSO shows whether it is the logger's or the program's.
 * All calls out of the logger go through this, but those to the allocator.
 */
void call_marked(void (*fn)(void *arg), void *arg) __attribute((visibility("hidden")));

#endif /* PEBS_HEAP_MARK_H */
