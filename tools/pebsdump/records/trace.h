/* SPDX-License-Identifier: GPL-2.0 */
/* The fields of tracepoint samples, by libtraceevent. */
#ifndef PEBSDUMP_TRACE_H
#define PEBSDUMP_TRACE_H

#include <traceevent/event-parse.h>

#include "libpebs/tracepoint.h"

/* The first of a list, without the fields that all tracepoints have; NULL if there are none. */
const struct tep_format_field *trace_fields(struct tracepoint *tracepoint);

/* Overrun if @raw does not hold the field. */
struct cursor trace_locate(const struct tep_format_field *field, struct cursor raw);

bool trace_is_string(const struct tep_format_field *field);

/* Returns false if the field is no single number. */
bool trace_number(const struct tep_format_field *field, struct cursor bytes, u64 *value);

void trace_free_formats(const struct events *events);

#endif /* PEBSDUMP_TRACE_H */
