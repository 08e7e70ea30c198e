/* SPDX-License-Identifier: GPL-2.0 */
/* Giving a record its fields. */
#ifndef PEBSDUMP_FILL_H
#define PEBSDUMP_FILL_H

#include "debuginfo/registers.h"
#include "records/record.h"

/* hardware.c */
unsigned int hardware_format_by_name(const char *name);
const struct name *hardware_warning(enum warning warning);
void record_fill_hardware(struct record *record, fields_t wanted);

/* fill.c */
void record_fill(struct record *record, const struct item *item, fields_t wanted);

/* allocation.c */
struct touched *capture_touches(const char *path);
bool record_has_log_time(const struct record *record);
void record_fill_allocation(struct record *record);

/* objects.c */
void record_registers(const struct record *record, struct registers *regs);
void record_fill_member(struct record *record);

/* names.c */
void record_fill_context(struct record *record);
void record_fill_names(struct record *record, fields_t wanted);

#endif /* PEBSDUMP_FILL_H */
