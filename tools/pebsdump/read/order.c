// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "read/order.h"
#include "util/diag.h"
#include "util/file.h"

/* Holds the largest frame.  A merge has about one in memory for each CPU. */
#define BLOCK_SIZE	(68 * SZ_1K)

/* New blocks are spilled past the first limit; none is kept past the second. */
#define SPILL_LIMIT	(16 * SZ_1M / BLOCK_SIZE)
#define RESIDENT_LIMIT	(36 * SZ_1M / BLOCK_SIZE)

/* With this many runs waiting, the oldest are let go early. */
#define RUN_LIMIT	262144

#define NOT_SPILLED	U64_MAX

/* Followed by the frame's bytes, padded to 8. */
struct entry {
	u64 time;		/* of a train's first sample */
	struct frame frame;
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
	u32 taken;		/* from the train at @pos */
};

/* The heap is reordered for nearly every sample, so its elements are small. */
struct head {
	u64 time;		/* of the run's next frame */
	struct run *run;
};

static bool before(struct head a, struct head b)
{
	if (unlikely(a.time == b.time))
		return a.run->serial < b.run->serial;
	return a.time < b.time;
}

static void heap_push(struct order *order, struct head head)
{
	size_t i = order->nr_runs;

	order->heads = egrow(order->heads, order->nr_runs++, &order->room, sizeof(head));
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

static u32 entry_size(const struct frame *frame)
{
	return sizeof(struct entry) + align8(frame->count * frame->size);
}

static void evict(struct order *order, struct block *block)
{
	order->nr_resident -= !!block->data;
	free(block->data);
	block->data = NULL;
}

static void spill(struct order *order, struct block *block)
{
	if (order->scratch < 0)
		order->scratch = open_scratch();
	if (!order->nr_spilled++)
		order->scratch_size = 0;
	block->spilled_at = order->scratch_size;
	order->scratch_size += BLOCK_SIZE;
	if (lseek(order->scratch, block->spilled_at, SEEK_SET) < 0 ||
	    write_all(order->scratch, block->data, block->used))
		die("cannot write a scratch file in %s: %m; set TMPDIR",
		    scratch_dir());
	evict(order, block);
}

static void reload(struct order *order, struct block *block)
{
	block->data = emalloc(BLOCK_SIZE);
	order->nr_resident++;
	if (pread_all(order->scratch, block->data, block->used,
		      block->spilled_at) != block->used)
		die("cannot read a scratch file in %s: %m", scratch_dir());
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

	if (block) {
		order->spare = block->next_spare;
	} else {
		block = emalloc(sizeof(*block));
		block->data = emalloc(BLOCK_SIZE);
		order->nr_resident++;
	}
	*block = (struct block){ .data = block->data, .spilled_at = NOT_SPILLED, };
	return block;
}

static void end_run(struct order *order)
{
	struct block *block = order->block;
	struct run *run;

	if (order->run_start == block->used)
		return;
	run = emalloc(sizeof(*run));
	*run = (struct run){
		.serial = order->serial++,
		.block = block,
		.pos = order->run_start,
		.end = block->used,
	};
	heap_push(order, (struct head){ entry_at(block, run->pos)->time, run });
	block->nr_runs++;
	order->run_start = block->used;
}

/* Frames older than this can leave the top run with no look at the others. */
static u64 safe_until(const struct order *order, u64 limit)
{
	if (order->samples_commute && !order->nr_barriers)
		return limit;
	for (size_t child = 1; child <= 2 && child < order->nr_runs; child++)
		limit = min_u64(limit, order->heads[child].time);
	return limit;
}

static u64 sample_time(const struct order *order, const struct frame *train,
		       unsigned int index)
{
	return load64(train->data + index * train->size +
		      train->event->sample.time, order->swap);
}

static void deliver(struct order *order, struct frame *frame, u64 time)
{
	if (likely(frame->type == PERF_RECORD_SAMPLE)) {
		order->ops->samples(order, frame);
	} else {
		order->nr_barriers--;
		order->ops->other(order, frame, time);
	}
}

/* Take the run's next frame, and those of its train from before @safe. */
static struct frame take_next(struct order *order, struct head *head, u64 safe)
{
	struct run *run = head->run;
	const struct entry *entry = entry_at(run->block, run->pos);
	struct frame frame = entry->frame;
	unsigned int count = 1;

	frame.data = (const u8 *)(entry + 1);
	frame_advance(&frame, run->taken);
	/* The CPU does not see a stream in runs that take turns. */
	__builtin_prefetch(frame.data + 4 * CACHE_LINE);
	/* Unless runs take turns, most trains go whole, and their last sample tells. */
	if (order->samples_commute && frame.count > 1 &&
	    sample_time(order, &frame, frame.count - 1) < safe)
		count = frame.count;
	while (count < frame.count && (head->time = sample_time(order, &frame, count)) < safe)
		count++;
	run->taken += count;
	if (count == frame.count) {
		run->pos += entry_size(&entry->frame);
		run->taken = 0;
		if (run->pos < run->end)
			head->time = entry_at(run->block, run->pos)->time;
	}
	frame.count = count;
	return frame;
}

static void deliver_oldest(struct order *order, u64 limit)
{
	struct head head = order->heads[0];
	struct run *run = head.run;
	struct block *block = run->block;
	u64 safe = safe_until(order, limit);
	bool is_last;

	if (unlikely(!block->data))
		reload(order, block);
	do {
		u64 time = head.time;
		struct frame frame = take_next(order, &head, safe);

		/* Sort the heap first: the CPU can finish that while it delivers. */
		is_last = run->pos == run->end || head.time >= safe;
		if (is_last)
			heap_replace_top(order, run->pos < run->end ? head :
						order->heads[--order->nr_runs]);
		deliver(order, &frame, time);
	} while (!is_last);

	if (unlikely(run->pos == run->end)) {
		free(run);
		if (!--block->nr_runs && block != order->block) {
			release(order, block);
			return;
		}
	}
	if (unlikely(order->nr_resident > RESIDENT_LIMIT) && block->spilled_at != NOT_SPILLED &&
	    order->heads[0].run->block != block)
		evict(order, block);
}

static void end_block(struct order *order)
{
	struct block *block = order->block;

	end_run(order);
	if (!block->nr_runs)
		release(order, block);
	else if (!order->spare && order->nr_resident > SPILL_LIMIT)
		spill(order, block);
	order->block = new_block(order);
	order->run_start = 0;
	while (order->nr_runs > RUN_LIMIT)
		deliver_oldest(order, 0);
}

static void append(struct order *order, const struct frame *frame, u64 first,
		   u64 last)
{
	u32 size = entry_size(frame);
	struct entry *entry;

	if (order->block->used + size > BLOCK_SIZE)
		end_block(order);
	else if (first < order->last_time)
		end_run(order);
	entry = entry_at(order->block, order->block->used);
	entry->time = first;
	entry->frame = *frame;
	memcpy(entry + 1, frame->data, frame->count * frame->size);
	order->block->used += size;
	order->last_time = last;
	order->newest = max_u64(order->newest, last);
}

/* For all but samples. */
void order_add(struct order *order, const struct frame *frame, u64 time)
{
	append(order, frame, time, time);
	order->nr_barriers++;
}

/* The samples must have times.  A train is split wherever those go back. */
void order_add_samples(struct order *order, const struct frame *train)
{
	struct frame rest = *train;

	while (rest.count) {
		u64 first = sample_time(order, &rest, 0), last = first;
		struct frame part = rest;
		unsigned int count = 1;

		for (; count < rest.count; count++) {
			u64 time = sample_time(order, &rest, count);

			if (time < last)
				break;
			last = time;
		}
		part.count = count;
		append(order, &part, first, last);
		frame_advance(&rest, count);
	}
}

static void deliver_until(struct order *order, u64 time)
{
	end_run(order);
	while (order->nr_runs && order->heads[0].time <= time)
		deliver_oldest(order, time);
}

void order_end_round(struct order *order)
{
	deliver_until(order, order->newest_last_round);
	order->newest_last_round = order->newest;
	/*
	 * One frame with a wild time must not switch the ordering off for good.
	 */
	order->newest = 0;
}

void order_flush(struct order *order)
{
	deliver_until(order, U64_MAX);
}

void order_init(struct order *order, const struct order_ops *ops, bool samples_commute)
{
	*order = (struct order){
		.ops = ops,
		.samples_commute = samples_commute,
		.scratch = -1,
	};
	order->block = new_block(order);
}

/* The queue must have been flushed. */
void order_free(struct order *order)
{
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
