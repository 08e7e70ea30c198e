// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "file.h"
#include "order.h"

/* Holds the largest record.  A merge has about one in memory for each CPU. */
#define BLOCK_SIZE	(68 * SZ_1K)

/* New blocks are spilled past the first limit; none is kept past the second. */
#define SPILL_LIMIT	(16 * SZ_1M / BLOCK_SIZE)
#define RESIDENT_LIMIT	(36 * SZ_1M / BLOCK_SIZE)

/* With this many runs waiting, the oldest are let go early. */
#define RUN_LIMIT	262144

/* A record waits so long that it leaves the CPU's nearer caches. */
#define PREFETCH_AHEAD	(4 * SZ_1K)

#define NOT_SPILLED	U64_MAX

/* Followed by the record's bytes, padded to 8. */
struct entry {
	u64 time;
	struct perf_record rec;
};

struct block {
	u8 *data;		/* NULL while it is only in the scratch file */
	u32 used;
	u32 nr_runs;
	u64 spilled_at;
	struct block *next_spare;
};

/* Consecutive entries of one block, in ascending order of time. */
struct run {
	u64 serial;		/* equal times keep the order of the file */
	struct block *block;
	u32 pos, end;
};

/* The heap is reordered for nearly every sample, so its elements are small. */
struct head {
	u64 time;		/* of the run's next record */
	struct run *run;
};

static bool before(struct head a, struct head b)
{
	if (unlikely(a.time == b.time))
		return a.run->serial < b.run->serial;
	return a.time < b.time;
}

/* There must be room. */
static void heap_push(struct order *order, struct head head)
{
	size_t i = order->nr_runs++;

	for (; i && before(head, order->heads[(i - 1) / 2]); i = (i - 1) / 2)
		order->heads[i] = order->heads[(i - 1) / 2];
	order->heads[i] = head;
}

static inline void heap_replace_top(struct order *order, struct head head)
{
	struct head *heads = order->heads;
	size_t i = 0, nr = order->nr_runs;

	for (size_t child = 1; child < nr; i = child, child = 2 * i + 1) {
		if (child + 1 < nr)
			child += before(heads[child + 1], heads[child]);
		if (!before(heads[child], head))
			break;
		heads[i] = heads[child];
	}
	heads[i] = head;
}

static struct entry *entry_at(const struct block *block, u32 pos)
{
	return (void *)(block->data + pos);
}

static u32 entry_size(const struct perf_record *rec)
{
	return sizeof(struct entry) + align8(rec->size);
}

static void evict(struct order *order, struct block *block)
{
	order->nr_resident -= !!block->data;
	free(block->data);
	block->data = NULL;
}

static int spill(struct order *order, struct block *block)
{
	if (order->scratch < 0)
		order->scratch = scratch_open(order->problems);
	if (order->scratch < 0)
		return -1;
	if (!order->nr_spilled++)
		order->scratch_size = 0;
	block->spilled_at = order->scratch_size;
	order->scratch_size += BLOCK_SIZE;
	if (lseek(order->scratch, block->spilled_at, SEEK_SET) < 0 ||
	    write_all(order->scratch, block->data, block->used))
		return scratch_failed(order->problems, "write");
	evict(order, block);
	return 0;
}

static noinline int reload(struct order *order, struct block *block)
{
	block->data = malloc(BLOCK_SIZE);
	if (!block->data)
		return fail_memory(order->problems);
	order->nr_resident++;
	if (pread_all(order->scratch, block->data, block->used, block->spilled_at) != block->used)
		return scratch_failed(order->problems, "read");
	return 0;
}

/* Blocks are reused: giving them back to malloc() would cost page faults. */
static void release(struct order *order, struct block *block)
{
	if (block->spilled_at == NOT_SPILLED) {
		block->next_spare = order->spare;
		order->spare = block;
		return;
	}
	/* Only to save disk space, so a failure does not matter. */
	fallocate(order->scratch, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
		  block->spilled_at, BLOCK_SIZE);
	order->nr_spilled--;
	evict(order, block);
	free(block);
}

static struct block *new_block(struct order *order)
{
	struct block *block = order->spare;
	u8 *data;

	if (block) {
		order->spare = block->next_spare;
		data = block->data;
	} else {
		block = malloc(sizeof(*block));
		data = block ? malloc(BLOCK_SIZE) : NULL;
		if (!data) {
			free(block);
			return NULL;
		}
		order->nr_resident++;
	}
	*block = (struct block){ .data = data, .spilled_at = NOT_SPILLED };
	return block;
}

static int end_run(struct order *order)
{
	struct block *block = order->block;
	struct head *heads;
	struct run *run;

	if (!block || order->run_start == block->used)
		return 0;
	heads = grow(order->heads, order->nr_runs, &order->room, sizeof(*heads));
	order->heads = heads ?: order->heads;
	run = heads ? malloc(sizeof(*run)) : NULL;
	if (!run)
		return fail_memory(order->problems);
	*run = (struct run){
		.serial = order->serial++,
		.block = block,
		.pos = order->run_start,
		.end = block->used,
	};
	heap_push(order, (struct head){ entry_at(block, run->pos)->time, run });
	block->nr_runs++;
	order->run_start = block->used;
	return 0;
}

static noinline int next_block(struct order *order)
{
	struct block *block = order->block;

	if (end_run(order))
		return -1;
	order->block = NULL;
	if (block && !block->nr_runs)
		release(order, block);
	else if (block && !order->spare && order->nr_resident > SPILL_LIMIT && spill(order, block))
		return -1;
	order->block = new_block(order);
	order->run_start = 0;
	if (order->nr_runs > RUN_LIMIT) {
		order->is_releasing = true;
		order->limit = 0;
	}
	return order->block ? 0 : fail_memory(order->problems);
}

void order_add(struct order *order, const struct perf_record *rec, u64 time)
{
	u32 size = entry_size(rec);
	struct entry *entry;

	if (unlikely(!order->block || order->block->used + size > BLOCK_SIZE)) {
		if (next_block(order))
			return;
	} else if (unlikely(time < order->last_time) && end_run(order)) {
		return;
	}
	entry = entry_at(order->block, order->block->used);
	entry->time = time;
	entry->rec = *rec;
	memcpy(entry + 1, rec->data, rec->size);
	order->block->used += size;
	order->last_time = time;
	order->newest = max_u64(order->newest, time);
	order->nr_barriers += rec->type != PERF_RECORD_SAMPLE;
}

static void drop_run(struct order *order, struct run *run)
{
	if (!--run->block->nr_runs && run->block != order->block)
		release(order, run->block);
	free(run);
}

/* Put the top run back in its place, now that it has moved on. */
static void reorder(struct order *order)
{
	struct run *run = order->heads[0].run;
	struct block *block = run->block;
	bool is_shared = block->nr_runs > 1;

	order->has_taken = false;
	if (likely(run->pos < run->end)) {
		heap_replace_top(order, (struct head){ entry_at(block, run->pos)->time, run });
	} else {
		heap_replace_top(order, order->heads[--order->nr_runs]);
		drop_run(order, run);
		if (!is_shared)
			return;
	}
	if (unlikely(order->nr_resident > RESIDENT_LIMIT) && block->spilled_at != NOT_SPILLED &&
	    order->heads[0].run->block != block)
		evict(order, block);
}

/* Returns the run whose turn it is, or NULL. */
static noinline struct run *choose_run(struct order *order)
{
	struct run *run;

	if (order->has_taken)
		reorder(order);
	if (!order->nr_runs ||
	    (order->heads[0].time > order->limit && order->nr_runs <= RUN_LIMIT)) {
		order->is_releasing = false;
		return NULL;
	}
	run = order->heads[0].run;
	if (unlikely(!run->block->data) && reload(order, run->block))
		return NULL;
	order->has_taken = true;
	order->safe_until = order->limit;
	if (!order->samples_commute || order->nr_barriers)
		for (size_t child = 1; child <= 2 && child < order->nr_runs; child++)
			order->safe_until = min_u64(order->safe_until, order->heads[child].time);
	return run;
}

/* This much holds one with all the registers. */
static __always_inline void prefetch_sample(const u8 *data)
{
	__builtin_prefetch(data);
	__builtin_prefetch(data + CACHE_LINE);
	__builtin_prefetch(data + 2 * CACHE_LINE);
	__builtin_prefetch(data + 3 * CACHE_LINE);
}

const struct perf_record *order_next(struct order *order, u64 *time)
{
	struct entry *entry;
	struct run *run;

	if (!order->is_releasing)
		return NULL;
	run = order->has_taken ? order->heads[0].run : NULL;
	if (!run || run->pos == run->end ||
	    entry_at(run->block, run->pos)->time >= order->safe_until)
		run = choose_run(order);
	if (!run)
		return NULL;

	entry = entry_at(run->block, run->pos);
	entry->rec.data = (const u8 *)(entry + 1);
	run->pos += entry_size(&entry->rec);
	if (run->pos + PREFETCH_AHEAD < run->end)
		prefetch_sample(run->block->data + run->pos + PREFETCH_AHEAD);
	order->nr_barriers -= entry->rec.type != PERF_RECORD_SAMPLE;
	*time = entry->time;
	return &entry->rec;
}

/*
 * The bytes of the record that is @nr after @last, if it and those between are of
 * @last's size.  They are only good for a prefetch.  NULL if there is no guess.
 */
const u8 *order_guess(const struct order *order, const struct perf_record *last, unsigned int nr)
{
	const struct run *run = order->has_taken ? order->heads[0].run : NULL;
	u32 distance = nr * entry_size(last);

	if (!run || run->pos + distance > run->end)
		return NULL;
	return run->block->data + run->pos + distance - align8(last->size);
}

/*
 * Take back the sample that order_next() gave last, and release nothing more in
 * this round.  Returns false if the queue has to be emptied.
 */
bool order_hold(struct order *order, const struct perf_record *last)
{
	if (!order->has_taken || order->limit == U64_MAX || order->nr_runs > RUN_LIMIT)
		return false;
	order->heads[0].run->pos -= entry_size(last);
	order->is_releasing = false;
	reorder(order);
	return true;
}

static void release_until(struct order *order, u64 time)
{
	order->is_releasing = !end_run(order);
	order->limit = time;
}

void order_end_round(struct order *order)
{
	release_until(order, order->newest_last_round);
	order->newest_last_round = order->newest;
	/* One record with a wild time must not switch the ordering off for good. */
	order->newest = 0;
}

void order_flush(struct order *order)
{
	release_until(order, U64_MAX);
}

bool order_is_empty(const struct order *order)
{
	return !order->nr_runs && (!order->block || order->run_start == order->block->used);
}

void order_init(struct order *order, struct problems *problems, bool samples_commute)
{
	*order = (struct order){
		.problems = problems,
		.samples_commute = samples_commute,
		.scratch = -1,
	};
}

void order_free(struct order *order)
{
	while (order->nr_runs)
		drop_run(order, order->heads[--order->nr_runs].run);
	if (order->block)
		release(order, order->block);
	while (order->spare) {
		struct block *block = order->spare;

		order->spare = block->next_spare;
		evict(order, block);
		free(block);
	}
	if (order->scratch >= 0)
		close(order->scratch);
	free(order->heads);
}
