/* SPDX-License-Identifier: GPL-2.0 */
/* The fields of a PERF_RECORD_SAMPLE. */
#ifndef LIBPEBS_SAMPLE_H
#define LIBPEBS_SAMPLE_H

#include "libpebs.h"
#include "splitter.h"

struct sample_regs {
	struct cursor values;
	u64 mask;
	bool is_32bit;
	bool has_simd;	/* then the upper bits of @mask are not XMM registers */
};

/*
 * What a sample has beyond the members of a record.  Each of these means
 * something only if the event's sample_type has its bit.
 */
struct sample {
	const struct perf_record *rec;
	bool swap;
	u64 weight, data_src, transaction;
	u64 phys_addr, cgroup, data_page_size, code_page_size;
	struct cursor counts, callchain, raw, branches, user_stack;
	struct cursor deferred;	/* the user part of @callchain, if that came later */
	struct sample_regs user_regs, regs;
};

/* One value of PERF_SAMPLE_READ. */
struct sample_count {
	u64 value;
	u64 id;		/* 0 if it was not recorded */
};

bool sample_parse(struct sample *sample, struct libpebs_record *record,
		  const struct perf_record *rec, bool swap);
bool sample_next_count(struct cursor *counts, u64 read_format, struct sample_count *count);

#endif /* LIBPEBS_SAMPLE_H */
