// SPDX-License-Identifier: GPL-2.0
/*
 * The PMU's registers.  One that the profile does not have, a write to one
 * that is read-only, and a reserved bit all raise #GP.
 */

#include "pmu.h"
#include "tcg/helper-tcg.h"

#define PMC			0x0c1
#define PERFEVTSEL		0x186
#define MISC_ENABLE		0x1a0
#define OFFCORE_RSP		0x1a6
#define LBR_SELECT		0x1c8
#define LBR_TOS			0x1c9
#define DEBUGCTL		0x1d9
#define FIXED_CTR		0x309
#define PERF_METRICS		0x329
#define PERF_CAPABILITIES	0x345
#define FIXED_CTR_CTRL		0x38d
#define GLOBAL_STATUS		0x38e
#define GLOBAL_CTRL		0x38f
#define GLOBAL_STATUS_RESET	0x390
#define GLOBAL_STATUS_SET	0x391
#define GLOBAL_INUSE		0x392
#define PEBS_ENABLE		0x3f1
#define PEBS_DATA_CFG		0x3f2
#define PEBS_BASE		0x3f4
#define PEBS_INDEX		0x3f5
#define PEBS_LD_LAT_THRESHOLD	0x3f6
#define PEBS_FRONTEND		0x3f7
#define FULL_WIDTH_PMC		0x4c1
#define RTIT_OUTPUT_BASE	0x560	/* then the mask and pointers */
#define RTIT_CTL		0x570	/* then the status */
#define DS_AREA			0x600
#define OLD_LBR_FROM		0x680
#define OLD_LBR_TO		0x6c0
#define OLD_LBR_INFO		0xdc0
#define ARCH_LBR_INFO		0x1200
#define ARCH_LBR_CTL		0x14ce
#define ARCH_LBR_DEPTH		0x14cf
#define ARCH_LBR_FROM		0x1500
#define ARCH_LBR_TO		0x1600
#define V6_COUNTERS		0x1900	/* four for each, numbered as in GLOBAL_CTRL */

#define NR_LEGACY_GP		8
#define MAX_GP			10

#define MISC_PERFMON		BIT_ULL(7)
#define MISC_NO_BTS		BIT_ULL(11)
#define MISC_NO_PEBS		BIT_ULL(12)

#define RDPMC_METRICS		BIT(29)
#define RDPMC_FIXED		BIT(30)

enum msr_kind {
	NOT_OURS,
	ABSENT,
	PLAIN,
	READ_ONLY,
	COUNTER,
	NARROW_COUNTER,		/* a write takes 32 bits and extends their sign */
	CLEARS_BITS,
	SETS_BITS,
	LINEAR_ADDRESS,
	FLAGGED_ADDRESS,	/* the same, but for a flag in bit 63 */
	LBR_DEPTH,
	MISCELLANEOUS,
};

struct msr {
	enum msr_kind kind;
	u64 *storage;
	u64 valid;		/* the bits that a write may set */
	u64 constant;		/* what a read gives, ORed with any storage */
	unsigned int counter;
};

static struct msr only_if(bool present, struct msr msr)
{
	return present ? msr : (struct msr){ ABSENT };
}

static struct msr plain(bool present, u64 *storage, u64 valid)
{
	return only_if(present, (struct msr){ PLAIN, storage, valid });
}

static bool has_counter(struct pmu *pmu, unsigned int i)
{
	return i < NR_COUNTERS && all_counters(pmu) & BIT_ULL(i);
}

static struct msr counter_msr(struct pmu *pmu, unsigned int i, enum msr_kind kind)
{
	return only_if(has_counter(pmu, i), (struct msr){
		kind, &pmu->s.counter[i].value, kind == COUNTER ? COUNTER_MASK : ~0ULL,
		.counter = i
	});
}

static bool has_any_thread(void)
{
	return profile->version == 3 || profile->version == 4;
}

static struct msr select_msr(struct pmu *pmu, unsigned int i)
{
	u64 valid = UINT32_MAX & ~SELECT_ANY;

	if (has_any_thread())
		valid |= SELECT_ANY;
	if (has_baseline())
		valid |= SELECT_ADAPTIVE;
	if (pmu->core->umask2)
		valid |= SELECT_UMASK2;
	return plain(i < pmu->core->nr_gp, &pmu->s.counter[i].select, valid);
}

/* Where the aliases exist, the last two counters are taken to have no other address. */
static struct msr legacy(unsigned int i, struct msr msr)
{
	return only_if(i < NR_LEGACY_GP || profile->version < 6, msr);
}

static struct msr v6_msr(struct pmu *pmu, unsigned int offset)
{
	unsigned int i = offset / 4;

	switch (offset % 4) {
	case 0:
		return counter_msr(pmu, i, COUNTER);
	case 1:
		return select_msr(pmu, i);
	case 3:
		return plain(has_counter(pmu, i) && is_arch_pebs(), &pmu->s.counter[i].config_c,
			     ARCH_RELOAD | ARCH_IN_SNAPSHOT | ARCH_GROUPS | ARCH_ENABLE);
	default:
		return (struct msr){ ABSENT };
	}
}

/* KVM does not pass these on. On Atom cores the first has a bit for measuring latency. */
static struct msr offcore_msr(struct pmu *pmu, unsigned int n)
{
	bool atom = pmu->core->type >> 24 == TYPE_ATOM >> 24;

	return plain(!profile->hypervisor, &pmu->s.offcore[n],
		     pmu->core->offcore_mask | (atom && !n ? BIT_ULL(63) : 0));
}

static u64 fixed_ctrl_bits(struct pmu *pmu)
{
	u64 each = 0xb | (has_any_thread() ? 0x4 : 0) | (has_baseline() ? BIT_ULL(32) : 0);
	u64 valid = 0;

	for (u64 fixed = all_counters(pmu) >> FIXED; fixed;)
		valid |= each << 4 * take_counter(&fixed);
	return valid;
}

static u64 global_ctrl_bits(struct pmu *pmu)
{
	return all_counters(pmu) | (pmu->core->metrics ? STATUS_METRICS : 0);
}

static u64 status_bits(struct pmu *pmu)
{
	return global_ctrl_bits(pmu) | MAKE_64BIT_MASK(61, 3) |
	       (profile->version >= 4 ? MAKE_64BIT_MASK(58, 3) : 0) |
	       (profile->pt ? BIT_ULL(55) : 0) | (is_arch_pebs() ? STATUS_ARCH_THRESHOLD : 0);
}

static u64 pebs_enable_bits(struct pmu *pmu)
{
	return pebs_counters(pmu) | (profile->format < 4 ? pebs_counters(pmu) << 32 : 0);
}

static u64 data_config_bits(struct pmu *pmu)
{
	u64 valid = GROUP_MEMORY | GROUP_GPRS | GROUP_XMM | GROUP_LBR | MAKE_64BIT_MASK(24, 8);

	if (profile->format == 6)
		valid |= GROUP_COUNTERS | GROUP_METRICS | gp_counters(pmu) << 32 |
			 all_counters(pmu) >> FIXED << 48;
	return valid;
}

static u64 capabilities(struct pmu *pmu)
{
	const u64 trap_like = BIT(6), registers = BIT(7), full_width = BIT(13);

	if (profile->no_pebs)
		return full_width;
	return profile->lbr | trap_like | registers | profile->format << 8 | full_width |
	       profile->baseline << 14 | pmu->core->metrics << 15 |
	       profile->retire_latency << 17;
}

static u64 counters_in_use(struct pmu *pmu)
{
	u64 used = 0;

	for (u64 counters = all_counters(pmu); counters;) {
		unsigned int i = take_counter(&counters);

		if (pmu->s.counter[i].select & (i < FIXED ? 0xff : SELECT_USR | SELECT_OS))
			used |= BIT_ULL(i);
	}
	return used;
}

/* The entries stay where they are, and LBR_TOS names the newest. */
static struct msr find_old_lbr_msr(struct lbr *lbr, u32 address)
{
	const u64 flags_and_cycles = MAKE_64BIT_MASK(61, 3) | 0xffff;
	struct lbr_entry *entry = &lbr->entry[address % LBR_MAX_DEPTH];
	bool has_entry = address % LBR_MAX_DEPTH < lbr->depth;
	bool has_info = profile->lbr == LBR_INFO;

	switch (address) {
	case LBR_SELECT:
		return plain(true, &lbr->control, 0x3ff);
	case LBR_TOS:
		return plain(true, &lbr->top, lbr->depth - 1);
	case OLD_LBR_FROM ... OLD_LBR_FROM + LBR_MAX_DEPTH - 1:
		return only_if(has_entry, (struct msr){
			has_info ? LINEAR_ADDRESS : FLAGGED_ADDRESS, &entry->from, ~0ULL
		});
	case OLD_LBR_TO ... OLD_LBR_TO + LBR_MAX_DEPTH - 1:
		return only_if(has_entry, (struct msr){ LINEAR_ADDRESS, &entry->to, ~0ULL });
	case OLD_LBR_INFO ... OLD_LBR_INFO + LBR_MAX_DEPTH - 1:
		return plain(has_info, &entry->info, flags_and_cycles);
	default:
		return (struct msr){ NOT_OURS };
	}
}

/* Entry 0 is always the newest. */
static struct msr find_arch_lbr_msr(struct lbr *lbr, u32 address)
{
	unsigned int age = address % LBR_MAX_DEPTH;
	struct lbr_entry *entry = age < lbr->depth ? lbr_by_age(lbr, age) : lbr->entry;

	switch (address) {
	case ARCH_LBR_CTL:
		return plain(true, &lbr->control, 0x7f000f);
	case ARCH_LBR_DEPTH:
		return (struct msr){ LBR_DEPTH, &lbr->depth, 0xff };
	case ARCH_LBR_FROM ... ARCH_LBR_FROM + LBR_MAX_DEPTH - 1:
		return plain(age < lbr->depth, &entry->from, ~0ULL);
	case ARCH_LBR_TO ... ARCH_LBR_TO + LBR_MAX_DEPTH - 1:
		return plain(age < lbr->depth, &entry->to, ~0ULL);
	case ARCH_LBR_INFO ... ARCH_LBR_INFO + LBR_MAX_DEPTH - 1:
		return plain(age < lbr->depth, &entry->info, ~0ULL);
	default:
		return (struct msr){ NOT_OURS };
	}
}

static struct msr find_lbr_msr(struct lbr *lbr, u32 address)
{
	struct msr msr = find_old_lbr_msr(lbr, address);

	if (msr.kind != NOT_OURS)
		return only_if(profile->lbr == LBR_FLAGS || profile->lbr == LBR_INFO, msr);
	msr = find_arch_lbr_msr(lbr, address);
	return only_if(profile->lbr == LBR_ARCH || msr.kind == NOT_OURS, msr);
}

static struct msr find_pmu_msr(struct pmu *pmu, u32 address)
{
	bool has_ds = !profile->no_pebs && !is_arch_pebs();
	struct pmu_state *s = &pmu->s;

	switch (address) {
	case PMC ... PMC + MAX_GP - 1:
		return legacy(address - PMC, counter_msr(pmu, address - PMC, NARROW_COUNTER));
	case FULL_WIDTH_PMC ... FULL_WIDTH_PMC + MAX_GP - 1:
		return legacy(address - FULL_WIDTH_PMC,
			      counter_msr(pmu, address - FULL_WIDTH_PMC, COUNTER));
	case PERFEVTSEL ... PERFEVTSEL + MAX_GP - 1:
		return legacy(address - PERFEVTSEL, select_msr(pmu, address - PERFEVTSEL));
	case OFFCORE_RSP ... OFFCORE_RSP + 1:
		return offcore_msr(pmu, address - OFFCORE_RSP);
	case FIXED_CTR ... FIXED_CTR + 6:
		return counter_msr(pmu, FIXED + address - FIXED_CTR, COUNTER);
	case V6_COUNTERS ... V6_COUNTERS + 4 * NR_COUNTERS - 1:
		return only_if(profile->version >= 6, v6_msr(pmu, address - V6_COUNTERS));
	case PERF_METRICS:
		return plain(pmu->core->metrics, &s->metrics, ~0ULL);
	case PERF_CAPABILITIES:
		return (struct msr){ READ_ONLY, .constant = capabilities(pmu) };
	case FIXED_CTR_CTRL:
		return plain(true, &s->fixed_ctrl, fixed_ctrl_bits(pmu));
	case GLOBAL_STATUS:
		return (struct msr){ READ_ONLY, &s->status };
	case GLOBAL_CTRL:
		return plain(true, &s->global_ctrl, global_ctrl_bits(pmu));
	case GLOBAL_STATUS_RESET:
		return (struct msr){ CLEARS_BITS, .valid = status_bits(pmu) };
	case GLOBAL_STATUS_SET:
		return only_if(profile->version >= 4,
			       (struct msr){ SETS_BITS, .valid = status_bits(pmu) });
	case GLOBAL_INUSE:
		return only_if(profile->version >= 4,
			       (struct msr){ READ_ONLY, .constant = counters_in_use(pmu) });
	case PEBS_ENABLE:
		return plain(has_ds, &s->pebs_enable, pebs_enable_bits(pmu));
	case PEBS_DATA_CFG:
		return plain(has_ds && has_baseline(), &s->data_config, data_config_bits(pmu));
	case DS_AREA:
		return only_if(has_ds, (struct msr){ LINEAR_ADDRESS, &s->ds_area, ~0ULL });
	case PEBS_BASE:
		return plain(is_arch_pebs(), &s->arch_base, MAKE_64BIT_MASK(12, 40) | 0xf);
	case PEBS_INDEX:
		return plain(is_arch_pebs(), &s->arch_index, ARCH_INDEX_OFFSET | ARCH_INDEX_FULL |
			     ARCH_INDEX_ENABLE | ARCH_INDEX_THRESHOLD);
	case PEBS_LD_LAT_THRESHOLD:	/* KVM does not pass this one on */
		return plain(!profile->hypervisor, &s->latency_threshold, 0xffff);
	case PEBS_FRONTEND:
		return plain(pmu->core->frontend_mask, &s->frontend, pmu->core->frontend_mask);
	case RTIT_OUTPUT_BASE ... RTIT_OUTPUT_BASE + 1:
		return plain(profile->pt, &s->pt[address - RTIT_OUTPUT_BASE], ~0ULL);
	case RTIT_CTL ... RTIT_CTL + 1:
		return plain(profile->pt, &s->pt[2 + address - RTIT_CTL], ~0ULL);
	default:
		return find_lbr_msr(&s->lbr, address);
	}
}

static struct msr find_msr(struct pmu *pmu, u32 address)
{
	struct msr msr;

	/* These two exist without a PMU as well. */
	if (address == DEBUGCTL)
		return plain(true, &pmu->s.debugctl, 0xffc3);
	if (address == MISC_ENABLE)
		return only_if(!profile->amd, (struct msr){
			MISCELLANEOUS, &pmu->env->msr_ia32_misc_enable, ~0ULL,
			MISC_NO_BTS | (profile->version ? MISC_PERFMON : 0) |
			(profile->no_pebs ? MISC_NO_PEBS : 0)
		});

	msr = find_pmu_msr(pmu, address);
	return only_if(profile->version || msr.kind == NOT_OURS, msr);
}

static u64 read_msr(const struct msr *msr)
{
	return msr->constant | (msr->storage ? *msr->storage : 0);
}

/* Read without counting it, and without a fault in the guest. */
bool msr_peek(struct pmu *pmu, u32 address, u64 *value)
{
	struct msr msr = find_msr(pmu, address);

	*value = read_msr(&msr);
	return msr.kind != NOT_OURS && msr.kind != ABSENT;
}

/* Return whether the write is legal. */
static bool write_msr(struct pmu *pmu, const struct msr *msr, u64 value)
{
	if (value & ~msr->valid)
		return false;

	switch (msr->kind) {
	case PLAIN:
		break;
	case NARROW_COUNTER:
	case COUNTER:
		if (msr->kind == NARROW_COUNTER)
			value = sextract64(value, 0, 32) & COUNTER_MASK;
		pmu->s.armed &= ~BIT_ULL(msr->counter);
		break;
	case CLEARS_BITS:
		pmu->s.status &= ~value;
		pmu->s.masked_pmi &= ~value;
		return true;
	case SETS_BITS:
		pmu->s.status |= value;
		return true;
	case LINEAR_ADDRESS:
		if (sextract64(value, 0, 48) != value)
			return false;
		break;
	case FLAGGED_ADDRESS:
		if (sextract64(value, 0, 48) != sextract64(value, 0, 63))
			return false;
		break;
	case LBR_DEPTH:
		if (!value || value % 8 || !(LBR_ARCH_DEPTHS & BIT(value / 8 - 1)))
			return false;
		lbr_set_depth(&pmu->s.lbr, value);
		return true;
	case MISCELLANEOUS:
		value &= ~(MISC_PERFMON | MISC_NO_BTS | MISC_NO_PEBS);
		break;
	default:
		return false;
	}
	*msr->storage = value;
	return true;
}

static void set_edx_eax(CPUX86State *env, u64 value)
{
	env->regs[R_EAX] = (u32)value;
	env->regs[R_EDX] = value >> 32;
}

static G_NORETURN void refuse(struct pmu *pmu, uintptr_t return_address)
{
	pmu->total[PMULAB_MSR_FAULTS]++;
	raise_exception_err_ra(pmu->env, EXCP0D_GPF, 0, return_address);
}

/* This and the next return false for an MSR that is QEMU's business. */
bool pmulab_rdmsr(CPUX86State *env, uintptr_t return_address)
{
	struct pmu *pmu = env->pmulab;
	struct msr msr = find_msr(pmu, env->regs[R_ECX]);

	if (msr.kind == NOT_OURS)
		return false;

	pmu->total[PMULAB_MSR_READS]++;
	if (msr.kind == ABSENT)
		refuse(pmu, return_address);
	set_edx_eax(env, read_msr(&msr));
	return true;
}

bool pmulab_wrmsr(CPUX86State *env, uintptr_t return_address)
{
	struct pmu *pmu = env->pmulab;
	struct msr msr = find_msr(pmu, env->regs[R_ECX]);
	u64 stopped = recording_counters(pmu);

	if (msr.kind == NOT_OURS)
		return false;

	pmu->total[PMULAB_MSR_WRITES]++;
	if (!write_msr(pmu, &msr, deposit64(env->regs[R_EAX], 32, 32, env->regs[R_EDX])))
		refuse(pmu, return_address);

	pmu_configure(pmu);
	stopped &= ~recording_counters(pmu);
	if (stopped)
		pebs_stopped(pmu, stopped);
	pmu_select_translations(pmu);
	machine_maybe_switch(pmu);
	return true;
}

/* Return whether ECX names a counter. */
bool pmulab_rdpmc(CPUX86State *env)
{
	struct pmu *pmu = env->pmulab;
	u32 index = env->regs[R_ECX];

	if (!profile->version)
		return false;

	if (index == RDPMC_METRICS && pmu->core->metrics)
		set_edx_eax(env, pmu->s.metrics);
	else if (index < pmu->core->nr_gp)
		set_edx_eax(env, pmu->s.counter[index].value);
	else if (index >= RDPMC_FIXED && has_counter(pmu, FIXED + index - RDPMC_FIXED))
		set_edx_eax(env, pmu->s.counter[FIXED + index - RDPMC_FIXED].value);
	else
		return false;
	return true;
}
