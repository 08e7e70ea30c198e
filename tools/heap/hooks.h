/* SPDX-License-Identifier: GPL-2.0 */
/* What the files that replace other libraries' functions share. */
#ifndef PEBS_HEAP_HOOKS_H
#define PEBS_HEAP_HOOKS_H

#include <stdbool.h>

#define __exported	__attribute((visibility("default")))

/* Each file keeps the definitions that come after ours in a struct called next. */
#define LOOK_UP(name)	(next.name = dlsym(RTLD_NEXT, #name))

/*
 * Every look-up is made by the first call of this, as a later one would clear
 * the program's dlerror().  Returns false while they are under way.
 */
bool hooks_ready(void);
void operators_init(void);
void exec_init(void);
void bypass_init(void);

/* Is @code in the library whose malloc we call?  Then it bypasses our malloc. */
bool is_allocator(const void *code);

/* From a dlopen() on, call this before each allocation.  It clears the flag. */
extern __thread bool is_opening;
void bypass_check(const void *caller);

#endif /* PEBS_HEAP_HOOKS_H */
