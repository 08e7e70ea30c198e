// SPDX-License-Identifier: GPL-2.0
/*
 * Stands in for kernels and CPUs that behave otherwise than the lab's, and shows
 * what only a module can see of the kernel's PMU driver and its NMIs.
 */
#include <linux/module.h>
#include <linux/perf_event.h>
#include <asm/msr-trace.h>
#include <asm/nmi.h>

#include "pmulab.h"

#define MAX_TURNS	10000000

static struct perf_event *host_event;
static struct pmu real;

static void standin_do_nothing(struct pmu *pmu)
{
}

/* While this is set, no event of the kernel's driver may be running. */
static int standin_set_untraced(const char *text, const struct kernel_param *param)
{
	bool on = sysfs_streq(text, "1");

	host_event->pmu->pmu_disable = on ? standin_do_nothing : real.pmu_disable;
	host_event->pmu->pmu_enable = on ? standin_do_nothing : real.pmu_enable;
	return 0;
}

static const struct kernel_param_ops untraced_ops = { .set = standin_set_untraced };
module_param_cb(untraced, &untraced_ops, NULL, 0200);
MODULE_PARM_DESC(untraced, "1: disabling the kernel's PMU passes no tracepoint");

static int standin_get_probes(char *page, const struct kernel_param *param)
{
	struct tracepoint_func *probe;
	int nr = -1;

	rcu_read_lock();
	for (probe = rcu_dereference(__tracepoint_write_msr.funcs); probe && probe->func; probe++)
		nr++;
	rcu_read_unlock();
	return sysfs_emit(page, "%d\n", nr);
}

static const struct kernel_param_ops probes_ops = { .get = standin_get_probes };
module_param_cb(probes, &probes_ops, NULL, 0400);
MODULE_PARM_DESC(probes, "How many other probes the write_msr tracepoint has");

static unsigned int late_records;
module_param(late_records, uint, 0600);
MODULE_PARM_DESC(late_records, "How often to let the counters run on to a record, after all other probes");

static u64 pebs_enable;

static void standin_wrmsr(u32 msr, u64 value)
{
	asm volatile("wrmsr" : : "c" (msr), "a" ((u32)value), "d" (value >> 32) : "memory");
}

static void standin_msr_written(void *unused, unsigned int msr, u64 value, int failed)
{
	u64 records;
	int i;

	if (msr != MSR_IA32_PEBS_ENABLE || smp_processor_id())
		return;
	if (value)
		pebs_enable = value;
	if (value || !late_records || !in_task() || current->flags & PF_KTHREAD)
		return;

	late_records--;
	records = pmulab_total(0, PMULAB_RECORDS);
	standin_wrmsr(MSR_IA32_PEBS_ENABLE, pebs_enable);
	standin_wrmsr(MSR_CORE_PERF_GLOBAL_CTRL, pebs_enable & 0xff);
	for (i = 0; i < MAX_TURNS && pmulab_total(0, PMULAB_RECORDS) == records; i++)
		barrier();
	standin_wrmsr(MSR_CORE_PERF_GLOBAL_CTRL, 0);
	standin_wrmsr(MSR_IA32_PEBS_ENABLE, 0);
}

static unsigned int unknown_nmis;
module_param(unknown_nmis, uint, 0400);
MODULE_PARM_DESC(unknown_nmis, "How often a handler of unknown NMIs, such as IPMI's watchdog, has run");

static int standin_unknown_nmi(unsigned int type, struct pt_regs *regs)
{
	unknown_nmis++;
	return NMI_DONE;
}

static bool hold_host = true;
module_param(hold_host, bool, 0400);
MODULE_PARM_DESC(hold_host, "Open an event of the kernel's driver, which untraced= needs");

static int __init standin_init(void)
{
	struct perf_event_attr attr = { .size = sizeof(attr), .disabled = 1 };

	if (hold_host) {
		host_event = perf_event_create_kernel_counter(&attr, 0, NULL, NULL, NULL);
		if (IS_ERR(host_event))
			return PTR_ERR(host_event);
		real = *host_event->pmu;
	}
	return register_nmi_handler(NMI_UNKNOWN, standin_unknown_nmi, 0, "host_standin") ?:
	       register_trace_prio_write_msr(standin_msr_written, NULL, 0);
}
module_init(standin_init);

static void __exit standin_exit(void)
{
	unregister_trace_write_msr(standin_msr_written, NULL);
	tracepoint_synchronize_unregister();
	unregister_nmi_handler(NMI_UNKNOWN, "host_standin");
	if (host_event)
		perf_event_release_kernel(host_event);
}
module_exit(standin_exit);

MODULE_DESCRIPTION("Stand-in for an unusual kernel or CPU, for the pebs selftests");
MODULE_LICENSE("GPL");
