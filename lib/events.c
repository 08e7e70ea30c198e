// SPDX-License-Identifier: GPL-2.0
/* Encoding an event. It touches no register, so it can be tested anywhere. */
#include <linux/errno.h>

#include "events.h"
#include "record.h"

#define CODE_MASK		(PEBS_TERM_UMASK2 | 0xffff)
#define FIXED(n)		BIT_ULL(PEBS_FIXED_BASE + (n))

#define INSTRUCTIONS		0x00c0
#define CYCLES			0x003c
#define BRANCHES		0x00c4
#define BRANCH_MISSES		0x00c5
#define REF_CYCLES		0x013c
#define PAUSE_INST		0x40cc
#define INSTRUCTIONS_PDIR	0x01c0
#define CYCLES_PDIR		0x108001c0

/* The two reasons which mean that a raw code is meant for some other core. */
static const char no_extra_reg[] =
	"offcore_rsp=, frontend= and ldlat= do not apply to this event on this CPU";
static const char no_umask2[] = "this CPU has no umask extension, so the umask ends at 0xff";

static int refuse(const char **why, int err, const char *text)
{
	*why = text;
	return err;
}

static bool is_cycle_alias(enum pebs_core core, u64 config)
{
	return config == CYCLES_PDIR ||
	       config == pebs_generic_config(core, PEBS_GENERIC_CYCLES);
}

/* The event that writes records in place of an architectural one. */
static u64 precise_twin(enum pebs_core core, u64 config, bool distributed)
{
	if (config == CYCLES || is_cycle_alias(core, config)) {
		if (distributed || config == CYCLES_PDIR)
			return CYCLES_PDIR;
		return pebs_generic_config(core, PEBS_GENERIC_CYCLES);
	}
	if (config == INSTRUCTIONS)
		return pebs_generic_config(core, PEBS_GENERIC_INSTRUCTIONS);
	if (config == BRANCHES)
		return pebs_generic_config(core, PEBS_GENERIC_BRANCHES);
	if (config == BRANCH_MISSES)
		return pebs_generic_config(core, PEBS_GENERIC_BRANCH_MISSES);
	return config;
}

static u32 generic_code(const struct pebs_model *model, enum pebs_core core,
			unsigned int generic)
{
	if (generic == PEBS_GENERIC_L3_MISSES && pebs_core_is_atom(core) &&
	    model->atom_l3_misses)
		return model->atom_l3_misses;
	return pebs_generic_config(core, generic);
}

static int resolve(const struct pebs_caps *caps, enum pebs_core core,
		   const struct pebs_request *request, u64 *config, const char **why)
{
	*config = request->config;
	if (request->generic) {
		u32 code = generic_code(caps->info, core, request->generic);

		if (*config & CODE_MASK)
			return refuse(why, -EINVAL,
				      "generic= cannot be combined with event= or umask=");
		if (!code)
			return refuse(why, -EOPNOTSUPP, "this CPU has no such generic event");
		if (*config && code & ~CODE_MASK)
			return refuse(why, -EINVAL,
				      "on this CPU the generic event uses inv and cmask itself");
		*config |= code;
	}
	if (*config & PEBS_TERM_UMASK2 &&
	    !(caps->umask2 && pebs_core_has(core, PEBS_FEAT_UMASK2)))
		return refuse(why, -EINVAL, no_umask2);
	if (!request->sampling || !pebs_core_has(core, PEBS_FEAT_FEW_EVENTS))
		return 0;

	*config = precise_twin(core, *config, request->distributed);
	if (is_cycle_alias(core, *config))
		return 0;
	if (*config & ~CODE_MASK)
		return refuse(why, -EOPNOTSUPP,
			      "before Ice Lake, PEBS cannot sample with edge, inv or cmask");
	if (!pebs_can_sample(core, *config))
		return refuse(why, -EOPNOTSUPP,
			      "the event is not PEBS-capable on this CPU; it can only be counted");
	return 0;
}

static u64 counters_for(enum pebs_core core, u64 config)
{
	/* As on the cpu PMU, event 0 with umask n + 1 names fixed counter n. */
	if (!(config & 0xff))
		return config && config >> 8 <= PEBS_MAX_FIXED ?
		       FIXED((config >> 8) - 1) : 0;
	if (config == INSTRUCTIONS_PDIR && core == PEBS_CORE_ICELAKE)
		return FIXED(0);
	if (config == INSTRUCTIONS)
		return pebs_gp_constraint(core, config) | FIXED(0);
	if (config == CYCLES)
		return pebs_gp_constraint(core, config) | FIXED(1);
	return pebs_gp_constraint(core, config);
}

static bool is_offcore(u32 msr)
{
	return msr && msr != PEBS_MSR_LDLAT && msr != PEBS_MSR_FRONTEND;
}

static const char *reserved_bits_text(u32 msr)
{
	if (is_offcore(msr))
		return "the offcore_rsp= value has bits that this CPU reserves";
	return msr == PEBS_MSR_LDLAT ?
	       "the ldlat= value has bits that this CPU reserves" :
	       "the frontend= value has bits that this CPU reserves for this event";
}

static int encode_extra(const struct pebs_caps *caps, enum pebs_core core,
			u64 extra, struct pebs_encoding *enc, const char **why)
{
	const struct pebs_extra_reg *reg = pebs_extra_reg(core, enc->config);

	/* The second test is for a model that the tables lack. */
	if (!reg || (reg->msr == PEBS_MSR_FRONTEND && caps->format < 3))
		return extra ? refuse(why, -EINVAL, no_extra_reg) : 0;
	if (!reg->msr)
		return refuse(why, -EOPNOTSUPP,
			      "snoop response events are not supported; use the cpu PMU");
	if (extra & ~reg->valid)
		return refuse(why, -EINVAL, reserved_bits_text(reg->msr));
	if (is_offcore(reg->msr) && caps->guest)
		return refuse(why, -EOPNOTSUPP, "a guest has no offcore response registers");
	if (caps->format >= PEBS_FORMAT_ADAPTIVE && !caps->baseline && !is_offcore(reg->msr))
		return refuse(why, -EOPNOTSUPP,
			      "load latency and front-end events need adaptive PEBS, which this guest lacks");

	enc->extra_msr = reg->msr;
	enc->extra = extra ? extra : reg->preset;
	if (!enc->extra)
		return refuse(why, -EINVAL, is_offcore(reg->msr) ?
			      "an offcore event counts nothing without offcore_rsp=" :
			      "a front-end event counts nothing without frontend=");
	if (reg->msr == PEBS_MSR_LDLAT) {
		enc->ldlat_bit = caps->format < PEBS_FORMAT_ADAPTIVE;
		/* No load is faster, so a lower threshold means the same. */
		if (enc->extra < PEBS_DEFAULT_LDLAT)
			enc->extra = PEBS_DEFAULT_LDLAT;
	}
	return 0;
}

/*
 * KVM runs a guest's counter as an event of the host, and withholds PEBS unless
 * that event gets the same counter. The host gives these a fixed one.
 */
static bool host_prefers_fixed(enum pebs_core core, u64 config)
{
	if (config == INSTRUCTIONS)
		return !pebs_core_has(core, PEBS_FEAT_GP_INSTRUCTIONS);
	return config == CYCLES || (config == REF_CYCLES && core != PEBS_CORE_ICELAKE);
}

/* Keep the counters on which the event also writes the records asked for. */
static int constrain_sampling(const struct pebs_caps *caps, enum pebs_core core,
			      const struct pebs_request *request,
			      struct pebs_encoding *enc, const char **why)
{
	bool icelake = core == PEBS_CORE_ICELAKE;

	if (enc->extra_msr == PEBS_MSR_OFFCORE_0 || enc->extra_msr == PEBS_MSR_OFFCORE_1 ||
	    (icelake && (enc->config & CODE_MASK) == PAUSE_INST))
		enc->counters &= BIT(0);

	if (request->distributed && enc->pdist)
		enc->counters &= enc->pdist;
	if (request->distributed && icelake && enc->config == INSTRUCTIONS)
		enc->counters = FIXED(0);
	if (!enc->counters)
		return refuse(why, -EOPNOTSUPP,
			      "the event has no precise level 3 on this CPU; use :pp");

	if (request->weights && enc->config == INSTRUCTIONS &&
	    pebs_core_has(core, PEBS_FEAT_NO_FIXED_RETIRE) && pebs_model_is_hybrid(caps->info)) {
		if (request->distributed)
			return refuse(why, -EOPNOTSUPP,
				      "at precise level 3, instructions have no retire latency on this CPU; use :pp, or drop -W");
		enc->counters &= ~FIXED(0);
	}

	if (caps->guest && host_prefers_fixed(core, enc->config)) {
		enc->counters &= caps->samplers & ~(FIXED(0) - 1);
		if (!enc->counters)
			return refuse(why, -EOPNOTSUPP,
				      "the host would move this event to a fixed counter, where this guest gets no records; sample branches or loads");
	}
	return 0;
}

static void apply_errata(enum pebs_core core, struct pebs_encoding *enc)
{
	bool pdir = (enc->config & CODE_MASK) == INSTRUCTIONS_PDIR;

	enc->min_period = core == PEBS_CORE_HASWELL ? 32 : 2;
	enc->period_step = 1;
	if (!pebs_core_has(core, PEBS_FEAT_FEW_EVENTS))
		return;

	if (pdir && core != PEBS_CORE_SKYLAKE)		/* HSD11, BDM11 */
		enc->min_period = 128;
	if (pdir && core == PEBS_CORE_BROADWELL)	/* BDM55 */
		enc->period_step = 64;
	if (is_cycle_alias(core, enc->config) && core != PEBS_CORE_HASWELL)
		enc->min_period = enc->period_step > 1 ? 1024 : 1000; /* BDM130, SKL161 */
}

/**
 * pebs_encode() - work out how one core runs an event
 * @caps:	any CPU of the machine; only what all its cores share is used
 * @core:	the core to encode for
 * @request:	the event
 * @enc:	the result
 * @why:	on failure, a sentence for the user
 *
 * Return: 0; -EINVAL for a wrong request; -EOPNOTSUPP if the core cannot.
 */
int pebs_encode(const struct pebs_caps *caps, enum pebs_core core,
		const struct pebs_request *request, struct pebs_encoding *enc,
		const char **why)
{
	int err;

	memset(enc, 0, sizeof(*enc));
	err = resolve(caps, core, request, &enc->config, why);
	if (!err)
		err = encode_extra(caps, core, request->extra, enc, why);
	if (err)
		return err;

	enc->access = pebs_access_of(core, enc->config);
	enc->counters = counters_for(core, enc->config);
	/* Tools probe a PMU with a counting event of zero; it counts nothing. */
	if (!enc->config && !request->sampling)
		enc->counters = pebs_gp_constraint(core, 0);
	if (!enc->counters)
		return refuse(why, -EINVAL,
			      "event=0 needs umask=1, 2 or 3, which name the fixed counters");
	if (caps->tsx_clobbers)
		enc->counters &= ~BIT_ULL(3);

	apply_errata(core, enc);
	if (!request->sampling)
		return 0;

	enc->pdist = pebs_pdist_counters(core);
	enc->precise_ip = pebs_core_has(core, PEBS_FEAT_FEW_EVENTS) ||
			  (!(enc->config & ~CODE_MASK) && pebs_is_precise(core, enc->config));
	enc->needs_aux = pebs_core_has(core, PEBS_FEAT_LOAD_AUX) &&
			 enc->access == PEBS_ACCESS_LOAD_LATENCY;
	if (request->distributed && pebs_core_has(core, PEBS_FEAT_PDIST_PERIOD))
		enc->min_period = 128;
	return constrain_sampling(caps, core, request, enc, why);
}

/**
 * pebs_encode_kinds() - work out how each kind of core runs an event
 * @caps:	any CPU of the machine
 * @request:	the event
 * @enc:	the result; zeroed for the kinds that the model lacks
 * @why:	on failure, a sentence for the user, as a string constant
 *
 * A raw code whose terms make sense on only some kinds of core is meant for
 * those. It is idle on the others, and only those can give a reason to refuse.
 *
 * Return: as pebs_encode().
 */
int pebs_encode_kinds(const struct pebs_caps *caps, const struct pebs_request *request,
		      struct pebs_encoding enc[PEBS_NR_KINDS], const char **why)
{
	static const struct pebs_request nothing;
	u64 present = request->sampling ? caps->samplers : caps->counters;
	unsigned int kind, nr_idle = 0, nr_kinds = pebs_model_nr_kinds(caps->info);
	const char *first_why = NULL;
	int err;

	memset(enc, 0, PEBS_NR_KINDS * sizeof(*enc));
	for (kind = 0; kind < nr_kinds; kind++) {
		enum pebs_core core = caps->info->core[kind];

		err = pebs_encode(caps, core, request, &enc[kind], why);
		if (err && (*why == no_extra_reg || *why == no_umask2)) {
			if (!nr_idle++)
				first_why = *why;
			err = pebs_encode(caps, core, &nothing, &enc[kind], why);
			enc[kind].idle = true;
		}
		if (err)
			return err;
	}
	if (nr_idle == nr_kinds)
		return refuse(why, -EINVAL, first_why);

	/* The tables cover the kinds of a hybrid part; this is for guests and the like. */
	if (!(enc[caps->kind].counters & present))
		return refuse(why, -EOPNOTSUPP, "no counter of this CPU can take the event");
	return 0;
}
