/* SPDX-License-Identifier: GPL-2.0 */
/* The fields of a PERF_RECORD_SAMPLE. */
#ifndef PEBSDUMP_SAMPLE_H
#define PEBSDUMP_SAMPLE_H

#include "read/framer.h"
#include "util/cursor.h"

struct sample_regs {
	struct cursor values;
	u64 mask;
	bool has_simd;	/* then the upper bits of @mask are not XMM registers */
};

/* A member means something only if the event's sample_type has its bit. */
struct sample {
	const struct frame *frame;
	bool swap;
	u64 id, ip, time, addr, period;
	u32 pid, tid, cpu;
	u64 weight, data_src, transaction;
	u64 phys_addr, data_page_size, code_page_size;
	struct cursor counts, callchain, raw, branches;
	struct sample_regs user_regs, regs;
};

bool sample_parse_tail(struct sample *sample);
size_t read_format_stride(u64 read_format);

/*
 * Parse the words that have fixed places; the framer has checked that they are
 * there.  An absent field has offset 0, so reading it yields a piece of the
 * header, and saves a branch.
 */
static __always_inline void
sample_parse_head(struct sample *sample, const struct frame *frame, bool swap)
{
	const struct sample_layout *at = &frame->event->sample;
	const u8 *p = frame->data;

	sample->id = load64(p + at->id, swap);
	sample->ip = load64(p + at->ip, swap);
	sample->pid = load32(p + at->tid, swap);
	sample->tid = load32(p + at->tid + 4, swap);
	sample->time = load64(p + at->time, swap);
	sample->addr = load64(p + at->addr, swap);
	sample->cpu = load32(p + at->cpu, swap);
	sample->period = load64(p + at->period, swap);
	/* These two are right unless there are lists before them. */
	sample->weight = load64(p + at->weight, swap);
	sample->data_src = load64(p + at->data_src, swap);
}

#endif /* PEBSDUMP_SAMPLE_H */
