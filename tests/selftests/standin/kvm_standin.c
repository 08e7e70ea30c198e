// SPDX-License-Identifier: GPL-2.0
/*
 * Stands in for KVM in the lab, whose CPU has no VMX. It fires tracepoints of
 * the same names in the same context, and tells the model when a guest "runs".
 */
#include <linux/module.h>

#include "pmulab.h"

#define CREATE_TRACE_POINTS
#include "trace.h"

#define GUEST_STEPS	10000

static int standin_run(const char *mode, const struct kernel_param *param)
{
	int i;

	local_irq_disable();
	if (!sysfs_streq(mode, "untraced"))
		trace_kvm_entry(0);
	pmulab_guest_mode(true);
	for (i = 0; i < GUEST_STEPS; i++)
		barrier();
	pmulab_guest_mode(false);
	if (sysfs_streq(mode, "guest"))
		trace_kvm_exit(0);
	local_irq_enable();
	return 0;
}

static const struct kernel_param_ops standin_ops = {
	.set = standin_run,
};

module_param_cb(run, &standin_ops, NULL, 0200);
MODULE_PARM_DESC(run, "Run a guest: guest, failed-entry (no exit tracepoint) or untraced");
MODULE_DESCRIPTION("Stand-in for KVM's guest entry, for the pebs selftests");
MODULE_LICENSE("GPL");
