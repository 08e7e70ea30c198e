/* SPDX-License-Identifier: GPL-2.0 */
/* Files by build ID, from the servers that DEBUGINFOD_URLS names and from their cache. */
#ifndef PEBSDUMP_DEBUGINFOD_H
#define PEBSDUMP_DEBUGINFOD_H

#include "symbols/buildid.h"

struct debuginfod;

enum debuginfod_kind { FETCH_PROGRAM, FETCH_DEBUG };

/* These return a path to free, or NULL.  *@state starts as NULL. */
char *debuginfod_fetch(struct debuginfod **state, enum debuginfod_kind kind,
		       const struct build_id *id);
char *debuginfod_fetch_source(struct debuginfod **state, const struct build_id *id,
			      const char *file);
void debuginfod_close(struct debuginfod *state);

#endif /* PEBSDUMP_DEBUGINFOD_H */
