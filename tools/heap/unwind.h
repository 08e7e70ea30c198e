/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PEBS_HEAP_UNWIND_H
#define PEBS_HEAP_UNWIND_H

#include <linux/types.h>

/* The linker's bounds of this library. */
extern const char __ehdr_start[] __attribute((visibility("hidden")));
extern const char __etext[] __attribute((visibility("hidden")));

/* The return addresses outside this library, innermost first. */
unsigned int unwind(__u64 *frames, unsigned int room);

/* To be called when code has been unmapped. */
void unwind_forget(void);

#endif /* PEBS_HEAP_UNWIND_H */
