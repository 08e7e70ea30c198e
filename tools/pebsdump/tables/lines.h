/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Counts for every cache line that was sampled.
 *
 * This is what sets the speed of "report", and it does so through the memory
 * that it touches.  So a line has no key of its own: a page points to groups of
 * neighbouring lines.  And accesses are counted in batches, so that their cache
 * misses overlap.
 */
#ifndef PEBSDUMP_LINES_H
#define PEBSDUMP_LINES_H

#include "tables/counts.h"

#define LINE_SHIFT	6
#define LINE_PAIR	128UL	/* Intel's cores fetch lines in aligned pairs */
#define PAGE_SHIFT	12
#define PAGE_LINES	(1 << (PAGE_SHIFT - LINE_SHIFT))
#define GROUP_LINES	8
#define LINE_BATCH	64

/* Two fit in a cache line. */
struct line {
	u64 period, cycles;
	u64 latency : 44;
	u64 placement : 20;	/* of its first sample */
	u32 samples;
	float variance;
};

/* Keyed by its number, and by the event's index and the PID. */
struct line_page {
	struct hash_key key;
	u32 placement;
	u32 groups[PAGE_LINES / GROUP_LINES];	/* counting from 1 */
};

struct line_access {
	u64 addr, owner;
	u64 period, latency;
	double variance;
	u32 placement;
	bool misses_tlb;
};

struct lines {
	struct hash pages;
	struct line *groups;	/* the first is not used */
	u64 *tlb_misses;	/* in events, for each line; NULL until the first */
	u32 nr_groups, room;
	u32 free_group;		/* a list, through the placement of their first lines */
	u32 nr_used;
	bool is_approximate;	/* see counts.h */

	struct line_access batch[LINE_BATCH];
	unsigned int nr_batched;
};

void lines_init(struct lines *lines);
void lines_flush(struct lines *lines);
void lines_free(struct lines *lines);

/* Returns an access for the caller to fill in. */
static inline struct line_access *lines_add(struct lines *lines)
{
	if (unlikely(lines->nr_batched == LINE_BATCH))
		lines_flush(lines);
	return &lines->batch[lines->nr_batched++];
}

/* NULL if the line was never sampled. */
static inline const struct line *lines_get(const struct lines *lines,
					   const struct line_page *page,
					   unsigned int index)
{
	u32 group = page->groups[index / GROUP_LINES];
	const struct line *line = &lines->groups[group * GROUP_LINES + index % GROUP_LINES];

	return group && line->samples ? line : NULL;
}

/* A line has no room for these, and most samples need not touch them. */
static inline u64 lines_tlb_misses(const struct lines *lines, const struct line *line)
{
	return lines->tlb_misses ? lines->tlb_misses[line - lines->groups] : 0;
}

#endif /* PEBSDUMP_LINES_H */
