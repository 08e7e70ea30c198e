/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Making and sending one sample, inline in deliver.c's loop. perf_event_overflow()
 * is not exported, so the part of it that applies to us is here too.
 */
#ifndef PEBS_SAMPLE_H
#define PEBS_SAMPLE_H

#include "output.h"

void pebs_sample_begin(struct pebs_drain *drain, unsigned int slot);
void pebs_sample_fill_rare(struct pebs_drain *drain, const u8 *record,
			   const struct pebs_layout *layout, enum pebs_side side);
void pebs_sample_complete(struct pebs_drain *drain, const struct pebs_run *run, bool chain);
void pebs_sample_count_down(struct pebs_drain *drain, struct perf_event *event);

/* The core takes the sample's IP and its mode from the registers. */
static __always_inline void pebs_sample_place(struct pebs_output *out, enum pebs_side side)
{
	struct pt_regs *regs = &out->regs.regs;

	regs->ip = out->data.ip;
	regs->cs = side == PEBS_SIDE_KERNEL ? __KERNEL_CS : out->user_cs;
	regs->flags |= PERF_EFLAGS_EXACT;
}

/* Make a sample of the record at @offset; raw data apart. */
static __always_inline void pebs_sample_fill(struct pebs_drain *drain, u32 offset,
					     enum pebs_side side, u64 period)
{
	const struct pebs_layout *layout = pebs_output_layout(drain, offset);
	const u8 *record = drain->buffer.data + offset;
	struct pebs_output *out = drain->out;
	const struct perf_event_attr *attr = &out->event->attr;
	struct perf_sample_data *data = &out->data;

	perf_sample_data_init(data, 0, period);
	/* With no field left for it to fill in, the core skips a long list. */
	data->sample_flags |= out->known | PEBS_FIELDS(PEBS_FIELD_ALWAYS);
	data->ip = pebs_load(record + layout->ip);

	data->addr = pebs_field(record, layout->addr);
	if (side != PEBS_SIDE_USER && attr->exclude_kernel)
		data->addr = 0;
	data->time = out->header.time;
	if (layout->tsc >= 0 && !out->pe->bulk)
		data->time = pebs_raw_time(&out->header, pebs_load(record + layout->tsc));
	if (attr->sample_type & PERF_SAMPLE_DATA_SRC)
		data->data_src.val = pebs_data_source(&out->pe->source[drain->caps.kind],
						      pebs_field(record, layout->source));

	out->regs.regs.flags = 0;
	if (attr->sample_type & PEBS_FIELDS(PEBS_FIELD_RARE))
		pebs_sample_fill_rare(drain, record, layout, side);
	pebs_sample_place(out, side);
}

/* Return: false if the sample got into no ring, and has been counted as lost. */
static __always_inline bool pebs_sample_send(struct pebs_drain *drain)
{
	struct pebs_output *out = drain->out;
	struct perf_event *event = out->event, *root = out->pe->root;
	s64 lost = atomic64_read(&root->lost_samples);

	event->pending_kill = POLL_IN;
	if (unlikely(atomic_read(&event->event_limit)))
		pebs_sample_count_down(drain, event);
	if (unlikely(event->attr.sigtrap))
		pebs_signal_queue(drain);

	out->pe->output(event, &out->data, &out->regs.regs);

	if (unlikely(root->fasync)) {
		event->pending_wakeup = 1;
		irq_work_queue(&event->pending_irq);
	}
	/* The core counts a full ring, but not a missing one. A signal needs none. */
	if (unlikely(!READ_ONCE(root->rb)) && !event->attr.sigtrap)
		atomic64_inc(&root->lost_samples);
	return atomic64_read(&root->lost_samples) == lost;
}

#endif /* PEBS_SAMPLE_H */
