/* SPDX-License-Identifier: GPL-2.0 */
/* What, in the program's terms, the two things are that share a line by accident. */
#ifndef PEBSDUMP_NEIGHBOURS_H
#define PEBSDUMP_NEIGHBOURS_H

#include "tables/sharing.h"

enum neighbourhood {
	MEMBERS,	/* of one object of the type */
	OBJECTS,	/* of the type, in an array or in blocks of their own */
	ELEMENTS,	/* of the array that the first member is, or of one without a struct */
	VARIABLES,
	BYTES,		/* nothing more is known */
};

/* @type may be NULL.  @members are parts of it, for MEMBERS and ELEMENTS. */
struct neighbours {
	enum neighbourhood kind;
	const struct type *type;
	const struct part *members[2];
};

struct neighbours neighbours_of(const struct shared_line *line,
				const struct placements *placements);

#endif /* PEBSDUMP_NEIGHBOURS_H */
