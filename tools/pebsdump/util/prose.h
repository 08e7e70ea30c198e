/* SPDX-License-Identifier: GPL-2.0 */
/* Sentences, put together piece by piece. */
#ifndef PEBSDUMP_PROSE_H
#define PEBSDUMP_PROSE_H

#include "util/base.h"

/* It starts zeroed.  @text is for free(), and NULL until something is added. */
struct prose {
	char *text;
	size_t len;
};

void prose_add(struct prose *p, const char *fmt, ...) __printf(2, 3);
void prose_percent(struct prose *p, double part, double whole);
void prose_bytes(struct prose *p, u64 size);

char *size_in_words(u64 bytes);

#endif /* PEBSDUMP_PROSE_H */
