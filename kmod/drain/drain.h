/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The drain: from the records in a CPU's buffer to samples, counts and
 * statistics. Both back ends use it, with interrupts off, and see to it that no
 * two callers are at work on one CPU's drain at once.
 */
#ifndef PEBS_DRAIN_H
#define PEBS_DRAIN_H

#include <linux/irq_work.h>

#include "../buffer.h"
#include "../event.h"
#include "../machine.h"
#include "../stats.h"
#include "../../lib/assign.h"

/* A perf record is under 64 KiB; this leaves room for its other fields. */
#define PEBS_BULK_MAX		(SZ_64K - SZ_2K)

struct pebs_drain;
struct pebs_output;

/**
 * struct pebs_counter - an event on a counter
 * @event:	the event
 * @enc:	its encoding on this CPU
 * @period:	what the hardware reloads the counter with
 * @reloads:	records found since the count was last brought up to date
 * @drained:	how many there were at that time
 *
 * A sampling counter always reloads itself. It counts up from minus the period,
 * and each record takes it back there.
 */
struct pebs_counter {
	struct perf_event		*event;
	const struct pebs_encoding	*enc;
	u64				period;
	u32				reloads;
	u32				drained;
};

/**
 * struct pebs_drain_ops - what the drain needs from the owner of the counters
 * @update:	bring all counts up to date, through pebs_counter_account(). The
 *		records below @judged are in the counters' @reloads; with
 *		@overrun, the buffer may have refused others.
 * @overflowed:	whether any sampling counter stands past zero
 * @set_period:	the event on this counter may want another period
 * @tick:	the timer has fired; call pebs_timer_renew() to keep it going
 * @kick:	pebs_timer_kick() was called. This is a hard interrupt, not an NMI.
 */
struct pebs_drain_ops {
	void	(*update)(struct pebs_drain *drain, u32 judged, bool overrun);
	bool	(*overflowed)(struct pebs_drain *drain);
	void	(*set_period)(struct pebs_drain *drain, unsigned int slot);
	void	(*tick)(struct pebs_drain *drain);
	void	(*kick)(struct pebs_drain *drain);
};

/**
 * struct pebs_budget - a leaky bucket of TSC cycles
 * @debt:	cycles spent and not yet earned
 * @burst:	the debt at which the CPU is throttled
 * @nmi_cost:	what entering and leaving an NMI is taken to cost
 * @stamp:	when cycles were last earned
 * @timer_due:	when the timer should have fired
 * @starved:	interrupts since then
 * @rest_until:	the earliest end of throttling, after too many of those
 * @throttled:	the counters are to count, but write no records
 */
struct pebs_budget {
	u64	debt;
	u64	burst;
	u64	nmi_cost;
	u64	stamp;
	u64	timer_due;
	u32	starved;
	u64	rest_until;
	bool	throttled;
};

/**
 * struct pebs_timer - bounds the wait in the buffer, and ends throttling
 * @hrtimer:	the timer
 * @interval:	in nanoseconds; 0 if it is not armed
 * @kick:	gets from an NMI to where more can be done
 */
struct pebs_timer {
	struct hrtimer	hrtimer;
	u64		interval;
	struct irq_work	kick;
};

/**
 * struct pebs_signal - the signal that a CPU is about to send
 * @work:	sends it
 * @task:	to this task, which we hold; NULL if there is no signal
 * @info:	the signal
 */
struct pebs_signal {
	struct irq_work		work;
	struct task_struct	*task;
	kernel_siginfo_t	info;
};

/**
 * struct pebs_drain - one CPU's drain
 * @ops:	the back end
 * @cpu:	the CPU's number
 * @shared:	the kernel's driver reads the buffer too
 * @stop_due:	an event has been marked as stopped, and its counter still runs
 * @enabled:	the counters that write records, whoever has them, as in
 *		IA32_PEBS_ENABLE. The back end sets this.
 * @ours:	those of them that are ours
 * @sampling:	of those, the ones that have an event; see pebs_drain_attach()
 * @bulk:	of those, the ones in bulk mode
 * @freq:	the ones in frequency mode
 * @reading:	the ones whose samples carry counts
 * @tsc:	the TSC at the last drain that needed it
 * @iregs:	the frame of the NMI that is draining, or NULL
 * @stats:	the CPU's statistics
 * @out:	working memory; see pebs_drain_alloc()
 * @buffer:	the buffer; the back end sets it up
 * @caps:	what the CPU can do; likewise
 * @budget:	what interrupts and drains have cost
 * @timer:	the CPU's timer
 * @counters:	what is on each of the @sampling counters
 * @signal:	for attr.sigtrap
 */
struct pebs_drain {
	const struct pebs_drain_ops	*ops;
	unsigned int			cpu;
	bool				shared;
	bool				stop_due;
	u64				enabled;
	u64				ours;
	u64				sampling;
	u64				bulk;
	u64				freq;
	u64				reading;
	u64				tsc;
	struct pt_regs			*iregs;
	struct pebs_stats		*stats;
	struct pebs_output		*out;
	struct pebs_buffer		buffer;
	struct pebs_caps		caps;
	struct pebs_budget		budget;
	struct pebs_timer		timer;
	struct pebs_counter		*counters[PEBS_NR_SLOTS];
	struct pebs_signal		signal;
};

/* The records of the counter at @slot are for this sampling event. */
static inline void pebs_drain_attach(struct pebs_drain *drain, unsigned int slot,
				     struct pebs_counter *counter)
{
	const struct perf_event *event = counter->event;

	drain->counters[slot] = counter;
	drain->ours |= BIT_ULL(slot);
	drain->sampling |= BIT_ULL(slot);
	if (pebs_event_of(event)->bulk)
		drain->bulk |= BIT_ULL(slot);
	if (event->attr.freq)
		drain->freq |= BIT_ULL(slot);
	if (event->attr.sample_type & PERF_SAMPLE_READ)
		drain->reading |= BIT_ULL(slot);
}

static inline void pebs_drain_detach(struct pebs_drain *drain, u64 counters)
{
	drain->ours &= ~counters;
	drain->sampling &= ~counters;
	drain->bulk &= ~counters;
	drain->freq &= ~counters;
	drain->reading &= ~counters;
}

/* Safe in any context. The event gets no more samples from this moment. */
static inline void pebs_drain_stop_event(struct pebs_drain *drain, struct perf_event *event)
{
	event->hw.state |= PERF_HES_STOPPED | PERF_HES_UPTODATE;
	barrier();
	WRITE_ONCE(drain->stop_due, true);
}

/* drain.c */
void pebs_drain_init(struct pebs_drain *drain, unsigned int cpu,
		     const struct pebs_drain_ops *ops);
int pebs_drain_alloc(struct pebs_drain *drain);
void pebs_drain_free(struct pebs_drain *drain);
void pebs_drain(struct pebs_drain *drain, struct pt_regs *iregs);
void pebs_drain_discard(struct pebs_drain *drain);

/* account.c */
s64 pebs_drain_hide(struct pebs_drain *drain);
s64 pebs_drain_hide_unseen(struct pebs_drain *drain);
void pebs_drain_show(struct pebs_drain *drain, s64 index);
void pebs_account_taken(struct pebs_drain *drain, struct perf_event *event, u64 nr);

/* batch.c */
u32 pebs_event_batch(const struct pebs_drain *drain, const struct perf_event *event);

/* count.c */
bool pebs_counter_account(struct pebs_drain *drain, struct pebs_counter *counter,
			  unsigned int slot, s64 moved, u32 judged);
bool pebs_counter_is_off_period(const struct pebs_counter *counter);
s64 pebs_counter_load_period(struct pebs_counter *counter, s64 left);
s64 pebs_counter_catch_up(struct pebs_drain *drain, struct pebs_counter *counter, s64 value,
			  bool throttled);

/* rate.c */
int pebs_rate_join(struct pebs_event *pe);
void pebs_rate_leave(struct pebs_event *pe);

/* budget.c */
void pebs_budget_init(struct pebs_budget *budget);
void pebs_budget_charge_nmi(struct pebs_drain *drain, u64 start);
bool pebs_budget_exceeded(struct pebs_budget *budget);
void pebs_budget_set_throttled(struct pebs_drain *drain, bool throttled);

/* The cheap test, for the end of each drain. Safe in an NMI. */
static inline bool pebs_budget_must_throttle(struct pebs_drain *drain)
{
	struct pebs_budget *budget = &drain->budget;

	return unlikely(budget->debt > budget->burst) && !budget->throttled &&
	       pebs_budget_exceeded(budget) && drain->sampling;
}

/* timer.c */
void pebs_timer_init(struct pebs_drain *drain);
void pebs_timer_arm(struct pebs_drain *drain);
void pebs_timer_renew(struct pebs_drain *drain);
void pebs_timer_kick(struct pebs_drain *drain);
void pebs_timer_cancel(struct pebs_drain *drain);

#endif /* PEBS_DRAIN_H */
