// SPDX-License-Identifier: GPL-2.0
/* What CPUID says about the profile, on top of QEMU's plain 64-bit CPU. */

#include "pmu.h"

#define LEAF_FEATURES		0x01
#define LEAF_CACHES		0x04
#define LEAF_MORE_FEATURES	0x07
#define LEAF_PERFMON		0x0a
#define LEAF_PT			0x14
#define LEAF_TSC		0x15
#define LEAF_FREQUENCY		0x16
#define LEAF_CORE_TYPE		0x1a
#define LEAF_LBR		0x1c
#define LEAF_PERFMON_EXTENDED	0x23
#define LEAF_POWER		0x80000007

#define FEATURE_HYBRID		BIT(15)
#define FEATURE_ARCH_LBR	BIT(19)
#define FEATURE_LEAF_23		BIT(8)
#define FEATURE_UMASK2		BIT(0)
#define ANY_THREAD_DEPRECATED	BIT(15)

/* QEMU's APIC timer ticks once a nanosecond. */
#define CRYSTAL_HZ		1000000000

struct leaf {
	u32 eax, ebx, ecx, edx;
};

void cpuid_identify(CPUX86State *env)
{
	if (profile->amd)
		return;

	env->cpuid_vendor1 = CPUID_VENDOR_INTEL_1;
	env->cpuid_vendor2 = CPUID_VENDOR_INTEL_2;
	env->cpuid_vendor3 = CPUID_VENDOR_INTEL_3;
	env->cpuid_version = (profile->model >> 4) << 16 | 6 << 8 | (profile->model & 0xf) << 4 | 3;

	/* Even Haswell gets the TSC leaf, which spares the guest a shaky calibration. */
	env->cpuid_level = LEAF_CORE_TYPE;
	if (profile->lbr == LBR_ARCH)
		env->cpuid_level = LEAF_LBR;
	if (profile->leaf_23)
		env->cpuid_level = LEAF_PERFMON_EXTENDED;
}

static void add_features(struct leaf *leaf)
{
	if (!profile->hypervisor)
		leaf->ecx &= ~CPUID_EXT_HYPERVISOR;
	if (profile->version)
		leaf->ecx |= CPUID_EXT_PDCM;
	if (profile->no_pebs ? profile->claims_ds : !is_arch_pebs()) {
		leaf->ecx |= CPUID_EXT_DTES64;
		leaf->edx |= CPUID_DTS;
	}
}

static void add_more_features(struct leaf *leaf, u32 subleaf)
{
	if (subleaf == 0) {
		leaf->eax = 1;
		leaf->ebx |= profile->pt ? CPUID_7_0_EBX_INTEL_PT : 0;
		leaf->edx |= profile->atom_core ? FEATURE_HYBRID : 0;
		leaf->edx |= profile->lbr == LBR_ARCH ? FEATURE_ARCH_LBR : 0;
	} else if (subleaf == 1 && profile->leaf_23) {
		leaf->eax |= FEATURE_LEAF_23;
	}
}

/* Subleaf 1 is the instruction cache, which the model does not have. */
static void set_cache_size(struct leaf *leaf, u32 subleaf)
{
	const u32 kib[] = { cache_sizes.l1_kib, 0, cache_sizes.l2_kib, cache_sizes.l3_kib };

	if (subleaf >= ARRAY_SIZE(kib) || !kib[subleaf])
		return;
	leaf->ebx = (CACHE_WAYS - 1) << 22 | (CACHE_LINE - 1);
	leaf->ecx = kib[subleaf] * (1024 / CACHE_LINE) / CACHE_WAYS - 1;
}

/* A hybrid part lists what its cores have in common. */
static struct leaf perfmon_leaf(void)
{
	const struct core *core = profile->atom_core ?: profile->core;
	const unsigned int architectural_events = 7;
	struct leaf leaf = {
		.eax = profile->version | core->nr_gp << 8 | COUNTER_WIDTH << 16 |
		       architectural_events << 24,
		.edx = core->nr_fixed | COUNTER_WIDTH << 5,
	};

	if (profile->version >= 5) {
		leaf.ecx = BIT(core->nr_fixed) - 1;
		leaf.edx |= ANY_THREAD_DEPRECATED;
	}
	return profile->version ? leaf : (struct leaf){};
}

static struct leaf extended_perfmon_leaf(struct pmu *pmu, u32 subleaf)
{
	u32 valid = BIT(0) | BIT(1) | (is_arch_pebs() ? BIT(4) | BIT(5) : 0);
	u64 counters = all_counters(pmu), pdist = pmu->core->pdist;

	switch (subleaf < 32 && valid & BIT(subleaf) ? subleaf : UINT_MAX) {
	case 0:
		return (struct leaf){ valid, pmu->core->umask2 ? FEATURE_UMASK2 : 0 };
	case 1:
		return (struct leaf){ counters, counters >> FIXED };
	case 4:
		return (struct leaf){ .ebx = (ARCH_IN_SNAPSHOT | ARCH_GROUPS) >> 32 };
	case 5:
		return (struct leaf){ counters, pdist, counters >> FIXED, pdist >> FIXED };
	default:
		return (struct leaf){};
	}
}

static struct leaf lbr_leaf(void)
{
	const u32 rings_kinds_and_call_stack = 0x7, misses_cycles_and_types = 0x7;

	return (struct leaf){
		LBR_ARCH_DEPTHS, rings_kinds_and_call_stack, misses_cycles_and_types
	};
}

static struct leaf describe(struct pmu *pmu, u32 number, u32 subleaf)
{
	const u32 topa_with_many_entries = 0x3;
	struct leaf leaf;

	cpu_x86_cpuid(pmu->env, number, subleaf, &leaf.eax, &leaf.ebx, &leaf.ecx, &leaf.edx);

	switch (number) {
	case LEAF_FEATURES:
		add_features(&leaf);
		break;
	case LEAF_CACHES:
		set_cache_size(&leaf, subleaf);
		break;
	case LEAF_MORE_FEATURES:
		add_more_features(&leaf, subleaf);
		break;
	case LEAF_PERFMON:
		return perfmon_leaf();
	case LEAF_PT:
		return (struct leaf){ .ecx = profile->pt && !subleaf ? topa_with_many_entries : 0 };
	case LEAF_TSC:
		return (struct leaf){ TSC_NANOSECONDS, TSC_TICKS, CRYSTAL_HZ };
	case LEAF_FREQUENCY:
		return (struct leaf){ 1000 * TSC_TICKS / TSC_NANOSECONDS };
	case LEAF_CORE_TYPE:
		return (struct leaf){ profile->atom_core ? pmu->core->type : 0 };
	case LEAF_LBR:
		return profile->lbr == LBR_ARCH ? lbr_leaf() : leaf;
	case LEAF_PERFMON_EXTENDED:
		return profile->leaf_23 ? extended_perfmon_leaf(pmu, subleaf) : leaf;
	case LEAF_POWER:
		leaf.edx |= CPUID_APM_INVTSC;
		break;
	}
	return leaf;
}

void pmulab_cpuid(CPUX86State *env)
{
	u32 number = env->regs[R_EAX], op = number - PMULAB_LEAF;
	struct leaf leaf = {};
	u64 result = 0;

	if (op >= PMULAB_NR_OPS)
		leaf = describe(env->pmulab, number, env->regs[R_ECX]);
	else if (control_call(env->pmulab, op, env->regs[R_ECX], env->regs[R_EDX], &result))
		leaf = (struct leaf){ .eax = result, .ebx = PMULAB_DONE, .edx = result >> 32 };

	env->regs[R_EAX] = leaf.eax;
	env->regs[R_EBX] = leaf.ebx;
	env->regs[R_ECX] = leaf.ecx;
	env->regs[R_EDX] = leaf.edx;
}
