// SPDX-License-Identifier: GPL-2.0
/*
 * Call chains that cannot be left to the core. For a kernel-mode record it would
 * unwind from the record's IP with a stack that has moved on since, which misleads
 * ORC. A batched record's stack is gone, and a BPF program needs its chain before
 * the core makes one. perf_callchain() is not exported.
 */
#include <linux/sched/task_stack.h>
#include <linux/uaccess.h>
#include <asm/unwind.h>

#include "output.h"

/* Room for the two words that mark where the kernel's and the user's parts start. */
#define MAX_FRAMES	(PEBS_MAX_CHAIN - 2)

struct pebs_chain {
	struct perf_callchain_entry	*entry;
	unsigned int			room;
};

static void pebs_chain_mark(struct pebs_chain *chain, u64 context)
{
	chain->entry->ip[chain->entry->nr++] = context;
}

/* Return: whether there is room for another. */
static bool pebs_chain_add(struct pebs_chain *chain, u64 ip)
{
	if (!chain->room)
		return false;
	chain->entry->ip[chain->entry->nr++] = ip;
	return --chain->room;
}

/* The NMI follows the record closely, so its callers are the record's. */
static void pebs_chain_kernel(struct pebs_chain *chain, u64 ip, struct pt_regs *iregs)
{
	struct unwind_state state;

	pebs_chain_mark(chain, PERF_CONTEXT_KERNEL);
	if (!pebs_chain_add(chain, ip) || !iregs || user_mode(iregs))
		return;

	for (unwind_start(&state, current, iregs, NULL); !unwind_done(&state);
	     unwind_next_frame(&state)) {
		ip = unwind_get_return_address(&state);
		if (!ip || !pebs_chain_add(chain, ip))
			break;
	}
}

static void pebs_chain_user(struct pebs_chain *chain, u64 ip, u64 frame, unsigned long cs)
{
	size_t word = cs == __USER32_CS ? sizeof(u32) : sizeof(u64);
	u64 mask = GENMASK_ULL(8 * word - 1, 0);
	u8 saved[2 * sizeof(u64)] = { 0 };

	frame &= mask;
	pebs_chain_mark(chain, PERF_CONTEXT_USER);
	while (pebs_chain_add(chain, ip) &&
	       !copy_from_user_nmi(saved, (const void __user *)frame, 2 * word)) {
		frame = pebs_load(saved) & mask;
		ip = pebs_load(saved + word) & mask;
	}
}

static void pebs_chain_through_kernel(struct pebs_chain *chain, const struct pebs_drain *drain)
{
	const struct perf_event_attr *attr = &drain->out->event->attr;
	const struct pt_regs *entry = task_pt_regs(current);

	if (!attr->exclude_callchain_kernel)
		pebs_chain_kernel(chain, drain->out->data.ip, drain->iregs);
	if (!attr->exclude_callchain_user && chain->room && current->mm &&
	    !(current->flags & PF_KTHREAD) && user_mode(task_pt_regs(current)))
		pebs_chain_user(chain, entry->ip, entry->bp, entry->cs);
}

/* Give the sample in hand its chain. It must have its registers. */
void pebs_callchain_attach(struct pebs_drain *drain, enum pebs_side side)
{
	struct pebs_output *out = drain->out;
	const struct perf_event_attr *attr = &out->event->attr;
	struct pebs_chain chain = {
		.entry	= (struct perf_callchain_entry *)out->chain,
		.room	= min_t(unsigned int, attr->sample_max_stack,
				out->pe->batch > 1 ? 1 : MAX_FRAMES),
	};

	chain.entry->nr = 0;
	if (side == PEBS_SIDE_KERNEL)
		pebs_chain_through_kernel(&chain, drain);
	else if (!attr->exclude_callchain_user)
		pebs_chain_user(&chain, out->data.ip, out->regs.regs.bp, out->user_cs);
	pebs_save_callchain(&out->data, chain.entry);
}
