// SPDX-License-Identifier: GPL-2.0
/*
 * One counter's registers. All of this runs with the CPU entered, so the
 * counters stand still.
 */
#include "exclusive.h"

#define RDPMC_FIXED		BIT(30)

#define EVTSEL_ADAPTIVE		BIT_ULL(34)

#define FIXED_KERNEL		BIT_ULL(0)
#define FIXED_USER		BIT_ULL(1)
#define FIXED_ADAPTIVE		BIT_ULL(32)
#define FIXED_ALL		(0xfULL | FIXED_ADAPTIVE)

static bool pebs_is_fixed(unsigned int slot)
{
	return slot >= PEBS_FIXED_BASE;
}

static unsigned int pebs_width(const struct pebs_cpu *cpu, unsigned int slot)
{
	return pebs_is_fixed(slot) ? cpu->drain.caps.fixed_width : cpu->drain.caps.width;
}

static u64 pebs_truncate(const struct pebs_cpu *cpu, unsigned int slot, s64 value)
{
	return value & (BIT_ULL(pebs_width(cpu, slot)) - 1);
}

static s64 pebs_read(const struct pebs_cpu *cpu, unsigned int slot)
{
	u32 index = pebs_is_fixed(slot) ? RDPMC_FIXED | (slot - PEBS_FIXED_BASE) : slot;

	return sign_extend64(native_read_pmc(index), pebs_width(cpu, slot) - 1);
}

/* An overflow bit left behind would arm the counter, or turn up in a status. */
static void pebs_write(struct pebs_cpu *cpu, unsigned int slot, s64 value)
{
	u64 bits = pebs_truncate(cpu, slot, value);

	if (pebs_is_fixed(slot))
		wrmsrq(MSR_CORE_PERF_FIXED_CTR0 + slot - PEBS_FIXED_BASE, bits);
	else if (cpu->drain.caps.full_width)
		wrmsrq(MSR_IA32_PMC0 + slot, bits);
	else
		wrmsrq(MSR_IA32_PERFCTR0 + slot, lower_32_bits(bits));
	wrmsrq(MSR_CORE_PERF_GLOBAL_OVF_CTRL, BIT_ULL(slot));
	cpu->counters[slot].value = value;
}

static void pebs_load_period(struct pebs_cpu *cpu, unsigned int slot, s64 left)
{
	struct pebs_counter *counter = &cpu->counters[slot].base;

	left = pebs_counter_load_period(counter, left);
	pebs_ds_set_reload(&cpu->drain.buffer, cpu->drain.caps.format, slot,
			   pebs_truncate(cpu, slot, -counter->period));
	pebs_write(cpu, slot, -left);
}

static s64 pebs_left(const struct pebs_hw_counter *counter)
{
	return max_t(s64, -counter->value, 1);
}

/* Take up the event's period, keeping what has passed of the present one. */
void pebs_counter_set_period(struct pebs_cpu *cpu, unsigned int slot)
{
	pebs_load_period(cpu, slot, pebs_left(&cpu->counters[slot]));
}

static void pebs_write_extra(struct pebs_cpu *cpu, const struct pebs_encoding *enc)
{
	struct pebs_saved *saved = &cpu->saved;
	unsigned int i = 0;

	while (i < saved->nr_extra && saved->extra[i].msr != enc->extra_msr)
		i++;
	if (i == saved->nr_extra && !WARN_ON_ONCE(i == ARRAY_SIZE(saved->extra))) {
		saved->extra[i].msr = enc->extra_msr;
		rdmsrq(enc->extra_msr, saved->extra[i].value);
		saved->nr_extra++;
	}
	wrmsrq(enc->extra_msr, enc->extra);
}

void pebs_counters_set_enable(struct pebs_cpu *cpu, u64 bits)
{
	cpu->drain.enabled = bits;
	wrmsrq(MSR_IA32_PEBS_ENABLE, cpu->holds ? 0 : bits);
}

static void pebs_set_fixed(struct pebs_cpu *cpu, unsigned int slot, u64 bits)
{
	unsigned int shift = 4 * (slot - PEBS_FIXED_BASE);

	cpu->fixed_ctrl = (cpu->fixed_ctrl & ~(FIXED_ALL << shift)) | bits << shift;
	wrmsrq(MSR_CORE_PERF_FIXED_CTR_CTRL, cpu->fixed_ctrl);
}

/* The interrupt bit stays clear: the buffer's threshold gives the interrupt. */
static void pebs_select(struct pebs_cpu *cpu, unsigned int slot)
{
	const struct pebs_counter *counter = &cpu->counters[slot].base;
	bool adaptive = cpu->drain.caps.baseline && cpu->drain.sampling & BIT_ULL(slot);
	bool kernel = !counter->event || !counter->event->attr.exclude_kernel;
	bool user = !counter->event || !counter->event->attr.exclude_user;

	if (pebs_is_fixed(slot))
		pebs_set_fixed(cpu, slot, (kernel ? FIXED_KERNEL : 0) |
					  (user ? FIXED_USER : 0) |
					  (adaptive ? FIXED_ADAPTIVE : 0));
	else
		wrmsrq(MSR_ARCH_PERFMON_EVENTSEL0 + slot,
		       counter->enc->config | ARCH_PERFMON_EVENTSEL_ENABLE |
		       (kernel ? ARCH_PERFMON_EVENTSEL_OS : 0) |
		       (user ? ARCH_PERFMON_EVENTSEL_USR : 0) |
		       (adaptive ? EVTSEL_ADAPTIVE : 0));
}

u64 pebs_counter_enable_bits(const struct pebs_cpu *cpu, unsigned int slot)
{
	if (cpu->counters[slot].base.enc->ldlat_bit)
		return BIT_ULL(slot) | BIT_ULL(slot + 32);
	return BIT_ULL(slot);
}

/* Program a counter. The caller sets PEBS_ENABLE, and then GLOBAL_CTRL. */
void pebs_counter_run(struct pebs_cpu *cpu, unsigned int slot)
{
	struct pebs_counter *counter = &cpu->counters[slot].base;
	struct perf_event *event = counter->event;

	counter->reloads = 0;
	if (counter->enc->extra_msr)
		pebs_write_extra(cpu, counter->enc);
	if (event && is_sampling_event(event)) {
		pebs_load_period(cpu, slot, local64_read(&event->hw.period_left));
		pebs_drain_attach(&cpu->drain, slot, counter);
	} else {
		pebs_write(cpu, slot, 0);
	}
	cpu->running |= BIT_ULL(slot);
	pebs_select(cpu, slot);
}

/*
 * Undo that, after pebs_cpu_begin_change(). The counter goes first and PEBS second, or an
 * overflow in between would be an ordinary one.
 */
void pebs_counter_halt(struct pebs_cpu *cpu, unsigned int slot)
{
	struct pebs_hw_counter *counter = &cpu->counters[slot];

	if (!(cpu->running & BIT_ULL(slot)))
		return;

	if (pebs_is_fixed(slot))
		pebs_set_fixed(cpu, slot, 0);
	else
		wrmsrq(MSR_ARCH_PERFMON_EVENTSEL0 + slot, 0);
	if (cpu->drain.sampling & BIT_ULL(slot)) {
		pebs_counters_set_enable(cpu, cpu->drain.enabled &
					      ~pebs_counter_enable_bits(cpu, slot));
		local64_set(&counter->base.event->hw.period_left, pebs_left(counter));
	}

	WRITE_ONCE(cpu->lingering, true);
	barrier();
	cpu->running &= ~BIT_ULL(slot);
	pebs_drain_detach(&cpu->drain, BIT_ULL(slot));
}

/* A record that finds no room does not reload its counter, which stays past zero. */
bool pebs_counters_overflowed(struct pebs_drain *drain)
{
	unsigned int slot;

	pebs_for_each_slot(slot, rest, drain->sampling)
		if (pebs_read(pebs_cpu_of(drain), slot) >= 0)
			return true;
	return false;
}

static void pebs_update_sampling(struct pebs_cpu *cpu, unsigned int slot, u32 judged, bool overrun)
{
	struct pebs_hw_counter *counter = &cpu->counters[slot];
	bool throttled = cpu->drain.budget.throttled;
	s64 value = pebs_read(cpu, slot);

	if (!pebs_counter_account(&cpu->drain, &counter->base, slot, value - counter->value,
				  judged))
		return;
	counter->value = value;

	/* A small value alone means just that the counter is armed. */
	if (unlikely(value >= 0) && (overrun || throttled || value > counter->base.period))
		pebs_write(cpu, slot,
			   -pebs_counter_catch_up(&cpu->drain, &counter->base, value, throttled));
}

void pebs_counters_update(struct pebs_drain *drain, u32 judged, bool overrun)
{
	struct pebs_cpu *cpu = pebs_cpu_of(drain);
	unsigned int slot;

	pebs_for_each_slot(slot, rest, drain->sampling)
		pebs_update_sampling(cpu, slot, judged, overrun);

	pebs_for_each_slot(slot, rest, cpu->running & ~drain->sampling) {
		struct pebs_hw_counter *counter = &cpu->counters[slot];
		s64 value;

		if (!counter->base.event)
			continue;
		value = pebs_read(cpu, slot);
		local64_add(pebs_truncate(cpu, slot, value - counter->value),
			    &counter->base.event->count);
		counter->value = value;
	}
}

/* Leave no count for the next owner to read. */
void pebs_counters_clear(struct pebs_cpu *cpu)
{
	unsigned int slot;

	pebs_for_each_slot(slot, rest, cpu->drain.caps.counters)
		pebs_write(cpu, slot, 0);
}
