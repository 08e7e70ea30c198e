// SPDX-License-Identifier: GPL-2.0
/*
 * Stands in for a CPU whose index falls short of what it has written. The
 * model's index slips forward only, and only at the threshold.
 */
#include <linux/module.h>
#include <asm/intel_ds.h>
#include <asm/msr.h>

#define MSR_ARCH_INDEX	0x3f5
#define ARCH_OFFSET	GENMASK_ULL(26, 4)

static bool standin_has_arch_pebs(void)
{
	return (__rdmsr(MSR_IA32_PERF_CAPABILITIES) >> 8 & 0xf) == 0xf;
}

static int standin_pull_back_arch(unsigned int bytes)
{
	u64 index = __rdmsr(MSR_ARCH_INDEX);

	if (!(index & ARCH_OFFSET))
		return -ENODATA;
	index = (index & ~ARCH_OFFSET) | ((index - bytes) & ARCH_OFFSET);
	asm volatile("wrmsr" : : "c" (MSR_ARCH_INDEX), "a" ((u32)index), "d" (index >> 32));
	return 0;
}

static int standin_pull_back_ds(unsigned int bytes)
{
	struct debug_store *ds = (struct debug_store *)__rdmsr(MSR_IA32_DS_AREA);

	if (!ds || ds->pebs_index == ds->pebs_buffer_base)
		return -ENODATA;
	ds->pebs_index -= bytes;
	return 0;
}

static int standin_pull_back(const char *text, const struct kernel_param *param)
{
	unsigned int bytes;
	int err;

	err = kstrtouint(text, 10, &bytes);
	if (err)
		return err;

	local_irq_disable();
	err = standin_has_arch_pebs() ? standin_pull_back_arch(bytes) : standin_pull_back_ds(bytes);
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
