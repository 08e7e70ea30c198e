/* SPDX-License-Identifier: GPL-2.0 */
/* A BPF program that tells what it was given. */
#ifndef PROGRAM_H
#define PROGRAM_H

#include "event.h"

/* @nested counts the runs that began on top of another. What follows is of the last run. */
struct witness {
	u64	runs, running, nested;
	u64	ip, r8, addr, period;
	u64	stack[4];
};

struct program {
	int			fd;
	volatile struct witness	*saw;
};

/*
 * It lets the samples pass whose address is that of an odd word. With @stack it asks
 * for the user's stack. The test is skipped if the kernel has no BPF.
 */
struct program program_load(bool stack);
/* Return: 0 or an errno. */
int program_attach(const struct program *program, const struct event *event);
/* Return: a link, which detaches the program when it is closed. */
int program_link(const struct program *program, const struct event *event);

#endif /* PROGRAM_H */
