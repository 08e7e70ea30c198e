// SPDX-License-Identifier: GPL-2.0
/*
 * Branch stacks. The host programs the LBR for an event's lease, but what it reads
 * and filters is private. So we take the entries from the record, or before Ice Lake
 * from the registers, and filter them here.
 *
 * The hardware's own filter is not enough. It judges a branch by its target, so that
 * a return to user mode brings a kernel address, and it lumps all far branches
 * together. And a record has entries if any event on the CPU wants them.
 */
#include <linux/uaccess.h>

#include "output.h"

/* Enough for any branch's prefixes and opcode. */
#define CODE_BYTES	8

#define NO_BRANCH	(-1)

/* Haswell and Broadwell have no info word. Its top three bits are in the source. */
#define HASWELL_FLAGS	(LBR_INFO_MISPRED | LBR_INFO_IN_TX | LBR_INFO_ABORT)

static bool pebs_is_prefix(u8 byte)
{
	return (byte & 0xe7) == 0x26 || (byte & 0xf0) == 0x40 || (byte & 0xfc) == 0x64 ||
	       (byte & 0xfe) == 0xf2;
}

/* Return: a PERF_BR_*, or NO_BRANCH. The last two bytes of @code are zero. */
static int pebs_decode_branch(const u8 *code)
{
	while (pebs_is_prefix(*code))
		code++;

	switch (code[0] == 0x0f ? 0x0f00 | code[1] : code[0]) {
	case 0x70 ... 0x7f:
	case 0xe0 ... 0xe3:
	case 0x0f80 ... 0x0f8f:
		return PERF_BR_COND;
	case 0xe9 ... 0xeb:
		return PERF_BR_UNCOND;
	case 0x9a:
	case 0xe8:
		return PERF_BR_CALL;
	case 0xc2 ... 0xc3:
	case 0xca ... 0xcb:
		return PERF_BR_RET;
	case 0xcc ... 0xce:
		return PERF_BR_UNKNOWN;		/* int */
	case 0xcf:
		return PERF_BR_ERET;
	case 0x0f05:
	case 0x0f34:
		return PERF_BR_SYSCALL;
	case 0x0f07:
	case 0x0f35:
		return PERF_BR_SYSRET;
	case 0xff:
		if ((code[1] & 0x30) == 0x10)
			return PERF_BR_IND_CALL;
		if ((code[1] & 0x30) == 0x20)
			return PERF_BR_IND;
	}
	return NO_BRANCH;
}

/* The address is not to be trusted, and a read of device memory could do harm. */
static bool pebs_read_code(u8 *code, unsigned long address)
{
	if (!pebs_in_kernel(address))
		return copy_from_user_nmi(code, (const void __user *)address, CODE_BYTES) <
		       CODE_BYTES;
	return address >= __START_KERNEL_map && address < MODULES_END &&
	       !copy_from_kernel_nofault(code, (const void *)address, CODE_BYTES);
}

static int pebs_branch_type(const struct pebs_branch *branch)
{
	static const u8 near_types[] = {
		PERF_BR_COND, PERF_BR_IND, PERF_BR_UNCOND, PERF_BR_IND_CALL, PERF_BR_CALL,
		PERF_BR_RET,
	};
	unsigned int given = (branch->info & LBR_INFO_BR_TYPE) >> LBR_INFO_BR_TYPE_OFFSET;
	u8 code[CODE_BYTES + 2] = { 0 };
	int type;

	if (boot_cpu_has(X86_FEATURE_ARCH_LBR) && given < ARRAY_SIZE(near_types))
		return near_types[given];
	if (!pebs_read_code(code, branch->from))
		return NO_BRANCH;
	type = pebs_decode_branch(code);
	if (pebs_in_kernel(branch->to) && !pebs_in_kernel(branch->from) &&
	    type != PERF_BR_SYSCALL && type != PERF_BR_UNKNOWN)
		return PERF_BR_IRQ;
	return type;
}

static bool pebs_type_is_wanted(u64 filter, int type)
{
	static const u32 wanted_by[] = {
		[PERF_BR_COND]		= PERF_SAMPLE_BRANCH_COND,
		[PERF_BR_IND]		= PERF_SAMPLE_BRANCH_IND_JUMP,
		[PERF_BR_CALL]		= PERF_SAMPLE_BRANCH_ANY_CALL | PERF_SAMPLE_BRANCH_CALL |
					  PERF_SAMPLE_BRANCH_CALL_STACK,
		[PERF_BR_IND_CALL]	= PERF_SAMPLE_BRANCH_ANY_CALL |
					  PERF_SAMPLE_BRANCH_IND_CALL |
					  PERF_SAMPLE_BRANCH_CALL_STACK,
		[PERF_BR_SYSCALL]	= PERF_SAMPLE_BRANCH_ANY_CALL,
		[PERF_BR_IRQ]		= PERF_SAMPLE_BRANCH_ANY_CALL,
		[PERF_BR_UNKNOWN]	= PERF_SAMPLE_BRANCH_ANY_CALL,
		[PERF_BR_RET]		= PERF_SAMPLE_BRANCH_ANY_RETURN,
		[PERF_BR_SYSRET]	= PERF_SAMPLE_BRANCH_ANY_RETURN,
		[PERF_BR_ERET]		= PERF_SAMPLE_BRANCH_ANY_RETURN,
	};

	return type != NO_BRANCH && filter & (wanted_by[type] | PERF_SAMPLE_BRANCH_ANY);
}

static __always_inline bool pebs_mode_is_wanted(u64 filter, const struct pebs_branch *branch)
{
	if (!pebs_in_kernel(branch->from | branch->to))
		return filter & PERF_SAMPLE_BRANCH_USER;
	return filter & PERF_SAMPLE_BRANCH_KERNEL &&
	       (pebs_in_kernel(branch->to) || filter & PERF_SAMPLE_BRANCH_USER);
}

/* Without the kernel no far branch is left, and the hardware has judged the others. */
static bool pebs_filter_needs_types(u64 filter)
{
	return filter & PERF_SAMPLE_BRANCH_KERNEL && !(filter & PERF_SAMPLE_BRANCH_ANY);
}

/* For the copy of a record: move up what the event may see, and zero the rest. */
void pebs_branches_scrub(const struct perf_event *event, struct pebs_branch *branch, u32 nr)
{
	u64 filter = pebs_has_branches(event) ? event->attr.branch_sample_type : 0;
	struct pebs_branch *end = branch + nr, *kept = branch;

	/* The usual case, in which nothing has to move. */
	if (filter & PERF_SAMPLE_BRANCH_USER && !pebs_filter_needs_types(filter))
		while (kept < end && (s64)kept->from > 0 && !pebs_in_kernel(kept->to))
			kept++;

	for (branch = kept; branch < end && branch->from; branch++)
		if (pebs_mode_is_wanted(filter, branch) &&
		    (!pebs_filter_needs_types(filter) ||
		     pebs_type_is_wanted(filter, pebs_branch_type(branch))))
			*kept++ = *branch;
	if (kept < end)
		memset(kept, 0, (end - kept) * sizeof(*kept));
}

/*
 * The interrupt has frozen the LBR, or else it records only user mode. That tells
 * of a record only if the interrupt came straight after it.
 *
 * Return: the number of entries, which are newest first.
 */
static u32 pebs_read_lbr(struct pebs_drain *drain, struct pebs_branch *branch, u64 *top)
{
	bool haswell = drain->caps.format < 3;
	u32 depth = pebs_machine.branches, nr;

	if (!pebs_record_is_fresh(drain))
		return 0;
	*top = __rdmsr(MSR_LBR_TOS);
	for (nr = 0; nr < depth; nr++, branch++) {
		u32 at = (*top - nr) & (depth - 1);
		u64 from = __rdmsr(MSR_LBR_NHM_FROM + at);

		if (!from)
			break;
		branch->from = haswell ? sign_extend64(from, 47) : from;
		branch->to = __rdmsr(MSR_LBR_NHM_TO + at);
		branch->info = haswell ? from & HASWELL_FLAGS : __rdmsr(MSR_LBR_INFO_0 + at);
		/* Without TSX the lower two are part of the address. */
		if (!boot_cpu_has(X86_FEATURE_HLE) && !boot_cpu_has(X86_FEATURE_RTM))
			branch->info &= ~(LBR_INFO_IN_TX | LBR_INFO_ABORT);
	}
	return nr;
}

static struct perf_branch_entry pebs_branch_entry(const struct pebs_branch *branch, int type)
{
	bool timed = !boot_cpu_has(X86_FEATURE_ARCH_LBR) || branch->info & LBR_INFO_CYC_CNT_VALID;

	return (struct perf_branch_entry){
		.from		= branch->from,
		.to		= branch->to,
		.mispred	= !!(branch->info & LBR_INFO_MISPRED),
		.predicted	= !(branch->info & LBR_INFO_MISPRED),
		.in_tx		= !!(branch->info & LBR_INFO_IN_TX),
		.abort		= !!(branch->info & LBR_INFO_ABORT),
		.cycles		= timed ? branch->info & LBR_INFO_CYCLES : 0,
		.type		= type,
	};
}

/* Give the sample in hand the branch stack of this record. */
void pebs_branches_attach(struct pebs_drain *drain, const u8 *record,
			  const struct pebs_layout *layout)
{
	struct pebs_output *out = drain->out;
	struct perf_branch_stack *stack = (struct perf_branch_stack *)out->branch_stack;
	u64 filter = out->event->attr.branch_sample_type;
	bool saves_types = filter & PERF_SAMPLE_BRANCH_TYPE_SAVE ||
			   boot_cpu_has(X86_FEATURE_ARCH_LBR);
	const struct pebs_branch *branch = out->lbr, *end = branch;

	stack->nr = 0;
	stack->hw_idx = -1;
	if (layout->lbr >= 0) {
		branch = (const struct pebs_branch *)(record + layout->lbr);
		end = branch + min_t(u32, layout->nr_lbr, PEBS_MAX_BRANCHES);
	} else if (layout->fixed) {
		end += pebs_read_lbr(drain, out->lbr, &stack->hw_idx);
	}

	for (; branch < end && branch->from; branch++) {
		int type = PERF_BR_UNKNOWN;

		if (!pebs_mode_is_wanted(filter, branch))
			continue;
		if (saves_types || pebs_filter_needs_types(filter)) {
			type = pebs_branch_type(branch);
			if (!pebs_type_is_wanted(filter, type))
				continue;
		}
		stack->entries[stack->nr++] = pebs_branch_entry(branch, saves_types ? type : 0);
	}
	pebs_save_branches(&out->data, out->event, stack);
}
