// SPDX-License-Identifier: GPL-2.0
#include "tables/lines.h"

/* 80 MiB of groups and 20 of TLB misses, and so no more pages than fit in 28 MiB. */
#define GROUP_LIMIT	COUNTS_LIMIT(19)
#define GROUP_SIZE	(GROUP_LINES * sizeof(struct line))
#define GROUP_TLB_SIZE	(GROUP_LINES * sizeof(u64))

static u64 page_samples(const struct lines *lines, const struct line_page *page)
{
	u64 samples = 0;

	for (size_t i = 0; i < ARRAY_SIZE(page->groups); i++)
		for (unsigned int j = 0; page->groups[i] && j < GROUP_LINES; j++)
			samples += lines->groups[page->groups[i] * GROUP_LINES + j].samples;
	return samples;
}

struct pruning {
	struct lines *lines;
	u64 cutoff;
};

static bool keep_if_hot(void *entry, void *arg)
{
	const struct pruning *pruning = arg;
	struct lines *lines = pruning->lines;
	const struct line_page *page = entry;

	if (page_samples(lines, page) > pruning->cutoff)
		return true;
	for (size_t i = 0; i < ARRAY_SIZE(page->groups); i++) {
		if (!page->groups[i])
			continue;
		lines->groups[page->groups[i] * GROUP_LINES].placement = lines->free_group;
		lines->free_group = page->groups[i];
		lines->nr_used--;
	}
	return false;
}

/* Pages are counted once for each of their groups, so that half of those come free. */
static void prune(struct lines *lines)
{
	const struct line_page *page;
	struct census census = {};

	hash_for_each(&lines->pages, page) {
		u64 samples = page_samples(lines, page);

		for (size_t i = 0; i < ARRAY_SIZE(page->groups); i++)
			if (page->groups[i])
				census_add(&census, samples);
	}
	hash_filter(&lines->pages, keep_if_hot, &(struct pruning){ lines, census_cutoff(&census) });
	lines->is_approximate = true;
}

/* See to it that a whole batch can get new groups, with none of them moving. */
static void reserve(struct lines *lines)
{
	if (lines->nr_used + LINE_BATCH < lines->room)
		return;
	if (lines->room == GROUP_LIMIT) {
		prune(lines);
		return;
	}
	lines->room = min_u64(2 * (lines->room + LINE_BATCH), GROUP_LIMIT);
	lines->groups = ereallocarray(lines->groups, lines->room, GROUP_SIZE);
	if (lines->tlb_misses)
		lines->tlb_misses = ereallocarray(lines->tlb_misses, lines->room, GROUP_TLB_SIZE);
}

static u32 new_group(struct lines *lines)
{
	u32 group = lines->free_group ?: ++lines->nr_groups;
	struct line *first = &lines->groups[group * GROUP_LINES];

	if (lines->free_group)
		lines->free_group = first->placement;
	lines->nr_used++;
	memset(first, 0, GROUP_SIZE);
	if (lines->tlb_misses)
		memset(&lines->tlb_misses[group * GROUP_LINES], 0, GROUP_TLB_SIZE);
	return group;
}

static struct line *find_line(struct lines *lines, const struct line_access *access)
{
	struct line_page *page = hash_get(&lines->pages, access->addr >> PAGE_SHIFT, access->owner);
	unsigned int index = (access->addr >> LINE_SHIFT) % PAGE_LINES;
	u32 *group = &page->groups[index / GROUP_LINES];

	if (unlikely(!*group)) {
		page->placement = page->placement ?: access->placement;
		*group = new_group(lines);
	}
	return &lines->groups[*group * GROUP_LINES + index % GROUP_LINES];
}

static void count(struct line *line, const struct line_access *access)
{
	line->placement = line->placement ?: access->placement;
	line->samples++;
	line->variance += access->variance;
	line->period += access->period;
	line->latency += access->latency;
	line->cycles += access->latency * access->period;
}

static u64 *tlb_misses_of(struct lines *lines, const struct line *line)
{
	if (unlikely(!lines->tlb_misses))
		lines->tlb_misses = ezalloc(lines->room * GROUP_TLB_SIZE);
	return &lines->tlb_misses[line - lines->groups];
}

/* Each step is taken for the whole batch before the next. */
noinline void lines_flush(struct lines *lines)
{
	const struct line_access *batch = lines->batch;
	unsigned int nr = lines->nr_batched;
	struct line *found[LINE_BATCH];

	reserve(lines);
	for (unsigned int i = 0; i < nr; i++)
		hash_prefetch(&lines->pages,
			      (struct hash_key){ batch[i].addr >> PAGE_SHIFT, batch[i].owner },
			      sizeof(struct line_page));
	for (unsigned int i = 0; i < nr; i++) {
		found[i] = find_line(lines, &batch[i]);
		__builtin_prefetch(found[i], 1);
		if (batch[i].misses_tlb)
			__builtin_prefetch(tlb_misses_of(lines, found[i]), 1);
	}
	for (unsigned int i = 0; i < nr; i++) {
		count(found[i], &batch[i]);
		if (batch[i].misses_tlb)
			*tlb_misses_of(lines, found[i]) += batch[i].period;
	}
	lines->nr_batched = 0;
}

void lines_init(struct lines *lines)
{
	*lines = (struct lines){};
	hash_init(&lines->pages, sizeof(struct line_page));
}

void lines_free(struct lines *lines)
{
	hash_free(&lines->pages);
	free(lines->groups);
	free(lines->tlb_misses);
	lines->groups = NULL;
	lines->tlb_misses = NULL;
}
