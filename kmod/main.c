// SPDX-License-Identifier: GPL-2.0
/* Loading and unloading: each part in turn, and the same in reverse. */
#include <linux/module.h>

#include "machine.h"
#include "pebs.h"
#include "resident.h"
#include "stats.h"

static void __init pebs_announce(void)
{
	const struct pebs_caps *caps = &pebs_machine.caps;

	pr_info("%s, record format %u%s, %s mode\n", caps->info->name, caps->format,
		pebs_machine_basic_only() ? ", basic records only" : "", pebs_backend->name);
	if (caps->core == PEBS_CORE_UNKNOWN)
		pr_notice("family %u model 0x%x is unknown: raw event codes only, and no data sources\n",
			  caps->family, caps->model);
}

static int __init pebs_init(void)
{
	int err;

	pebs_residents_init();
	err = pebs_stats_init();
	if (err)
		return err;
	err = pebs_machine_init() ?: pebs_mode_choose() ?: pebs_backend->init();
	if (err)
		goto exit_stats;
	err = pebs_power_init();
	if (err)
		goto exit_backend;
	err = pebs_hooks_init();
	if (err)
		goto exit_power;
	err = pebs_pmu_init();
	if (err)
		goto exit_hooks;

	pebs_announce();
	return 0;

exit_hooks:
	pebs_hooks_exit();
exit_power:
	pebs_power_exit();
exit_backend:
	pebs_backend->exit();
exit_stats:
	pebs_stats_exit();
	return err;
}

/* Each event pins the module, so the hardware has been given back by now. */
static void __exit pebs_exit(void)
{
	pebs_pmu_exit();
	pebs_hooks_exit();
	pebs_power_exit();
	pebs_backend->exit();
	/* The perf core frees events and contexts through RCU. */
	rcu_barrier();
	pebs_stats_exit();
}

module_init(pebs_init);
module_exit(pebs_exit);

MODULE_DESCRIPTION("Intel PEBS sampling for perf, with every record validated and accounted for");
MODULE_AUTHOR("The pebs developers");
MODULE_LICENSE("GPL");
MODULE_VERSION(PEBS_VERSION);
