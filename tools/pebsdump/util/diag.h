/* SPDX-License-Identifier: GPL-2.0 */
/* Messages to the user, and the exit statuses. */
#ifndef PEBSDUMP_DIAG_H
#define PEBSDUMP_DIAG_H

#include "util/base.h"

enum status {
	STATUS_SOUND = 0,
	STATUS_PROBLEMS = 1,	/* rejected records, or a damaged file */
	STATUS_FAILED = 2,	/* misuse, unreadable input, a failed write */
	STATUS_WORSE = 3,	/* of diff --fail-above */
	STATUS_INCOMPARABLE,	/* likewise; it exits as STATUS_FAILED, but keeps the output */
};

const char *diag_set_input(const char *name);
void diag_mute(void);
const char *diag_recall(size_t index);
void pr_notice(const char *fmt, ...) __printf(1, 2);
int pr_err(const char *fmt, ...) __printf(1, 2);
void die(const char *fmt, ...) __printf(1, 2) __noreturn;
void progress_show(u64 done, u64 total);
void progress_clear(void);

#endif /* PEBSDUMP_DIAG_H */
