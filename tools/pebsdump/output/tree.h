/* SPDX-License-Identifier: GPL-2.0 */
/* Values with parts, such as a set of registers or a call chain. */
#ifndef PEBSDUMP_TREE_H
#define PEBSDUMP_TREE_H

#include "output/out.h"
#include "output/value.h"

#define TREE_DEPTH	8

enum tree_style {
	TREE_JSON,
	TREE_CSV,	/* JSON, with the quotes doubled to go inside a cell */
	TREE_LINES,	/* key=value, on indented lines of their own */
	TREE_INLINE,	/* key=value, on the current line */
};

struct tree {
	struct out *out;
	enum tree_style style;
	unsigned int depth;
	unsigned int column;
	bool is_list[TREE_DEPTH];
	bool is_empty;
};

/* A key is NULL for the root, and for the elements of a list. */
void tree_open_object(struct tree *tree, const char *key);
void tree_open_list(struct tree *tree, const char *key);
void tree_close(struct tree *tree);
void tree_value(struct tree *tree, const char *key, enum kind kind,
		union value value);
void tree_bytes(struct tree *tree, const char *key, const u8 *bytes,
		size_t size);

static inline void tree_number(struct tree *tree, const char *key,
			       enum kind kind, u64 n)
{
	tree_value(tree, key, kind, (union value){ .n = n });
}

static inline void tree_name(struct tree *tree, const char *key,
			     const struct name *name)
{
	tree_value(tree, key, KIND_NAME, (union value){ .name = name });
}

#endif /* PEBSDUMP_TREE_H */
