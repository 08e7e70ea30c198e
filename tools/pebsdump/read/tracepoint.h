/* SPDX-License-Identifier: GPL-2.0 */
/* Tracepoint samples, decoded by libtraceevent with the capture's formats. */
#ifndef PEBSDUMP_TRACEPOINT_H
#define PEBSDUMP_TRACEPOINT_H

#include "out/tree.h"
#include "read/event.h"
#include "util/cursor.h"

struct tep_handle *tracepoints_load(struct cursor *c, struct events *events);
void tracepoints_free(struct tep_handle *tep);
bool tracepoint_is(const struct event *event, const char *system,
		   const char *name);
bool tracepoint_number(const struct event *event, struct cursor raw,
		       const char *field, u64 *value);
struct cursor tracepoint_bytes(const struct event *event, struct cursor raw,
			       const char *field);
void tracepoint_describe(const struct event *event, struct cursor raw,
			 struct tree *tree);

#endif /* PEBSDUMP_TRACEPOINT_H */
