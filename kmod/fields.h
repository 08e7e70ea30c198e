/* SPDX-License-Identifier: GPL-2.0 */
/* What each field of a perf sample means for us. One that is not listed is left to the core. */
#ifndef PEBS_FIELDS_H
#define PEBS_FIELDS_H

#include <linux/perf_event.h>

/**
 * enum pebs_field_trait - what can be said of a field
 * @PEBS_FIELD_MEMORY:	it needs the record's memory group
 * @PEBS_FIELD_REGS:	it needs the record's registers
 * @PEBS_FIELD_OF_DRAIN: it describes the moment of the drain and not that of the
 *			record, so the batch is 1 unless the user insists
 * @PEBS_FIELD_NO_BATCH: and the user cannot insist, as it would be plain wrong
 * @PEBS_FIELD_PER_DRAIN: we fill it in once for all samples of a drain
 * @PEBS_FIELD_ALWAYS:	we fill it in for each sample, as part of the hot path
 * @PEBS_FIELD_RARE:	it takes pebs_sample_fill_rare()
 */
enum pebs_field_trait {
	PEBS_FIELD_MEMORY	= BIT(0),
	PEBS_FIELD_REGS		= BIT(1),
	PEBS_FIELD_OF_DRAIN	= BIT(2),
	PEBS_FIELD_NO_BATCH	= BIT(3),
	PEBS_FIELD_PER_DRAIN	= BIT(4),
	PEBS_FIELD_ALWAYS	= BIT(5),
	PEBS_FIELD_RARE		= BIT(6),
};

#define PEBS_FIELD_ROW(wanted, name, traits)	((traits) & (wanted) ? PERF_SAMPLE_##name : 0ULL)
#define PEBS_FIELD_OF_STACK	(PEBS_FIELD_REGS | PEBS_FIELD_RARE | PEBS_FIELD_NO_BATCH)

/* The fields that have any of these traits, as a constant mask for sample_type. */
#define PEBS_FIELDS(t) (								\
	PEBS_FIELD_ROW(t, IP,		PEBS_FIELD_ALWAYS) |				\
	PEBS_FIELD_ROW(t, TIME,		PEBS_FIELD_ALWAYS) |				\
	PEBS_FIELD_ROW(t, ADDR,		PEBS_FIELD_ALWAYS | PEBS_FIELD_MEMORY) |	\
	PEBS_FIELD_ROW(t, DATA_SRC,	PEBS_FIELD_ALWAYS | PEBS_FIELD_MEMORY) |	\
	PEBS_FIELD_ROW(t, CPU,		PEBS_FIELD_PER_DRAIN) |				\
	PEBS_FIELD_ROW(t, ID,		PEBS_FIELD_PER_DRAIN) |				\
	PEBS_FIELD_ROW(t, IDENTIFIER,	PEBS_FIELD_PER_DRAIN) |				\
	PEBS_FIELD_ROW(t, STREAM_ID,	PEBS_FIELD_PER_DRAIN) |				\
	PEBS_FIELD_ROW(t, WEIGHT_TYPE,	PEBS_FIELD_RARE | PEBS_FIELD_MEMORY) |		\
	PEBS_FIELD_ROW(t, TRANSACTION,	PEBS_FIELD_RARE | PEBS_FIELD_MEMORY |		\
					PEBS_FIELD_REGS) |				\
	PEBS_FIELD_ROW(t, REGS_INTR,	PEBS_FIELD_RARE | PEBS_FIELD_REGS) |		\
	PEBS_FIELD_ROW(t, REGS_USER,	PEBS_FIELD_RARE | PEBS_FIELD_REGS) |		\
	PEBS_FIELD_ROW(t, CALLCHAIN,	PEBS_FIELD_OF_STACK) |				\
	PEBS_FIELD_ROW(t, STACK_USER,	PEBS_FIELD_OF_STACK) |				\
	PEBS_FIELD_ROW(t, BRANCH_STACK,	PEBS_FIELD_RARE) |				\
	PEBS_FIELD_ROW(t, READ,		PEBS_FIELD_NO_BATCH) |				\
	PEBS_FIELD_ROW(t, PHYS_ADDR,	PEBS_FIELD_MEMORY) |				\
	PEBS_FIELD_ROW(t, DATA_PAGE_SIZE, PEBS_FIELD_MEMORY | PEBS_FIELD_OF_DRAIN) |	\
	PEBS_FIELD_ROW(t, CGROUP,	PEBS_FIELD_OF_DRAIN))

#endif /* PEBS_FIELDS_H */
