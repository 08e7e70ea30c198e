// SPDX-License-Identifier: GPL-2.0
/*
 * From a record to a perf sample. perf_event_overflow() is not exported, so the
 * part of it that applies to us is here too.
 */
#include <linux/pid_namespace.h>
#include <linux/sched/task_stack.h>
#include <asm/tsc.h>

#include "pebs.h"

#define FIELDS_IDS	(PERF_SAMPLE_CPU | PERF_SAMPLE_ID | PERF_SAMPLE_IDENTIFIER | \
			 PERF_SAMPLE_STREAM_ID)
/* Filled in if wanted. With none left for it to do, the core skips a long list. */
#define FIELDS_ALWAYS	(PERF_SAMPLE_IP | PERF_SAMPLE_ADDR | PERF_SAMPLE_TIME |	\
			 PERF_SAMPLE_DATA_SRC)
#define FIELDS_RARE	(PERF_SAMPLE_WEIGHT_TYPE | PERF_SAMPLE_TRANSACTION |	\
			 PERF_SAMPLE_REGS_INTR | PERF_SAMPLE_REGS_USER |	\
			 PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER)

/* About 10 microseconds, which is ample for any clock source in hardware. */
#define CLOCK_GAP_CYCLES	32768
#define CLOCK_TRIES		3

/* No record says which mode a task's code is in, but its last entry does. */
static unsigned long pebs_user_cs(void)
{
	return task_pt_regs(current)->cs == __USER32_CS ? __USER32_CS : __USER_CS;
}

/*
 * Return: the fields that are now filled in. The core takes several times as
 * long over them, and is left with the task IDs of other namespaces only.
 */
static u64 pebs_fill_ids(struct pebs_cpu *cpu)
{
	struct perf_sample_data *data = &cpu->out.data;
	struct perf_event *root = cpu->out.pe->root;

	data->id = root->id;
	data->stream_id = cpu->out.event->id;
	data->cpu_entry.cpu = cpu->id;
	if (root->ns != &init_pid_ns)
		return FIELDS_IDS;
	data->tid_entry.pid = current->tgid;
	data->tid_entry.tid = current->pid;
	return FIELDS_IDS | PERF_SAMPLE_TID;
}

/*
 * The kernel's own conversion of the TSC is not exported, and knows one clock
 * only, so records are dated from a pair of readings. An SMI or a hypervisor
 * that comes between the two would make every record late by its length.
 */
static void pebs_read_clocks(struct pebs_raw_header *header, struct perf_event *event)
{
	unsigned int tries = CLOCK_TRIES;

	do {
		header->tsc = rdtsc_ordered();
		header->time = event->clock();
	} while (unlikely(rdtsc() - header->tsc > CLOCK_GAP_CYCLES) && --tries);
}

/* Prepare for samples of the event on this counter. */
void pebs_sample_begin(struct pebs_cpu *cpu, unsigned int slot)
{
	struct perf_event *event = cpu->counters[slot].event;
	struct pebs_output *out = &cpu->out;

	out->slot = slot;
	out->event = event;
	out->pe = pebs_event_of(event);
	out->totals = pebs_totals(cpu, event);
	out->known = pebs_fill_ids(cpu);
	out->user_cs = pebs_user_cs();
	out->header.period = cpu->counters[slot].period;
	if (!(event->attr.sample_type & (PERF_SAMPLE_TIME | PERF_SAMPLE_RAW)))
		return;

	pebs_read_clocks(&out->header, event);
	if (event->attr.sample_type & PERF_SAMPLE_RAW)
		pebs_raw_begin(cpu);
}

static void pebs_copy_regs(struct pt_regs *regs, const u8 *record,
			   const struct pebs_layout *layout)
{
	regs->flags = pebs_record_reg(record, layout, PEBS_REG_FLAGS);
	regs->ax = pebs_record_reg(record, layout, PEBS_REG_AX);
	regs->bx = pebs_record_reg(record, layout, PEBS_REG_BX);
	regs->cx = pebs_record_reg(record, layout, PEBS_REG_CX);
	regs->dx = pebs_record_reg(record, layout, PEBS_REG_DX);
	regs->si = pebs_record_reg(record, layout, PEBS_REG_SI);
	regs->di = pebs_record_reg(record, layout, PEBS_REG_DI);
	regs->bp = pebs_record_reg(record, layout, PEBS_REG_BP);
	regs->sp = pebs_record_reg(record, layout, PEBS_REG_SP);
	regs->r8 = pebs_record_reg(record, layout, PEBS_REG_R8);
	regs->r9 = pebs_record_reg(record, layout, PEBS_REG_R9);
	regs->r10 = pebs_record_reg(record, layout, PEBS_REG_R10);
	regs->r11 = pebs_record_reg(record, layout, PEBS_REG_R11);
	regs->r12 = pebs_record_reg(record, layout, PEBS_REG_R12);
	regs->r13 = pebs_record_reg(record, layout, PEBS_REG_R13);
	regs->r14 = pebs_record_reg(record, layout, PEBS_REG_R14);
	regs->r15 = pebs_record_reg(record, layout, PEBS_REG_R15);
}

/* What is labelled as user mode must come from user mode, or be zero. */
static void pebs_fill_regs(struct pebs_output *out, const u8 *record,
			   enum pebs_side side)
{
	const struct pebs_layout *layout = &out->layout;
	bool kernel = side == PEBS_SIDE_KERNEL;
	struct pt_regs *regs = &out->regs.regs;

	if (layout->regs >= 0 && side != PEBS_SIDE_ENTERING)
		pebs_copy_regs(regs, record, layout);
	else if (out->iregs && !user_mode(out->iregs) == kernel)
		*regs = *out->iregs;
	else
		memset(regs, 0, sizeof(*regs));

	/* perf gives these reserved bits a meaning; the CPU may leave them set. */
	regs->flags &= ~(PERF_EFLAGS_EXACT | PERF_EFLAGS_VM);
	regs->ss = kernel ? __KERNEL_DS : __USER_DS;
	out->regs.xmm_regs = layout->xmm < 0 ? NULL : (u64 *)(record + layout->xmm);
}

static void pebs_fill_weight(struct pebs_cpu *cpu, const u8 *record)
{
	struct pebs_output *out = &cpu->out;
	const struct pebs_source *source = &out->pe->source[cpu->caps.kind];
	const struct pebs_layout *layout = &out->layout;
	union perf_sample_weight *weight = &out->data.weight;
	struct pebs_latency latency = { 0 };

	if (!layout->fixed || pebs_access_has_latency(source->access))
		latency = pebs_latency(source->core, pebs_field(record, layout->latency));
	weight->full = latency.cache ?: pebs_tsx_cycles(pebs_field(record, layout->tsx));

	if (out->event->attr.sample_type & PERF_SAMPLE_WEIGHT_STRUCT) {
		weight->var2_w = latency.instr;
		if (cpu->caps.retire_latency)
			weight->var3_w = pebs_record_retire(record, layout);
	}
	out->data.sample_flags |= PERF_SAMPLE_WEIGHT_TYPE;
}

static noinline void pebs_fill_rare(struct pebs_cpu *cpu, const u8 *record,
				    enum pebs_side side)
{
	struct pebs_output *out = &cpu->out;
	u64 fields = out->event->attr.sample_type;
	struct perf_sample_data *data = &out->data;

	if (fields & PERF_SAMPLE_WEIGHT_TYPE)
		pebs_fill_weight(cpu, record);
	if (fields & FIELDS_RARE & ~PERF_SAMPLE_WEIGHT_TYPE)
		pebs_fill_regs(out, record, side);
	if (fields & PERF_SAMPLE_TRANSACTION) {
		data->txn = pebs_transaction(pebs_field(record, out->layout.tsx),
					     out->regs.regs.ax);
		data->sample_flags |= PERF_SAMPLE_TRANSACTION;
	}
	/* From user mode the core can follow the record's frame pointer itself. */
	if (fields & PERF_SAMPLE_CALLCHAIN && side == PEBS_SIDE_KERNEL)
		pebs_save_callchain(data, pebs_kernel_callchain(cpu, pebs_field(record,
										out->layout.ip)));
}

/* Make a sample of one record; raw data apart. */
void pebs_sample_fill(struct pebs_cpu *cpu, const u8 *record,
		      enum pebs_side side, u64 period)
{
	struct pebs_output *out = &cpu->out;
	const struct perf_event_attr *attr = &out->event->attr;
	const struct pebs_layout *layout = &out->layout;
	struct perf_sample_data *data = &out->data;
	struct pt_regs *regs = &out->regs.regs;

	perf_sample_data_init(data, 0, period);
	data->sample_flags |= out->known | FIELDS_ALWAYS;
	data->ip = pebs_load(record + layout->ip);

	data->addr = pebs_field(record, layout->addr);
	if (side != PEBS_SIDE_USER && attr->exclude_kernel)
		data->addr = 0;
	data->time = out->header.time;
	if (layout->tsc >= 0 && !out->pe->bulk)
		data->time = pebs_raw_time(&out->header, pebs_load(record + layout->tsc));
	if (attr->sample_type & PERF_SAMPLE_DATA_SRC)
		data->data_src.val = pebs_data_source(&out->pe->source[cpu->caps.kind],
						      pebs_field(record, layout->source));

	regs->flags = 0;
	if (attr->sample_type & FIELDS_RARE)
		pebs_fill_rare(cpu, record, side);
	regs->ip = data->ip;
	regs->cs = side == PEBS_SIDE_KERNEL ? __KERNEL_CS : out->user_cs;
	regs->flags |= PERF_EFLAGS_EXACT;
}

/* PERF_EVENT_IOC_REFRESH allows so many samples, and never asks the PMU. */
static noinline void pebs_count_down(struct pebs_cpu *cpu, struct perf_event *event)
{
	if (!atomic_dec_and_test(&event->event_limit))
		return;
	event->pending_kill = POLL_HUP;
	pebs_counter_stop_later(cpu, event);
	pebs_disable_later(event);
}

/* Return: false if the sample got into no ring, and has been counted as lost. */
bool pebs_sample_send(struct pebs_cpu *cpu)
{
	struct pebs_output *out = &cpu->out;
	struct perf_event *event = out->event, *root = out->pe->root;
	perf_overflow_handler_t handler = READ_ONCE(event->overflow_handler);
	s64 lost = atomic64_read(&root->lost_samples);

	event->pending_kill = POLL_IN;
	if (unlikely(atomic_read(&event->event_limit)))
		pebs_count_down(cpu, event);

	handler(event, &out->data, &out->regs.regs);

	if (unlikely(root->fasync)) {
		event->pending_wakeup = 1;
		irq_work_queue(&event->pending_irq);
	}
	/* The core counts a full ring, but not a missing one. */
	if (unlikely(!READ_ONCE(root->rb)))
		atomic64_inc(&root->lost_samples);
	return atomic64_read(&root->lost_samples) == lost;
}
