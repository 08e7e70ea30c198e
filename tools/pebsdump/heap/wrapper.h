/* SPDX-License-Identifier: GPL-2.0 */
/* Which code allocates for its caller, and not for itself. */
#ifndef PEBSDUMP_WRAPPER_H
#define PEBSDUMP_WRAPPER_H

#include "debuginfo/source.h"
#include "symbols/resolve.h"

bool is_allocator_library(const struct dso *dso);
bool is_runtime_library(const struct dso *dso);

/* A language's standard library, in or inlined into the program. */
bool is_standard_code(const struct source_frame *frame);

/* Such as xmalloc, sqlite3Realloc and operator new. */
bool has_allocator_name(const char *function);

/* @pattern is one that the user gave. */
bool wrapper_matches(const char *pattern, const char *function);

#endif /* PEBSDUMP_WRAPPER_H */
