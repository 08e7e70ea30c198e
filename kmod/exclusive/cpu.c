// SPDX-License-Identifier: GPL-2.0
/*
 * One CPU's state machine, and the registers that its counters share.
 *
 * All work happens between pebs_cpu_enter(), which stops the counters, and
 * pebs_cpu_leave(), which restarts them. A change of events goes in three steps:
 * pebs_cpu_begin_change() drains the buffer while the old set is still in place;
 * counters are halted at once; and pebs_cpu_leave() programs the new set, once
 * the perf core has finished with the PMU.
 */
#include <linux/delay.h>

#include "exclusive.h"

/* How long a stopped counter is given to write its last record. */
#define QUIET_US	10

struct pebs_cpu __percpu *pebs_cpus __read_mostly;

static bool pebs_cpu_try_lock(struct pebs_cpu *cpu)
{
	if (READ_ONCE(cpu->busy))
		return false;
	WRITE_ONCE(cpu->busy, true);
	barrier();
	return true;
}

/**
 * pebs_cpu_enter() - take this CPU's state, and stop its counters
 * @cpu: this CPU; interrupts must be off
 *
 * Return: false if the caller has interrupted, or was called by, its holder.
 */
bool pebs_cpu_enter(struct pebs_cpu *cpu)
{
	if (!pebs_cpu_try_lock(cpu))
		return false;

	/*
	 * An NMI ends by writing the copy, so the copy changes first. It does not
	 * show that the counters are off: the kernel's driver may have set them all.
	 */
	if (cpu->running) {
		WRITE_ONCE(cpu->global_ctrl, 0);
		wrmsrq(MSR_CORE_PERF_GLOBAL_CTRL, 0);
	}
	return true;
}

static __always_inline void pebs_drain_entered(struct pebs_cpu *cpu, struct pt_regs *iregs)
{
	/* Once a change has begun, the counters have not run, and have new owners. */
	if (cpu->hw != PEBS_HW_RETURNED && !cpu->changing)
		pebs_drain(&cpu->drain, iregs);
}

void pebs_cpu_drain(struct pebs_cpu *cpu)
{
	pebs_drain_entered(cpu, NULL);
}

/* Past this point, whatever turns up in the buffer belongs to nobody. */
void pebs_cpu_begin_change(struct pebs_cpu *cpu)
{
	pebs_cpu_drain(cpu);
	cpu->changing = true;
}

/* Halt the counters of events that have been marked as stopped. */
void pebs_cpu_halt_stopped(struct pebs_cpu *cpu)
{
	unsigned int slot;

	if (!READ_ONCE(cpu->drain.stop_due))
		return;
	pebs_cpu_begin_change(cpu);

	WRITE_ONCE(cpu->drain.stop_due, false);
	barrier();
	pebs_for_each_slot(slot, rest, cpu->started) {
		struct perf_event *event = cpu->counters[slot].base.event;

		if (event && pebs_event_stopped(event)) {
			pebs_counter_halt(cpu, slot);
			cpu->started &= ~BIT_ULL(slot);
		}
	}
}

/*
 * Call before the LVT entry is rewritten or @lingering is cleared. An NMI that
 * is still on its way will then find nothing to show that it is ours.
 */
static void pebs_let_pmi_go(struct pebs_cpu *cpu)
{
	if (cpu->lingering && cpu->hw != PEBS_HW_RETURNED && pebs_pmi_fired())
		pebs_pmi_expect_straggler(&cpu->pmi);
}

static void pebs_set_throttled(struct pebs_cpu *cpu, bool throttled)
{
	pebs_cpu_begin_change(cpu);
	pebs_budget_set_throttled(&cpu->drain, throttled);
	if (throttled)
		pebs_counters_set_enable(cpu, 0);
}

/* End the throttling if enough has been earned. */
static void pebs_review_budget(struct pebs_cpu *cpu)
{
	if (!pebs_budget_exceeded(&cpu->drain.budget) && cpu->drain.budget.throttled)
		pebs_set_throttled(cpu, false);
}

static void pebs_save(struct pebs_cpu *cpu)
{
	struct pebs_saved *saved = &cpu->saved;
	unsigned int slot;

	pebs_for_each_slot(slot, rest, lower_32_bits(cpu->drain.caps.counters))
		rdmsrq(MSR_ARCH_PERFMON_EVENTSEL0 + slot, saved->selects[slot]);
	rdmsrq(MSR_IA32_DS_AREA, saved->ds_area);
	rdmsrq(MSR_CORE_PERF_GLOBAL_CTRL, saved->global_ctrl);
	rdmsrq(MSR_CORE_PERF_FIXED_CTR_CTRL, saved->fixed_ctrl);
	if (cpu->drain.caps.baseline)
		rdmsrq(MSR_PEBS_DATA_CFG, saved->data_cfg);
	saved->nr_extra = 0;
	saved->lvtpc = pebs_lvt_read();
}

static void pebs_restore(struct pebs_cpu *cpu)
{
	const struct pebs_saved *saved = &cpu->saved;
	unsigned int i;

	for (i = 0; i < saved->nr_extra; i++)
		wrmsrq(saved->extra[i].msr, saved->extra[i].value);
	pebs_for_each_slot(i, rest, lower_32_bits(cpu->drain.caps.counters))
		wrmsrq(MSR_ARCH_PERFMON_EVENTSEL0 + i, saved->selects[i]);
	wrmsrq(MSR_IA32_DS_AREA, saved->ds_area);
	if (cpu->drain.caps.baseline)
		wrmsrq(MSR_PEBS_DATA_CFG, saved->data_cfg);
	wrmsrq(MSR_CORE_PERF_FIXED_CTR_CTRL, saved->fixed_ctrl);
	wrmsrq(MSR_CORE_PERF_GLOBAL_CTRL, saved->global_ctrl);
	pebs_lvt_write(saved->lvtpc);
}

static void pebs_take_over(struct pebs_cpu *cpu)
{
	pebs_save(cpu);
	cpu->fixed_ctrl = 0;
	barrier();
	WRITE_ONCE(cpu->hw, PEBS_HW_COLD);
	wrmsrq(MSR_CORE_PERF_FIXED_CTR_CTRL, 0);
	/* The events that starved this CPU are gone. */
	cpu->drain.budget.rest_until = 0;
	pebs_review_budget(cpu);
}

/**
 * pebs_cpu_return() - leave the hardware as it was found
 * @cpu: this CPU, entered
 *
 * Events keep their counters, and run again at the next pebs_cpu_leave() that no
 * hold prevents.
 */
void pebs_cpu_return(struct pebs_cpu *cpu)
{
	unsigned int slot;

	if (cpu->hw == PEBS_HW_RETURNED)
		return;

	pebs_cpu_begin_change(cpu);
	pebs_for_each_slot(slot, rest, cpu->running)
		pebs_counter_halt(cpu, slot);
	/* A last record or interrupt must find the buffer and the handler. */
	WRITE_ONCE(cpu->lingering, true);
	udelay(QUIET_US);
	pebs_drain_discard(&cpu->drain);
	pebs_counters_clear(cpu);
	pebs_ack_threshold();
	pebs_let_pmi_go(cpu);

	WRITE_ONCE(cpu->hw, PEBS_HW_RETURNED);
	WRITE_ONCE(cpu->lingering, false);
	barrier();
	pebs_restore(cpu);
}

/* Resume, KVM and the kernel's driver overwrite these when we are not looking. */
static void pebs_write_shared(struct pebs_cpu *cpu)
{
	wrmsrq(MSR_IA32_DS_AREA, (unsigned long)cpu->mapping.area);
	if (cpu->drain.caps.baseline)
		wrmsrq(MSR_PEBS_DATA_CFG, cpu->groups);
}

/* The strictest event sets the threshold for all. */
static void pebs_set_batch(struct pebs_cpu *cpu)
{
	struct pebs_buffer *buffer = &cpu->drain.buffer;
	u32 batch = PEBS_MAX_RECORDS;
	unsigned int slot;

	if (!cpu->drain.sampling)
		return;
	pebs_for_each_slot(slot, rest, cpu->drain.sampling)
		batch = min(batch, pebs_event_batch(&cpu->drain, cpu->counters[slot].base.event));
	buffer->ops->set_threshold(buffer, batch * buffer->stride);
	WRITE_ONCE(cpu->drain.stats->batch, batch);
}

/* The buffer must be empty, and zeroed. */
static void pebs_set_groups(struct pebs_cpu *cpu, u32 groups)
{
	struct pebs_buffer *buffer = &cpu->drain.buffer;

	cpu->groups = groups;
	pebs_buffer_set_layout(buffer, cpu->drain.caps.format, pebs_adaptive_size(groups));
	pebs_ds_set_limit(buffer, rounddown(PEBS_BUFFER_BYTES, buffer->stride));
	pebs_write_shared(cpu);
}

static void pebs_program(struct pebs_cpu *cpu)
{
	u64 enable = 0;
	unsigned int slot;
	u32 groups = 0;

	/* With no counter to stop, pebs_cpu_enter() has left this as it was. */
	if (!cpu->running)
		wrmsrq(MSR_CORE_PERF_GLOBAL_CTRL, 0);
	pebs_for_each_slot(slot, rest, cpu->started & ~cpu->running)
		pebs_counter_run(cpu, slot);
	pebs_for_each_slot(slot, rest, cpu->drain.sampling) {
		groups |= pebs_event_of(cpu->counters[slot].base.event)->groups;
		enable |= pebs_counter_enable_bits(cpu, slot);
	}
	if (!cpu->drain.caps.baseline)
		groups = 0;

	if (cpu->hw == PEBS_HW_COLD || groups != cpu->groups)
		pebs_set_groups(cpu, groups);
	if (cpu->hw == PEBS_HW_COLD) {
		pebs_let_pmi_go(cpu);
		pebs_lvt_write(APIC_DM_NMI);
		WRITE_ONCE(cpu->hw, PEBS_HW_READY);
	}
	pebs_set_batch(cpu);
	if (cpu->drain.budget.throttled)
		enable = 0;
	if (enable != cpu->drain.enabled)
		pebs_counters_set_enable(cpu, enable);
}

static void pebs_finish_change(struct pebs_cpu *cpu)
{
	if (cpu->hw != PEBS_HW_RETURNED)
		pebs_drain_discard(&cpu->drain);
	if (cpu->started) {
		if (cpu->hw == PEBS_HW_RETURNED)
			pebs_take_over(cpu);
		pebs_program(cpu);
	} else if (cpu->hw == PEBS_HW_READY) {
		WRITE_ONCE(cpu->hw, PEBS_HW_COLD);
	}
	cpu->changing = false;
}

/* The caller is to write GLOBAL_CTRL. */
static __always_inline void pebs_cpu_unlock(struct pebs_cpu *cpu)
{
	if (unlikely(READ_ONCE(cpu->drain_due))) {
		cpu->drain_due = false;
		pebs_cpu_drain(cpu);
	}
	if (pebs_budget_must_throttle(&cpu->drain))
		pebs_set_throttled(cpu, true);
	if (unlikely(READ_ONCE(cpu->drain.stop_due)))
		pebs_cpu_halt_stopped(cpu);

	if (!cpu->paused && !cpu->holds) {
		if (cpu->changing)
			pebs_finish_change(cpu);
		barrier();
		WRITE_ONCE(cpu->global_ctrl, cpu->running);
	}
	barrier();
	WRITE_ONCE(cpu->busy, false);
}

/* For an NMI, which has cleared GLOBAL_CTRL itself and ends by writing the copy. */
void pebs_cpu_drain_nmi(struct pebs_cpu *cpu, struct pt_regs *regs)
{
	if (!pebs_cpu_try_lock(cpu)) {
		WRITE_ONCE(cpu->drain_due, true);
		return;
	}
	cpu->global_ctrl = 0;
	pebs_drain_entered(cpu, regs);
	pebs_cpu_unlock(cpu);
}

/**
 * pebs_cpu_leave() - give this CPU's state back, and restart its counters
 * @cpu: this CPU, entered
 *
 * The counters start last, so that their interrupt finds the state free. An NMI
 * just before that may have changed which of them are to run.
 */
void pebs_cpu_leave(struct pebs_cpu *cpu)
{
	u64 written = 0, wanted;

	/*
	 * An NMI may have left us a drain after we last looked. Its record must not
	 * wait for the next interrupt, whose call chain it would get.
	 */
	do {
		pebs_cpu_unlock(cpu);
		barrier();
	} while (unlikely(READ_ONCE(cpu->drain_due)) && pebs_cpu_enter(cpu));

	while ((wanted = READ_ONCE(cpu->global_ctrl)) != written) {
		wrmsrq(MSR_CORE_PERF_GLOBAL_CTRL, wanted);
		written = wanted;
	}
}

/*
 * KVM switches off only the counters that the kernel's driver knows of. Ours
 * would go on writing, through the guest's page tables. A stopped counter can
 * still write one last record unless PEBS_ENABLE is clear as well.
 */
void pebs_cpu_guest_enter(void)
{
	struct pebs_cpu *cpu = pebs_this_cpu();

	if (!cpu->running || !pebs_cpu_enter(cpu))
		return;
	/* The core would take records that are drained at the exit for the guest's. */
	if (pebs_buffer_pending(&cpu->drain.buffer))
		pebs_cpu_drain(cpu);
	cpu->holds |= PEBS_HOLD_GUEST;
	pebs_counters_set_enable(cpu, cpu->drain.enabled);
	pebs_cpu_leave(cpu);
}

/* A VM exit may have loaded the kernel driver's idea of the host's values. */
void pebs_cpu_guest_exit(void)
{
	struct pebs_cpu *cpu = pebs_this_cpu();

	if (!(cpu->holds & PEBS_HOLD_GUEST) || !pebs_cpu_enter(cpu))
		return;
	cpu->holds &= ~PEBS_HOLD_GUEST;
	if (cpu->hw != PEBS_HW_RETURNED) {
		pebs_write_shared(cpu);
		pebs_counters_set_enable(cpu, cpu->drain.enabled);
	}
	pebs_cpu_leave(cpu);
}

static bool pebs_needs_timer(const struct pebs_cpu *cpu)
{
	return !(cpu->holds & ~PEBS_HOLD_GUEST) && (cpu->started || cpu->drain.budget.throttled);
}

/* Not for NMIs. */
void pebs_cpu_arm_timer(struct pebs_cpu *cpu)
{
	if (pebs_needs_timer(cpu))
		pebs_timer_arm(&cpu->drain);
}

static void pebs_cpu_tick(struct pebs_drain *drain)
{
	struct pebs_cpu *cpu = pebs_cpu_of(drain);

	/* A guest that failed to start leaves its hold; none runs in here. */
	pebs_cpu_guest_exit();
	if (WARN_ON_ONCE(!pebs_cpu_enter(cpu)))
		return;

	/* A PMI that met a masked LVT entry is lost, and may block the next. */
	if (cpu->hw != PEBS_HW_RETURNED && (cpu->running || cpu->lingering))
		pebs_ack_threshold();
	pebs_review_budget(cpu);
	/* A limit that is set on a running event, or a new ring, gives no other notice. */
	pebs_set_batch(cpu);

	pebs_cpu_drain(cpu);
	pebs_let_pmi_go(cpu);
	WRITE_ONCE(cpu->lingering, false);
	if (pebs_needs_timer(cpu))
		pebs_timer_renew(drain);
	pebs_cpu_leave(cpu);
}

/*
 * Throttling has begun, or a pinned event has failed. If that was the last event of a
 * cgroup, at a cgroup switch, the core has forgotten to enable the PMU again. It never
 * has one disabled on purpose when an interrupt can come.
 */
static void pebs_cpu_kick(struct pebs_drain *drain)
{
	struct pebs_cpu *cpu = pebs_cpu_of(drain);
	struct pmu *pmu = cpu->paused;

	if (unlikely(pmu)) {
		*pebs_pmu_disable_count(pmu) = 0;
		pmu->pmu_enable(pmu);
	}
	pebs_cpu_arm_timer(cpu);
}

static void pebs_cpu_set_period(struct pebs_drain *drain, unsigned int slot)
{
	struct pebs_cpu *cpu = pebs_cpu_of(drain);

	pebs_counter_set_period(cpu, slot);
	if (pebs_event_of(drain->counters[slot]->event)->batch > 1)
		pebs_set_batch(cpu);
}

const struct pebs_drain_ops pebs_cpu_drain_ops = {
	.update		= pebs_counters_update,
	.overflowed	= pebs_counters_overflowed,
	.set_period	= pebs_cpu_set_period,
	.tick		= pebs_cpu_tick,
	.kick		= pebs_cpu_kick,
};
