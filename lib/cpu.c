// SPDX-License-Identifier: GPL-2.0
/* The probe. Its order matters: an MSR that CPUID does not list faults. */
#include "cpu.h"
#include "record.h"

enum { EAX, EBX, ECX, EDX };

#define LEAF_FEATURES		0x01
#define  ECX_DTES64		BIT(2)
#define  ECX_PDCM		BIT(15)
#define  ECX_HYPERVISOR		BIT(31)
#define  EDX_DS			BIT(21)
#define LEAF_EXTENDED		0x07
#define  EDX_RTM_ALWAYS_ABORT	BIT(11)
#define  EDX_TSX_FORCE_ABORT	BIT(13)
#define  EDX_HYBRID		BIT(15)
#define  EAX_PERFMON_EXT	BIT(8)
#define LEAF_PERFMON		0x0a
#define LEAF_CORE_TYPE		0x1a
#define  EAX_CRESTMONT		0x20000002
#define LEAF_PERFMON_EXT	0x23
#define  SUBLEAF_COUNTERS	1
#define  SUBLEAF_PEBS_GROUPS	4
#define  SUBLEAF_PEBS_COUNTERS	5
#define  EBX_UMASK2		BIT(0)

#define MISC_ENABLE		0x1a0
#define  MISC_NO_PEBS		BIT_ULL(12)
#define CAPABILITIES		0x345
#define  CAP_FULL_WIDTH		BIT_ULL(13)
#define  CAP_BASELINE		BIT_ULL(14)
#define  CAP_RETIRE_LATENCY	BIT_ULL(17)

struct probe {
	const struct pebs_cpu_ops	*ops;
	u32				max_leaf;
};

/* An Intel CPU answers for its last leaf when asked for one past it. */
static u32 cpuid_reg(const struct probe *probe, u32 leaf, u32 subleaf, int reg)
{
	u32 regs[4] = { 0 };

	if (leaf <= probe->max_leaf)
		probe->ops->cpuid(leaf, subleaf, regs);
	return regs[reg];
}

static bool is_intel(struct probe *probe)
{
	u32 regs[4];

	probe->ops->cpuid(0, 0, regs);
	probe->max_leaf = regs[EAX];
	return !memcmp(&regs[EBX], "Genu", 4) && !memcmp(&regs[EDX], "ineI", 4) &&
	       !memcmp(&regs[ECX], "ntel", 4);
}

static void identify(const struct probe *probe, struct pebs_caps *caps)
{
	u32 signature = cpuid_reg(probe, LEAF_FEATURES, 0, EAX);

	caps->stepping = signature & 0xf;
	caps->model = (signature >> 4 & 0xf) | (signature >> 12 & 0xf0);
	caps->family = signature >> 8 & 0xf;
	if (caps->family == 0xf)
		caps->family += signature >> 20;
	caps->guest = cpuid_reg(probe, LEAF_FEATURES, 0, ECX) & ECX_HYPERVISOR;
	if (cpuid_reg(probe, LEAF_EXTENDED, 0, EDX) & EDX_HYBRID)
		caps->core_type = cpuid_reg(probe, LEAF_CORE_TYPE, 0, EAX) >> 24;
}

static enum pebs_kind find_kind(const struct probe *probe,
				const struct pebs_caps *caps)
{
	if (pebs_model_nr_kinds(caps->info) > PEBS_KIND_TINY &&
	    cpuid_reg(probe, LEAF_CORE_TYPE, 0, EAX) == EAX_CRESTMONT)
		return PEBS_KIND_TINY;
	return pebs_model_kind(caps->info, caps->core_type);
}

/* Subleaf 0 has a bit for each that exists, itself included. */
static bool has_ext_subleaf(const struct probe *probe, u32 subleaf)
{
	return cpuid_reg(probe, LEAF_EXTENDED, 1, EAX) & EAX_PERFMON_EXT &&
	       cpuid_reg(probe, LEAF_PERFMON_EXT, 0, EAX) & BIT(subleaf);
}

static u32 low_bits(unsigned int n)
{
	return n < 32 ? BIT(n) - 1 : ~0U;
}

static u64 counter_mask(u32 gp, u32 fixed)
{
	u64 bank = low_bits(PEBS_COUNTERS_PER_BANK);

	return (gp & bank) | (fixed & bank) << PEBS_FIXED_BASE;
}

/* Return: the general counters in EAX of a subleaf, and the fixed in @reg. */
static u64 ext_counters(const struct probe *probe, u32 subleaf, int reg)
{
	return counter_mask(cpuid_reg(probe, LEAF_PERFMON_EXT, subleaf, EAX),
			    cpuid_reg(probe, LEAF_PERFMON_EXT, subleaf, reg));
}

static u64 list_counters(const struct probe *probe, const struct pebs_caps *caps)
{
	unsigned int nr_gp = cpuid_reg(probe, LEAF_PERFMON, 0, EAX) >> 8 & 0xff;
	unsigned int nr_fixed = cpuid_reg(probe, LEAF_PERFMON, 0, EDX) & 0x1f;
	u32 more_fixed = caps->version >= 5 ? cpuid_reg(probe, LEAF_PERFMON, 0, ECX) : 0;

	if (has_ext_subleaf(probe, SUBLEAF_COUNTERS))
		return ext_counters(probe, SUBLEAF_COUNTERS, EBX);

	/* Alder Lake lists what its cores have in common, unless E-cores are off. */
	if (caps->core == PEBS_CORE_GOLDEN_COVE && nr_gp <= 6 &&
	    cpuid_reg(probe, LEAF_EXTENDED, 0, EDX) & EDX_HYBRID) {
		nr_gp += 2;
		nr_fixed++;
	}
	return counter_mask(low_bits(nr_gp), low_bits(nr_fixed) | more_fixed);
}

static void find_counters(const struct probe *probe, struct pebs_caps *caps)
{
	u32 features = cpuid_reg(probe, LEAF_EXTENDED, 0, EDX);

	caps->width = cpuid_reg(probe, LEAF_PERFMON, 0, EAX) >> 16 & 0xff;
	caps->fixed_width = cpuid_reg(probe, LEAF_PERFMON, 0, EDX) >> 5 & 0xff;
	caps->tsx_clobbers = features & EDX_TSX_FORCE_ABORT &&
			     !(features & EDX_RTM_ALWAYS_ABORT);

	caps->counters = list_counters(probe, caps);
	if (caps->fixed_width < 32 || caps->fixed_width > 63)
		caps->counters &= counter_mask(~0U, 0);

	caps->samplers = caps->counters;
	if (caps->format == PEBS_FORMAT_ARCH)
		caps->samplers &= ext_counters(probe, SUBLEAF_PEBS_COUNTERS, ECX);
	else if (caps->format < PEBS_FORMAT_ADAPTIVE)
		caps->samplers &= counter_mask(0xf, 0);
	else if (!caps->baseline)
		caps->samplers &= counter_mask(~0U, 0);
}

/* The answer is the same whichever CPU of the machine is asked. */
static bool find_umask2(const struct probe *probe, const struct pebs_caps *caps)
{
	if (caps->kind == PEBS_KIND_TINY)
		return pebs_core_has(caps->info->core[PEBS_KIND_MAIN], PEBS_FEAT_UMASK2);
	return has_ext_subleaf(probe, 0) &&
	       cpuid_reg(probe, LEAF_PERFMON_EXT, 0, EBX) & EBX_UMASK2;
}

/*
 * The kernel lets a module reserve counters by their legacy MSRs, which its own
 * driver stops using at perfmon version 6. Arrow Lake H reports version 5, but
 * has the cores and the counters of version 6.
 */
bool pebs_cpuid_allows_reserving(const struct pebs_caps *caps)
{
	return caps->version < 6 && pebs_model_nr_kinds(caps->info) <= PEBS_KIND_TINY;
}

static enum pebs_probe find_format(const struct probe *probe,
				   struct pebs_caps *caps)
{
	u32 ecx = cpuid_reg(probe, LEAF_FEATURES, 0, ECX);
	u32 edx = cpuid_reg(probe, LEAF_FEATURES, 0, EDX);
	bool has_ds = edx & EDX_DS && ecx & ECX_DTES64;
	u64 bits, misc;

	if (!(ecx & ECX_PDCM))
		return PEBS_PROBE_NO_DS;
	if (!probe->ops->rdmsr(CAPABILITIES, &bits))
		return has_ds || has_ext_subleaf(probe, SUBLEAF_PEBS_COUNTERS) ?
		       PEBS_PROBE_NO_MSR : PEBS_PROBE_NO_DS;

	caps->format = bits >> 8 & 0xf;
	caps->full_width = bits & CAP_FULL_WIDTH;
	caps->baseline = caps->format >= PEBS_FORMAT_ADAPTIVE && bits & CAP_BASELINE;
	caps->retire_latency = caps->format >= PEBS_FORMAT_ADAPTIVE &&
			       bits & CAP_RETIRE_LATENCY;
	if (caps->format == PEBS_FORMAT_ARCH) {
		caps->baseline = true;
		return has_ext_subleaf(probe, SUBLEAF_PEBS_GROUPS) &&
		       has_ext_subleaf(probe, SUBLEAF_PEBS_COUNTERS) ?
		       PEBS_PROBE_OK : PEBS_PROBE_NO_ARCH_LEAF;
	}

	if (!has_ds)
		return PEBS_PROBE_NO_DS;
	if (!probe->ops->rdmsr(MISC_ENABLE, &misc))
		return PEBS_PROBE_NO_MSR;
	if (misc & MISC_NO_PEBS)
		return PEBS_PROBE_UNAVAILABLE;
	if (caps->format < 2)
		return PEBS_PROBE_OLD_FORMAT;
	if (!pebs_format_known(caps->format))
		return PEBS_PROBE_NEW_FORMAT;
	return PEBS_PROBE_OK;
}

enum pebs_probe pebs_probe_cpu(const struct pebs_cpu_ops *ops,
			       struct pebs_caps *caps)
{
	struct probe probe = { .ops = ops };
	enum pebs_probe result;
	bool intel = is_intel(&probe);

	memset(caps, 0, sizeof(*caps));
	identify(&probe, caps);
	caps->info = pebs_model_find(intel ? caps->family : 0, caps->model);
	caps->kind = find_kind(&probe, caps);
	caps->core = caps->info->core[caps->kind];
	if (!intel)
		return PEBS_PROBE_NOT_INTEL;

	caps->version = cpuid_reg(&probe, LEAF_PERFMON, 0, EAX) & 0xff;
	if (caps->version < 2)
		return PEBS_PROBE_NO_PMU;
	result = find_format(&probe, caps);
	/* The model settles this, for a caller that cannot read MSRs too. */
	if (caps->core == PEBS_CORE_OLD_ATOM && (!result || result == PEBS_PROBE_NO_MSR))
		return PEBS_PROBE_OLD_ATOM;
	if (result)
		return result;

	find_counters(&probe, caps);
	if (!(caps->samplers & 1) || caps->width < 32 || caps->width > 63)
		return PEBS_PROBE_NO_PMU;
	caps->umask2 = find_umask2(&probe, caps);
	caps->reservable = caps->format < 6 && pebs_cpuid_allows_reserving(caps);
	return PEBS_PROBE_OK;
}

const char *pebs_probe_text(enum pebs_probe result, const struct pebs_caps *caps)
{
	switch (result) {
	case PEBS_PROBE_OK:
		return "PEBS is available";
	case PEBS_PROBE_NOT_INTEL:
		return "not an Intel CPU";
	case PEBS_PROBE_NO_PMU:
		return caps->guest ?
		       "no PMU: the hypervisor does not give one to this guest" :
		       "no PMU with architectural perfmon version 2 or later";
	case PEBS_PROBE_NO_DS:
		return caps->guest ?
		       "no debug store: the hypervisor does not give PEBS to this guest" :
		       "no 64-bit debug store, which PEBS needs";
	case PEBS_PROBE_NO_MSR:
		return "the PMU's capability registers cannot be read";
	case PEBS_PROBE_UNAVAILABLE:
		return "PEBS is marked unavailable in IA32_MISC_ENABLE";
	case PEBS_PROBE_OLD_FORMAT:
		return "the PEBS record format is older than Haswell's";
	case PEBS_PROBE_NEW_FORMAT:
		return "the PEBS record format is unknown";
	case PEBS_PROBE_OLD_ATOM:
		return "Atom cores before Tremont and Xeon Phi are not supported";
	case PEBS_PROBE_NO_ARCH_LEAF:
		return "the record format is architectural PEBS, but CPUID does not describe it";
	}
	return "unknown reason";
}
