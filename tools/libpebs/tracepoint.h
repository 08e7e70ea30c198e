/* SPDX-License-Identifier: GPL-2.0 */
/* Tracepoint samples, decoded with the formats that the capture carries. */
#ifndef LIBPEBS_TRACEPOINT_H
#define LIBPEBS_TRACEPOINT_H

#include "cursor.h"
#include "event.h"

struct tracepoint_field {
	char name[64];
	u32 offset, size;
	bool is_array;
	bool is_string;
	bool is_signed;
	bool is_dynamic;	/* the field says where the data is */
	bool is_relative;	/* and counts from its own end */
};

/* The fields that all tracepoints have are left out. */
struct tracepoint {
	struct tracepoint_field *fields;
	size_t nr, room;
	bool is_reject;		/* pebs:pebs_reject */
};

void tracepoints_load(struct cursor *c, struct events *events);
void tracepoint_free(struct tracepoint *tracepoint);

/* The results are overrun, or false, if there is no such field in @raw. */
struct cursor tracepoint_locate(const struct tracepoint_field *field, struct cursor raw);
struct cursor tracepoint_find(const struct tracepoint *tracepoint, struct cursor raw,
			      const char *name);
bool tracepoint_number(struct cursor field, u64 *value);

#endif /* LIBPEBS_TRACEPOINT_H */
