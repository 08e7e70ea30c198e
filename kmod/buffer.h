/* SPDX-License-Identifier: GPL-2.0 */
/* The two kinds of buffer. lib/index.h says what is done with either. */
#ifndef PEBS_BUFFER_H
#define PEBS_BUFFER_H

#include <linux/sizes.h>

#include "../lib/index.h"

/* The size of the entry area's slot for a PEBS buffer, and the most that we use. */
#define PEBS_BUFFER_BYTES	SZ_64K
#define PEBS_MAX_RECORDS	(PEBS_BUFFER_BYTES / PEBS_MIN_RECORD_SIZE)

/* ds.c */
void pebs_ds_create(struct pebs_buffer *buffer, void *area, unsigned long base, void *data);
void pebs_ds_destroy(struct pebs_buffer *buffer);
void pebs_ds_set_limit(struct pebs_buffer *buffer, u32 limit);
void pebs_ds_set_reload(struct pebs_buffer *buffer, unsigned int format, unsigned int slot,
			u64 value);
bool pebs_ds_adopt(struct pebs_buffer *buffer);

/* arch_pebs.c */
#define PEBS_MSR_ARCH_BASE	0x3f4
#define PEBS_MSR_ARCH_INDEX	0x3f5

/* From perfmon version 6, four registers for each counter; the fixed ones from the 32nd. */
#define PEBS_MSR_COUNTERS	0x1900
#define PEBS_COUNTER_MSRS	4
#define PEBS_COUNTER_SELECT	1
#define PEBS_COUNTER_ARCH	3

bool pebs_arch_adopt(struct pebs_buffer *buffer);

#endif /* PEBS_BUFFER_H */
