/* SPDX-License-Identifier: GPL-2.0 */
/* The records of a heap log, merged from all threads into the order of time. */
#ifndef PEBSDUMP_HEAP_LOG_H
#define PEBSDUMP_HEAP_LOG_H

#include "heap/format.h"
#include "util/base.h"

/* The first two frames of a stack outside the allocator and its wrappers; either may be NULL. */
struct origin {
	const struct alloc_site *site, *caller;
};

/* Counted by those who keep it.  @origin is for them to fill in. */
struct heap_stack {
	size_t refs;
	size_t *total_bytes;	/* its log's count, which it leaves when it is freed */
	struct origin origin;
	bool has_origin;
	bool is_mapping;	/* it leads to mmap() */
	u32 nr;
	u64 frames[];
};

/* @words are those after the time.  @stack lasts until the next event. */
struct heap_event {
	enum heap_record_type type;
	u32 pid;
	u64 time;
	u64 words[4];
	struct heap_stack *stack;
};

/**
 * struct heap_gap - the time between two records of one thread
 * @start:	of the first, or of its chunk
 * @end:	of the second
 * @takes_chunk: the logger made a new chunk after @start
 * @takes_page:	it wrote to a new page after @start
 */
struct heap_gap {
	u64 start, end;
	bool takes_chunk, takes_page;
};

/**
 * struct heap_log - a log that is being read
 * @fd:		the file, which is the caller's
 * @header:	as it was when the log was opened
 * @size:	of the file
 * @horizon:	from this time on, records may be missing
 * @damage:	why, if the file is to blame
 * @next:	the first chunk that has not been opened; its size is 0 at the end
 * @next_offset: where that is
 * @only_tid:	the thread of every chunk so far, or U32_MAX if there are several
 * @chunks:	the open ones, as a heap by the time of their next events
 * @nr_chunks:	their number
 * @room:	of @chunks
 * @last_stack:	the last event's reference to its stack
 * @stack_bytes: of all the stacks that exist
 */
struct heap_log {
	int fd;
	struct heap_header header;
	u64 size;
	u64 horizon;
	const char *damage;
	struct heap_chunk next;
	u64 next_offset;
	u32 only_tid;
	struct open_chunk **chunks;
	size_t nr_chunks, room;
	struct heap_stack *last_stack;
	size_t stack_bytes;
};

const char *heap_log_open(struct heap_log *log, int fd);
bool heap_log_next(struct heap_log *log, u64 until, struct heap_event *event);
bool heap_log_gap(const struct heap_log *log, u32 tid, struct heap_gap *gap);
void heap_log_close(struct heap_log *log);

struct heap_stack *heap_stack_get(struct heap_stack *stack);
void heap_stack_put(struct heap_stack *stack);

#endif /* PEBSDUMP_HEAP_LOG_H */
