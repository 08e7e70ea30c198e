/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The exclusive back end, which keeps the kernel's driver off the PMU and
 * programs the counters itself. Its files, each calling only those before it:
 * map.c, counter.c, cpu.c, schedule.c, nmi.c, reserve.c, backend.c.
 */
#ifndef PEBS_EXCLUSIVE_H
#define PEBS_EXCLUSIVE_H

#include "../backend.h"
#include "../drain/drain.h"
#include "../pmi.h"

/**
 * enum pebs_hw_state - who has a CPU's registers
 * @PEBS_HW_RETURNED:	the kernel's driver; they are as we found them
 * @PEBS_HW_COLD:	we do, but those that all counters share need writing
 *			again, as others may have while none of ours ran
 * @PEBS_HW_READY:	we do
 */
enum pebs_hw_state {
	PEBS_HW_RETURNED,
	PEBS_HW_COLD,
	PEBS_HW_READY,
};

/**
 * enum pebs_nmi_state - what the first NMI handler tells the last
 * @PEBS_NMI_IDLE:	it did nothing
 * @PEBS_NMI_STOPPED:	it stopped the counters
 * @PEBS_NMI_CLAIMED:	and the NMI was our PMI
 */
enum pebs_nmi_state {
	PEBS_NMI_IDLE,
	PEBS_NMI_STOPPED,
	PEBS_NMI_CLAIMED,
};

/**
 * struct pebs_hw_counter - a counter that has been assigned
 * @base:	its event, which is NULL for the auxiliary one
 * @value:	what the counter last held, sign-extended
 */
struct pebs_hw_counter {
	struct pebs_counter	base;
	s64			value;
};

/* The kernel's driver keeps copies of some of these, and writes only changes. */
struct pebs_saved {
	u64	global_ctrl;
	u64	fixed_ctrl;
	u64	data_cfg;
	u64	ds_area;
	u64	selects[PEBS_MAX_GP];
	u32	lvtpc;
	/* Not all cores have these, so each is saved when an event first needs it. */
	u32	nr_extra;
	struct {
		u32	msr;
		u64	value;
	} extra[4];
};

/**
 * struct pebs_mapping - a CPU's buffer, in the entry area's page table
 * @pages:	the buffer, between guard pages
 * @base:	its address in the entry area, which is all that the CPU is told
 * @area:	the DS area there
 * @idle_ptes:	what the page table held before
 * @mapped:	how many of those have been replaced
 */
struct pebs_mapping {
	u8		*pages;
	unsigned long	base;
	void		*area;
	pte_t		idle_ptes[PEBS_BUFFER_BYTES / PAGE_SIZE];
	unsigned int	mapped;
};

/**
 * struct pebs_cpu - one CPU
 * @busy:	someone is between pebs_cpu_enter() and pebs_cpu_leave()
 * @changing:	the buffer has been drained and the set of events has changed
 * @lingering:	a counter has been halted, and its interrupt may still come
 * @drain_due:	an NMI found @busy set and left the drain to its holder
 * @holds:	enum pebs_hold
 * @hw:		who has the registers; unless they are returned, @saved is valid
 * @nmi:	how far the NMI in progress has got
 * @nmi_start:	the TSC when it began
 * @started:	counters that are meant to count
 * @running:	counters that are programmed to
 * @global_ctrl: what that register is meant to hold
 * @fixed_ctrl:	likewise
 * @groups:	likewise, for PEBS_DATA_CFG
 * @paused:	the PMU while the perf core has it disabled, or else NULL
 * @full_context: where a flexible group has found no counter, since pmu_enable()
 * @drain:	its @enabled is PEBS_ENABLE, but for @holds
 * @pmi:	recent interrupts
 * @schedule:	which counters are taken
 * @counters:	by whom
 * @saved:	the registers as they were found
 * @mapping:	the buffer; reserve.c sets it up while no event exists
 *
 * Only the CPU itself touches this, with interrupts off and @busy set.
 */
struct pebs_cpu {
	bool			busy;
	bool			changing;
	bool			lingering;
	bool			drain_due;
	u8			holds;
	enum pebs_hw_state	hw;
	enum pebs_nmi_state	nmi;
	u64			nmi_start;
	u64			started;
	u64			running;
	u64			global_ctrl;
	u64			fixed_ctrl;
	u32			groups;
	struct pmu		*paused;
	struct perf_event_context *full_context;
	struct pebs_drain	drain;
	struct pebs_pmi		pmi;
	struct pebs_schedule	schedule;
	struct pebs_hw_counter	counters[PEBS_FIXED_BASE + PEBS_MAX_FIXED];
	struct pebs_saved	saved;
	struct pebs_mapping	mapping;
};

/* map.c */
int pebs_map(struct pebs_mapping *mapping, unsigned int cpu);
void pebs_unmap(struct pebs_mapping *mapping);
void pebs_map_flush(const struct pebs_mapping *mapping);

/* counter.c */
void pebs_counters_set_enable(struct pebs_cpu *cpu, u64 bits);
u64 pebs_counter_enable_bits(const struct pebs_cpu *cpu, unsigned int slot);
void pebs_counter_run(struct pebs_cpu *cpu, unsigned int slot);
void pebs_counter_halt(struct pebs_cpu *cpu, unsigned int slot);
void pebs_counter_set_period(struct pebs_cpu *cpu, unsigned int slot);
bool pebs_counters_overflowed(struct pebs_drain *drain);
void pebs_counters_update(struct pebs_drain *drain, u32 judged, bool overrun);
void pebs_counters_clear(struct pebs_cpu *cpu);

/* cpu.c */
extern struct pebs_cpu __percpu *pebs_cpus;
extern const struct pebs_drain_ops pebs_cpu_drain_ops;
bool pebs_cpu_enter(struct pebs_cpu *cpu);
void pebs_cpu_leave(struct pebs_cpu *cpu);
void pebs_cpu_drain(struct pebs_cpu *cpu);
void pebs_cpu_drain_nmi(struct pebs_cpu *cpu, struct pt_regs *regs);
void pebs_cpu_begin_change(struct pebs_cpu *cpu);
void pebs_cpu_halt_stopped(struct pebs_cpu *cpu);
void pebs_cpu_arm_timer(struct pebs_cpu *cpu);
void pebs_cpu_return(struct pebs_cpu *cpu);
void pebs_cpu_guest_enter(void);
void pebs_cpu_guest_exit(void);

static inline struct pebs_cpu *pebs_this_cpu(void)
{
	return this_cpu_ptr(pebs_cpus);
}

static inline struct pebs_cpu *pebs_cpu_of(struct pebs_drain *drain)
{
	return container_of(drain, struct pebs_cpu, drain);
}

#define PEBS_STATUS_THRESHOLD	BIT_ULL(62)

/*
 * Overflow bits are left alone: on a PEBS counter one means that a record is
 * still to come, and the other bits are not ours.
 */
static inline void pebs_ack_threshold(void)
{
	wrmsrq(MSR_CORE_PERF_GLOBAL_OVF_CTRL, PEBS_STATUS_THRESHOLD);
}

/* schedule.c */
int pebs_schedule_event(struct pebs_cpu *cpu, struct perf_event *event);
void pebs_unschedule_event(struct pebs_cpu *cpu, struct perf_event *event);

/* nmi.c */
int pebs_nmi_init(void);
void pebs_nmi_exit(void);

/* reserve.c */
int pebs_reserve(struct pebs_event *pe);
void pebs_release(struct pebs_event *pe);

#endif /* PEBS_EXCLUSIVE_H */
