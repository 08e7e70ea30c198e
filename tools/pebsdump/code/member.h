/* SPDX-License-Identifier: GPL-2.0 */
/* From an offset in a type to the member that is there. */
#ifndef PEBSDUMP_MEMBER_H
#define PEBSDUMP_MEMBER_H

#include "code/type.h"

/**
 * struct member - the answer for a sample; there is one for each pair of names
 * @type:	the outermost type known; never an array
 * @path:	such as "stats.rx" or "slots[].key"; empty if @type has no parts
 * @offset:	where the member starts in @type, with every array index 0
 * @size:	of the member, or of the whole array if it is one
 * @id:		the same for members with the same names, in any file
 * @nr_holders:	the number of @holders
 * @holders:	each struct or union on the way to it, from the innermost to @type
 */
struct member {
	const struct type *type;
	struct name path;
	u64 offset, size;
	u64 id;
	size_t nr_holders;
	struct holder {
		const struct type *type;
		u64 offset;	/* of the innermost part, with every array index 0 */
	} *holders;
};

/* An access of @size bytes at @offset, plus some multiple of @stride. */
struct reach {
	s64 offset;
	u64 stride;
	u32 size;
};

#define PATH_DEPTH	24

/**
 * struct path - the way from a type down to what an access touches
 * @steps:	the type, then each part or element on the way
 * @nr:		their number; 0 if the access does not fit
 * @offset:	of the access in the last step
 * @is_exact:	it takes the whole of a scalar, and no more
 * @rivals:	if not 0, the last step has several parts there: a mask of them
 */
struct path {
	struct path_step {
		const struct type *type;
		const struct part *part;	/* NULL for the first, or an element */
	} steps[PATH_DEPTH];
	unsigned int nr;
	u64 offset;
	bool is_exact;
	u64 rivals;
};

static inline u64 gcd(u64 a, u64 b)
{
	return b ? gcd(b, a % b) : a;
}

bool path_find(struct path *path, const struct type *type, struct reach reach);
const struct type *path_pointer(const struct type *type, struct reach reach);

void member_table_init(struct hash *members);
void member_table_free(struct hash *members);
const struct member *member_table_get(struct hash *members, const struct path *path);
bool part_is_private(const struct part *part);

#endif /* PEBSDUMP_MEMBER_H */
