// SPDX-License-Identifier: GPL-2.0
/*
 * One CPU's state machine, and the registers that its counters share.
 *
 * All work happens between pebs_enter(), which stops the counters, and
 * pebs_leave(), which restarts them. A change of events goes in three steps:
 * pebs_change() drains the buffer while the old set is still in place; counters
 * are halted at once; and pebs_leave() programs the new set, once the perf core
 * has finished with the PMU.
 */
#include <linux/delay.h>
#include <asm/apic.h>

#include "pebs.h"

/* How long a stopped counter is given to write its last record. */
#define QUIET_US	10

static bool pebs_take(struct pebs_cpu *cpu)
{
	if (READ_ONCE(cpu->busy))
		return false;
	WRITE_ONCE(cpu->busy, true);
	barrier();
	return true;
}

/* Like pebs_enter(), for an NMI, which has cleared GLOBAL_CTRL itself. */
bool pebs_enter_stopped(struct pebs_cpu *cpu)
{
	if (!pebs_take(cpu))
		return false;
	cpu->global_ctrl = 0;
	return true;
}

/**
 * pebs_enter() - take this CPU's state, and stop its counters
 * @cpu: this CPU; interrupts must be off
 *
 * Return: false if the caller has interrupted, or was called by, its holder.
 */
bool pebs_enter(struct pebs_cpu *cpu)
{
	if (!pebs_take(cpu))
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

void pebs_set_enable(struct pebs_cpu *cpu, u64 bits)
{
	cpu->pebs_enable = bits;
	wrmsrq(MSR_IA32_PEBS_ENABLE, cpu->holds ? 0 : bits);
}

/* Past this point, whatever turns up in the buffer belongs to nobody. */
void pebs_change(struct pebs_cpu *cpu)
{
	pebs_drain(cpu, NULL);
	cpu->dirty = true;
}

/* Deliver what is buffered, as the task that it belongs to is about to go. */
void pebs_flush(struct pebs_cpu *cpu)
{
	if (!cpu->sampling || pebs_ds_empty(cpu) || !pebs_enter(cpu))
		return;
	pebs_drain(cpu, NULL);
	pebs_leave(cpu);
}

static void pebs_save(struct pebs_cpu *cpu)
{
	struct pebs_saved *saved = &cpu->saved;
	unsigned int slot;

	pebs_for_each_slot(slot, rest, lower_32_bits(cpu->caps.counters))
		rdmsrq(MSR_ARCH_PERFMON_EVENTSEL0 + slot, saved->selects[slot]);
	rdmsrq(MSR_IA32_DS_AREA, saved->ds_area);
	rdmsrq(MSR_CORE_PERF_GLOBAL_CTRL, saved->global_ctrl);
	rdmsrq(MSR_CORE_PERF_FIXED_CTR_CTRL, saved->fixed_ctrl);
	if (cpu->caps.baseline)
		rdmsrq(MSR_PEBS_DATA_CFG, saved->data_cfg);
	saved->extra_used = 0;
	saved->lvtpc = pebs_lvt_read();
}

static void pebs_restore(struct pebs_cpu *cpu)
{
	const struct pebs_saved *saved = &cpu->saved;
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(saved->extra); i++)
		if (saved->extra_used & BIT(i))
			wrmsrq(PEBS_MSR_LDLAT + i, saved->extra[i]);
	pebs_for_each_slot(i, rest, lower_32_bits(cpu->caps.counters))
		wrmsrq(MSR_ARCH_PERFMON_EVENTSEL0 + i, saved->selects[i]);
	wrmsrq(MSR_IA32_DS_AREA, saved->ds_area);
	if (cpu->caps.baseline)
		wrmsrq(MSR_PEBS_DATA_CFG, saved->data_cfg);
	wrmsrq(MSR_CORE_PERF_FIXED_CTR_CTRL, saved->fixed_ctrl);
	wrmsrq(MSR_CORE_PERF_GLOBAL_CTRL, saved->global_ctrl);
	pebs_lvt_write(saved->lvtpc);
}

static void pebs_attach(struct pebs_cpu *cpu)
{
	pebs_save(cpu);
	cpu->fixed_ctrl = 0;
	cpu->cold = true;
	barrier();
	WRITE_ONCE(cpu->live, true);
	wrmsrq(MSR_CORE_PERF_FIXED_CTR_CTRL, 0);
	/* The events that starved this CPU are gone. */
	cpu->budget.rest_until = 0;
	pebs_budget_review(cpu);
}

/**
 * pebs_detach() - leave the hardware as it was found
 * @cpu: this CPU, entered
 *
 * Events keep their counters, and run again at the next pebs_leave() that no
 * hold prevents.
 */
void pebs_detach(struct pebs_cpu *cpu)
{
	unsigned int slot;

	if (!cpu->live)
		return;

	pebs_change(cpu);
	pebs_for_each_slot(slot, rest, cpu->running)
		pebs_counter_halt(cpu, slot);
	/* A last record or interrupt must find the buffer and the handler. */
	WRITE_ONCE(cpu->lingering, true);
	udelay(QUIET_US);
	pebs_sweep(cpu);
	pebs_counters_clear(cpu);
	pebs_ack_threshold();
	pebs_nmi_let_go(cpu);

	WRITE_ONCE(cpu->live, false);
	WRITE_ONCE(cpu->lingering, false);
	barrier();
	pebs_restore(cpu);
}

/* Resume, KVM and the kernel's driver overwrite these when we are not looking. */
static void pebs_write_shared(struct pebs_cpu *cpu)
{
	wrmsrq(MSR_IA32_DS_AREA, (unsigned long)cpu->ds.area);
	if (cpu->caps.baseline)
		wrmsrq(MSR_PEBS_DATA_CFG, cpu->groups);
}

/* The strictest event sets the threshold for all. */
void pebs_set_batch(struct pebs_cpu *cpu)
{
	u32 batch = PEBS_MAX_RECORDS;
	unsigned int slot;

	if (!cpu->sampling)
		return;
	pebs_for_each_slot(slot, rest, cpu->sampling) {
		struct perf_event *event = cpu->counters[slot].event;

		batch = min(batch, atomic_read(&event->event_limit) ?
				   1 : pebs_event_of(event)->batch);
	}
	WRITE_ONCE(cpu->batch, pebs_ds_set_batch(cpu, batch));
}

static void pebs_program(struct pebs_cpu *cpu)
{
	u64 enable = 0;
	unsigned int slot;
	u32 groups = 0;

	/* With no counter to stop, pebs_enter() has left this as it was. */
	if (!cpu->running)
		wrmsrq(MSR_CORE_PERF_GLOBAL_CTRL, 0);
	pebs_for_each_slot(slot, rest, cpu->started & ~cpu->running)
		pebs_counter_run(cpu, slot);
	cpu->eager = false;
	pebs_for_each_slot(slot, rest, cpu->sampling) {
		struct perf_event *event = cpu->counters[slot].event;

		cpu->eager |= event->attr.freq || event->attr.sample_type & PERF_SAMPLE_READ;
		groups |= pebs_event_of(event)->groups;
		enable |= pebs_counter_enable_bits(cpu, slot);
	}
	if (!cpu->caps.baseline)
		groups = 0;

	if (cpu->cold || groups != cpu->groups) {
		cpu->groups = groups;
		pebs_ds_set_groups(cpu, groups);
		pebs_write_shared(cpu);
		if (cpu->cold) {
			pebs_nmi_let_go(cpu);
			pebs_lvt_write(APIC_DM_NMI);
		}
		cpu->cold = false;
	}
	pebs_set_batch(cpu);
	if (cpu->budget.throttled)
		enable = 0;
	if (enable != cpu->pebs_enable)
		pebs_set_enable(cpu, enable);
}

static void pebs_apply(struct pebs_cpu *cpu)
{
	if (cpu->live)
		pebs_sweep(cpu);
	if (cpu->started) {
		if (!cpu->live)
			pebs_attach(cpu);
		pebs_program(cpu);
	} else {
		cpu->cold = true;
	}
	cpu->dirty = false;
}

/* Like pebs_leave(), but the caller is to write GLOBAL_CTRL. */
void pebs_leave_stopped(struct pebs_cpu *cpu)
{
	if (unlikely(READ_ONCE(cpu->drain_due))) {
		cpu->drain_due = false;
		pebs_drain(cpu, NULL);
	}
	if (unlikely(cpu->budget.debt > cpu->budget.burst))
		pebs_budget_overdrawn(cpu);
	if (unlikely(READ_ONCE(cpu->stopping)))
		pebs_counters_reap(cpu);

	if (!cpu->paused && !cpu->holds) {
		if (cpu->dirty)
			pebs_apply(cpu);
		barrier();
		WRITE_ONCE(cpu->global_ctrl, cpu->running);
	}
	barrier();
	WRITE_ONCE(cpu->busy, false);
}

/**
 * pebs_leave() - give this CPU's state back, and restart its counters
 * @cpu: this CPU, entered
 *
 * The counters start last, so that their interrupt finds the state free. An NMI
 * just before that may have changed which of them are to run.
 */
void pebs_leave(struct pebs_cpu *cpu)
{
	u64 written = 0, wanted;

	pebs_leave_stopped(cpu);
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
void pebs_guest_enter(struct pebs_cpu *cpu)
{
	if (!cpu->running || !pebs_enter(cpu))
		return;
	cpu->holds |= PEBS_HOLD_GUEST;
	pebs_set_enable(cpu, cpu->pebs_enable);
	pebs_leave(cpu);
}

/* A VM exit may have loaded the kernel driver's idea of the host's values. */
void pebs_guest_exit(struct pebs_cpu *cpu)
{
	if (!(cpu->holds & PEBS_HOLD_GUEST) || !pebs_enter(cpu))
		return;
	cpu->holds &= ~PEBS_HOLD_GUEST;
	if (cpu->live) {
		pebs_write_shared(cpu);
		pebs_set_enable(cpu, cpu->pebs_enable);
	}
	pebs_leave(cpu);
}
