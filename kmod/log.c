// SPDX-License-Identifier: GPL-2.0
/* Telling the user why an event was refused. */
#include <linux/printk.h>
#include <linux/ratelimit.h>
#include <linux/sched.h>

#include "log.h"

/**
 * pebs_refuse() - say why an event cannot be opened
 * @err: a negative errno
 * @why: the cause and the remedy, as a string that lasts
 *
 * An errno alone misleads, since perf retries with one feature after another
 * removed and then guesses. Those retries are logged only once.
 *
 * Return: @err.
 */
int pebs_refuse(int err, const char *why)
{
	static DEFINE_RATELIMIT_STATE(limit, 5 * HZ, 50);
	static const char *last_why;
	static pid_t last_pid;

	if (READ_ONCE(last_why) == why && READ_ONCE(last_pid) == current->pid)
		return err;
	WRITE_ONCE(last_why, why);
	WRITE_ONCE(last_pid, current->pid);
	if (__ratelimit(&limit))
		pr_info("cannot open an event for pid %d: %s\n", current->pid, why);
	return err;
}
