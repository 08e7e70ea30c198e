// SPDX-License-Identifier: GPL-2.0
/*
 * Stands in for a CPU whose index falls short of what it has written. The
 * model's index slips forward only, and only at the threshold.
 */
#include <linux/module.h>
#include <asm/intel_ds.h>
#include <asm/msr.h>

static int standin_pull_back(const char *text, const struct kernel_param *param)
{
	struct debug_store *ds;
	unsigned int bytes;
	int err;

	err = kstrtouint(text, 10, &bytes);
	if (err)
		return err;

	local_irq_disable();
	ds = (struct debug_store *)__rdmsr(MSR_IA32_DS_AREA);
	if (ds && ds->pebs_index != ds->pebs_buffer_base)
		ds->pebs_index -= bytes;
	else
		err = -ENODATA;
	local_irq_enable();
	return err;
}

static const struct kernel_param_ops standin_ops = {
	.set = standin_pull_back,
};

module_param_cb(pull_back, &standin_ops, NULL, 0200);
MODULE_PARM_DESC(pull_back, "Bytes to take off this CPU's index; ENODATA if its buffer is empty");
MODULE_DESCRIPTION("Stand-in for an index that falls short, for the pebs selftests");
MODULE_LICENSE("GPL");
