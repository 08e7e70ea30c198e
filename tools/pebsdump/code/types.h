/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a sampled instruction touched: how many bytes, and which members of which
 * type.
 */
#ifndef PEBSDUMP_TYPES_H
#define PEBSDUMP_TYPES_H

#include "code/member.h"
#include "debuginfo/registers.h"
#include "symbols/dso.h"

/**
 * struct sampled_access - what a sample says
 * @bias:	what loading added to the file's addresses
 * @addr:	the data address
 * @regs:	the registers after the instruction; those that are not known are 0
 */
struct sampled_access {
	u64 bias;
	u64 addr;
	struct registers regs;
};

struct types;
struct plan;
struct function;

struct types *types_attach(struct dso *dso);

/* NULL unless it has code.  It lasts as long as @dso, and so do its members. */
static inline struct types *dso_types(struct dso *dso)
{
	return likely(dso->types.is_known) ? dso->types.state : types_attach(dso);
}

/*
 * The instruction at @pc, an address in the file.  The plan is valid until the next
 * call.  *@hint spares a search: it is NULL, or as an earlier call for @types left it.
 */
struct plan *types_plan(struct types *types, u64 pc, void **hint);

/* The function that has @pc, or NULL.  It is valid until the next call on @types. */
struct function *types_function(struct types *types, u64 pc);

/* What the code alone says that @node of such a function touches, or NULL. */
const struct member *types_member_at(struct types *types, struct function *fn, u32 node);

/* Does the instruction at @pc write what it accesses, or load what is then written back? */
bool types_is_write(struct types *types, u64 pc);

/* In bytes; 0 if that is unknown. */
u32 plan_access_size(const struct plan *plan);

/* Both return NULL rather than guess.  @size may be 0. */
const struct member *types_find_global(struct types *types, u64 vaddr, u32 size);
const struct member *types_find_access(struct types *types, struct plan *plan,
				       const struct sampled_access *access);

#endif /* PEBSDUMP_TYPES_H */
