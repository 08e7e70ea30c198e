/* SPDX-License-Identifier: GPL-2.0 */
/* The objects that variables are or point to, and whether an access fits one. */
#ifndef PEBSDUMP_OBJECT_H
#define PEBSDUMP_OBJECT_H

#include "code/function.h"
#include "code/path.h"

/**
 * struct object - something whose address a register gives
 * @type:	its type
 * @start:	its address
 * @first:	for a variable itself: the first of its bytes that are there
 * @end:	the byte after the last; 0 for the target of a pointer
 */
struct object {
	const struct type *type;
	struct position start;
	u64 first, end;
};

/**
 * struct finding - what an access is to
 * @type:	NULL if that is unknown
 * @reach:	the access within @type
 * @is_vague:	several views of the memory disagree, so look no further
 */
struct finding {
	const struct type *type;
	struct reach reach;
	bool is_vague;
};

bool object_of(struct function *fn, u32 node, const struct variable *variable,
	       struct object *object);
struct finding object_fit(const struct object *object, struct reach reach);
struct finding object_fit_target(const struct type *type, struct reach reach);
bool finding_encloses(const struct finding *outer, const struct finding *inner);
void finding_add_view(struct finding *best, const struct finding *view);

/* trace.c */
struct finding trace_access(struct function *fn, u32 node);

/* stride.c */
u64 stride_of(struct function *fn, u32 node, u8 reg);
s64 addend_of(const struct function *fn, u32 node, u8 reg);

#endif /* PEBSDUMP_OBJECT_H */
