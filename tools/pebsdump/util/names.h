/* SPDX-License-Identifier: GPL-2.0 */
/* A pool with one copy of each name, so that equal names have equal pointers. */
#ifndef PEBSDUMP_NAMES_H
#define PEBSDUMP_NAMES_H

#include "util/hash.h"
#include "util/name.h"

struct names {
	struct hash table;
};

void names_init(struct names *names);
void names_free(struct names *names);

/* These two give NULL for NULL. */
const struct name *names_add(struct names *names, const char *str);
const struct name *names_keep(struct names *names, const struct name *name);

#endif /* PEBSDUMP_NAMES_H */
