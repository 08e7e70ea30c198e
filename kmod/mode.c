// SPDX-License-Identifier: GPL-2.0
/* Choosing the back end, once, at load. */
#include <linux/moduleparam.h>

#include "machine.h"
#include "pebs.h"

const struct pebs_backend *pebs_backend __read_mostly;

static char *pebs_mode = "auto";
module_param_named(mode, pebs_mode, charp, 0444);
MODULE_PARM_DESC(mode, "shared: borrow counters from the kernel's driver; exclusive: keep that driver off them; auto (default): shared wherever that driver knows the CPU");

int __init pebs_mode_choose(void)
{
	bool automatic = !strcmp(pebs_mode, "auto");
	bool reservable = pebs_machine.caps.reservable;
	const char *obstacle;

	if (automatic || !strcmp(pebs_mode, pebs_shared_backend.name)) {
		obstacle = pebs_shared_obstacle();
		if (IS_ERR(obstacle))
			return PTR_ERR(obstacle);
		if (obstacle && !(automatic && reservable))
			return pebs_machine_refuse(obstacle);
		pebs_backend = obstacle ? &pebs_exclusive_backend : &pebs_shared_backend;
	} else if (!strcmp(pebs_mode, pebs_exclusive_backend.name)) {
		obstacle = "its counters cannot be reserved against the kernel; use mode=auto";
		if (!reservable)
			return pebs_machine_refuse(obstacle);
		pebs_backend = &pebs_exclusive_backend;
	} else {
		pr_err("mode=%s is unknown; there are auto, shared and exclusive\n", pebs_mode);
		return -EINVAL;
	}
	return 0;
}
