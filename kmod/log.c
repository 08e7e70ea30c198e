// SPDX-License-Identifier: GPL-2.0
/* Telling the user why an event was refused. */
#include <linux/printk.h>
#include <linux/ratelimit.h>
#include <linux/sched.h>

#include "log.h"

/**
 * pebs_refuse_with() - say why an event cannot be opened
 * @err: a negative errno
 * @why: the cause and the remedy, as a string that lasts
 * @more: the rest of the line
 *
 * An errno alone misleads, since perf retries with one feature after another
 * removed and then guesses. Those retries are logged only once.
 *
 * Return: @err.
 */
int pebs_refuse_with(int err, const char *why, const char *more)
{
	static DEFINE_RATELIMIT_STATE(limit, 5 * HZ, 50);
	static const char *last_why;
	static pid_t last_pid;

	if (READ_ONCE(last_why) == why && READ_ONCE(last_pid) == current->pid)
		return err;
	WRITE_ONCE(last_why, why);
	WRITE_ONCE(last_pid, current->pid);
	if (__ratelimit(&limit))
		pr_info("cannot open an event for pid %d: %s%s\n", current->pid, why, more);
	return err;
}
