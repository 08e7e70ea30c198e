// SPDX-License-Identifier: GPL-2.0
/*
 * Watching the host at work, through the write_msr tracepoint, and draining
 * before it does. The host may be in the middle of anything, so no lease is
 * started or stopped from here: that is left to pebs_timer_kick().
 */
#include <asm/msr-trace.h>
#include <asm/tsc.h>

#include "shared.h"

/* In a counter's PEBS_COUNTER_ARCH register. */
#define PEBS_ARCH_ON		BIT_ULL(63)

/* A drain of so many takes no longer than the host's own work in an NMI. */
#define FEW_RECORDS		2

#define FIXED_RINGS		3

/* Format 6: the counters whose values each record is to have. */
#define DATA_CFG_SNAPSHOT	GENMASK_ULL(55, 32)
#define SNAPSHOT_HEADER_SIZE	16
#define METRICS_SIZE		16

/* This CPU while the probe is at work on it, or NULL: the quickest way to tell. */
static DEFINE_PER_CPU(struct pebs_host *, pebs_probed);

/* On the CPU itself, or while it is offline. Without the probe, no loan can be trusted. */
void pebs_probe_set_ready(struct pebs_host *host, bool ready)
{
	WRITE_ONCE(per_cpu(pebs_probed, host->drain.cpu), NULL);
	pebs_host_set_state(host, PEBS_HOST_COUNTING);
	host->loans_end = host->loans;
	pebs_drain_detach(&host->drain, ~0ULL);
	WRITE_ONCE(host->ready, ready);
	barrier();
	WRITE_ONCE(per_cpu(pebs_probed, host->drain.cpu), pebs_host_is_probed(host) ? host : NULL);
	barrier();
}

/*
 * The host's counters stand still, and it has not looked at the buffer yet. The
 * drain knows where our counters are. Afterwards the state is @state.
 */
static __always_inline void pebs_probe_drain(struct pebs_host *host, enum pebs_host_state state)
{
	struct pebs_drain *drain = &host->drain;
	u64 found;

	pebs_host_set_state(host, PEBS_HOST_BUSY);
	found = drain->stats->books[PEBS_FOUND];
	pebs_drain(drain, host->nmi.regs);

	if (found != drain->stats->books[PEBS_FOUND]) {
		host->nmi.ours = host->nmi.regs;
		if (pebs_budget_must_throttle(drain))
			pebs_budget_set_throttled(drain, true);
		if (host->threshold.batch > 1 || drain->freq || drain->budget.throttled)
			pebs_threshold_update(host);
		if (unlikely(drain->stop_due))
			pebs_timer_kick(drain);
	}
	pebs_host_set_state(host, state);
}

static noinline void pebs_host_stopped(struct pebs_host *host)
{
	struct pebs_buffer *buffer = &host->drain.buffer;
	enum pebs_host_state was = host->state, state;

	WRITE_ONCE(host->stops, host->stops + 1);
	if (unlikely(was == PEBS_HOST_BUSY)) {
		if (host->nmi.keeps_out && !host->nmi.hidden)
			host->nmi.hidden = pebs_drain_hide_unseen(&host->drain);
		return;
	}
	state = host->nmi.regs && was != PEBS_HOST_STOPPED ? PEBS_HOST_IN_NMI : PEBS_HOST_STOPPED;
	if (!pebs_host_in_use(host)) {
		/* All of this is the host's. Note how much there will be to zero. */
		buffer->kept = 0;
		buffer->dirty = clamp_t(s64, pebs_buffer_peek(buffer), buffer->dirty,
					buffer->limit);
		pebs_host_set_state(host, state);
		return;
	}

	if (was == PEBS_HOST_STOPPED)
		pebs_loans_attach(host);
	pebs_probe_drain(host, state);
	/*
	 * Unless it batches, the host counts on an interrupt for each record, and
	 * may be about to delete the record's event without a drain.
	 */
	if (unlikely(buffer->kept) && !host->nmi.regs &&
	    (READ_ONCE(host->host_drain_due) || host->threshold.host <= buffer->stride))
		pebs_host_drain(host);
}

/*
 * Stop the host for a moment, as it does itself to read an event from an NMI. That
 * keeps its branch records still too.
 *
 * Return: whether to enable it again. If not, someone else has disabled it.
 */
static bool pebs_pause_host(struct pebs_host *host)
{
	u32 stops = READ_ONCE(host->stops);

	host->pmu->pmu_disable(host->pmu);
	return READ_ONCE(host->stops) != stops;
}

/*
 * The core may have changed any event since the counters stopped. No record may come
 * while we find out how. With a DS area, the host writes PEBS_ENABLE just before it
 * starts the counters, if any of them can write one; so this is in good time. With
 * architectural PEBS they have just been @started, and have to be stopped again.
 */
static noinline void pebs_host_starts(struct pebs_host *host, bool started)
{
	struct pebs_buffer *buffer = &host->drain.buffer;
	bool paused = false;

	pebs_host_set_state(host, PEBS_HOST_BUSY);
	if (host->pebs_off)
		host->pebs_on = 0;
	if (started && pebs_host_samplers(host) && pebs_host_in_use(host))
		paused = pebs_pause_host(host);

	pebs_pair_started(host);
	/*
	 * A lease has come without its event, which would have cleared the buffer. What is
	 * left there may be of another size, and would pass for new behind a broken index.
	 */
	if (!started && pebs_has_loans(host) && unlikely(pebs_buffer_is_used(buffer)) &&
	    !pebs_has_residents())
		pebs_probe_discard(host);
	if (!started || paused)
		pebs_threshold_update(host);
	else
		host->threshold.batch = 0;

	pebs_host_set_state(host, PEBS_HOST_COUNTING);
	if (paused)
		host->pmu->pmu_enable(host->pmu);
}

static bool pebs_host_stands_still(const struct pebs_host *host)
{
	return host->state == PEBS_HOST_STOPPED || host->state == PEBS_HOST_IN_NMI;
}

static noinline __cold void pebs_probe_drain_late(struct pebs_host *host)
{
	pebs_loans_attach(host);
	pebs_probe_drain(host, host->state);
}

/* Take a record that has come since the counters stopped. */
void pebs_probe_catch_up(struct pebs_host *host)
{
	if (pebs_host_stands_still(host) && pebs_host_in_use(host) &&
	    unlikely(pebs_buffer_pending(&host->drain.buffer)))
		pebs_probe_drain_late(host);
}

/* Zero the buffer, unless the host has records in it. The counters must be stopped. */
void pebs_probe_discard(struct pebs_host *host)
{
	enum pebs_host_state state = host->state;

	pebs_host_set_state(host, PEBS_HOST_BUSY);
	if (!pebs_buffer_pending(&host->drain.buffer))
		pebs_drain_discard(&host->drain);
	pebs_host_set_state(host, state);
}

static void pebs_set_data_cfg(struct pebs_host *host, u64 config)
{
	u32 stride = pebs_adaptive_size(lower_32_bits(config));

	if (config & (PEBS_GROUP_COUNTERS | PEBS_GROUP_METRICS))
		stride += SNAPSHOT_HEADER_SIZE;
	if (config & PEBS_GROUP_COUNTERS)
		stride += sizeof(u64) * hweight64(config & DATA_CFG_SNAPSHOT);
	if (config & PEBS_GROUP_METRICS)
		stride += METRICS_SIZE;
	pebs_buffer_set_layout(&host->drain.buffer, host->drain.caps.format, stride);
}

static void pebs_assign_bit(u64 *mask, unsigned int slot, bool on)
{
	*mask = (*mask & ~BIT_ULL(slot)) | (u64)on << slot;
}

/*
 * Architectural PEBS has no PEBS_ENABLE. A counter writes records if it is
 * enabled and its own register says so; the host leaves that set when it stops.
 *
 * Return: whether the register has a say in that.
 */
static bool pebs_note_arch_msr(struct pebs_host *host, u32 msr, u64 value)
{
	unsigned int slot = (msr - PEBS_MSR_COUNTERS) / PEBS_COUNTER_MSRS;

	if (msr == MSR_CORE_PERF_FIXED_CTR_CTRL) {
		pebs_for_each_slot(slot, rest, host->drain.caps.counters >> PEBS_FIXED_BASE)
			pebs_assign_bit(&host->counters_on, PEBS_FIXED_BASE + slot,
					value >> 4 * slot & FIXED_RINGS);
	} else if (msr % PEBS_COUNTER_MSRS == PEBS_COUNTER_ARCH) {
		pebs_assign_bit(&host->pebs_on, slot, value & PEBS_ARCH_ON);
	} else if (msr % PEBS_COUNTER_MSRS == PEBS_COUNTER_SELECT) {
		pebs_assign_bit(&host->counters_on, slot, value & ARCH_PERFMON_EVENTSEL_ENABLE);
	} else {
		return false;
	}
	return true;
}

static noinline void pebs_host_reconfigured(struct pebs_host *host, u32 msr, u64 value)
{
	if (msr == MSR_PEBS_DATA_CFG) {
		pebs_set_data_cfg(host, value);
		/* What is left of the old records would be out of step with the new. */
		if (pebs_host_stands_still(host) && pebs_host_in_use(host))
			pebs_probe_discard(host);
		return;
	}
	if (msr == MSR_IA32_PEBS_ENABLE) {
		host->pebs_on = value;
		host->pebs_off = false;
		if (host->state == PEBS_HOST_STOPPED && !host->nmi.regs)
			pebs_host_starts(host, false);
	} else if (!host->drain.buffer.arch ||
		   (msr != PEBS_MSR_ARCH_INDEX && !pebs_note_arch_msr(host, msr, value))) {
		return;
	}

	/* In an NMI the host sets its threshold as it drains, and may throttle an event. */
	if (host->state != PEBS_HOST_IN_NMI)
		return;
	if (msr != PEBS_MSR_ARCH_INDEX)
		pebs_loans_attach(host);
	if (host->threshold.batch)
		pebs_threshold_apply(host);
}

/*
 * The core may be about to add a lease with other groups, and the host would then read
 * the records that it has batched so far by the wrong size.
 */
static void pebs_forestall_resize(struct pebs_host *host)
{
	if (host->drain.caps.baseline && host->state == PEBS_HOST_STOPPED && !host->nmi.regs &&
	    pebs_buffer_peek(&host->drain.buffer))
		pebs_host_drain(host);
}

/* Return: this CPU, if the probe is at work on it. */
static __always_inline struct pebs_host *pebs_probed_host(void)
{
	struct pebs_host *host = __this_cpu_read(pebs_probed);

	/* The host never writes the PMU's registers with interrupts on. */
	return host && (host->nmi.regs || irqs_disabled()) ? host : NULL;
}

static __always_inline void pebs_global_ctrl_written(u64 value)
{
	struct pebs_host *host = pebs_probed_host();

	if (!host)
		return;
	if (!value)
		pebs_host_stopped(host);
	else if (host->state == PEBS_HOST_IN_NMI)
		pebs_host_set_state(host, PEBS_HOST_COUNTING);
	else if (host->state == PEBS_HOST_STOPPED && !host->nmi.regs)
		pebs_host_starts(host, true);
}

static __always_inline void pebs_other_msr_written(u32 msr, u64 value)
{
	struct pebs_host *host = pebs_probed_host();

	if (!host)
		return;
	if (msr != MSR_CORE_PERF_GLOBAL_OVF_CTRL && (msr != MSR_IA32_PEBS_ENABLE || value)) {
		pebs_host_reconfigured(host, msr, value);
		return;
	}
	host->pebs_off |= msr == MSR_IA32_PEBS_ENABLE;
	/*
	 * These are the host's last writes before it drains, in an NMI and elsewhere.
	 * If this NMI has delivered records, any late one came during that drain.
	 */
	if (!host->nmi.ours)
		pebs_probe_catch_up(host);
	if (!pebs_host_drains_to_resize() && msr == MSR_IA32_PEBS_ENABLE)
		pebs_forestall_resize(host);
}

/* This runs at every MSR write on the machine. */
static void pebs_msr_written(void *unused, unsigned int msr, u64 value, int failed)
{
	if (failed)
		return;
	if (msr == MSR_CORE_PERF_GLOBAL_CTRL)
		pebs_global_ctrl_written(value);
	else if (msr == MSR_CORE_PERF_GLOBAL_OVF_CTRL || msr == MSR_CORE_PERF_FIXED_CTR_CTRL ||
		 msr == MSR_IA32_PEBS_ENABLE || msr == MSR_PEBS_DATA_CFG ||
		 msr == PEBS_MSR_ARCH_INDEX ||
		 msr - PEBS_MSR_COUNTERS < PEBS_NR_SLOTS * PEBS_COUNTER_MSRS)
		pebs_other_msr_written(msr, value);
}

/*
 * The core times the host's NMI handler, and if that is slow it lowers
 * perf_event_max_sample_rate for everyone, for good. So a whole batch is drained
 * before that handler runs. The host stays disabled until the last handler.
 */
static noinline void pebs_drain_ahead(struct pebs_host *host)
{
	struct pebs_buffer *buffer = &host->drain.buffer;
	s64 index = pebs_buffer_index(buffer);

	if (index - buffer->kept > FEW_RECORDS * buffer->stride)
		host->nmi.disabled = pebs_pause_host(host);
}

/* The NMI has come while the loans may be wrong, so the buffer has to wait. */
static noinline void pebs_nmi_keep_out(struct pebs_host *host)
{
	struct pebs_loan *loan;

	if (host->state == PEBS_HOST_STOPPED) {
		if (!__rdmsr(MSR_CORE_PERF_GLOBAL_CTRL))
			return;
		host->nmi.too_early = true;
		pebs_host_set_state(host, PEBS_HOST_BUSY);
	}
	/*
	 * It is hidden once the counters are seen to stop. The host's handler must not
	 * start them again, as their records would overwrite the hidden ones.
	 */
	host->nmi.keeps_out = true;
	host->nmi.disabled = pebs_pause_host(host);
	/* It will update the leases' counts, without having met a record. */
	pebs_for_each_loan(loan, host)
		loan->counted = false;
}

/* The probe has no frame, so the NMI's is noted before the host's handler runs. */
static int pebs_nmi_first(unsigned int type, struct pt_regs *regs)
{
	struct pebs_host *host = __this_cpu_read(pebs_probed);

	if (!host)
		return pebs_pmi_claim_straggler(&pebs_this_host()->pmi);

	host->nmi.start = rdtsc();
	host->nmi.regs = regs;
	if (unlikely(host->state >= PEBS_HOST_STOPPED))
		pebs_nmi_keep_out(host);
	else if (host->threshold.batch > FEW_RECORDS && host->state == PEBS_HOST_COUNTING)
		pebs_drain_ahead(host);

	/* The host does not claim a PMI whose cause has gone, nor a repeat of one. */
	if (!pebs_pmi_fired())
		return pebs_pmi_claim_straggler(&host->pmi);
	pebs_pmi_note(&host->pmi, regs);
	return PEBS_NMI_HANDLED;
}

static __always_inline void pebs_nmi_end(struct pebs_host *host)
{
	if (host->nmi.disabled) {
		host->nmi.disabled = false;
		host->pmu->pmu_enable(host->pmu);
	}
	host->nmi.regs = NULL;
}

/* Undo what pebs_nmi_keep_out() has led to. */
static noinline void pebs_nmi_end_kept_out(struct pebs_host *host)
{
	host->nmi.keeps_out = false;
	if (host->nmi.hidden) {
		pebs_drain_show(&host->drain, host->nmi.hidden);
		host->nmi.hidden = 0;
		/* An event of the host that does not reload itself waits for that drain. */
		host->host_drain_due = true;
		pebs_timer_kick(&host->drain);
		/*
		 * In a storm, such NMIs may follow each other until the buffer is full, and
		 * do so again whenever the kick restarts the counters. No other would come
		 * to be charged.
		 */
		host->nmi.ours = pebs_host_in_use(host);
	}
	pebs_nmi_end(host);
	if (host->nmi.too_early) {
		host->nmi.too_early = false;
		pebs_host_set_state(host, PEBS_HOST_STOPPED);
	}
}

static int pebs_nmi_last(unsigned int type, struct pt_regs *regs)
{
	struct pebs_host *host = __this_cpu_read(pebs_probed);

	if (!host || !host->nmi.regs)
		return NMI_DONE;

	if (unlikely(host->nmi.keeps_out))
		pebs_nmi_end_kept_out(host);
	else
		pebs_nmi_end(host);
	if (host->nmi.ours) {
		host->nmi.ours = false;
		host->drain.stats->books[PEBS_INTERRUPTS]++;
		pebs_budget_charge_nmi(&host->drain, host->nmi.start);
	}
	return NMI_DONE;
}

/* Read what the probe would know if it had always been there. */
static void pebs_probe_read_state(struct pebs_host *host)
{
	struct pebs_drain *drain = &host->drain;
	unsigned int slot;
	u32 msr;

	if (drain->caps.format != PEBS_FORMAT_ARCH) {
		host->counters_on = ~0ULL;
		host->pebs_on = __rdmsr(MSR_IA32_PEBS_ENABLE);
		host->pebs_off = false;
		pebs_set_data_cfg(host, drain->caps.baseline ? __rdmsr(MSR_PEBS_DATA_CFG) : 0);
		return;
	}

	pebs_buffer_set_layout(&drain->buffer, PEBS_FORMAT_ARCH, pebs_arch_size(0));
	pebs_for_each_slot(slot, rest, drain->caps.samplers) {
		msr = PEBS_MSR_COUNTERS + slot * PEBS_COUNTER_MSRS;
		pebs_note_arch_msr(host, msr + PEBS_COUNTER_ARCH, __rdmsr(msr + PEBS_COUNTER_ARCH));
		if (slot < PEBS_FIXED_BASE)
			pebs_note_arch_msr(host, msr + PEBS_COUNTER_SELECT,
					   __rdmsr(msr + PEBS_COUNTER_SELECT));
	}
	pebs_note_arch_msr(host, MSR_CORE_PERF_FIXED_CTR_CTRL,
			   __rdmsr(MSR_CORE_PERF_FIXED_CTR_CTRL));
}

/**
 * pebs_probe_start_cpu() - set to work on this CPU
 * @host: this CPU; interrupts are off
 *
 * Return: NULL; or what is wrong with the kernel, and the CPU is not ready.
 */
const char *pebs_probe_start_cpu(struct pebs_host *host)
{
	struct pebs_drain *drain = &host->drain;
	bool stopped;

	pebs_probe_set_ready(host, false);
	if (drain->caps.format == PEBS_FORMAT_ARCH) {
		if (!pebs_arch_adopt(&drain->buffer))
			return "the kernel's own buffer is unknown, or lost in a suspend; reboot";
	} else if (!pebs_ds_adopt(&drain->buffer)) {
		return "the kernel's own driver has an unknown kind of buffer";
	}
	pebs_probe_read_state(host);
	host->threshold = (struct pebs_threshold){ 0 };
	pebs_probe_set_ready(host, true);
	if (host->holds & PEBS_HOLD_NO_PROBE)
		return NULL;

	pebs_host_disable(host);
	stopped = host->state == PEBS_HOST_STOPPED;
	pebs_host_enable(host);
	if (stopped && host->state == PEBS_HOST_COUNTING)
		return NULL;
	pebs_probe_set_ready(host, false);
	return "the kernel's own driver stops counters without the write_msr tracepoint";
}

/* On this CPU, which has no lease armed; interrupts are off. */
void pebs_probe_stop_cpu(struct pebs_host *host)
{
	if (host->ready && pebs_pmi_fired())
		pebs_pmi_expect_straggler(&host->pmi);
	pebs_probe_set_ready(host, false);
}

int pebs_probe_attach(void)
{
	return register_trace_write_msr(pebs_msr_written, NULL);
}

/* It may go on running for a while, but finds no CPU ready. */
void pebs_probe_detach(void)
{
	unregister_trace_write_msr(pebs_msr_written, NULL);
}

int pebs_probe_init(void)
{
	int err;

	err = register_nmi_handler(NMI_LOCAL, pebs_nmi_last, 0, "pebs_last");
	if (err)
		return err;
	err = register_nmi_handler(NMI_LOCAL, pebs_nmi_first, NMI_FLAG_FIRST, "pebs");
	if (err)
		unregister_nmi_handler(NMI_LOCAL, "pebs_last");
	return err;
}

void pebs_probe_exit(void)
{
	unregister_nmi_handler(NMI_LOCAL, "pebs");
	unregister_nmi_handler(NMI_LOCAL, "pebs_last");
	tracepoint_synchronize_unregister();
}
