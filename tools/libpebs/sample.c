// SPDX-License-Identifier: GPL-2.0
#include "hardware.h"
#include "sample.h"

#define BRANCH_ENTRY_SIZE	24

#define SAMPLE_LISTS							\
	(PERF_SAMPLE_READ | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_RAW |	\
	 PERF_SAMPLE_BRANCH_STACK | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER)

/*
 * Make @part the cursor over the next @nr elements.  It is set in place, as a
 * struct that is built in pieces and then copied whole stalls the CPU.
 */
static inline void take_part(struct cursor *part, struct cursor *c, u64 nr, u64 size)
{
	part->pos = take_array(c, nr, size);
	part->left = part->pos ? nr * size : 0;
	part->swap = c->swap;
	part->overrun = false;
}

/* The size of one member's values, in a group. */
static size_t read_format_stride(u64 read_format)
{
	return 8 + 8 * __builtin_popcountll(read_format & (PERF_FORMAT_ID |
							   PERF_FORMAT_LOST));
}

static void take_counts(struct cursor *counts, struct cursor *c, u64 format)
{
	size_t stride = read_format_stride(format);
	size_t times = (format & PERF_FORMAT_TOTAL_TIME_ENABLED ? 8 : 0) +
		       (format & PERF_FORMAT_TOTAL_TIME_RUNNING ? 8 : 0);
	u64 nr;

	if (!(format & PERF_FORMAT_GROUP)) {
		take_part(counts, c, 1, stride + times);
		return;
	}
	nr = take64(c);
	take(c, times);
	take_part(counts, c, nr, stride);
}

/* @counts starts as a copy of the sample's.  Returns false at its end. */
bool sample_next_count(struct cursor *counts, u64 format, struct sample_count *count)
{
	size_t size = format & PERF_FORMAT_GROUP ? read_format_stride(format) : counts->left;
	const u8 *entry = counts->left ? take(counts, size) : NULL;

	if (!entry)
		return false;
	*count = (struct sample_count){ .value = load64(entry, counts->swap) };
	if (format & PERF_FORMAT_ID)
		count->id = load64(entry + size - (format & PERF_FORMAT_LOST ? 16 : 8),
				   counts->swap);
	return true;
}

static void take_branches(struct cursor *entries, struct cursor *c, const struct event *event)
{
	u64 nr = take64(c);

	if (event->attr.branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX)
		take64(c);
	take_part(entries, c, nr, BRANCH_ENTRY_SIZE);
	if (event->has_branch_counters)
		take_array(c, nr, 8);
}

static __always_inline void skip_simd_regs(struct cursor *c)
{
	u64 nr_vectors = take64(c), vector_words = take64(c);
	u64 nr_predicates = take64(c), predicate_words = take64(c);

	take_array(c, nr_vectors, 8 * min_u64(vector_words, U32_MAX));
	take_array(c, nr_predicates, 8 * min_u64(predicate_words, U32_MAX));
}

static __always_inline void take_regs(struct sample_regs *regs, struct cursor *c, u64 mask,
				      unsigned int nr)
{
	u64 abi = take64(c);

	take_part(&regs->values, c, abi ? nr : 0, 8);
	regs->mask = mask;
	regs->is_32bit = abi & PERF_SAMPLE_REGS_ABI_32;
	regs->has_simd = abi & REGS_ABI_SIMD;
	if (unlikely(regs->has_simd))
		skip_simd_regs(c);
}

static void take_stack(struct cursor *stack, struct cursor *c)
{
	take_part(stack, c, take64(c), 1);
	if (stack->left)
		stack->left = min_u64(stack->left, take64(c));	/* how much of it is in use */
}

static void parse_lists(struct sample *sample, struct cursor *c,
			const struct perf_event_attr *attr)
{
	u64 type = attr->sample_type;

	sample->deferred = (struct cursor){};
	if (type & PERF_SAMPLE_READ)
		take_counts(&sample->counts, c, attr->read_format);
	if (type & PERF_SAMPLE_CALLCHAIN)
		take_part(&sample->callchain, c, take64(c), 8);
	if (type & PERF_SAMPLE_RAW)
		take_part(&sample->raw, c, take32(c), 1);
	if (type & PERF_SAMPLE_BRANCH_STACK)
		take_branches(&sample->branches, c, sample->rec->event);
	if (type & PERF_SAMPLE_REGS_USER)
		take_regs(&sample->user_regs, c, attr->sample_regs_user,
			  sample->rec->event->sample.nr_user_regs);
	if (type & PERF_SAMPLE_STACK_USER)
		take_stack(&sample->user_stack, c);
}

/* Fields that are newer than these would come after them, and do no harm. */
static void parse_tail(struct sample *sample, struct cursor *c)
{
	const struct perf_event_attr *attr = &sample->rec->event->attr;
	u64 type = attr->sample_type;

	if (type & SAMPLE_LISTS)
		parse_lists(sample, c, attr);
	if (type & PERF_SAMPLE_WEIGHT_TYPE)
		sample->weight = take64(c);
	if (type & PERF_SAMPLE_DATA_SRC)
		sample->data_src = take64(c);
	if (type & PERF_SAMPLE_TRANSACTION)
		sample->transaction = take64(c);
	if (type & PERF_SAMPLE_REGS_INTR)
		take_regs(&sample->regs, c, attr->sample_regs_intr,
			  sample->rec->event->sample.nr_regs);
	if (type & PERF_SAMPLE_PHYS_ADDR)
		sample->phys_addr = take64(c);
	if (type & PERF_SAMPLE_CGROUP)
		sample->cgroup = take64(c);
	if (type & PERF_SAMPLE_DATA_PAGE_SIZE)
		sample->data_page_size = take64(c);
	if (type & PERF_SAMPLE_CODE_PAGE_SIZE)
		sample->code_page_size = take64(c);
	if (type & PERF_SAMPLE_AUX)
		take(c, take64(c));
}

static noinline bool parse_rest(struct sample *sample)
{
	const struct perf_record *rec = sample->rec;
	u16 head_size = rec->event->sample.head_size;
	struct cursor c = cursor_over(rec->data + head_size,
				      rec->size - head_size, sample->swap);

	parse_tail(sample, &c);
	return !c.overrun;
}

static void decode_weight(struct libpebs_record *record, u64 weight, bool is_struct)
{
	record->latency = is_struct ? (u32)weight : weight;
	record->instruction_latency = is_struct ? (u16)(weight >> 32) : 0;
	record->retire_latency = is_struct ? weight >> 48 : 0;
	record->has |= has_if(record->latency, LIBPEBS_HAS_LATENCY) |
		       has_if(record->instruction_latency, LIBPEBS_HAS_INSTRUCTION_LATENCY) |
		       has_if(record->retire_latency, LIBPEBS_HAS_RETIRE_LATENCY);
}

static u32 flags_of(u16 misc, u64 ip)
{
	static const u8 by_mode[PERF_RECORD_MISC_CPUMODE_MASK + 1] = {
		[PERF_RECORD_MISC_KERNEL] = LIBPEBS_IS_KERNEL,
		[PERF_RECORD_MISC_HYPERVISOR ... PERF_RECORD_MISC_CPUMODE_MASK] = LIBPEBS_IS_GUEST,
	};
	u8 cpumode = misc & PERF_RECORD_MISC_CPUMODE_MASK;

	return (likely(cpumode) ? by_mode[cpumode] : has_if(ip >> 63, LIBPEBS_IS_KERNEL)) |
	       has_if(misc & PERF_RECORD_MISC_EXACT_IP, LIBPEBS_IS_EXACT);
}

/* The splitter has checked that the words with fixed places are there. */
static __always_inline void decode_head(struct sample *sample, struct libpebs_record *record,
					bool swap)
{
	const struct event *event = sample->rec->event;
	const struct sample_layout *at = &event->sample;
	const u8 *p = sample->rec->data;

	*record = event->blank;
	if (at->ip)
		record->ip = load64(p + at->ip, swap);
	if (at->tid) {
		record->pid = load32(p + at->tid, swap);
		record->tid = load32(p + at->tid + 4, swap);
	}
	if (at->time)
		record->time = load64(p + at->time, swap);
	if (at->addr)
		record->addr = load64(p + at->addr, swap);
	if (at->cpu)
		record->cpu = load32(p + at->cpu, swap);
	if (at->period)
		record->period = load64(p + at->period, swap);
	/* These two are right unless there are lists before them. */
	sample->weight = load64(p + at->weight, swap);
	sample->data_src = load64(p + at->data_src, swap);
}

/* Sets every member of @record but the level.  Returns false if a length leads outside. */
bool sample_parse(struct sample *sample, struct libpebs_record *record,
		  const struct perf_record *rec, bool swap)
{
	const struct sample_layout *at = &rec->event->sample;
	u64 type = rec->event->attr.sample_type;

	sample->rec = rec;
	sample->swap = swap;
	if (likely(!swap))
		decode_head(sample, record, false);
	else
		decode_head(sample, record, true);
	if (!at->simple) {
		if (!parse_rest(sample))
			return false;
		record->phys_addr = type & PERF_SAMPLE_PHYS_ADDR ? sample->phys_addr : 0;
		record->has |= has_if(record->phys_addr, LIBPEBS_HAS_PHYS_ADDR);
	}
	if (at->data_src)
		record->data_src = sample->data_src;
	if (at->weight)
		decode_weight(record, sample->weight, type & PERF_SAMPLE_WEIGHT_STRUCT);
	record->flags = flags_of(rec->misc, record->ip);
	record->has |= has_if(record->addr, LIBPEBS_HAS_ADDR) |
		       has_if(record->data_src, LIBPEBS_HAS_DATA_SRC);
	return true;
}
