/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The parts of perf.data that <linux/perf_event.h> does not describe.  Linux
 * documents them in tools/perf/Documentation/perf.data-file-format.txt.
 */
#ifndef LIBPEBS_PERF_FORMAT_H
#define LIBPEBS_PERF_FORMAT_H

#include <linux/perf_event.h>

#include "base.h"

#define PERF_MAGIC		0x32454c4946524550ULL	/* "PERFILE2" */
#define PERF_MAGIC_OLD		"PERFFILE"
#define PERF_PIPE_HEADER_SIZE	16
#define PERF_RECORD_SIZE_MAX	0xffff

struct perf_section {
	u64 offset;
	u64 size;
};

enum perf_feature {
	FEATURE_TRACING_DATA = 1,
	FEATURE_BUILD_ID = 2,
	FEATURE_HOSTNAME = 3,
	FEATURE_OSRELEASE = 4,
	FEATURE_ARCH = 6,
	FEATURE_EVENT_DESC = 12,
	FEATURE_PMU_MAPPINGS = 16,
	FEATURE_GROUP_DESC = 17,
	FEATURE_AUXTRACE = 18,
	FEATURE_DIR_FORMAT = 24,
	FEATURE_COMPRESSED = 27,
	FEATURE_LIMIT = 256,
};

struct perf_header {
	u64 magic;
	u64 size;
	u64 attr_size;
	struct perf_section attrs;
	struct perf_section data;
	struct perf_section event_types;
	u64 features[FEATURE_LIMIT / 64];
};

/* Records that perf writes, as opposed to the kernel. */
enum perf_user_record {
	RECORD_CALLCHAIN_DEFERRED = 22,		/* the kernel's, but new */
	RECORD_KERNEL_LAST = 22,
	RECORD_USER_FIRST = 64,
	RECORD_ATTR = 64,
	RECORD_EVENT_TYPE = 65,
	RECORD_TRACING_DATA = 66,
	RECORD_BUILD_ID = 67,
	RECORD_FINISHED_ROUND = 68,
	RECORD_ID_INDEX = 69,
	RECORD_AUXTRACE_INFO = 70,
	RECORD_AUXTRACE = 71,
	RECORD_EVENT_UPDATE = 78,
	RECORD_FEATURE = 80,
	RECORD_COMPRESSED = 81,
	RECORD_COMPRESSED2 = 83,
	RECORD_USER_LAST = 86,
	RECORD_TYPE_LIMIT = 128,	/* leaves room for future types */
};

#define BUILD_ID_MAX			20
#define EVENT_UPDATE_NAME		2
#define BUILD_ID_MISC_HAS_SIZE		BIT(15)
#define LOST_SAMPLES_MISC_FILTERED	BIT(15)	/* by BPF: not a loss */
#define BRANCH_SAMPLE_COUNTERS		BIT_ULL(19)
#define REGS_ABI_SIMD			BIT_ULL(2)
#define CALLCHAIN_USER_DEFERRED		((u64)-640)

#endif /* LIBPEBS_PERF_FORMAT_H */
