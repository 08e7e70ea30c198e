/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the parts of the driver share. Documentation/internals.rst says who owns
 * which state and what may interrupt what.
 */
#ifndef PEBS_KMOD_H
#define PEBS_KMOD_H

#include <linux/irq_work.h>
#include <linux/percpu.h>

#include "compat.h"
#include "../lib/assign.h"
#include "../lib/events.h"
#include "../lib/walk.h"

/* The event terms: which of config, config1 and config2 has each, and where. */
#define PEBS_TERM(word, low, high)	((word) << 16 | (low) << 8 | (high))
#define PEBS_TERM_WORD(term)		((term) >> 16)
#define PEBS_TERM_LOW(term)		((term) >> 8 & 0xff)
#define PEBS_TERM_HIGH(term)		((term) & 0xff)

#define PEBS_BITS_EVENT		PEBS_TERM(0, 0, 7)
#define PEBS_BITS_UMASK		PEBS_TERM(0, 8, 15)
#define PEBS_BITS_EDGE		PEBS_TERM(0, 18, 18)
#define PEBS_BITS_INV		PEBS_TERM(0, 23, 23)
#define PEBS_BITS_CMASK		PEBS_TERM(0, 24, 31)
#define PEBS_BITS_GENERIC	PEBS_TERM(0, 56, 63)
#define PEBS_BITS_LDLAT		PEBS_TERM(1, 0, 15)
#define PEBS_BITS_FRONTEND	PEBS_TERM(1, 0, 23)
#define PEBS_BITS_BATCH		PEBS_TERM(2, 0, 15)
#define PEBS_BITS_BULK		PEBS_TERM(2, 16, 16)
#define PEBS_BITS_COMPACT	PEBS_TERM(2, 17, 17)

#define PEBS_MAX_PRECISE	3

/* The size of the entry area's slot for a PEBS buffer. */
#define PEBS_BUFFER_BYTES	SZ_64K
#define PEBS_MAX_RECORDS	(PEBS_BUFFER_BYTES / PEBS_MIN_RECORD_SIZE)

/* A perf record is under 64 KiB; this leaves room for its other fields. */
#define PEBS_BULK_MAX		(SZ_64K - SZ_2K)
/* More than a record with every group that is known. */
#define PEBS_RECORD_MAX		1536

#define pebs_for_each_slot(slot, rest, mask)				\
	for (u64 rest = (mask); rest && ((slot) = __ffs64(rest), true);	\
	     rest &= rest - 1)

/*
 * A CPU's books. What became of a sound record is one of the first five; with
 * several owners, it is the first in this order that holds for any of them.
 */
enum pebs_book {
	PEBS_DELIVERED,
	PEBS_DROPPED_RING,
	PEBS_DROPPED_STOPPED,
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

/* Reasons, other than the perf core's, to keep a CPU's counters off. */
enum pebs_hold {
	PEBS_HOLD_OFFLINE	= BIT(0),
	PEBS_HOLD_SUSPEND	= BIT(1),
	PEBS_HOLD_SHUTDOWN	= BIT(2),
	PEBS_HOLD_GUEST		= BIT(3),
};

/**
 * struct pebs_event - a root event decoded; its children share it
 * @root:	the event that the user opened
 * @group_node:	in the table by which groups are checked
 * @enc:	its encoding for each kind of core
 * @source:	likewise, how to read its memory words
 * @groups:	the adaptive groups that it needs
 * @batch:	the most records per interrupt that it allows
 * @bulk_bytes:	the most bytes of records to try in one bulk sample
 * @bulk:	the term of that name
 * @compact:	likewise
 * @totals:	one for each CPU, or just one if the event is bound to a CPU
 *
 * Constant once the event is open, except for @bulk_bytes, which is a hint, and
 * @totals, where each CPU writes only its own.
 */
struct pebs_event {
	struct perf_event	*root;
	struct hlist_node	group_node;
	struct pebs_encoding	enc[PEBS_NR_KINDS];
	struct pebs_source	source[PEBS_NR_KINDS];
	u32			groups;
	u32			batch;
	u32			bulk_bytes;
	bool			bulk;
	bool			compact;
	struct pebs_raw_totals	totals[];
};

/**
 * struct pebs_counter - the occupant of a counter
 * @event:	NULL for the auxiliary event, which is the driver's own
 * @enc:	its encoding on this CPU
 * @value:	what the counter last held, sign-extended
 * @period:	what the hardware reloads it with
 * @reloads:	records found since @value was read
 * @drained:	how many there were when it was read
 */
struct pebs_counter {
	struct perf_event		*event;
	const struct pebs_encoding	*enc;
	s64				value;
	u64				period;
	u32				reloads;
	u32				drained;
};

/**
 * struct pebs_run - consecutive sound records that are treated alike
 * @owners:	the counters that they belong to
 * @offset:	where the first is in the buffer
 * @nr:		their number; above 1 only if they have a single owner
 * @side:	an enum pebs_side
 * @fate:	an enum pebs_book, the best that any owner has made of them
 * @repaired:	the verdict was PEBS_REPAIRED
 * @taken:	they are part of the sample that is being made
 */
struct pebs_run {
	u64	owners;
	u16	offset;
	u16	nr;
	u8	side;
	u8	fate;
	bool	repaired;
	bool	taken;
};

#define PEBS_MAX_CHAIN		1024

/* A CPU's working memory, too large for the stack of an NMI. */
struct pebs_scratch {
	struct pebs_run	runs[PEBS_MAX_RECORDS];
	u64		records[PEBS_BULK_MAX / sizeof(u64)];
	u64		repaired[PEBS_MAX_RECORDS / 64];
	u64		chain[1 + PEBS_MAX_CHAIN];
};

/**
 * struct pebs_output - the making of samples during a drain
 * @iregs:	the frame of the NMI, or NULL in any other drain
 * @layout:	the layout of all the records in hand
 * @slot:	the counter that the following are set up for, or -1
 * @event:	its event
 * @pe:		its root, decoded
 * @totals:	its totals on this CPU
 * @known:	fields of @data that are the same for all these samples
 * @user_cs:	the code segment of the current task in user mode
 * @header:	the raw header; its clock pair serves all samples
 * @raw:	the raw payload: @header, then @frags
 * @frags:	records, and the bitmap of repairs
 * @regs:	the registers of the sample
 * @data:	the sample
 */
struct pebs_output {
	struct pt_regs		*iregs;
	struct pebs_layout	layout;
	int			slot;
	struct perf_event	*event;
	struct pebs_event	*pe;
	struct pebs_raw_totals	*totals;
	u64			known;
	unsigned long		user_cs;
	struct pebs_raw_header	header;
	struct perf_raw_record	raw;
	struct perf_raw_frag	frags[2];
	struct x86_perf_regs	regs;
	struct perf_sample_data	data;
};

/**
 * struct pebs_ds - a CPU's debug store; exists while the counters are claimed
 * @area:	the management area, in the entry area
 * @base:	the buffer's address there, which is all that the CPU is told
 * @buffer:	the same pages, between guard pages
 * @scratch:	working memory
 * @idle_ptes:	what the entry area's page table held before
 * @mapped:	how many of those have been replaced
 * @stride:	the size of the records that the CPU has been asked for
 * @ip_offset:	where the eventing IP is in such a record
 * @limit:	the buffer's size in whole records of that size
 * @soiled:	how far the buffer may hold anything but zeroes
 * @drained:	the TSC at the last drain
 */
struct pebs_ds {
	struct pebs_ds_area	*area;
	unsigned long		base;
	u8			*buffer;
	struct pebs_scratch	*scratch;
	pte_t			idle_ptes[PEBS_BUFFER_BYTES / PAGE_SIZE];
	unsigned int		mapped;
	u32			stride;
	u32			ip_offset;
	u32			limit;
	u32			soiled;
	u64			drained;
};

/**
 * struct pebs_budget - a leaky bucket of TSC cycles
 * @debt:	cycles spent and not yet earned
 * @burst:	the debt at which the CPU is throttled
 * @stamp:	when cycles were last earned
 * @timer_due:	when the timer should have fired
 * @starved:	interrupts since then
 * @rest_until:	the earliest end of throttling, after too many of those
 * @throttled:	the counters count, but write no records
 */
struct pebs_budget {
	u64	debt;
	u64	burst;
	u64	stamp;
	u64	timer_due;
	u32	starved;
	u64	rest_until;
	bool	throttled;
};

/* The kernel's driver keeps copies of some of these, and writes only changes. */
struct pebs_saved {
	u64	global_ctrl;
	u64	fixed_ctrl;
	u64	data_cfg;
	u64	ds_area;
	u64	selects[PEBS_MAX_GP];
	u64	extra[2];	/* from PEBS_MSR_LDLAT; not all cores have them, */
	u32	extra_used;	/* so each is saved when an event first needs it */
	u32	lvtpc;
};

/**
 * struct pebs_cpu - the driver's state for one CPU
 * @busy:	someone is between pebs_enter() and pebs_leave()
 * @dirty:	the buffer has been drained and the set of events has changed
 * @live:	the hardware has been taken over, and @saved is valid
 * @cold:	the registers that all counters share need writing again
 * @lingering:	a counter has been halted, and its interrupt may still come
 * @drain_due:	an NMI found @busy set and left the drain to its holder
 * @eager:	a sampling event needs its count at every drain
 * @nmi_seen:	the first NMI handler stopped the counters
 * @nmi_ours:	and it claimed the NMI
 * @paused:	the perf core has disabled the PMU
 * @holds:	enum pebs_hold
 * @id:		the CPU's number
 * @nmi_start:	the TSC when the first NMI handler began
 * @nmi_ip:	what the last NMI that it claimed had interrupted
 * @straggler_until: up to this time, in jiffies, an unexplained NMI is ours
 * @started:	counters that are meant to count
 * @running:	counters that are programmed to
 * @sampling:	those of them that have a sampling event
 * @bulk:	those of them in bulk mode
 * @stopping:	counters that were told to stop while @busy was set
 * @global_ctrl: what that register is meant to hold
 * @pebs_enable: likewise, but for @holds
 * @fixed_ctrl:	likewise
 * @groups:	likewise, for PEBS_DATA_CFG
 * @batch:	records per interrupt, now or when the CPU last sampled
 * @caps:	what the CPU can do; no counters if it cannot be used
 * @seating:	which counters are taken
 * @counters:	by whom
 * @ds:		the debug store
 * @walk:	the walk of the drain in progress
 * @walk_enable: the PEBS_ENABLE that it is set up for
 * @out:	the samples of that drain
 * @budget:	what interrupts and drains have cost
 * @timer:	bounds the wait in the buffer, and ends throttling
 * @timer_ns:	its interval; 0 if it is not armed
 * @kick:	gets from an NMI to where the timer can be started
 * @saved:	the registers as they were found
 * @books:	indexed by enum pebs_book; anyone may read them
 *
 * Only the CPU itself touches this, with interrupts off and @busy set.
 */
struct pebs_cpu {
	bool			busy;
	bool			dirty;
	bool			live;
	bool			cold;
	bool			lingering;
	bool			drain_due;
	bool			eager;
	bool			nmi_seen;
	bool			nmi_ours;
	bool			paused;
	u8			holds;
	unsigned int		id;
	u64			nmi_start;
	unsigned long		nmi_ip;
	u64			straggler_until;
	u64			started;
	u64			running;
	u64			sampling;
	u64			bulk;
	unsigned long		stopping;
	u64			global_ctrl;
	u64			pebs_enable;
	u64			fixed_ctrl;
	u32			groups;
	u32			batch;
	struct pebs_caps	caps;
	struct pebs_schedule	seating;
	struct pebs_counter	counters[PEBS_NR_SLOTS];
	struct pebs_ds		ds;
	struct pebs_walk	walk;
	u64			walk_enable;
	struct pebs_output	out;
	struct pebs_budget	budget;
	struct hrtimer		timer;
	u64			timer_ns;
	struct irq_work		kick;
	struct pebs_saved	saved;
	u64			books[PEBS_NR_BOOKS];
};

/**
 * struct pebs_machine - what holds for all CPUs
 * @caps:	of the CPU that loaded the module
 * @counters:	of each kind of core; 0 until one of the kind has been online
 * @samplers:	likewise
 * @max_period:	the longest period that every counter can be given
 */
struct pebs_machine {
	struct pebs_caps	caps;
	u64			counters[PEBS_NR_KINDS];
	u64			samplers[PEBS_NR_KINDS];
	u64			max_period;
};

/* main.c */
extern struct pebs_machine pebs_machine;
extern struct pebs_cpu __percpu *pebs_cpus;
void pebs_probe_this_cpu(struct pebs_cpu *cpu);

static inline struct pebs_cpu *pebs_this_cpu(void)
{
	return this_cpu_ptr(pebs_cpus);
}

static inline struct pebs_event *pebs_event_of(const struct perf_event *event)
{
	return event->pmu_private;
}

static inline struct pebs_raw_totals *pebs_totals(struct pebs_cpu *cpu,
						  const struct perf_event *event)
{
	return &pebs_event_of(event)->totals[event->cpu < 0 ? cpu->id : 0];
}

/* pebs.c */
int pebs_pmu_init(void);
void pebs_pmu_exit(void);

/* event.c */
int pebs_event_init(struct perf_event *event);
int pebs_event_check_period(struct perf_event *event, u64 period);
int pebs_refuse(int err, const char *why);

/* claim.c */
int pebs_claim(void);
void pebs_release(void);

/* cpu.c */
bool pebs_enter_stopped(struct pebs_cpu *cpu);
bool pebs_enter(struct pebs_cpu *cpu);
void pebs_leave_stopped(struct pebs_cpu *cpu);
void pebs_leave(struct pebs_cpu *cpu);
void pebs_change(struct pebs_cpu *cpu);
void pebs_flush(struct pebs_cpu *cpu);
void pebs_set_batch(struct pebs_cpu *cpu);
void pebs_set_enable(struct pebs_cpu *cpu, u64 bits);
void pebs_guest_enter(struct pebs_cpu *cpu);
void pebs_guest_exit(struct pebs_cpu *cpu);
void pebs_detach(struct pebs_cpu *cpu);

/* counter.c */
u64 pebs_counter_enable_bits(const struct pebs_cpu *cpu, unsigned int slot);
void pebs_counter_run(struct pebs_cpu *cpu, unsigned int slot);
void pebs_counter_halt(struct pebs_cpu *cpu, unsigned int slot);
void pebs_counter_stop_later(struct pebs_cpu *cpu, struct perf_event *event);
void pebs_counters_reap(struct pebs_cpu *cpu);
bool pebs_counters_overflowed(struct pebs_cpu *cpu);
void pebs_counters_update(struct pebs_cpu *cpu, u32 judged, bool overrun);
void pebs_counter_follow_freq(struct pebs_cpu *cpu, unsigned int slot);
void pebs_counters_clear(struct pebs_cpu *cpu);

/* seat.c */
int pebs_seat(struct pebs_cpu *cpu, struct perf_event *event);
void pebs_unseat(struct pebs_cpu *cpu, struct perf_event *event);
int pebs_group_join(struct pebs_event *pe);
void pebs_group_leave(struct pebs_event *pe);

/* ds.c */
int pebs_ds_create(struct pebs_cpu *cpu);
void pebs_ds_destroy(struct pebs_cpu *cpu);
bool pebs_ds_empty(const struct pebs_cpu *cpu);
bool pebs_ds_beyond(const struct pebs_cpu *cpu, u32 offset);
void pebs_ds_set_period(struct pebs_cpu *cpu, unsigned int slot, u64 reset);
void pebs_ds_set_groups(struct pebs_cpu *cpu, u32 groups);
u32 pebs_ds_set_batch(struct pebs_cpu *cpu, u32 batch);
void pebs_drain(struct pebs_cpu *cpu, struct pt_regs *iregs);
void pebs_sweep(struct pebs_cpu *cpu);

/* map.c */
int pebs_map(struct pebs_cpu *cpu);
void pebs_unmap(struct pebs_cpu *cpu);
void pebs_flush_mappings(void);

/* deliver.c */
void pebs_deliver(struct pebs_cpu *cpu, unsigned int nr_runs);

/* sample.c */
void pebs_sample_begin(struct pebs_cpu *cpu, unsigned int slot);
void pebs_sample_fill(struct pebs_cpu *cpu, const u8 *record,
		      enum pebs_side side, u64 period);
bool pebs_sample_send(struct pebs_cpu *cpu);

/* raw.c */
void pebs_raw_begin(struct pebs_cpu *cpu);
void pebs_raw_attach(struct pebs_cpu *cpu, const struct pebs_run *first,
		     const struct pebs_run *last);

/* callchain.c */
struct perf_callchain_entry *pebs_kernel_callchain(struct pebs_cpu *cpu, u64 ip);

/* nmi.c */
int pebs_nmi_init(void);
void pebs_nmi_exit(void);
u32 pebs_lvt_read(void);
void pebs_lvt_write(u32 value);
void pebs_ack_threshold(void);
void pebs_nmi_let_go(struct pebs_cpu *cpu);

/* budget.c */
void pebs_budget_review(struct pebs_cpu *cpu);
void pebs_budget_overdrawn(struct pebs_cpu *cpu);
void pebs_budget_charge_nmi(struct pebs_cpu *cpu, u64 start);

/* timer.c */
void pebs_timer_init(struct pebs_cpu *cpu);
void pebs_timer_arm(struct pebs_cpu *cpu);
void pebs_timer_cancel(struct pebs_cpu *cpu);

/* hooks.c */
int pebs_hooks_init(void);
void pebs_hooks_exit(void);
bool pebs_guests_unguarded(void);

/* power.c */
int pebs_power_init(void);
void pebs_power_exit(void);

/* books.c */
extern const struct attribute_group pebs_books_group;
void pebs_books_init(void);
void pebs_books_add_cpu(unsigned int id);
void pebs_books_remove_cpus(void);
void pebs_book_reject(struct pebs_cpu *cpu, const struct pebs_record *record);
void pebs_book_gap(struct pebs_cpu *cpu, enum pebs_gap cause);
void pebs_book_skipped(struct pebs_cpu *cpu, struct perf_event *event, u64 nr);
void pebs_book_throttle(struct pebs_cpu *cpu);

/* sysfs.c */
extern const struct attribute_group *pebs_attr_groups[];

#endif /* PEBS_KMOD_H */
