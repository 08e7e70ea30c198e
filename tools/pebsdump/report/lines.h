/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Counts for every cache line that was sampled.
 *
 * This is what sets the speed of "report", and it does so through the memory
 * that it touches.  So a line has no key of its own: a page points to groups of
 * neighbouring lines.  And a second thread counts batches of accesses while
 * the next are being filled.
 */
#ifndef PEBSDUMP_LINES_H
#define PEBSDUMP_LINES_H

#include <pthread.h>
#include <semaphore.h>

#include "report/ranking.h"

#define LINE_SHIFT	6
#define PAGE_SHIFT	12
#define PAGE_LINES	(1 << (PAGE_SHIFT - LINE_SHIFT))
#define GROUP_LINES	8
#define LINE_BATCH	16384	/* waking the other thread is dear */
#define LINE_BATCHES	4
#define LINE_AHEAD	16

/* A thread that touched a line, in one word; 0 for none. */
#define USER_TID	0x003fffffU	/* PID_MAX_LIMIT is 2^22 */
#define USER_BYTE_SHIFT	22		/* where it first wrote, or else read */
#define USER_HITM	BIT(29)
#define USER_WROTE	BIT(30)
#define USER_PRESENT	BIT(31)

struct line {
	u64 period, latency;
	u32 samples;
	u32 placement;		/* of its first sample */
	u32 users[2];		/* two are enough to show that it is shared */
};

/* Keyed by its number, and by the event's index and the PID. */
struct line_page {
	struct counted counted; /* the tally is of accesses that found no room */
	u32 placement;
	u32 groups[PAGE_LINES / GROUP_LINES];	/* counting from 1 */
};

struct line_access {
	u64 addr, owner;
	u64 period, latency;
	u32 placement, user;
};

/* Until lines_finish(), the counts belong to the second thread. */
struct line_counts {
	struct hash pages;
	struct line *groups;
	u32 nr_groups;
	bool overflowed;
} __attribute((aligned(128)));

struct lines {
	struct line_counts counts;
	struct line_access *filling;
	unsigned int nr_filled;

	struct line_access (*ring)[LINE_BATCH];
	u64 nr_handed_over;
	sem_t full, empty;	/* batches of the ring */
	pthread_t counter;
	bool is_counting;
};

void lines_init(struct lines *lines);
void lines_hand_over(struct lines *lines);
void lines_finish(struct lines *lines);
void lines_free(struct lines *lines);
void line_add_user(struct line *line, u32 user);

/* Returns an access for the caller to fill in. */
static inline struct line_access *lines_add(struct lines *lines)
{
	if (unlikely(lines->nr_filled == LINE_BATCH))
		lines_hand_over(lines);
	/* The other thread has this memory in its cache, and stores would queue up behind it. */
	__builtin_prefetch(lines->filling + (lines->nr_filled + LINE_AHEAD) % LINE_BATCH, 1);
	return &lines->filling[lines->nr_filled++];
}

/* NULL if the line was never sampled. */
static inline const struct line *lines_get(const struct lines *lines,
					   const struct line_page *page,
					   unsigned int index)
{
	u32 group = page->groups[index / GROUP_LINES];
	const struct line *line = lines->counts.groups + group * GROUP_LINES +
				  index % GROUP_LINES;

	return line->samples ? line : NULL;
}

#endif /* PEBSDUMP_LINES_H */
