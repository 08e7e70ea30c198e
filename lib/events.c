// SPDX-License-Identifier: GPL-2.0
/* Encoding an event. It touches no register, so it can be tested anywhere. */
#include <linux/errno.h>

#include "events.h"
#include "record.h"

#define CODE_MASK		0xffffU
#define FIXED(n)		BIT_ULL(PEBS_FIXED_BASE + (n))

#define INSTRUCTIONS		0x00c0
#define CYCLES			0x003c
#define BRANCHES		0x00c4
#define BRANCH_MISSES		0x00c5
#define LOAD_LATENCY		0x01cd
#define EVENT_FRONTEND		0xc6
#define INSTRUCTIONS_PDIR	0x01c0
#define CYCLES_PDIR		0x108001c0

static int refuse(const char **why, int err, const char *text)
{
	*why = text;
	return err;
}

static bool is_early_core(enum pebs_core core)
{
	return core >= PEBS_CORE_HASWELL && core < PEBS_CORE_ICELAKE;
}

static bool is_cycle_alias(enum pebs_core core, u32 config)
{
	return config == CYCLES_PDIR ||
	       config == pebs_generic_config(core, PEBS_GENERIC_CYCLES);
}

/* The event that writes records in place of an architectural one. */
static u32 precise_twin(enum pebs_core core, u32 config, bool distributed)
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

static int resolve(enum pebs_core core, const struct pebs_request *request,
		   u32 *config, const char **why)
{
	*config = request->config;
	if (request->generic) {
		u32 code = pebs_generic_config(core, request->generic);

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
	if (!request->sampling || !is_early_core(core))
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

static u64 counters_for(enum pebs_core core, u32 config)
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

/*
 * Counters with precise distribution. The older PDIR aims at the overflowing
 * instruction too, but is not documented to shorten the period.
 */
static u64 prompt_counters(enum pebs_core core)
{
	if (core < PEBS_CORE_GOLDEN_COVE)
		return 0;
	return FIXED(0) | (core == PEBS_CORE_CRESTMONT ? 3 : 1);
}

static int encode_extra(const struct pebs_caps *caps, enum pebs_core core,
			u64 extra, struct pebs_encoding *enc, const char **why)
{
	bool atom = pebs_core_is_atom(core);
	u64 valid = 0;

	if (enc->access == PEBS_ACCESS_LOAD_LATENCY ||
	    (!atom && (enc->config & CODE_MASK) == LOAD_LATENCY)) {
		enc->extra_msr = PEBS_MSR_LDLAT;
		enc->ldlat_bit = caps->format < PEBS_FORMAT_ADAPTIVE;
		valid = 0xffff;
		/* No load is faster, so a lower threshold means the same. */
		if (extra < PEBS_DEFAULT_LDLAT)
			extra = PEBS_DEFAULT_LDLAT;
	} else if (!atom && caps->format >= 3 &&
		   (enc->config & 0xff) == EVENT_FRONTEND) {
		enc->extra_msr = PEBS_MSR_FRONTEND;
		valid = core >= PEBS_CORE_GOLDEN_COVE ? 0x7fff1f : 0x7fff17;
	}

	if (extra & ~valid)
		return refuse(why, -EINVAL, valid ?
			      "the ldlat= or frontend= value has bits that this CPU reserves" :
			      "ldlat= and frontend= do not apply to this event");
	if (enc->extra_msr && caps->format >= PEBS_FORMAT_ADAPTIVE && !caps->baseline)
		return refuse(why, -EOPNOTSUPP,
			      "load latency and front-end events need adaptive PEBS, which this guest lacks");
	enc->extra = extra;
	return 0;
}

static void apply_errata(enum pebs_core core, struct pebs_encoding *enc)
{
	bool pdir = (enc->config & CODE_MASK) == INSTRUCTIONS_PDIR;

	enc->min_period = core == PEBS_CORE_HASWELL ? 32 : 2;
	enc->period_step = 1;
	if (!is_early_core(core))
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
	err = resolve(core, request, &enc->config, why);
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

	apply_errata(core, enc);
	if (request->sampling) {
		enc->prompt = prompt_counters(core);
		enc->needs_aux = core == PEBS_CORE_GOLDEN_COVE &&
				 enc->access == PEBS_ACCESS_LOAD_LATENCY;
	}
	if (request->sampling && request->distributed &&
	    core >= PEBS_CORE_GOLDEN_COVE) {
		enc->counters &= enc->prompt;
		if (core != PEBS_CORE_TREMONT)
			enc->min_period = 128;
		if (!enc->counters)
			return refuse(why, -EOPNOTSUPP,
				      "the event has no precise level 3 on this CPU; use :pp");
	}
	return encode_extra(caps, core, request->extra, enc, why);
}
