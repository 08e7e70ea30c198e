// SPDX-License-Identifier: GPL-2.0
#include "read/sample.h"

#define BRANCH_ENTRY_SIZE	24

/* The cursor over the next @nr elements. */
static struct cursor take_part(struct cursor *c, u64 nr, u64 size)
{
	const u8 *data = take_array(c, nr, size);

	return cursor_over(data, data ? nr * size : 0, c->swap);
}

/* The size of one member's values, in a group. */
size_t read_format_stride(u64 read_format)
{
	return 8 + 8 * __builtin_popcountll(read_format & (PERF_FORMAT_ID |
							   PERF_FORMAT_LOST));
}

static struct cursor take_counts(struct cursor *c, u64 format)
{
	size_t stride = read_format_stride(format);
	size_t times = (format & PERF_FORMAT_TOTAL_TIME_ENABLED ? 8 : 0) +
		       (format & PERF_FORMAT_TOTAL_TIME_RUNNING ? 8 : 0);
	u64 nr;

	if (!(format & PERF_FORMAT_GROUP))
		return take_part(c, 1, stride + times);
	nr = take64(c);
	take(c, times);
	return take_part(c, nr, stride);
}

static struct cursor take_branches(struct cursor *c, u64 branch_type)
{
	u64 nr = take64(c);
	struct cursor entries;

	if (branch_type & PERF_SAMPLE_BRANCH_HW_INDEX)
		take64(c);
	entries = take_part(c, nr, BRANCH_ENTRY_SIZE);
	if (branch_type & BRANCH_SAMPLE_COUNTERS)
		take_array(c, nr, 8);
	return entries;
}

static void skip_simd_regs(struct cursor *c)
{
	u64 nr_vectors = take64(c), vector_words = take64(c);
	u64 nr_predicates = take64(c), predicate_words = take64(c);

	take_array(c, nr_vectors, 8 * min_u64(vector_words, U32_MAX));
	take_array(c, nr_predicates, 8 * min_u64(predicate_words, U32_MAX));
}

static struct sample_regs take_regs(struct cursor *c, u64 mask)
{
	u64 abi = take64(c);
	struct sample_regs regs = {
		.values = take_part(c, abi ? __builtin_popcountll(mask) : 0, 8),
		.mask = mask,
		.has_simd = abi & REGS_ABI_SIMD,
	};

	if (regs.has_simd)
		skip_simd_regs(c);
	return regs;
}

static void skip_stack(struct cursor *c)
{
	u64 size = take64(c);

	take(c, size);
	if (size)
		take64(c);	/* how much of it is in use */
}

static void parse_lists(struct sample *sample, struct cursor *c,
			const struct perf_event_attr *attr)
{
	u64 type = attr->sample_type;

	if (type & PERF_SAMPLE_READ)
		sample->counts = take_counts(c, attr->read_format);
	if (type & PERF_SAMPLE_CALLCHAIN)
		sample->callchain = take_part(c, take64(c), 8);
	if (type & PERF_SAMPLE_RAW)
		sample->raw = take_part(c, take32(c), 1);
	if (type & PERF_SAMPLE_BRANCH_STACK)
		sample->branches = take_branches(c, attr->branch_sample_type);
	if (type & PERF_SAMPLE_REGS_USER)
		sample->user_regs = take_regs(c, attr->sample_regs_user);
	if (type & PERF_SAMPLE_STACK_USER)
		skip_stack(c);
}

/* Fields that are newer than these would come after them, and do no harm. */
static void parse_tail(struct sample *sample, struct cursor *c)
{
	const struct perf_event_attr *attr = &sample->frame->event->attr;
	u64 type = attr->sample_type;

	parse_lists(sample, c, attr);
	if (type & PERF_SAMPLE_WEIGHT_TYPE)
		sample->weight = take64(c);
	if (type & PERF_SAMPLE_DATA_SRC)
		sample->data_src = take64(c);
	if (type & PERF_SAMPLE_TRANSACTION)
		sample->transaction = take64(c);
	if (type & PERF_SAMPLE_REGS_INTR)
		sample->regs = take_regs(c, attr->sample_regs_intr);
	if (type & PERF_SAMPLE_PHYS_ADDR)
		sample->phys_addr = take64(c);
	if (type & PERF_SAMPLE_CGROUP)
		take64(c);
	if (type & PERF_SAMPLE_DATA_PAGE_SIZE)
		sample->data_page_size = take64(c);
	if (type & PERF_SAMPLE_CODE_PAGE_SIZE)
		sample->code_page_size = take64(c);
	if (type & PERF_SAMPLE_AUX)
		take(c, take64(c));
}

/* Returns false if a length in the sample leads outside it. */
bool sample_parse_tail(struct sample *sample)
{
	const struct frame *frame = sample->frame;
	u16 head_size = frame->event->sample.head_size;
	struct cursor c = cursor_over(frame->data + head_size,
				      frame->size - head_size, sample->swap);

	parse_tail(sample, &c);
	return !c.overrun;
}
