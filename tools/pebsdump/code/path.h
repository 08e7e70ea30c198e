/* SPDX-License-Identifier: GPL-2.0 */
/* From an offset in a type down to the scalar that is there. */
#ifndef PEBSDUMP_PATH_H
#define PEBSDUMP_PATH_H

#include "debuginfo/type.h"

/**
 * struct reach - where in an object an access is
 * @offset:	from the start of the object
 * @stride:	some unknown multiple of this is added to @offset
 * @size:	in bytes; 0 if that is unknown
 * @steps:	the strides of the last two indexes that went into @stride
 * @is_complete: the object is a whole variable, not perhaps the base of a larger one
 * @is_in_array: another like it follows
 * @is_pointer:	what is read there is then used as an address
 * @is_per_cpu:	the offset of some CPU's own data is added too
 */
struct reach {
	s64 offset;
	u64 stride;
	u32 size;
	u32 steps[2];
	bool is_complete, is_in_array, is_pointer, is_per_cpu;
};

#define PATH_DEPTH	32

/**
 * struct path - the way from a type down to what the start of an access touches
 * @steps:	the type, then each part or element on the way
 * @nr:		their number; 0 if the access does not fit
 * @reach:	the access, within the last step
 * @left:	the bytes from the access to the end of that member
 * @is_exact:	it takes the whole of a scalar, and no more
 * @rivals:	if not 0, the last step has several parts there: a mask of them
 * @first_rival: the part that the lowest bit of @rivals stands for
 */
struct path {
	struct path_step {
		const struct type *type;
		const struct part *part;	/* NULL for the first, or an element */
	} steps[PATH_DEPTH];
	unsigned int nr;
	struct reach reach;
	u64 left;
	bool is_exact;
	u64 rivals;
	const struct part *first_rival;
};

static inline u64 gcd(u64 a, u64 b)
{
	return b ? gcd(b, a % b) : a;
}

bool path_find(struct path *path, const struct type *type, struct reach reach);
bool path_find_in_rival(struct path *path, const struct path *outer, const struct part *rival);
bool path_may_be_next(const struct type *type, struct reach reach);
const struct type *path_target(const struct type *type, struct reach reach);

#define for_each_rival(part, path)						\
	for (u64 mask_ = (path)->rivals;					\
	     mask_ && (part = (path)->first_rival + __builtin_ctzll(mask_));	\
	     mask_ &= mask_ - 1)

#endif /* PEBSDUMP_PATH_H */
