/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PEBS_HEAP_NEW_H
#define PEBS_HEAP_NEW_H

struct operator {
	const char *name;
	void *ours, *next;
};

/* The linker gathers them into an array. */
#define __operator	__attribute((section("operators"), used, aligned(8)))

extern struct operator __start_operators[] __attribute((visibility("hidden")));
extern struct operator __stop_operators[] __attribute((visibility("hidden")));

#endif /* PEBS_HEAP_NEW_H */
