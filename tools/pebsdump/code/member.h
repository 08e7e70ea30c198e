/* SPDX-License-Identifier: GPL-2.0 */
/* The names of the members that an access touches. */
#ifndef PEBSDUMP_MEMBER_H
#define PEBSDUMP_MEMBER_H

#include "code/path.h"

/**
 * struct member - the answer for a sample; there is one for each pair of names
 * @type:	the outermost type known; never an array
 * @path:	such as "stats.rx" or "slots[].key"; empty if @type has no parts to show.
 *		Members that share the bytes are "low|high", and those that one wide
 *		access covers are "bid+ask".
 * @offset:	where the member starts in @type, with every array index 0
 * @size:	of the member, of the whole array if it is one, or of all that are covered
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
		u64 offset, size;	/* the bytes touched; in an array, its first */
	} *holders;
};

void member_table_init(struct hash *members);
void member_table_free(struct hash *members);
const struct member *member_table_get(struct hash *members, const struct type *type,
				      struct reach reach);

#endif /* PEBSDUMP_MEMBER_H */
