/* SPDX-License-Identifier: GPL-2.0 */
/* Addresses to source lines and inlined functions. */
#ifndef PEBSDUMP_SOURCE_LINES_H
#define PEBSDUMP_SOURCE_LINES_H

#include "util/name.h"

#define MAX_SOURCE_FRAMES	32

struct dso;
struct place;

/* A place in the source.  Either name may be NULL; both last as long as the dso. */
struct source_frame {
	const struct name *function, *file;
	u32 line;
};

size_t place_frames(const struct place *place, struct source_frame frames[MAX_SOURCE_FRAMES]);
bool source_is_library(const struct source_frame *frame);

/* These return the file, or NULL. */
const struct name *dso_srcline(struct dso *dso, u64 vaddr, u32 *line);
const struct name *dso_user_line(struct dso *dso, u64 vaddr, u32 *line);
const struct name *dso_heading_line(struct dso *dso, u64 vaddr, u32 *line);

#endif /* PEBSDUMP_SOURCE_LINES_H */
