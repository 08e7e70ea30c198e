/* SPDX-License-Identifier: GPL-2.0 */
/* What the replacements of C's and of C++'s allocation functions share. */
#ifndef PEBS_HEAP_HOOKS_H
#define PEBS_HEAP_HOOKS_H

#include <stdbool.h>

#define __exported	__attribute((visibility("default")))

/* Is @code in the library whose malloc we call?  Then it bypasses our malloc. */
bool is_allocator(const void *code);

#endif /* PEBS_HEAP_HOOKS_H */
