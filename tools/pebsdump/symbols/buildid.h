/* SPDX-License-Identifier: GPL-2.0 */
/* The hash by which a linker names a build. */
#ifndef PEBSDUMP_BUILDID_H
#define PEBSDUMP_BUILDID_H

#include "libpebs/perf_format.h"

#define BUILD_ID_TEXT	(2 * BUILD_ID_MAX + 1)

struct build_id {
	u8 bytes[BUILD_ID_MAX];
	u8 size;	/* 0 if there is none */
};

void build_id_set(struct build_id *id, const u8 *bytes, size_t size);
bool build_id_equal(const struct build_id *a, const struct build_id *b);
char *build_id_text(const struct build_id *id, char text[BUILD_ID_TEXT]);
void build_id_from_notes(struct build_id *id, const void *notes, size_t size, bool swap);

#endif /* PEBSDUMP_BUILDID_H */
