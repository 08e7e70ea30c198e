/* SPDX-License-Identifier: GPL-2.0 */
/* The recorded processes' blocks, replayed from the log as the samples go by. */
#ifndef PEBSDUMP_HEAP_H
#define PEBSDUMP_HEAP_H

#include "heap/log.h"
#include "heap/touched.h"

/**
 * struct heap_block - what is left of one allocation
 * @start:	its first byte
 * @end:	the byte after its last
 * @addr:	of the allocation; munmap() can take its first pages away
 * @size:	of the allocation
 * @born:	the time of the allocation
 * @stack:	where that was, or NULL; each copy of the block holds a reference
 */
struct heap_block {
	u64 start, end;
	u64 addr, size;
	u64 born;
	struct heap_stack *stack;
};

/* The log that lies beside a capture; NULL if there is none that we can use. */
struct heap *heap_open(const char *capture, bool is_required);

/* Likewise from @fd, which it takes over. */
struct heap *heap_read(int fd, const char *path);
void heap_close(struct heap *heap);

/* Might the log have more live blocks than fit in memory? */
bool heap_is_large(const struct heap *heap);

/* Follow only the blocks that overlap @touched, which it takes over. */
void heap_keep_only(struct heap *heap, struct touched *touched);

/* Times should come roughly in order.  The result lasts until the next call. */
const struct heap_block *heap_find(struct heap *heap, u32 pid, u64 addr, u64 time);

/* Between which of its records a thread was at @time.  Returns false if the log cannot say. */
bool heap_find_gap(struct heap *heap, u32 tid, u64 time, struct heap_gap *gap);

/* Did the logger mark its calls to libc?  @heap may be NULL. */
bool heap_has_marks(const struct heap *heap);

/* The PID has exited, called exec or been given to a new process.  @heap may be NULL. */
void heap_forget(struct heap *heap, u32 pid, u64 time);

/* A sample had no time that the log can be asked about. */
void heap_note_unusable(struct heap *heap);

/* Say what kept the log from explaining the samples so far. */
void heap_warn(const struct heap *heap);

#endif /* PEBSDUMP_HEAP_H */
