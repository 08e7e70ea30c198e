/* SPDX-License-Identifier: GPL-2.0 */
/* The formats of tracepoints, as the capture carries them.  The caller parses them. */
#ifndef LIBPEBS_TRACEPOINT_H
#define LIBPEBS_TRACEPOINT_H

#include "cursor.h"
#include "event.h"

/* The fields of pebs:pebs_reject that its record is decoded with. */
enum reject_field {
	REJECT_REASON,
	REJECT_FORMAT,
	REJECT_FAMILY,
	REJECT_MODEL,
	REJECT_CORE_TYPE,
	REJECT_ENABLED,
	REJECT_RECORD,
	REJECT_NR
};

struct tracepoint {
	void *parsed;			/* the caller's, to make and to free */
	bool is_reject;
	u16 reject_offsets[REJECT_NR];	/* 0 if there is no such field */
	char format[];			/* the text of its "format" file */
};

void tracepoints_load(struct cursor *c, struct events *events);

/* The bytes of a __data_loc or __rel_loc field; overrun if they are not in @raw. */
struct cursor tracepoint_dynamic(struct cursor raw, u64 offset, bool is_relative);

#endif /* LIBPEBS_TRACEPOINT_H */
