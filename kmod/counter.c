// SPDX-License-Identifier: GPL-2.0
/*
 * One counter: its registers, its period and its count. All of this runs with
 * the CPU entered, so the counters stand still.
 *
 * A sampling counter always reloads itself from the DS area. It counts up from
 * minus the period, and each record takes it back there.
 */
#include <linux/math64.h>
#include <asm/tsc.h>

#include "pebs.h"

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
	return pebs_is_fixed(slot) ? cpu->caps.fixed_width : cpu->caps.width;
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
	else if (cpu->caps.full_width)
		wrmsrq(MSR_IA32_PMC0 + slot, bits);
	else
		wrmsrq(MSR_IA32_PERFCTR0 + slot, lower_32_bits(bits));
	wrmsrq(MSR_CORE_PERF_GLOBAL_OVF_CTRL, BIT_ULL(slot));
	cpu->counters[slot].value = value;
}

static void pebs_write_left(struct pebs_cpu *cpu, unsigned int slot, s64 left)
{
	const struct pebs_counter *counter = &cpu->counters[slot];

	left = clamp_t(s64, left, 1, counter->period);
	pebs_write(cpu, slot, -pebs_legal_period(counter->enc, left));
}

/* Take up the event's period, keeping what has passed of the present one. */
static void pebs_load_period(struct pebs_cpu *cpu, unsigned int slot, s64 left)
{
	struct pebs_counter *counter = &cpu->counters[slot];
	struct hw_perf_event *hw = &counter->event->hw;
	u64 period = min(hw->sample_period, pebs_machine.max_period);

	period = pebs_legal_period(counter->enc, period);
	counter->period = period;
	pebs_ds_set_period(cpu, slot, pebs_truncate(cpu, slot, -period));
	/* The core zeroes period_left to ask for a fresh period. */
	pebs_write_left(cpu, slot, left ? left + period - hw->last_period : period);
	hw->last_period = period;
}

static s64 pebs_left(const struct pebs_counter *counter)
{
	return max_t(s64, -counter->value, 1);
}

static void pebs_write_extra(struct pebs_cpu *cpu, const struct pebs_encoding *enc)
{
	unsigned int i = enc->extra_msr - PEBS_MSR_LDLAT;

	if (!(cpu->saved.extra_used & BIT(i))) {
		rdmsrq(enc->extra_msr, cpu->saved.extra[i]);
		cpu->saved.extra_used |= BIT(i);
	}
	wrmsrq(enc->extra_msr, enc->extra);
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
	const struct pebs_counter *counter = &cpu->counters[slot];
	bool adaptive = cpu->caps.baseline && cpu->sampling & BIT_ULL(slot);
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
	if (cpu->counters[slot].enc->ldlat_bit)
		return BIT_ULL(slot) | BIT_ULL(slot + 32);
	return BIT_ULL(slot);
}

/* Program a counter. The caller sets PEBS_ENABLE, and then GLOBAL_CTRL. */
void pebs_counter_run(struct pebs_cpu *cpu, unsigned int slot)
{
	struct pebs_counter *counter = &cpu->counters[slot];
	struct perf_event *event = counter->event;

	counter->reloads = 0;
	if (counter->enc->extra_msr)
		pebs_write_extra(cpu, counter->enc);
	if (event && is_sampling_event(event)) {
		pebs_load_period(cpu, slot, local64_read(&event->hw.period_left));
		cpu->sampling |= BIT_ULL(slot);
		if (pebs_event_of(event)->bulk)
			cpu->bulk |= BIT_ULL(slot);
	} else {
		pebs_write(cpu, slot, 0);
	}
	cpu->running |= BIT_ULL(slot);
	pebs_select(cpu, slot);
}

/*
 * Undo that, after pebs_change(). The counter goes first and PEBS second, or an
 * overflow in between would be an ordinary one.
 */
void pebs_counter_halt(struct pebs_cpu *cpu, unsigned int slot)
{
	struct pebs_counter *counter = &cpu->counters[slot];

	if (!(cpu->running & BIT_ULL(slot)))
		return;

	if (pebs_is_fixed(slot))
		pebs_set_fixed(cpu, slot, 0);
	else
		wrmsrq(MSR_ARCH_PERFMON_EVENTSEL0 + slot, 0);
	if (cpu->sampling & BIT_ULL(slot)) {
		pebs_set_enable(cpu, cpu->pebs_enable & ~pebs_counter_enable_bits(cpu, slot));
		local64_set(&counter->event->hw.period_left, pebs_left(counter));
	}

	WRITE_ONCE(cpu->lingering, true);
	barrier();
	cpu->running &= ~BIT_ULL(slot);
	cpu->sampling &= ~BIT_ULL(slot);
	cpu->bulk &= ~BIT_ULL(slot);
}

/* Safe in any context. The event gets no more samples from this moment. */
void pebs_counter_stop_later(struct pebs_cpu *cpu, struct perf_event *event)
{
	int slot = READ_ONCE(event->hw.idx);

	event->hw.state |= PERF_HES_STOPPED | PERF_HES_UPTODATE;
	if (slot >= 0)
		set_bit(slot, &cpu->stopping);
}

/* Halt the counters of events that have been stopped. */
void pebs_counters_reap(struct pebs_cpu *cpu)
{
	unsigned int slot;

	if (!READ_ONCE(cpu->stopping))
		return;
	pebs_change(cpu);

	/* Go by the events: one may have moved since its bit was set. */
	WRITE_ONCE(cpu->stopping, 0);
	barrier();
	pebs_for_each_slot(slot, rest, cpu->started) {
		struct perf_event *event = cpu->counters[slot].event;

		if (event && READ_ONCE(event->hw.state) & PERF_HES_STOPPED) {
			pebs_counter_halt(cpu, slot);
			cpu->started &= ~BIT_ULL(slot);
		}
	}
}

/* The counter overflowed, wrote no record, and so was not reloaded. */
static void pebs_catch_up(struct pebs_cpu *cpu, unsigned int slot)
{
	struct pebs_counter *counter = &cpu->counters[slot];
	u64 passed, periods;

	periods = div64_u64_rem(counter->value, counter->period, &passed) + 1;
	if (cpu->budget.throttled)
		pebs_book_skipped(cpu, counter->event, periods);
	pebs_write_left(cpu, slot, counter->period - passed);
}

static void pebs_update_sampling(struct pebs_cpu *cpu, unsigned int slot,
				 u32 judged, bool overrun)
{
	struct pebs_counter *counter = &cpu->counters[slot];
	u64 lap = counter->period + !(counter->enc->pdist & BIT_ULL(slot));
	s64 value = pebs_read(cpu, slot);
	s64 delta = value - counter->value + counter->reloads * lap;

	if (unlikely(delta < 0)) {
		/* The drain has yet to meet this reload's record, and will be back. */
		if (pebs_ds_beyond(cpu, judged))
			return;
		/* A record that named no counter, or the wrong one, hid it. */
		delta = max_t(s64, delta + lap, 0);
	}
	local64_add(delta, &counter->event->count);
	counter->value = value;
	counter->drained = counter->reloads;
	counter->reloads = 0;

	/* A small value alone means just that the counter is armed. */
	if (unlikely(value >= 0) && (overrun || value > counter->period))
		pebs_catch_up(cpu, slot);
}

/* A record that finds no room does not reload its counter, which stays past zero. */
bool pebs_counters_overflowed(struct pebs_cpu *cpu)
{
	unsigned int slot;

	pebs_for_each_slot(slot, rest, cpu->sampling)
		if (pebs_read(cpu, slot) >= 0)
			return true;
	return false;
}

/**
 * pebs_counters_update() - bring the counts of all running events up to date
 * @cpu:	this CPU
 * @judged:	how far the records in the buffer have been counted as reloads
 * @overrun:	the buffer may have refused records
 */
void pebs_counters_update(struct pebs_cpu *cpu, u32 judged, bool overrun)
{
	unsigned int slot;

	pebs_for_each_slot(slot, rest, cpu->sampling)
		pebs_update_sampling(cpu, slot, judged, overrun || cpu->budget.throttled);

	pebs_for_each_slot(slot, rest, cpu->running & ~cpu->sampling) {
		struct pebs_counter *counter = &cpu->counters[slot];
		s64 value;

		if (!counter->event)
			continue;
		value = pebs_read(cpu, slot);
		local64_add(pebs_truncate(cpu, slot, value - counter->value),
			    &counter->event->count);
		counter->value = value;
	}
}

/**
 * pebs_counter_follow_freq() - move a period towards the requested frequency
 * @cpu:	this CPU
 * @slot:	the counter of an event in frequency mode
 *
 * The core corrects the period only once a tick for a module, far too slowly
 * when it starts out orders of magnitude too short.
 */
void pebs_counter_follow_freq(struct pebs_cpu *cpu, unsigned int slot)
{
	struct pebs_counter *counter = &cpu->counters[slot];
	struct hw_perf_event *hw = &counter->event->hw;
	u64 now = cpu->ds.drained, then = hw->freq_time_stamp;
	u64 due, took;
	s64 ideal;

	hw->freq_time_stamp = now;
	if (!then)
		return;

	due = div64_u64(1000ULL * tsc_khz * counter->drained,
			counter->event->attr.sample_freq);
	/* Bounds the step, and with it the quotient below. */
	took = max(now - then, due / 64 + 1);
	ideal = mul_u64_u64_div_u64(counter->period, due, took);
	hw->sample_period = counter->period + (ideal - (s64)counter->period + 7) / 8;
	pebs_load_period(cpu, slot, pebs_left(counter));
}

/* Leave no count for the next owner to read. */
void pebs_counters_clear(struct pebs_cpu *cpu)
{
	unsigned int slot;

	pebs_for_each_slot(slot, rest, cpu->caps.counters)
		pebs_write(cpu, slot, 0);
}
