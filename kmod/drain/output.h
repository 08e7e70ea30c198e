/* SPDX-License-Identifier: GPL-2.0 */
/* Private to the drain: what its first pass leaves for the second. */
#ifndef PEBS_OUTPUT_H
#define PEBS_OUTPUT_H

#include "drain.h"

#define PEBS_MAX_CHAIN		1024

/**
 * struct pebs_run - sound records that are treated alike
 * @owners:	our counters that they belong to
 * @offset:	where the first is in the buffer
 * @last:	where the last is
 * @size:	their bytes
 * @nr:		their number; above 1 only if they have a single owner
 * @sparse:	others lie in between; these are the ones whose status is @owners
 * @side:	an enum pebs_side: their privilege level
 * @outcome:	an enum pebs_book, the best that any owner has made of them
 * @repaired:	the verdict was PEBS_REPAIRED
 * @taken:	they are part of the sample that is being made
 */
struct pebs_run {
	u64	owners;
	u16	offset;
	u16	last;
	u16	size;
	u16	nr;
	bool	sparse;
	u8	side;
	u8	outcome;
	bool	repaired;
	bool	taken;
};

/**
 * struct pebs_foreign - a record that the kernel's driver is to get
 * @offset:	where it is in the buffer
 * @size:	its size
 * @collision:	its status is to go on naming our counters too
 */
struct pebs_foreign {
	u16	offset;
	u16	size;
	bool	collision;
};

/**
 * struct pebs_output - a CPU's working memory, too large for the stack of an NMI
 * @walk:	the first pass
 * @record:	the record that it is at
 * @walk_enable: the PEBS_ENABLE that it is set up for
 * @nr_runs:	entries in @runs
 * @nr_foreign:	entries in @foreign
 * @layout:	the layout of the records in @runs, unless they are architectural
 * @shape:	the walk's shape for that layout
 * @slot:	the counter that the following are set up for, or -1
 * @event:	its event
 * @pe:		its root, decoded
 * @totals:	its totals on this CPU
 * @unread:	those of all the events whose samples do not show any
 * @known:	fields of @data that are the same for all these samples
 * @user_cs:	the code segment of the current task in user mode
 * @relabelled:	the core would take these samples for a KVM guest's
 * @header:	the raw header; its clock pair serves all samples
 * @raw:	the raw payload: @header, then @frags
 * @frags:	records, the bitmap of repairs, physical addresses
 * @regs:	the registers of the sample
 * @data:	the sample
 * @copies:	the layouts of architectural records in @records
 * @runs:	our records
 * @foreign:	the others
 * @records:	a sample's records, if they have to be copied together
 * @repaired:	its bitmap of repairs
 * @phys:	its physical addresses
 * @chain:	its call chain
 * @branch_stack: its struct perf_branch_stack
 * @lbr:	the LBR's registers, where records have no branches
 */
struct pebs_output {
	struct pebs_walk	walk;
	struct pebs_record	record;
	u64			walk_enable;
	unsigned int		nr_runs;
	unsigned int		nr_foreign;
	struct pebs_layout	layout;
	u64			shape;
	int			slot;
	struct perf_event	*event;
	struct pebs_event	*pe;
	struct pebs_raw_totals	*totals;
	struct pebs_raw_totals	unread;
	u64			known;
	unsigned long		user_cs;
	bool			relabelled;
	struct pebs_raw_header	header;
	struct perf_raw_record	raw;
	struct perf_raw_frag	frags[3];
	struct x86_perf_regs	regs;
	struct perf_sample_data	data;
	struct pebs_arch_cache	copies;
	struct pebs_run		runs[PEBS_MAX_RECORDS];
	struct pebs_foreign	foreign[PEBS_MAX_RECORDS];
	u64			records[PEBS_BULK_MAX / sizeof(u64)];
	u64			repaired[PEBS_MAX_RECORDS / 64];
	u64			phys[PEBS_MAX_RECORDS];
	u64			chain[1 + PEBS_MAX_CHAIN];
	u64			branch_stack[2 + 3 * PEBS_MAX_BRANCHES];
	struct pebs_branch	lbr[PEBS_MAX_BRANCHES];
};

/* Return: the layout of a record in a run, valid until the next call. */
static __always_inline const struct pebs_layout *
pebs_output_layout(struct pebs_drain *drain, u32 offset)
{
	struct pebs_buffer *buffer = &drain->buffer;

	if (likely(!buffer->arch))
		return &drain->out->layout;
	/* The first pass found it sound, so this fails only if it was overwritten. */
	return pebs_arch_lookup(&drain->out->walk.cache, buffer->data + offset,
				buffer->limit - offset) ?: &drain->out->layout;
}

/* The same for an architectural record, and quicker, but its retire latency may be another's. */
static __always_inline const struct pebs_layout *
pebs_output_shape(struct pebs_drain *drain, u32 offset)
{
	return pebs_arch_cached(&drain->out->walk.cache, drain->buffer.data + offset,
				drain->buffer.limit - offset) ?: pebs_output_layout(drain, offset);
}

/* Return: where this CPU keeps the event's totals. */
static inline struct pebs_raw_totals *pebs_event_totals(struct pebs_drain *drain,
							const struct perf_event *event)
{
	if (!pebs_has_totals(event))
		return &drain->out->unread;
	return &pebs_event_of(event)->totals[event->cpu < 0 ? drain->cpu : 0];
}

/* A user instruction with a kernel data address. Such a run is a single record. */
static inline bool pebs_must_scrub(const struct pebs_output *out, const struct pebs_run *run)
{
	return run->side == PEBS_SIDE_KERNEL_DATA && out->event->attr.exclude_kernel;
}

/* Whether this is the NMI that came straight after the records in hand. */
static inline bool pebs_record_is_fresh(const struct pebs_drain *drain)
{
	return drain->iregs && drain->stats->batch == 1;
}

/* mixed.c */
bool pebs_accept_mixed(struct pebs_drain *drain, const struct pebs_record *record);

/* deliver.c */
void pebs_deliver(struct pebs_drain *drain);

/* raw.c */
void pebs_raw_begin(struct pebs_drain *drain);
void pebs_raw_attach(struct pebs_drain *drain, const struct pebs_run *first,
		     const struct pebs_run *last);

/* phys.c */
void pebs_find_phys(struct pebs_drain *drain, const struct pebs_run *run,
		    const struct pebs_run *last);

/* callchain.c */
void pebs_callchain_attach(struct pebs_drain *drain, enum pebs_side side);

/* branch.c */
void pebs_branches_attach(struct pebs_drain *drain, const u8 *record,
			  const struct pebs_layout *layout);
void pebs_branches_scrub(const struct perf_event *event, struct pebs_branch *branch, u32 nr);

/* program.c */
bool pebs_program_passes(struct pebs_drain *drain, const struct pebs_run *run);

/* signal.c */
void pebs_signal_init(struct pebs_signal *signal);
void pebs_signal_queue(struct pebs_drain *drain);

/* batch.c */
u32 pebs_bulk_room(const struct pebs_event *pe);

/* count.c */
void pebs_counter_follow_freq(struct pebs_drain *drain, unsigned int slot);

/* rate.c */
u64 pebs_rate_stretch(const struct pebs_rate *rate, u64 period);
void pebs_rate_charge(struct pebs_drain *drain, u32 nr);

/* account.c */
void pebs_account_reject(struct pebs_drain *drain, const struct pebs_record *record);
void pebs_account_unwanted(struct pebs_drain *drain, const struct pebs_record *record);
void pebs_account_gap(struct pebs_drain *drain, enum pebs_gap cause);
void pebs_account_skipped(struct pebs_drain *drain, struct perf_event *event, u64 nr);

#endif /* PEBS_OUTPUT_H */
