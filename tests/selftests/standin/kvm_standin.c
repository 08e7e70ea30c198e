// SPDX-License-Identifier: GPL-2.0
/*
 * Stands in for KVM in the lab, whose CPU has no VMX. It fires tracepoints of
 * the same names in the same context, tells the model when a guest "runs", and
 * tells perf when an interrupt is a guest's.
 */
#include <linux/delay.h>
#include <linux/module.h>
#include <linux/perf_event.h>
#ifdef CONFIG_GUEST_PERF_EVENTS
#include <linux/kvm_host.h>
#endif

#include "kvm_standin.h"
#include "pmulab.h"

#define CREATE_TRACE_POINTS
#include "trace.h"

#define GUEST_STEPS	10000

/* From 7.3 only KVM itself may ask which registers the kernel's driver wants switched. */
static bool switches_msrs = CAN_GET_MSRS;
module_param(switches_msrs, bool, 0400);
MODULE_PARM_DESC(switches_msrs, "Whether the kernel driver's counters stop for the guest");

/* A vCPU with no PMU of its own. This is more than any struct kvm_pmu. */
static u64 no_guest_pmu[2048];

/* The CPU loads these at entry and exit, and passes no tracepoint. */
static void switch_msrs(const struct perf_guest_switch_msr *msrs, int nr, bool to_guest)
{
	for (; nr--; msrs++) {
		u64 value = to_guest ? msrs->guest : msrs->host;

		if (msrs->guest != msrs->host && msrs->msr == MSR_CORE_PERF_GLOBAL_CTRL)
			asm volatile("wrmsr" : : "c" (msrs->msr), "a" ((u32)value),
				     "d" (value >> 32));
	}
}

/* Call with interrupts off. */
static void run_guest(bool trace_entry, bool trace_exit)
{
	struct perf_guest_switch_msr *msrs = NULL;
	int i, nr = 0;

	if (trace_entry)
		trace_kvm_entry(0);
	if (CAN_GET_MSRS && trace_entry)
		msrs = perf_guest_get_msrs(&nr, no_guest_pmu);
	switch_msrs(msrs, nr, true);
	pmulab_guest_mode(true);
	for (i = 0; i < GUEST_STEPS; i++)
		barrier();
	pmulab_guest_mode(false);
	switch_msrs(msrs, nr, false);
	if (trace_exit)
		trace_kvm_exit(0);
}

static int standin_run(const char *mode, const struct kernel_param *param)
{
	local_irq_disable();
	run_guest(!sysfs_streq(mode, "untraced"), sysfs_streq(mode, "guest"));
	local_irq_enable();
	return 0;
}

static const struct kernel_param_ops run_ops = {
	.set = standin_run,
};

module_param_cb(run, &run_ops, NULL, 0200);
MODULE_PARM_DESC(run, "Run a guest: guest, failed-entry (no exit tracepoint) or untraced");

/* A kernel without KVM, such as the debug one, has no guest callbacks. */
#ifdef CONFIG_GUEST_PERF_EVENTS

#define MAX_WINDOW_MS	2000
#define HANDLING_IRQ	1	/* KVM_HANDLING_IRQ, which is private in 6.1 */

/* A vCPU that is handling an interrupt from its guest. Nothing else in it is used. */
static struct kvm_vcpu interrupted_vcpu = {
	.arch.handling_intr_from_guest = HANDLING_IRQ,
};

static DEFINE_PER_CPU(struct kvm_vcpu *, running_vcpu);

/* KVM's own test, since kernels differ on whether an NMI at such a time is the guest's. */
static unsigned int standin_guest_state(void)
{
	struct kvm_vcpu *vcpu = this_cpu_read(running_vcpu);

	return kvm_arch_pmi_in_guest(vcpu) ? PERF_GUEST_ACTIVE : 0;
}

static unsigned long standin_guest_ip(void)
{
	return STANDIN_GUEST_IP;
}

static struct perf_guest_info_callbacks standin_callbacks = {
	.state	= standin_guest_state,
	.get_ip	= standin_guest_ip,
};

/*
 * After an exit KVM enables interrupts for an instant, and whatever was pending
 * counts as the guest's. Stretching that instant lets a test aim a timer at it.
 */
static int standin_interrupt(const char *text, const struct kernel_param *param)
{
	unsigned int ms;

	if (kstrtouint(text, 0, &ms) || ms > MAX_WINDOW_MS)
		return -EINVAL;

	preempt_disable();
	local_irq_disable();
	current->flags |= PF_VCPU;
	run_guest(true, true);
	this_cpu_write(running_vcpu, &interrupted_vcpu);
	local_irq_enable();
	mdelay(ms);
	this_cpu_write(running_vcpu, NULL);
	current->flags &= ~PF_VCPU;
	preempt_enable();
	return 0;
}

static const struct kernel_param_ops interrupt_ops = {
	.set = standin_interrupt,
};

module_param_cb(interrupt_ms, &interrupt_ops, NULL, 0200);
MODULE_PARM_DESC(interrupt_ms, "Run a guest, then take interrupts on its behalf for so long");

static int __init standin_init(void)
{
	perf_register_guest_info_callbacks(&standin_callbacks);
	return 0;
}
module_init(standin_init);

static void __exit standin_exit(void)
{
	perf_unregister_guest_info_callbacks(&standin_callbacks);
}
module_exit(standin_exit);

#endif /* CONFIG_GUEST_PERF_EVENTS */

MODULE_DESCRIPTION("Stand-in for KVM's guest entry, for the pebs selftests");
MODULE_LICENSE("GPL");
