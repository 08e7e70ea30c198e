/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel that a capture was taken on: its image, modules and generated code. */
#ifndef PEBSDUMP_KERNEL_H
#define PEBSDUMP_KERNEL_H

#include "symbols/space.h"

#define KERNEL_PATH	"[kernel.kallsyms]"

struct kernel {
	struct space modules, generated;
	struct dso *dso;
	struct dso *memory;	/* all of its data but the variables */
	char *release;
	char *saved_kallsyms;	/* a copy that came with the capture */
	struct build_id id;	/* from its mapping */
	char *anchor_name;
	u64 anchor_addr;	/* in the capture; 0 if unknown */

	bool is_loaded;
	u64 bias;		/* of the capture's addresses over the symbols' */
	struct kallsyms list;	/* what is left of it: the modules */
	char *list_path;	/* that the symbols came from, if from a list */
	bool list_is_live;	/* it shows the kernel as it is now */
};

void kernel_init(struct kernel *kernel, struct dsos *dsos);
void kernel_set_release(struct kernel *kernel, struct dsos *dsos, char *release);
void kernel_load(struct kernel *kernel, struct dsos *dsos);
const struct symbol *kernel_module_symbol(struct kernel *kernel, const struct map *module,
					  u64 addr, bool code);
void kernel_free(struct kernel *kernel, struct history *history);

#endif /* PEBSDUMP_KERNEL_H */
