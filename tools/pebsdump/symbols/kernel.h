/* SPDX-License-Identifier: GPL-2.0 */
/* The symbols of the kernel that a capture was taken on. */
#ifndef PEBSDUMP_KERNEL_H
#define PEBSDUMP_KERNEL_H

#include "symbols/dso.h"

#define KERNEL_PATH	"[kernel.kallsyms]"

struct kernel {
	struct dso *dso;
	struct dso *memory;	/* all of its data but the variables */
	char *release;
	char *saved_kallsyms;	/* a copy that came with the capture */
	char *anchor_name;
	u64 anchor_addr;	/* in the capture; 0 if unknown */
	u64 bias; /* of the capture's addresses over the symbols' */
};

void kernel_set_release(struct kernel *kernel, struct dsos *dsos,
			char *release);
void kernel_load(struct kernel *kernel, struct dsos *dsos);
void kernel_free(struct kernel *kernel);

#endif /* PEBSDUMP_KERNEL_H */
