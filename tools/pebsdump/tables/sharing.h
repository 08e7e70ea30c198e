/* SPDX-License-Identifier: GPL-2.0 */
/* What the two halves of the sharing analysis have in common. */
#ifndef PEBSDUMP_SHARING_H
#define PEBSDUMP_SHARING_H

#include "tables/lines.h"
#include "tables/table.h"
#include "tables/uses.h"

struct line_use {
	struct use_entry *entry;
	u64 phys_line;		/* 0 if unknown */
};

/* The busiest uses of two threads, of which the first writes, and the lesser's samples. */
struct meeting {
	const struct use *writer, *other;
	u64 samples;
};

/**
 * struct shared_line - a cache line that one thread wrote and another used, in any events
 * @counted:	what it is ranked by; see rank()
 * @uses:	all of its uses
 * @nr_uses:	their number
 * @samples:	of them all
 * @nr_hitm:	how many of those found the line modified in another core's cache
 * @nr_threads:	that use it
 * @main:	the two threads that meet most, in the way that @is_true says
 * @needless:	likewise, of those that padding would part; it has no samples if none would
 * @is_true:	or else it is false sharing
 * @is_on_one_cpu: nothing says that the line ever moved
 * @is_pair:	it is two lines that are fetched together, and neither is shared by itself
 */
struct shared_line {
	struct counted counted;
	const struct line_use *uses;
	size_t nr_uses;
	u64 samples, nr_hitm;
	u32 nr_threads;
	struct meeting main, needless;
	bool is_true, is_on_one_cpu, is_pair;
};

/* The table's state.  Once it is finished, advice reads @lines, which has them all. */
struct sharing {
	struct uses uses;
	struct line_use *sorted;
	struct shared_line *lines;
	size_t nr_lines, room;
};

static inline u8 use_byte(const struct use *use)
{
	return use->addr % BIT(LINE_SHIFT);
}

/* sharing_names.c */
extern const struct column shared_line_columns[];
void sharing_add_row(struct builder *b, const struct shared_line *line);

#endif /* PEBSDUMP_SHARING_H */
