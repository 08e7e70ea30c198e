// SPDX-License-Identifier: GPL-2.0
/* Choosing the back end, once, at load. */
#include <linux/moduleparam.h>

#include "machine.h"
#include "pebs.h"

const struct pebs_backend *pebs_backend __read_mostly;

static char *pebs_mode = "auto";
module_param_named(mode, pebs_mode, charp, 0444);
MODULE_PARM_DESC(mode, "shared: borrow counters from the kernel's driver; exclusive: keep that driver off them; auto (default): shared, or exclusive in a guest that cannot share");

/*
 * Exclusive mode programs the registers itself, on the CPUs that are least known,
 * and keeps the NMI watchdog off. Only under a hypervisor is that harmless enough
 * to be chosen unasked.
 */
int __init pebs_mode_choose(void)
{
	const struct pebs_caps *caps = &pebs_machine.caps;
	bool automatic = !strcmp(pebs_mode, "auto");
	const char *obstacle;

	if (!strcmp(pebs_mode, pebs_exclusive_backend.name)) {
		pebs_backend = &pebs_exclusive_backend;
		if (caps->reservable)
			return 0;
		return pebs_machine_refuse("its counters cannot be reserved against the kernel",
					   pebs_shared_obstacle() ? "" : "; use mode=auto");
	}
	if (!automatic && strcmp(pebs_mode, pebs_shared_backend.name)) {
		pr_err("mode=%s is unknown; there are auto, shared and exclusive\n", pebs_mode);
		return -EINVAL;
	}

	obstacle = pebs_shared_obstacle();
	if (IS_ERR(obstacle))
		return PTR_ERR(obstacle);
	if (obstacle && !(automatic && caps->guest && caps->reservable))
		return pebs_machine_refuse(obstacle, pebs_machine_other_mode());
	pebs_backend = obstacle ? &pebs_exclusive_backend : &pebs_shared_backend;
	return 0;
}
