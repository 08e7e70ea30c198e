// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <sys/mman.h>

#include "report/lines.h"
#include "util/diag.h"

/* Reserved at the start, but only what gets used is memory. */
#define ARENA_SIZE	(256 * SZ_1M)
#define GROUP_LIMIT	(ARENA_SIZE / GROUP_LINES / sizeof(struct line))

/* How many accesses wait for memory at the same time. */
#define OVERLAP		64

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
static struct line *find_line(struct line_counts *counts,
			      const struct line_access *access)
{
	struct line_page *page = hash_get(&counts->pages,
					  access->addr >> PAGE_SHIFT,
					  access->owner);
	unsigned int index = (access->addr >> LINE_SHIFT) % PAGE_LINES;
	u32 *group = &page->groups[index / GROUP_LINES];

	if (unlikely(!*group)) {
		page->placement = page->placement ?: access->placement;
		if (counts->nr_groups + 1 == GROUP_LIMIT) {
			tally_add(&page->counted.tally,
				  &(struct tally){ 1, access->period,
						   access->latency });
			counts->overflowed = true;
			return NULL;
		}
		*group = ++counts->nr_groups;
		/* It is clear already, but a page that is read first faults twice. */
		counts->groups[*group * GROUP_LINES].samples = 0;
	}
	return &counts->groups[*group * GROUP_LINES + index % GROUP_LINES];
}

static void count(struct line *line, const struct line_access *access)
{
	line->placement = line->placement ?: access->placement;
	line->samples++;
	line->period += access->period;
	line->latency += access->latency;
	line_add_user(line, access->user);
}

/* Each step is taken for all of them, so that their cache misses overlap. */
static void count_some(struct line_counts *counts,
		       const struct line_access *access, unsigned int nr)
{
	struct line *found[OVERLAP];

	for (unsigned int i = 0; i < nr; i++)
		hash_prefetch(&counts->pages, access[i].addr >> PAGE_SHIFT,
			      access[i].owner);
	for (unsigned int i = 0; i < nr; i++) {
		found[i] = find_line(counts, &access[i]);
		__builtin_prefetch(found[i], 1);
	}
	for (unsigned int i = 0; i < nr; i++)
		if (found[i])
			count(found[i], &access[i]);
}

static void count_batch(struct line_counts *counts,
			const struct line_access *batch, unsigned int nr)
{
	for (unsigned int i = 0; i < nr; i += OVERLAP)
		count_some(counts, batch + i, min_u64(nr - i, OVERLAP));
}

static void take_one(sem_t *semaphore)
{
	while (sem_wait(semaphore))
		;
}

static void *run_counter(void *arg)
{
	struct lines *lines = arg;

	for (u64 i = 0;; i++) {
		take_one(&lines->full);
		/* A wake-up with no batch behind it asks us to stop. */
		if (i == __atomic_load_n(&lines->nr_handed_over, __ATOMIC_RELAXED))
			return NULL;
		count_batch(&lines->counts, lines->ring[i % LINE_BATCHES], LINE_BATCH);
		sem_post(&lines->empty);
	}
}

static void stop_counter(struct lines *lines)
{
	if (!lines->is_counting)
		return;
	sem_post(&lines->full);
	pthread_join(lines->counter, NULL);
	lines->is_counting = false;
}

void lines_hand_over(struct lines *lines)
{
	u64 next = lines->nr_handed_over + 1;

	lines->nr_filled = 0;
	if (!lines->is_counting) {
		count_batch(&lines->counts, lines->filling, LINE_BATCH);
		return;
	}
	__atomic_store_n(&lines->nr_handed_over, next, __ATOMIC_RELAXED);
	sem_post(&lines->full);
	take_one(&lines->empty);
	lines->filling = lines->ring[next % LINE_BATCHES];
}

void lines_finish(struct lines *lines)
{
	stop_counter(lines);
	count_batch(&lines->counts, lines->filling, lines->nr_filled);
	lines->nr_filled = 0;
}

void lines_init(struct lines *lines)
{
	char *arena = mmap(NULL, ARENA_SIZE, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	if (arena == MAP_FAILED)
		die("out of memory");
	madvise(arena + SZ_1M, ARENA_SIZE - SZ_1M, MADV_HUGEPAGE);
	*lines = (struct lines){
		.counts.groups = (void *)arena,
		.ring = emalloc(LINE_BATCHES * sizeof(*lines->ring)),
	};
	hash_init(&lines->counts.pages, sizeof(struct line_page));
	lines->filling = lines->ring[0];
	sem_init(&lines->full, 0, 0);
	sem_init(&lines->empty, 0, LINE_BATCHES - 1);
	lines->is_counting = !pthread_create(&lines->counter, NULL, run_counter, lines);
}

void lines_free(struct lines *lines)
{
	stop_counter(lines);
	sem_destroy(&lines->full);
	sem_destroy(&lines->empty);
	hash_free(&lines->counts.pages);
	munmap(lines->counts.groups, ARENA_SIZE);
	free(lines->ring);
}
