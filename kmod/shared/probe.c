// SPDX-License-Identifier: GPL-2.0
/*
 * Watching the host at work, through the write_msr tracepoint, and draining
 * before it does. The host may be in the middle of anything, so no lease is
 * started or stopped from here: that is left to pebs_timer_kick().
 */
#include <asm/msr-trace.h>
#include <asm/tsc.h>

#include "shared.h"

/* From perfmon version 6, four registers for each counter; the fixed ones from the 32nd. */
#define MSR_GP_COUNTERS		0x1900
#define COUNTER_MSRS		4
#define COUNTER_SELECT		1
#define COUNTER_PEBS		3
#define  PEBS_ARCH_ON		BIT_ULL(63)

/* A drain of so many takes no longer than the host's own work in an NMI. */
#define FEW_RECORDS		2

#define FIXED_RINGS		3

/* Format 6: the counters whose values each record is to have. */
#define DATA_CFG_SNAPSHOT	GENMASK_ULL(55, 32)
#define SNAPSHOT_HEADER_SIZE	16
#define METRICS_SIZE		16

/* This CPU while the probe is at work on it, or NULL: the quickest way to tell. */
static DEFINE_PER_CPU(struct pebs_host *, pebs_probed);

/* On the CPU itself, or while it is offline. */
void pebs_probe_set_ready(struct pebs_host *host, bool ready)
{
	bool probed = ready && !(host->holds & PEBS_HOLD_NO_PROBE);

	barrier();
	WRITE_ONCE(host->ready, ready);
	WRITE_ONCE(per_cpu(pebs_probed, host->drain.cpu), probed ? host : NULL);
	barrier();
}

static void pebs_set_draining(struct pebs_host *host, bool draining)
{
	barrier();
	WRITE_ONCE(host->draining, draining);
	barrier();
}

/* The host's counters stand still, and it has not looked at the buffer yet. */
static __always_inline void pebs_probe_drain(struct pebs_host *host)
{
	struct pebs_drain *drain = &host->drain;
	u64 found;

	if (!host->attached) {
		pebs_leases_attach(host);
		drain->enabled = pebs_host_samplers(host) | drain->sampling;
	}
	pebs_set_draining(host, true);
	found = drain->stats->books[PEBS_FOUND];
	pebs_drain(drain, host->nmi_regs);

	if (found != drain->stats->books[PEBS_FOUND]) {
		host->nmi_ours = host->nmi_regs;
		if (pebs_budget_must_throttle(drain))
			pebs_budget_set_throttled(drain, true);
		if (host->threshold.batch > 1 || drain->freq || drain->budget.throttled)
			pebs_threshold_update(host);
		if (unlikely(drain->stop_due))
			pebs_timer_kick(drain);
	}
	pebs_set_draining(host, false);
}

static noinline void pebs_host_stopped(struct pebs_host *host)
{
	struct pebs_buffer *buffer = &host->drain.buffer;
	bool undisturbed = host->nmi_regs && host->counting;

	host->attached &= undisturbed;
	host->counting = false;
	if (host->draining)
		return;
	if (!list_empty(&host->leases)) {
		pebs_probe_drain(host);
		host->attached = undisturbed;
		/*
		 * Unless it batches, the host counts on an interrupt for each record,
		 * and may be about to delete the record's event without a drain.
		 */
		if (unlikely(buffer->kept) && !host->nmi_regs &&
		    (READ_ONCE(host->host_drain_due) || host->threshold.host <= buffer->stride))
			pebs_host_drain(host);
		return;
	}
	/* All of this is the host's. Note how much there will be to zero. */
	buffer->kept = 0;
	buffer->dirty = clamp_t(s64, buffer->ops->index(buffer), buffer->dirty, buffer->limit);
}

static noinline __cold void pebs_probe_drain_late(struct pebs_host *host)
{
	pebs_probe_drain(host);
}

/* Take a record that has come since the counters stopped. */
void pebs_probe_catch_up(struct pebs_host *host)
{
	if (!host->counting && !host->draining && !list_empty(&host->leases) &&
	    unlikely(pebs_buffer_pending(&host->drain.buffer)))
		pebs_probe_drain_late(host);
}

/* Zero the buffer, unless the host has records in it. The counters must be stopped. */
void pebs_probe_discard(struct pebs_host *host)
{
	pebs_set_draining(host, true);
	if (!pebs_buffer_pending(&host->drain.buffer))
		pebs_drain_discard(&host->drain);
	pebs_set_draining(host, false);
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
	unsigned int slot = (msr - MSR_GP_COUNTERS) / COUNTER_MSRS;

	if (msr == MSR_CORE_PERF_FIXED_CTR_CTRL) {
		pebs_for_each_slot(slot, rest, host->drain.caps.counters >> PEBS_FIXED_BASE)
			pebs_assign_bit(&host->counters_on, PEBS_FIXED_BASE + slot,
					value >> 4 * slot & FIXED_RINGS);
	} else if (msr % COUNTER_MSRS == COUNTER_PEBS) {
		pebs_assign_bit(&host->pebs_on, slot, value & PEBS_ARCH_ON);
	} else if (msr % COUNTER_MSRS == COUNTER_SELECT) {
		pebs_assign_bit(&host->counters_on, slot, value & ARCH_PERFMON_EVENTSEL_ENABLE);
	} else {
		return false;
	}
	return true;
}

static noinline void pebs_host_reconfigured(struct pebs_host *host, u32 msr, u64 value)
{
	host->attached = false;
	if (msr == MSR_IA32_PEBS_ENABLE) {
		host->pebs_on = value;
	} else if (msr == MSR_PEBS_DATA_CFG) {
		pebs_set_data_cfg(host, value);
		if (host->counting || host->draining || list_empty(&host->leases))
			return;
		/* What is left of the old records would be out of step with the new. */
		pebs_probe_discard(host);
		/* And a batch of the old ones may no longer fit. */
		pebs_threshold_update(host);
		return;
	} else if (!host->drain.buffer.arch ||
		   (msr != PEBS_MSR_ARCH_INDEX && !pebs_note_arch_msr(host, msr, value))) {
		return;
	}
	if (host->threshold.batch && !host->counting && !host->draining)
		pebs_threshold_apply(host);
}

/* Return: this CPU, if the probe is at work on it. */
static __always_inline struct pebs_host *pebs_probed_host(void)
{
	struct pebs_host *host = __this_cpu_read(pebs_probed);

	/* The host never writes the PMU's registers with interrupts on. */
	return host && (host->nmi_regs || irqs_disabled()) ? host : NULL;
}

static __always_inline void pebs_global_ctrl_written(u64 value)
{
	struct pebs_host *host = pebs_probed_host();

	if (!host)
		return;
	if (!value) {
		pebs_host_stopped(host);
		return;
	}
	if (!host->nmi_regs)
		host->attached = false;
	host->counting = true;
}

static __always_inline void pebs_other_msr_written(u32 msr, u64 value)
{
	struct pebs_host *host = pebs_probed_host();

	if (!host)
		return;
	/*
	 * These are its last writes before a drain, in an NMI and elsewhere. If we have
	 * just delivered records, that has taken longer than one can be late.
	 */
	if (msr != MSR_CORE_PERF_GLOBAL_OVF_CTRL && (msr != MSR_IA32_PEBS_ENABLE || value))
		pebs_host_reconfigured(host, msr, value);
	else if (!host->nmi_ours)
		pebs_probe_catch_up(host);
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
		 msr == PEBS_MSR_ARCH_INDEX || msr - MSR_GP_COUNTERS < PEBS_NR_SLOTS * COUNTER_MSRS)
		pebs_other_msr_written(msr, value);
}

/*
 * The core times the host's NMI handler, and if that is slow it lowers
 * perf_event_max_sample_rate for everyone, for good. So a whole batch is drained
 * before that handler runs. The host does the same to read an event from an NMI.
 * It stays disabled until the last handler, which keeps its branch records still.
 */
static noinline void pebs_drain_ahead(struct pebs_host *host)
{
	struct pebs_buffer *buffer = &host->drain.buffer;
	s64 index = pebs_buffer_index(buffer);

	if (!host->counting || index - buffer->kept <= FEW_RECORDS * buffer->stride)
		return;
	host->pmu->pmu_disable(host->pmu);
	/* If that did nothing, we have interrupted someone else who is disabling it. */
	host->nmi_disabled = !host->counting;
}

/* The probe has no frame, so the NMI's is noted before the host's handler runs. */
static int pebs_nmi_first(unsigned int type, struct pt_regs *regs)
{
	struct pebs_host *host = __this_cpu_read(pebs_probed);

	if (!host)
		return pebs_pmi_claim_straggler(&pebs_this_host()->pmi);

	host->nmi_start = rdtsc();
	host->nmi_regs = regs;
	if (unlikely(host->draining))
		host->nmi_hidden = pebs_drain_hide(&host->drain);
	else if (host->threshold.batch > FEW_RECORDS)
		pebs_drain_ahead(host);

	/* The host claims a PMI only if its cause is still there, and forgives no echo. */
	if (!pebs_pmi_fired())
		return pebs_pmi_claim_straggler(&host->pmi);
	pebs_pmi_note(&host->pmi, regs);
	return PEBS_NMI_HANDLED;
}

static int pebs_nmi_last(unsigned int type, struct pt_regs *regs)
{
	struct pebs_host *host = __this_cpu_read(pebs_probed);

	if (!host || !host->nmi_regs)
		return NMI_DONE;
	host->nmi_regs = NULL;

	if (host->nmi_disabled) {
		host->nmi_disabled = false;
		host->pmu->pmu_enable(host->pmu);
	}
	if (unlikely(host->nmi_hidden)) {
		pebs_drain_show(&host->drain, host->nmi_hidden);
		host->nmi_hidden = 0;
		/* An event of the host that does not reload itself waits for that drain. */
		host->host_drain_due = true;
		pebs_timer_kick(&host->drain);
	}
	if (host->nmi_ours) {
		host->nmi_ours = false;
		host->drain.stats->books[PEBS_INTERRUPTS]++;
		pebs_budget_charge_nmi(&host->drain, host->nmi_start);
	}
	return NMI_DONE;
}

/* Read what the probe would know if it had always been there. */
void pebs_probe_read_state(struct pebs_host *host)
{
	struct pebs_drain *drain = &host->drain;
	unsigned int slot;
	u32 msr;

	if (drain->caps.format != PEBS_FORMAT_ARCH) {
		host->counters_on = ~0ULL;
		host->pebs_on = __rdmsr(MSR_IA32_PEBS_ENABLE);
		pebs_set_data_cfg(host, drain->caps.baseline ? __rdmsr(MSR_PEBS_DATA_CFG) : 0);
		return;
	}

	pebs_buffer_set_layout(&drain->buffer, PEBS_FORMAT_ARCH, pebs_arch_size(0));
	pebs_for_each_slot(slot, rest, drain->caps.samplers) {
		msr = MSR_GP_COUNTERS + slot * COUNTER_MSRS;
		pebs_note_arch_msr(host, msr + COUNTER_PEBS, __rdmsr(msr + COUNTER_PEBS));
		if (slot < PEBS_FIXED_BASE)
			pebs_note_arch_msr(host, msr + COUNTER_SELECT,
					   __rdmsr(msr + COUNTER_SELECT));
	}
	pebs_note_arch_msr(host, MSR_CORE_PERF_FIXED_CTR_CTRL,
			   __rdmsr(MSR_CORE_PERF_FIXED_CTR_CTRL));
}

/**
 * pebs_probe_start_cpu() - set to work on this CPU, which has no lease running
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
		return "the kernel's own driver has an unknown kind of buffer; try mode=exclusive";
	}
	pebs_probe_read_state(host);
	host->threshold = (struct pebs_threshold){ 0 };
	host->attached = false;
	host->counting = true;
	pebs_probe_set_ready(host, true);
	if (host->holds & PEBS_HOLD_NO_PROBE)
		return NULL;

	pebs_host_disable(host);
	stopped = !host->counting;
	pebs_host_enable(host);
	if (stopped && host->counting)
		return NULL;
	pebs_probe_set_ready(host, false);
	return "this kernel stops counters without the write_msr tracepoint; try mode=exclusive";
}

/* On this CPU, which has no lease running; interrupts are off. */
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
