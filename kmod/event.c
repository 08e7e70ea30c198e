// SPDX-License-Identifier: GPL-2.0
/* Opening an event: whatever is accepted here yields samples. */
#include <linux/bitfield.h>
#include <linux/security.h>
#include <linux/slab.h>
#include <asm/perf_regs.h>

#include "drain/drain.h"
#include "log.h"
#include "machine.h"
#include "pebs.h"

/* Keeps a drain of ordinary samples well under the NMI warning's millisecond. */
#define DEFAULT_BATCH	512

/* Short enough to be corrected at once, and long enough not to storm. */
#define FIRST_FREQ_PERIOD 1024

#define MIN_PERIOD	100

/* The filters that drain/branch.c can apply, and the flags that it can honour or ignore. */
#define BRANCH_FILTERS	(PERF_SAMPLE_BRANCH_PLM_ALL | PERF_SAMPLE_BRANCH_ANY |			\
			 PERF_SAMPLE_BRANCH_ANY_CALL | PERF_SAMPLE_BRANCH_ANY_RETURN |		\
			 PERF_SAMPLE_BRANCH_IND_CALL | PERF_SAMPLE_BRANCH_COND |		\
			 PERF_SAMPLE_BRANCH_CALL_STACK | PERF_SAMPLE_BRANCH_IND_JUMP |		\
			 PERF_SAMPLE_BRANCH_CALL | PERF_SAMPLE_BRANCH_NO_FLAGS |		\
			 PERF_SAMPLE_BRANCH_NO_CYCLES | PERF_SAMPLE_BRANCH_TYPE_SAVE |		\
			 PERF_SAMPLE_BRANCH_HW_INDEX | PERF_SAMPLE_BRANCH_PRIV_SAVE)

/* Return: what in the event needs an interrupt for each record, or NULL. */
static const char *pebs_why_unbatched(const struct perf_event_attr *attr)
{
	u64 fields = attr->sample_type;

	if (attr->sigtrap)
		return "sigtrap needs";
	if (fields & PERF_SAMPLE_BRANCH_STACK) {
		if (pebs_machine.caps.format < PEBS_FORMAT_ADAPTIVE)
			return "before Ice Lake, branch stacks need";
		/* The callers are in the branch stack, and the chain need only have the IP. */
		if (attr->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK &&
		    attr->exclude_kernel)
			fields &= ~PERF_SAMPLE_CALLCHAIN;
	}
	if (fields & PEBS_FIELDS(PEBS_FIELD_NO_BATCH))
		return "call chains, user stacks and read values need";
	return NULL;
}

static int pebs_check_terms(const struct perf_event_attr *attr)
{
	if (attr->config & ~(PEBS_CONFIG_MASK | PEBS_TERM_GENERIC) ||
	    attr->config2 & ~(PEBS_TERM_BATCH | PEBS_TERM_BULK | PEBS_TERM_COMPACT |
			      PEBS_TERM_RATE))
		return pebs_refuse(-EINVAL,
				   "the config has bits that belong to no term in format/");
	if (!attr->sample_period)
		return 0;

	if (attr->config2 & PEBS_TERM_RATE && !pebs_backend->limits_rate)
		return pebs_refuse(-EOPNOTSUPP, "rate= is not supported in exclusive mode; use -F");
	if (attr->config2 & PEBS_TERM_RATE &&
	    (attr->freq || !(attr->sample_type & (PERF_SAMPLE_PERIOD | PERF_SAMPLE_RAW))))
		return pebs_refuse(-EINVAL,
				   "rate= lengthens a fixed period, which the samples must show; give -c and -P");
	if (attr->config2 & (PEBS_TERM_BULK | PEBS_TERM_COMPACT) &&
	    !(attr->sample_type & PERF_SAMPLE_RAW))
		return pebs_refuse(-EINVAL, "bulk=1 and compact=1 need raw samples; add -R");
	if ((attr->config2 & PEBS_TERM_BULK || FIELD_GET(PEBS_TERM_BATCH, attr->config2) > 1) &&
	    pebs_why_unbatched(attr))
		return pebs_refuse_with(-EINVAL, pebs_why_unbatched(attr),
					" one record per interrupt; drop that, or bulk= and batch=");
	return 0;
}

/* The core has checked the right to the kernel's branches, and has set at least one level. */
static int pebs_check_branches(const struct perf_event_attr *attr)
{
	if (!(attr->sample_type & PERF_SAMPLE_BRANCH_STACK))
		return 0;
	if (!pebs_backend->has_extras)
		return pebs_refuse(-EOPNOTSUPP,
				   "branch stacks are not supported in exclusive mode");
	if (!pebs_machine.branches)
		return pebs_refuse(-EOPNOTSUPP, "this machine has no LBR that the module can read");
	if (attr->branch_sample_type & ~BRANCH_FILTERS)
		return pebs_refuse(-EOPNOTSUPP,
				   "branches cannot be filtered by transaction, nor have counters; use the cpu PMU");
	if (attr->exclude_kernel && attr->branch_sample_type & PERF_SAMPLE_BRANCH_KERNEL)
		return pebs_refuse(-EINVAL,
				   "an event that excludes the kernel gets none of its branches; drop :u, or k from -j");
	return 0;
}

static int pebs_check_features(const struct perf_event_attr *attr)
{
	if (attr->sigtrap && !pebs_backend->has_extras)
		return pebs_refuse(-EOPNOTSUPP, "sigtrap is not supported in exclusive mode");
	if (pebs_attr_uses_aux(attr))
		return pebs_refuse(-EOPNOTSUPP,
				   "AUX sampling, output and actions are not supported");
	if (attr->exclude_host)
		return pebs_refuse(-EOPNOTSUPP,
				   "guests cannot be profiled: the counters stop while one runs");
	if (attr->exclude_user && attr->exclude_kernel)
		return pebs_refuse(-EINVAL, "the event excludes both user and kernel mode");
	if (!attr->sample_period)
		return 0;

	if (attr->sample_regs_user & PERF_REG_EXTENDED_MASK)
		return pebs_refuse(-EOPNOTSUPP,
				   "XMM registers come only as interrupt registers; use -I");
	if (pebs_machine_basic_only() &&
	    attr->sample_type & (PEBS_FIELDS(PEBS_FIELD_MEMORY) | PERF_SAMPLE_REGS_INTR))
		return pebs_refuse(-EOPNOTSUPP,
				   "this guest's records hold only an IP and a time; drop -d, -W and -I");
	return 0;
}

/* The core checks all else, but leaves a PMU's raw data to the PMU. */
static int pebs_check_privilege(const struct perf_event_attr *attr)
{
	if (!attr->sample_period || !(attr->sample_type & PERF_SAMPLE_RAW))
		return 0;
	if (!perfmon_capable())
		return pebs_refuse(-EACCES,
				   "raw records need CAP_PERFMON; drop -R, or run as root");
	if (security_locked_down(LOCKDOWN_PERF))
		return pebs_refuse(-EPERM,
				   "raw records are not available under kernel lockdown; drop -R");
	return 0;
}

static int pebs_encode_all(struct pebs_event *pe)
{
	const struct perf_event_attr *attr = &pe->root->attr;
	const struct pebs_caps *caps = &pebs_machine.caps;
	const struct pebs_request request = {
		.config		= attr->config & PEBS_CONFIG_MASK,
		.generic	= FIELD_GET(PEBS_TERM_GENERIC, attr->config),
		.extra		= attr->config1,
		.sampling	= attr->sample_period,
		.distributed	= attr->precise_ip == PEBS_MAX_PRECISE,
		.weights	= attr->sample_type & PERF_SAMPLE_WEIGHT_TYPE,
	};
	unsigned int kind;
	const char *why;
	int err;

	err = pebs_encode_kinds(caps, &request, pe->enc, &why);
	if (err)
		return pebs_refuse(err, why);

	for (kind = 0; kind < pebs_model_nr_kinds(caps->info); kind++) {
		u64 present = request.sampling ? READ_ONCE(pebs_machine.samplers[kind]) :
						 READ_ONCE(pebs_machine.counters[kind]);

		if (present && !(pe->enc[kind].counters & present))
			return pebs_refuse(-EOPNOTSUPP,
					   "no counter of this CPU can take the event");
		pe->source[kind] = (struct pebs_source){
			.core	= caps->info->core[kind],
			.access	= pe->enc[kind].access,
			.pmem	= caps->info->pmem,
		};
	}
	return 0;
}

int pebs_event_check_period(struct perf_event *event, u64 period)
{
	const struct pebs_event *pe = pebs_event_of(event);
	int kind;

	/* Before 6.12 the core passes frequencies here too. */
	if (event->attr.freq)
		return 0;
	if (period < MIN_PERIOD)
		return pebs_refuse(-EINVAL, "the period is below the minimum of 100");
	if (period > pebs_machine.max_period)
		return pebs_refuse(-EINVAL, "the period is too long for the counters");
	for (kind = 0; kind < PEBS_NR_KINDS; kind++)
		if (period < pe->enc[kind].min_period)
			return pebs_refuse(-EINVAL,
					   "this CPU mishandles so short a period for this event; use 1024 or more");
	return 0;
}

static u32 pebs_choose_batch(const struct perf_event_attr *attr)
{
	const struct pebs_caps *caps = &pebs_machine.caps;
	u64 fields = attr->sample_type;

	if (FIELD_GET(PEBS_TERM_BATCH, attr->config2))
		return FIELD_GET(PEBS_TERM_BATCH, attr->config2);
	if (attr->config2 & PEBS_TERM_BULK)
		return PEBS_MAX_RECORDS;

	if (attr->freq || (attr->wakeup_events && !attr->watermark))
		return 1;
	if (pebs_why_unbatched(attr) ||
	    fields & PEBS_FIELDS(PEBS_FIELD_NO_BATCH | PEBS_FIELD_OF_DRAIN))
		return 1;
	/* A record has the user's registers only if it has any, from user mode. */
	if (fields & PERF_SAMPLE_REGS_USER && (!attr->exclude_kernel || pebs_machine_basic_only()))
		return 1;
	if (fields & PERF_SAMPLE_TIME && caps->format < 3)
		return 1;
	return DEFAULT_BATCH;
}

static u32 pebs_choose_groups(const struct pebs_event *pe)
{
	const struct perf_event_attr *attr = &pe->root->attr;
	u64 fields = attr->sample_type;
	unsigned int kind;
	u32 groups = 0;

	if (fields & PERF_SAMPLE_BRANCH_STACK)
		groups |= PEBS_GROUP_LBR;
	/* A batched event's chain has only the IP. */
	if (pe->batch > 1)
		fields &= ~PERF_SAMPLE_CALLCHAIN;
	if (fields & PEBS_FIELDS(PEBS_FIELD_MEMORY) || attr->sigtrap)
		groups |= PEBS_GROUP_MEMORY;
	if (fields & PEBS_FIELDS(PEBS_FIELD_REGS))
		groups |= PEBS_GROUP_GPR;
	if (fields & PERF_SAMPLE_REGS_INTR &&
	    attr->sample_regs_intr & PERF_REG_EXTENDED_MASK)
		groups |= PEBS_GROUP_XMM;
	if (!(fields & PERF_SAMPLE_RAW))
		return groups;

	if (!pe->compact)
		groups |= PEBS_GROUP_GPR;
	for (kind = 0; kind < pebs_model_nr_kinds(pebs_machine.caps.info); kind++)
		if (pe->enc[kind].access != PEBS_ACCESS_NONE)
			groups |= PEBS_GROUP_MEMORY;
	return groups;
}

static int pebs_decode(struct pebs_event *pe)
{
	struct perf_event *event = pe->root;
	struct hw_perf_event *hw = &event->hw;
	int err;

	err = pebs_encode_all(pe);
	if (err || !is_sampling_event(event))
		return err;

	pe->bulk = event->attr.config2 & PEBS_TERM_BULK;
	pe->compact = event->attr.config2 & PEBS_TERM_COMPACT;
	pe->batch_given = event->attr.config2 & PEBS_TERM_BATCH;
	pe->freq_batch = 1;
	pe->batch = pebs_choose_batch(&event->attr);
	pe->groups = pebs_choose_groups(pe);
	if (event->attr.freq) {
		hw->sample_period = FIRST_FREQ_PERIOD;
		hw->last_period = FIRST_FREQ_PERIOD;
		local64_set(&hw->period_left, FIRST_FREQ_PERIOD);
	}
	return pebs_event_check_period(event, event->attr.sample_period);
}

static void pebs_event_destroy(struct perf_event *event)
{
	struct pebs_event *pe = pebs_event_of(event);

	pebs_limit_exit(pe);
	pebs_group_leave(pe);
	pebs_backend->close(pe);
	pebs_rate_leave(pe);
	kvfree_rcu(pe, rcu);
}

static int pebs_root_init(struct perf_event *event)
{
	unsigned int nr_totals = 0;
	struct pebs_event *pe;
	int err;

	if (pebs_has_totals(event))
		nr_totals = event->cpu < 0 ? nr_cpu_ids : 1;
	pe = kvzalloc(struct_size(pe, totals, nr_totals), GFP_KERNEL_ACCOUNT);
	if (!pe)
		return -ENOMEM;
	pe->root = event;
	pe->output = event->overflow_handler;
	pebs_limit_init(pe);
	event->pmu_private = pe;

	err = pebs_decode(pe);
	if (!err && event->hw.target)
		err = pebs_prepare_task_context(event->hw.target);
	if (!err)
		err = pebs_rate_join(pe);
	if (err)
		goto free;
	err = pebs_group_join(pe);
	if (err)
		goto leave_rate;
	err = pebs_backend->open(pe);
	if (err)
		goto leave_group;

	/* With a context set, the core refuses to attach a BPF program. */
	if (!pebs_backend->has_extras && !event->overflow_handler_context)
		event->overflow_handler_context = pe;
	/* With this, it refuses one that would unwind a stack from a record's registers. */
	if (is_sampling_event(event) && !event->attr.precise_ip)
		event->attr.precise_ip = 1;
	event->destroy = pebs_event_destroy;
	return 0;

leave_group:
	pebs_group_leave(pe);
leave_rate:
	pebs_rate_leave(pe);
free:
	event->pmu_private = NULL;
	kvfree_rcu(pe, rcu);
	return err;
}

int pebs_event_init(struct perf_event *event)
{
	const struct perf_event_attr *attr = &event->attr;

	if (attr->type != event->pmu->type)
		return -ENOENT;

	event->hw.idx = -1;
	/* This runs in fork(), which an error would fail. A child pins its root. */
	if (event->parent) {
		event->pmu_private = event->parent->pmu_private;
		return 0;
	}

	if (pebs_backend->guest_exit && pebs_guests_unguarded())
		return pebs_refuse(-EBUSY,
				   "KVM's entry and exit tracepoints could not be attached, so PEBS could corrupt a guest; unload kvm");
	return pebs_check_branches(attr) ?: pebs_check_features(attr) ?: pebs_check_terms(attr) ?:
	       pebs_check_privilege(attr) ?: pebs_root_init(event);
}
