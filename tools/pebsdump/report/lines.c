// SPDX-License-Identifier: GPL-2.0
#include <sys/mman.h>

#include "report/lines.h"
#include "util/diag.h"

/* Reserved at the start, but only what gets used is memory. */
#define ARENA_SIZE	(256 * SZ_1M)
#define GROUP_LIMIT	(ARENA_SIZE / GROUP_LINES / sizeof(struct line))

void lines_init(struct lines *lines)
{
	*lines = (struct lines){};
	hash_init(&lines->pages, sizeof(struct line_page));
	lines->groups = mmap(NULL, ARENA_SIZE, PROT_READ | PROT_WRITE,
			     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1,
			     0);
	if (lines->groups == MAP_FAILED)
		die("out of memory");
	madvise((char *)lines->groups + SZ_1M, ARENA_SIZE - SZ_1M,
		MADV_HUGEPAGE);
}

void lines_free(struct lines *lines)
{
	hash_free(&lines->pages);
	munmap(lines->groups, ARENA_SIZE);
}

static bool is_other(u32 known, u32 user)
{
	return known && (known ^ user) & USER_TID;
}

void line_add_user(struct line *line, u32 user)
{
	u32 *slot = &line->users[is_other(line->users[0], user)];

	if (is_other(*slot, user)) {
		/* A third thread matters only if it is the first to write. */
		if (user & ~line->users[0] & ~*slot & USER_WROTE)
			*slot = user;
	} else if (user & ~*slot & (USER_PRESENT | USER_WROTE)) {
		*slot = user | (*slot & USER_HITM);
	}
	*slot |= user & USER_HITM;
}

/* Returns NULL if there is no room, after counting the access in its page. */
static struct line *find_line(struct lines *lines,
			      const struct line_access *access)
{
	struct line_page *page = hash_get(&lines->pages,
					  access->addr >> PAGE_SHIFT,
					  access->owner);
	unsigned int index = (access->addr >> LINE_SHIFT) % PAGE_LINES;
	u32 *group = &page->groups[index / GROUP_LINES];

	if (unlikely(!*group)) {
		page->placement = page->placement ?: access->placement;
		if (lines->nr_groups + 1 == GROUP_LIMIT) {
			tally_add(&page->counted.tally,
				  &(struct tally){ 1, access->period,
						   access->latency });
			lines->overflowed = true;
			return NULL;
		}
		*group = ++lines->nr_groups;
	}
	return &lines->groups[*group * GROUP_LINES + index % GROUP_LINES];
}

static void count(struct line *line, const struct line_access *access)
{
	line->placement = line->placement ?: access->placement;
	line->samples++;
	line->period += access->period;
	line->latency += access->latency;
	line_add_user(line, access->user);
}

void lines_flush(struct lines *lines)
{
	const struct line_access *batch = lines->batch;
	struct line *found[LINE_BATCH];
	unsigned int nr = lines->nr_waiting;

	for (unsigned int i = 0; i < nr; i++)
		hash_prefetch(&lines->pages, batch[i].addr >> PAGE_SHIFT,
			      batch[i].owner);
	for (unsigned int i = 0; i < nr; i++) {
		found[i] = find_line(lines, &batch[i]);
		__builtin_prefetch(found[i], 1);
	}
	for (unsigned int i = 0; i < nr; i++)
		if (found[i])
			count(found[i], &batch[i]);
	lines->nr_waiting = 0;
}
