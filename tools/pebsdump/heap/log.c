// SPDX-License-Identifier: GPL-2.0
/*
 * No record is older than the start of an earlier chunk.  So a chunk is opened
 * only when its time comes, and about one for each thread is open at once.
 */
#include <stdlib.h>
#include <sys/stat.h>

#include "heap/log.h"
#include "util/file.h"

#define BUFFER_WORDS	1024
#define MAX_OPEN	4096

#define CUT_SHORT	"is cut short"
#define DAMAGED		"is damaged"

struct open_chunk {
	struct heap_event event;	/* the next one */
	struct heap_gap gap;		/* before that */
	u32 tid;
	bool ends_in_new_page;		/* does the record of @event? */
	u64 offset, end;		/* of what is not yet in @buffer */
	u32 pos, nr;
	u64 buffer[BUFFER_WORDS];
	struct heap_stack *stacks[HEAP_STACK_SLOTS];
};

struct heap_stack *heap_stack_get(struct heap_stack *stack)
{
	if (stack)
		stack->refs++;
	return stack;
}

static size_t stack_size(u32 nr_frames)
{
	return sizeof(struct heap_stack) + nr_frames * sizeof(u64);
}

void heap_stack_put(struct heap_stack *stack)
{
	if (!stack || --stack->refs)
		return;
	*stack->total_bytes -= stack_size(stack->nr);
	free(stack);
}

static bool distrust_from(struct heap_log *log, u64 time, const char *why)
{
	if (time < log->horizon) {
		log->horizon = time;
		log->damage = why;
	}
	return false;
}

/* A process that died while it took a chunk leaves pages of zeros. */
static void find_next_chunk(struct heap_log *log, u64 offset)
{
	struct heap_chunk chunk = {};
	u64 time = log->next.time;

	while (pread_all(log->fd, &chunk, sizeof(chunk), offset) == sizeof(chunk) && !chunk.magic)
		offset += HEAP_PAGE;
	log->next.size = 0;
	if (offset + sizeof(chunk) > log->size) {
		/* A lone thread takes a chunk only when it has filled the last. */
		if (offset < log->header.end && log->only_tid == U32_MAX)
			distrust_from(log, time, CUT_SHORT);
	} else if (chunk.magic != HEAP_CHUNK_MAGIC || !chunk.size || chunk.size % HEAP_PAGE) {
		distrust_from(log, time, DAMAGED);
	} else {
		log->only_tid = !log->only_tid || log->only_tid == chunk.tid ? chunk.tid : U32_MAX;
		log->next = chunk;
		log->next_offset = offset;
	}
}

/* Returns what is wrong with the file, or NULL.  Close the log either way. */
const char *heap_log_open(struct heap_log *log, int fd)
{
	struct heap_header *header = &log->header;
	struct stat st;

	*log = (struct heap_log){ .fd = fd };
	if (fstat(fd, &st) || pread_all(fd, header, sizeof(*header), 0) != sizeof(*header) ||
	    memcmp(header->magic, HEAP_LOG_MAGIC, sizeof(header->magic)))
		return "is not a heap log";
	if (header->version != HEAP_LOG_VERSION)
		return "is in a newer format than this pebsdump knows";
	log->size = st.st_size;
	log->horizon = header->stopped ?: U64_MAX;
	find_next_chunk(log, HEAP_PAGE);
	return NULL;
}

/* The next @nr words of the chunk, or NULL. */
static const u64 *take_words(struct heap_log *log, struct open_chunk *chunk, u32 nr)
{
	if (chunk->nr - chunk->pos < nr) {
		u32 left = chunk->nr - chunk->pos;
		ssize_t got;

		memmove(chunk->buffer, chunk->buffer + chunk->pos, left * sizeof(u64));
		got = pread_all(log->fd, chunk->buffer + left,
				min_u64((BUFFER_WORDS - left) * sizeof(u64),
					chunk->end - chunk->offset), chunk->offset);
		chunk->pos = 0;
		chunk->nr = left + (got > 0 ? got / sizeof(u64) : 0);
		chunk->offset += (chunk->nr - left) * sizeof(u64);
		if (chunk->nr < nr)
			return NULL;
	}
	chunk->pos += nr;
	return chunk->buffer + chunk->pos - nr;
}

static void define_stack(struct heap_log *log, struct heap_stack **slot, const u64 *frames,
			 u32 nr)
{
	heap_stack_put(*slot);
	*slot = emalloc(stack_size(nr));
	log->stack_bytes += stack_size(nr);
	**slot = (struct heap_stack){ .refs = 1, .total_bytes = &log->stack_bytes, .nr = nr };
	memcpy((*slot)->frames, frames, nr * sizeof(*frames));
}

static bool end_chunk(struct heap_log *log, const struct open_chunk *chunk)
{
	/* Was it the last in a file that should have more? */
	if (chunk->end > log->size || (chunk->end == log->size && log->size < log->header.end))
		distrust_from(log, chunk->event.time, CUT_SHORT);
	return false;
}

/* The page of the last word that was taken. */
static u64 page_of(const struct open_chunk *chunk)
{
	return (chunk->offset - (chunk->nr - chunk->pos) * sizeof(u64) - 1) / HEAP_PAGE;
}

/* Load the chunk's next event.  Types that we do not know are passed over. */
static bool advance(struct heap_log *log, struct open_chunk *chunk)
{
	static const u8 nr_words[] = {
		[HEAP_START] = 2, [HEAP_FORK] = 2, [HEAP_ALLOC] = 3, [HEAP_FREE] = 2,
		[HEAP_MAP] = 3, [HEAP_UNMAP] = 3, [HEAP_REMAP] = 5, [HEAP_BYPASS] = 2,
	};
	struct heap_event *event = &chunk->event;
	u64 page = page_of(chunk);
	struct heap_record head;
	const u64 *words;

	do {
		words = take_words(log, chunk, 1);
		if (!words || !*words)
			return end_chunk(log, chunk);
		memcpy(&head, words, sizeof(head));
		words = take_words(log, chunk, head.nr_words);
		if (!words || head.slot >= HEAP_STACK_SLOTS || head.type == HEAP_END)
			return distrust_from(log, event->time,
					     chunk->end > log->size ? CUT_SHORT : DAMAGED);
		if (head.type == HEAP_STACK)
			define_stack(log, &chunk->stacks[head.slot], words,
				     min_u64(head.nr_words, HEAP_MAX_FRAMES));
	} while (head.type == HEAP_STACK || head.type >= ARRAY_SIZE(nr_words));

	if (head.nr_words < nr_words[head.type] || *words < event->time)
		return distrust_from(log, event->time, DAMAGED);
	chunk->gap = (struct heap_gap){ event->time, *words, !event->type,
					chunk->ends_in_new_page };
	chunk->ends_in_new_page = page_of(chunk) != page;
	event->type = head.type;
	event->time = *words;
	event->stack = chunk->stacks[head.slot];
	if (event->stack && (head.type == HEAP_MAP || head.type == HEAP_REMAP))
		event->stack->is_mapping = true;
	memcpy(event->words, words + 1, (nr_words[head.type] - 1) * sizeof(*words));
	return true;
}

static void free_chunk(struct open_chunk *chunk)
{
	for (size_t i = 0; i < HEAP_STACK_SLOTS; i++)
		heap_stack_put(chunk->stacks[i]);
	free(chunk);
}

/* If a thread's chunks meet at one time, the earlier in the file goes first. */
static bool before(const struct open_chunk *a, const struct open_chunk *b)
{
	return a->event.time != b->event.time ? a->event.time < b->event.time : a->end < b->end;
}

static void sift_down(struct heap_log *log, struct open_chunk *chunk)
{
	size_t i = 0, child;

	for (; (child = 2 * i + 1) < log->nr_chunks; i = child) {
		if (child + 1 < log->nr_chunks &&
		    before(log->chunks[child + 1], log->chunks[child]))
			child++;
		if (!before(log->chunks[child], chunk))
			break;
		log->chunks[i] = log->chunks[child];
	}
	log->chunks[i] = chunk;
}

static void open_next_chunk(struct heap_log *log)
{
	struct open_chunk *chunk = ezalloc(sizeof(*chunk));
	size_t i;

	chunk->event = (struct heap_event){ .pid = log->next.pid, .time = log->next.time };
	chunk->tid = log->next.tid;
	chunk->offset = log->next_offset + sizeof(log->next);
	chunk->end = log->next_offset + log->next.size;
	if (log->nr_chunks == MAX_OPEN)
		distrust_from(log, log->next.time, "has too many threads at once");
	find_next_chunk(log, chunk->end);
	if (log->nr_chunks == MAX_OPEN || !advance(log, chunk)) {
		free_chunk(chunk);
		return;
	}
	log->chunks = egrow(log->chunks, log->nr_chunks, &log->room, sizeof(*log->chunks));
	for (i = log->nr_chunks++; i && before(chunk, log->chunks[(i - 1) / 2]); i = (i - 1) / 2)
		log->chunks[i] = log->chunks[(i - 1) / 2];
	log->chunks[i] = chunk;
}

/* Gives the next event that is no later than @until, nor than the horizon. */
bool heap_log_next(struct heap_log *log, u64 until, struct heap_event *event)
{
	struct open_chunk *chunk;

	while (log->next.size && log->next.time <= min_u64(until, log->horizon) &&
	       (!log->nr_chunks || log->next.time <= log->chunks[0]->event.time))
		open_next_chunk(log);
	if (!log->nr_chunks || log->chunks[0]->event.time > min_u64(until, log->horizon))
		return false;
	chunk = log->chunks[0];
	*event = chunk->event;
	heap_stack_put(log->last_stack);
	log->last_stack = heap_stack_get(event->stack);
	if (!advance(log, chunk)) {
		free_chunk(chunk);
		chunk = log->chunks[--log->nr_chunks];
	}
	sift_down(log, chunk);
	return true;
}

/* Where a thread is, as of the last event that was given. */
bool heap_log_gap(const struct heap_log *log, u32 tid, struct heap_gap *gap)
{
	for (size_t i = 0; i < log->nr_chunks; i++) {
		if (log->chunks[i]->tid == tid) {
			*gap = log->chunks[i]->gap;
			return true;
		}
	}
	return false;
}

void heap_log_close(struct heap_log *log)
{
	for (size_t i = 0; i < log->nr_chunks; i++)
		free_chunk(log->chunks[i]);
	free(log->chunks);
	heap_stack_put(log->last_stack);
}
