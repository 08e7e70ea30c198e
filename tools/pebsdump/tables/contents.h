/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the blocks of each site hold.  Many samples have no type, or only that of
 * a header or a base, so it is learnt for all blocks of one caller and size.
 */
#ifndef PEBSDUMP_CONTENTS_H
#define PEBSDUMP_CONTENTS_H

#include "tables/subject.h"

struct contents {
	struct hash uses;	/* by the address of a site */
	struct hash callers;	/* by the IDs of a site and its caller */
	struct hash sites;	/* by ID */
	bool is_settled;
};

void contents_init(struct contents *contents);
void contents_free(struct contents *contents);
void contents_learn(struct contents *contents, const struct subject *subject);

/* Call this between learning and asking. */
void contents_settle(struct contents *contents);

/* The type of the subject's block, or NULL. */
const struct type *contents_type(const struct contents *contents, const struct subject *subject);

/* Do the site's blocks differ in type? */
bool contents_differ(const struct contents *contents, const struct alloc_site *site);

#endif /* PEBSDUMP_CONTENTS_H */
