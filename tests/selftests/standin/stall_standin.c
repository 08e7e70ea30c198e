// SPDX-License-Identifier: GPL-2.0
/*
 * Stands in for an SMI, or a hypervisor that takes the CPU away, at the worst
 * moment: it holds up the next reading of an event's clock. The event must be
 * closed before this module is unloaded.
 */
#include <linux/delay.h>
#include <linux/module.h>

#include "event_fd.h"

static u64 (*real_clock)(void);

static unsigned int stall_ms;
module_param(stall_ms, uint, 0600);
MODULE_PARM_DESC(stall_ms, "How long the next reading is held up; 0 once it has been");

static u64 standin_clock(void)
{
	unsigned int ms = xchg(&stall_ms, 0);

	mdelay(ms);
	return real_clock();
}

static int standin_swap_clock(struct perf_event *event)
{
	if (real_clock)
		return -EINVAL;
	real_clock = event->clock;
	event->clock = standin_clock;
	return 0;
}

static int standin_attach(const char *text, const struct kernel_param *param)
{
	return standin_use_event(text, standin_swap_clock);
}

static const struct kernel_param_ops standin_ops = {
	.set = standin_attach,
};

module_param_cb(event, &standin_ops, NULL, 0200);
MODULE_PARM_DESC(event, "The writer's descriptor of a disabled event; can be set once");
MODULE_DESCRIPTION("Stand-in for a stalled CPU, for the pebs selftests");
MODULE_LICENSE("GPL");
