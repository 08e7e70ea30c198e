/* SPDX-License-Identifier: GPL-2.0 */
/* What libpebs leaves to its program while it reads: messages, progress and signals. */
#ifndef PEBSDUMP_WATCH_H
#define PEBSDUMP_WATCH_H

#include "libpebs/input.h"

void watch_damage(const struct problems *problems, const struct damage *damage);
void watch_failure(const struct problems *problems);
void watch_interrupt(void);

/* For struct input.  The first does all that the second does. */
void watch_progress(const struct input *in);
void watch_end(const struct input *in);

#endif /* PEBSDUMP_WATCH_H */
