// SPDX-License-Identifier: GPL-2.0
/*
 * CPU hotplug, suspend, reboot and kexec. A CPU's counters are stopped before
 * each and set up afresh afterwards; events just find their CPU held.
 */
#include <linux/cpuhotplug.h>
#include <linux/pm_domain.h>
#include <linux/reboot.h>
#include <linux/smp.h>

#include "pebs.h"
#include "stats.h"

static enum cpuhp_state pebs_cpuhp_state;

static void pebs_set_hold(enum pebs_hold hold, bool held)
{
	unsigned long flags;

	local_irq_save(flags);
	pebs_backend->hold(hold, held);
	local_irq_restore(flags);
}

static int pebs_cpu_online(unsigned int cpu)
{
	pebs_set_hold(PEBS_HOLD_OFFLINE, false);
	if (pebs_backend->online)
		pebs_backend->online(cpu);
	pebs_stats_show_cpu(cpu);
	return 0;
}

/* Runs before the core removes the CPU's events and moves its timers away. */
static int pebs_cpu_offline(unsigned int cpu)
{
	pebs_set_hold(PEBS_HOLD_OFFLINE, true);
	pebs_backend->offline(cpu);
	return 0;
}

static int __maybe_unused pebs_device_suspend(struct device *dev)
{
	if (pebs_backend->suspend)
		pebs_backend->suspend();
	return 0;
}

static int __maybe_unused pebs_device_resume(struct device *dev)
{
	if (pebs_backend->resume)
		pebs_backend->resume();
	return 0;
}

static struct dev_pm_domain pebs_pm_domain = {
	.ops = { SET_NOIRQ_SYSTEM_SLEEP_PM_OPS(pebs_device_suspend, pebs_device_resume) },
};

/*
 * A device's "noirq" callbacks are the closest to a suspend that may still sleep.
 * Tasks are frozen by then, and all CPUs are online. The PMU's device has no
 * driver, so it gets them through a domain of its own.
 */
void __init pebs_power_watch(struct device *dev)
{
	dev_pm_domain_set(dev, &pebs_pm_domain);
}

/* The other CPUs are offline by now. Resume leaves DS_AREA zero. */
static int pebs_suspend(PEBS_SYSCORE_ARGS)
{
	pebs_set_hold(PEBS_HOLD_SUSPEND, true);
	return 0;
}

static void pebs_resume(PEBS_SYSCORE_ARGS)
{
	pebs_set_hold(PEBS_HOLD_SUSPEND, false);
}

PEBS_DEFINE_SYSCORE(pebs_syscore, .suspend = pebs_suspend, .resume = pebs_resume);

static void pebs_shut_down_this_cpu(void *unused)
{
	pebs_set_hold(PEBS_HOLD_SHUTDOWN, true);
}

/* kexec does not reset the CPUs, which would write into the next kernel. */
static int pebs_reboot(struct notifier_block *nb, unsigned long action, void *data)
{
	on_each_cpu(pebs_shut_down_this_cpu, NULL, 1);
	return NOTIFY_OK;
}

static struct notifier_block pebs_reboot_notifier = {
	.notifier_call = pebs_reboot,
};

int __init pebs_power_init(void)
{
	int state;

	state = cpuhp_setup_state(CPUHP_AP_ONLINE_DYN, "perf/x86/pebs:online",
				  pebs_cpu_online, pebs_cpu_offline);
	if (state < 0)
		return state;
	pebs_cpuhp_state = state;
	register_syscore(&pebs_syscore);
	register_reboot_notifier(&pebs_reboot_notifier);
	return 0;
}

void pebs_power_exit(void)
{
	unregister_reboot_notifier(&pebs_reboot_notifier);
	unregister_syscore(&pebs_syscore);
	cpuhp_remove_state(pebs_cpuhp_state);
}
