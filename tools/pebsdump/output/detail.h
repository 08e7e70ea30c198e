/* SPDX-License-Identifier: GPL-2.0 */
/* The fields that have parts.  They are decoded only when they are printed. */
#ifndef PEBSDUMP_DETAIL_H
#define PEBSDUMP_DETAIL_H

#include "output/tree.h"
#include "records/record.h"

/* detail.c */
void record_describe(const struct record *record, enum field field, struct tree *tree);

/* detail_hardware.c */
void hardware_describe(const struct hardware *hw, enum field which, struct tree *tree);

#endif /* PEBSDUMP_DETAIL_H */
