/* SPDX-License-Identifier: GPL-2.0 */
/* The statistics of each CPU, which users know as the books, and the tracepoints. */
#ifndef PEBS_STATS_H
#define PEBS_STATS_H

#include <linux/percpu.h>
#include <linux/sysfs.h>

#include "../lib/cpu.h"
#include "../lib/walk.h"

/* More than a record with every group that is known. */
#define PEBS_RECORD_MAX		1536

/*
 * The disposition of a sound record is one of the first six. With several
 * owners, it is the first in this order that holds for any of them.
 */
enum pebs_book {
	PEBS_DELIVERED,
	PEBS_DROPPED_RING,
	PEBS_DROPPED_STOPPED,
	PEBS_FILTERED_BPF,
	PEBS_FILTERED_KERNEL,
	PEBS_FILTERED_USER,
	PEBS_REJECTED_COLLISION,	/* in the order of enum pebs_reason */
	PEBS_REJECTED_STALE,
	PEBS_REJECTED_NO_OWNER,
	PEBS_REJECTED_TRUNCATED,
	PEBS_REJECTED_BAD_SIZE,
	PEBS_GAPS_FULL,			/* in the order of enum pebs_gap */
	PEBS_GAPS_INDEX,
	PEBS_GAPS_SIZE,
	PEBS_FOUND,
	PEBS_REJECTED_BYTES,
	PEBS_REPAIRS,
	PEBS_SAMPLES,
	PEBS_INTERRUPTS,
	PEBS_THROTTLES,
	PEBS_SKIPPED,
	PEBS_NR_BOOKS
};

/* Why records may be missing. The values are ABI: pebs_gap carries them. */
enum pebs_gap {
	PEBS_GAP_FULL,
	PEBS_GAP_INDEX,
	PEBS_GAP_SIZE,
};

/**
 * struct pebs_stats - written by its CPU; read by anyone, a word at a time
 * @books:	indexed by enum pebs_book
 * @batch:	records per interrupt, now or when the CPU last sampled
 */
struct pebs_stats {
	u64	books[PEBS_NR_BOOKS];
	u32	batch;
};

extern struct pebs_stats __percpu *pebs_stats;
extern const struct attribute_group pebs_books_group;

int pebs_stats_init(void);
void pebs_stats_exit(void);
void pebs_stats_show_cpu(unsigned int cpu);

void pebs_trace_reject(const struct pebs_caps *caps, u64 enabled, u32 offset,
		       const struct pebs_record *record);
void pebs_trace_gap(enum pebs_gap cause);
void pebs_trace_throttle(bool throttled);

#endif /* PEBS_STATS_H */
