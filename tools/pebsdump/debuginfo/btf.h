/* SPDX-License-Identifier: GPL-2.0 */
/* What the files of the BTF provider share.  Nothing outside debuginfo/ includes this. */
#ifndef PEBSDUMP_BTF_H
#define PEBSDUMP_BTF_H

#include <bpf/btf.h>

#include "debuginfo/debuginfo.h"

/* A debug_ref is the ID of a type, or the address of a function. */
struct btf_info {
	struct debuginfo info;
	struct btf *btf;	/* a module's own; or else the same as the next */
	struct btf *base;	/* the kernel's, which its provider owns */
	struct hash described;	/* btf.c */
	struct hash types;	/* btf_type.c */
};

static inline struct btf_info *to_btf(struct debuginfo *info)
{
	return (struct btf_info *)info;
}

/* libbpf checks neither the names nor the IDs in a type. */
static inline const char *btf_name(const struct btf_info *b, u32 offset)
{
	return btf__name_by_offset(b->btf, offset) ?: "";
}

/* btf_type.c */
const struct btf_type *btf_peel(const struct btf_info *b, u32 *id, u32 *named);
void btf_types_init(struct btf_info *b);
void btf_types_free(struct btf_info *b);
const struct type *btf_types_load(struct debuginfo *info, debug_ref ref);
bool btf_has_typedef(struct debuginfo *info, const struct type *type, const char *name);

#endif /* PEBSDUMP_BTF_H */
