// SPDX-License-Identifier: GPL-2.0
/*
 * Only live blocks are kept, and a fixed number of the latest to die: a batched
 * sample reaches the capture after newer ones, when its block may be gone.
 */
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "heap/heap.h"
#include "util/diag.h"
#include "util/file.h"
#include "util/hash.h"
#include "util/ranges.h"

#define MAX_BYTES	(352 * SZ_1M)	/* of live blocks and their stacks */
#define NODE_BYTES	80
#define LARGE_LOG	(16 * SZ_1M)	/* half a million blocks */
#define MAX_FORKS	65536	/* whose children have yet to start */
#define NR_DEAD		65536
#define CHAIN_BITS	12
#define MAX_SEARCH	4096
#define PAGE_SHIFT	12

/* The chain of the blocks that are larger than a page. */
#define LARGE_CHAIN	BIT(CHAIN_BITS)

/* A program's own allocator can call malloc's on memory that it has mapped. */
enum layer { LAYER_BLOCKS, LAYER_MAPS, NR_LAYERS };

/* By PID; or by its number, for a fork. */
struct arena {
	struct hash_key key;
	u64 started;
	u64 bypassed;		/* from this time on, or 0 */
	enum heap_bypass why;
	struct ranges *layers[NR_LAYERS];
};

struct dead_block {
	struct heap_block block;
	u64 died;
	u64 previous;	/* in its chain; they are numbered from 1 */
	u32 pid;
};

struct heap {
	char *path;
	struct heap_log log;
	struct hash processes, forks;
	struct touched *touched;	/* NULL if all blocks are followed */
	struct forest forest;
	u64 now;
	struct dead_block *dead;
	u64 nr_dead;
	u64 chains[LARGE_CHAIN + 1];	/* the last to die, by its first page */
	bool was_asked, has_matched, has_overflowed;
	enum heap_bypass bypass;	/* the last that cost a sample its block */
	u32 bypassing_pid;
};

static void get_stack(const void *block)
{
	heap_stack_get(((const struct heap_block *)block)->stack);
}

static void put_stack(const void *block)
{
	heap_stack_put(((const struct heap_block *)block)->stack);
}

struct heap *heap_read(int fd, const char *path)
{
	struct heap *heap = ezalloc(sizeof(*heap));
	const char *problem = heap_log_open(&heap->log, fd);

	heap->path = estrdup(path);
	heap->forest = (struct forest){ sizeof(struct heap_block), get_stack, put_stack };
	heap->dead = ezalloc(NR_DEAD * sizeof(*heap->dead));
	hash_init(&heap->processes, sizeof(struct arena));
	hash_init(&heap->forks, sizeof(struct arena));
	if (!problem)
		return heap;
	pr_notice("%s %s, so there are no allocation sites", path, problem);
	heap_close(heap);
	return NULL;
}

struct heap *heap_open(const char *capture, bool is_required)
{
	char *path = easprintf("%s" HEAP_LOG_SUFFIX, capture);
	int fd = open_regular(path);
	struct heap *heap = fd < 0 ? NULL : heap_read(fd, path);

	if (fd < 0 && (errno == EACCES || is_required))
		pr_notice("there are no allocation sites without %s, which \"pebsdump record --heap\" writes: %m",
			  path);
	free(path);
	return heap;
}

bool heap_is_large(const struct heap *heap)
{
	return heap->log.size > LARGE_LOG;
}

void heap_keep_only(struct heap *heap, struct touched *touched)
{
	heap->touched = touched;
}

static void clear_arena(struct heap *heap, struct arena *arena)
{
	arena->bypassed = 0;
	for (int layer = 0; layer < NR_LAYERS; layer++) {
		ranges_drop(&heap->forest, arena->layers[layer]);
		arena->layers[layer] = NULL;
	}
}

static void copy_arena(struct heap *heap, struct arena *to, const struct arena *from)
{
	clear_arena(heap, to);
	to->bypassed = from->bypassed;
	to->why = from->why;
	for (int layer = 0; layer < NR_LAYERS; layer++)
		to->layers[layer] = ranges_share(from->layers[layer]);
}

static void remove_arena(struct heap *heap, struct hash *table, u64 key)
{
	struct arena *arena = hash_find(table, key, 0);

	if (arena) {
		clear_arena(heap, arena);
		hash_remove(table, arena);
	}
}

void heap_close(struct heap *heap)
{
	struct arena *arena;

	if (!heap)
		return;
	hash_for_each(&heap->processes, arena)
		clear_arena(heap, arena);
	hash_for_each(&heap->forks, arena)
		clear_arena(heap, arena);
	for (u64 i = 0; i < min_u64(heap->nr_dead, NR_DEAD); i++)
		heap_stack_put(heap->dead[i].block.stack);
	hash_free(&heap->processes);
	hash_free(&heap->forks);
	heap_log_close(&heap->log);
	close(heap->log.fd);
	free(heap->touched);
	free(heap->dead);
	free(heap->path);
	free(heap);
}

static size_t chain_of(u64 addr)
{
	return hash_small(addr >> PAGE_SHIFT, CHAIN_BITS);
}

static void bury(struct heap *heap, const struct heap_block *block, const struct heap_event *event)
{
	struct dead_block *dead = &heap->dead[heap->nr_dead++ % NR_DEAD];
	u64 *chain = &heap->chains[block->end - block->start > BIT(PAGE_SHIFT) ?
				   LARGE_CHAIN : chain_of(block->start)];

	heap_stack_get(block->stack);
	heap_stack_put(dead->block.stack);
	*dead = (struct dead_block){ *block, event->time, *chain, event->pid };
	*chain = heap->nr_dead;
}

static void insert(struct heap *heap, struct ranges **set, struct heap_block block,
		   u64 start, u64 end)
{
	block.start = start;
	block.end = end;
	if (heap->forest.nr_nodes * NODE_BYTES + heap->log.stack_bytes >= MAX_BYTES)
		heap->has_overflowed = true;
	else if (start < end)
		*set = ranges_insert(&heap->forest, *set, &block);
}

/* A mapping keeps what is outside the range; a block of malloc's goes whole. */
static void clear_range(struct heap *heap, struct arena *arena, enum layer layer,
			const struct heap_event *event, u64 start, u64 end)
{
	struct ranges **set = &arena->layers[layer];
	const struct heap_block *found;

	while (start < end && (found = ranges_find(*set, start, end))) {
		struct heap_block block = *found;

		/* This also keeps its stack alive. */
		bury(heap, &block, event);
		*set = ranges_remove(&heap->forest, *set, block.start);
		if (layer == LAYER_MAPS) {
			insert(heap, set, block, block.start, start);
			insert(heap, set, block, end, block.end);
		}
	}
}

static u64 page_end(u64 addr, u64 size)
{
	return (addr + size + HEAP_PAGE - 1) & -(u64)HEAP_PAGE;
}

/* Whatever is in the way was freed by some means that the log does not show. */
static void add_block(struct heap *heap, struct arena *arena, enum layer layer,
		      const struct heap_event *event)
{
	u64 addr = event->words[0], size = event->words[1];
	struct heap_block block = { .addr = addr, .size = size, .born = event->time,
			       .stack = event->stack };

	clear_range(heap, arena, LAYER_BLOCKS, event, addr, addr + size);
	if (layer == LAYER_MAPS)
		clear_range(heap, arena, LAYER_MAPS, event, addr, page_end(addr, size));
	/* remap() needs every mapping. */
	if (layer == LAYER_MAPS || !heap->touched || touched_overlaps(heap->touched, addr, size))
		insert(heap, &arena->layers[layer], block, addr, addr + size);
}

static void remap(struct heap *heap, struct arena *arena, const struct heap_event *event)
{
	u64 addr = event->words[0], old = event->words[2];
	bool was_ours = ranges_find(arena->layers[LAYER_MAPS], old, old + 1);

	clear_range(heap, arena, LAYER_MAPS, event, old, page_end(old, event->words[3]));
	if (was_ours)
		add_block(heap, arena, LAYER_MAPS, event);
	else
		clear_range(heap, arena, LAYER_MAPS, event, addr, page_end(addr, event->words[1]));
}

static void start_process(struct heap *heap, const struct heap_event *event)
{
	struct arena *arena = hash_get(&heap->processes, event->pid, 0);
	struct arena *parent = hash_find(&heap->forks, event->words[0], 0);

	clear_arena(heap, arena);
	arena->started = event->time;
	if (parent)
		copy_arena(heap, arena, parent);
	remove_arena(heap, &heap->forks, event->words[0]);
}

static void note_bypass(struct arena *arena, const struct heap_event *event)
{
	arena->bypassed = arena->bypassed ?: event->time;
	arena->why = event->words[0] == HEAP_BYPASS_DEEPBIND ? HEAP_BYPASS_DEEPBIND :
							       HEAP_BYPASS_ENTRY_POINTS;
}

static void apply(struct heap *heap, const struct heap_event *event)
{
	struct arena *arena = hash_find(&heap->processes, event->pid, 0);
	u64 addr = event->words[0];

	if (event->type == HEAP_START)
		start_process(heap, event);
	else if (!arena)
		return;
	else if (event->type == HEAP_FORK && heap->forks.nr < MAX_FORKS)
		copy_arena(heap, hash_get(&heap->forks, event->words[0], 0), arena);
	else if (event->type == HEAP_ALLOC)
		add_block(heap, arena, LAYER_BLOCKS, event);
	else if (event->type == HEAP_FREE)
		clear_range(heap, arena, LAYER_BLOCKS, event, addr, addr + 1);
	else if (event->type == HEAP_MAP)
		add_block(heap, arena, LAYER_MAPS, event);
	else if (event->type == HEAP_UNMAP)
		clear_range(heap, arena, LAYER_MAPS, event, addr, page_end(addr, event->words[1]));
	else if (event->type == HEAP_REMAP)
		remap(heap, arena, event);
	else if (event->type == HEAP_BYPASS)
		note_bypass(arena, event);
}

static void replay(struct heap *heap, u64 time)
{
	struct heap_event event;

	while (heap_log_next(&heap->log, time, &event))
		apply(heap, &event);
	heap->now = max_u64(heap->now, time);
}

static const struct heap_block *find_dead(const struct heap *heap, size_t chain, u32 pid,
					  u64 addr, u64 time)
{
	u64 number = heap->chains[chain];

	for (int i = 0; number && heap->nr_dead - number < NR_DEAD && i < MAX_SEARCH; i++) {
		const struct dead_block *dead = &heap->dead[(number - 1) % NR_DEAD];

		if (dead->died <= time)
			break;
		if (dead->pid == pid && dead->block.born <= time &&
		    addr >= dead->block.start && addr < dead->block.end)
			return &dead->block;
		number = dead->previous;
	}
	return NULL;
}

static const struct heap_block *find_live(const struct ranges *set, u64 addr, u64 time)
{
	const struct heap_block *block = ranges_find(set, addr, addr + 1);

	return block && block->born <= time ? block : NULL;
}

const struct heap_block *heap_find(struct heap *heap, u32 pid, u64 addr, u64 time)
{
	const struct heap_block *block;
	const struct arena *arena;

	replay(heap, time);
	heap->was_asked = true;
	arena = hash_find(&heap->processes, pid, 0);
	if (!arena || time < arena->started || time >= heap->log.horizon)
		return NULL;
	heap->has_matched = true;
	if (arena->bypassed && time >= arena->bypassed) {
		heap->bypass = arena->why;
		heap->bypassing_pid = pid;
		return NULL;
	}
	block = find_live(arena->layers[LAYER_BLOCKS], addr, time);
	if (!block && time < heap->now)
		block = find_dead(heap, chain_of(addr), pid, addr, time) ?:
			find_dead(heap, chain_of(addr - HEAP_PAGE), pid, addr, time) ?:
			find_dead(heap, LARGE_CHAIN, pid, addr, time);
	return block ?: find_live(arena->layers[LAYER_MAPS], addr, time);
}

bool heap_find_gap(struct heap *heap, u32 tid, u64 time, struct heap_gap *gap)
{
	replay(heap, time);
	return heap_log_gap(&heap->log, tid, gap) && time >= gap->start && time <= gap->end;
}

bool heap_has_marks(const struct heap *heap)
{
	return heap && heap->log.header.notes & HEAP_NOTE_MARKS;
}

void heap_forget(struct heap *heap, u32 pid, u64 time)
{
	const struct arena *arena;

	if (!heap)
		return;
	replay(heap, time);
	arena = hash_find(&heap->processes, pid, 0);
	if (arena && arena->started <= time)
		remove_arena(heap, &heap->processes, pid);
}

void heap_note_unusable(struct heap *heap)
{
	heap->was_asked = true;
}

void heap_warn(const struct heap *heap)
{
	const struct heap_log *log = &heap->log;

	if (heap->now >= log->horizon && log->damage)
		pr_notice("%s %s, so samples from %llu.%06llu on have no allocation sites",
			  heap->path, log->damage, log->horizon / NSEC_PER_SEC,
			  log->horizon % NSEC_PER_SEC / 1000);
	else if (heap->now >= log->horizon && log->header.error)
		pr_notice("%s could not be written to the end (%s), so later samples have no allocation sites",
			  heap->path, strerror(log->header.error));
	else if (heap->was_asked && !heap->has_matched)
		pr_notice("%s matches none of the samples in process and time, so there are no allocation sites",
			  heap->path);
	if (heap->bypass)
		pr_notice("process %u %s, so its blocks can change hands unseen, and from then on have no allocation sites",
			  heap->bypassing_pid, heap->bypass == HEAP_BYPASS_DEEPBIND ?
			  "opened a plugin with RTLD_DEEPBIND" :
			  "uses its allocator's own entry points, such as mallocx and dallocx");
	if (heap->has_overflowed)
		pr_notice("%s has too many live blocks with samples to follow, so some have no allocation sites",
			  heap->path);
}
