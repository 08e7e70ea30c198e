/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The heap log, which Documentation/heap-log.rst describes.  Logs are kept, so
 * this may gain record types and reserved fields but nothing may change.
 */
#ifndef PEBS_HEAP_FORMAT_H
#define PEBS_HEAP_FORMAT_H

#include <linux/types.h>

#define HEAP_LOGGER		"libpebs-heap.so"
#define HEAP_LOG_VARIABLE	"PEBS_HEAP_LOG"
#define HEAP_LOG_SUFFIX		".heap"
#define HEAP_LOG_MAGIC		"PEBSHEAP"
#define HEAP_LOG_VERSION	1

/* The header fills one page, and each chunk a whole number of them. */
#define HEAP_PAGE		4096
#define HEAP_CHUNK_MAGIC	0x4b4e4843	/* "CHNK" */
#define HEAP_MAX_FRAMES		24
#define HEAP_STACK_SLOTS	256

/* Bits of heap_header.notes: what some process could not log. */
#define HEAP_NOTE_OWN_MALLOC	1	/* the program defines malloc itself */
#define HEAP_NOTE_NAMESPACE	2	/* its PIDs or clock are not the capture's */
#define HEAP_NOTE_UNFIT_CHILD	8	/* it was started without the logger */
#define HEAP_NOTE_BYPASS	16	/* there is a HEAP_BYPASS record */

/* Likewise a bit of heap_header.notes: the logger has HEAP_MARK in registers when it calls out. */
#define HEAP_NOTE_MARKS		4
#define HEAP_MARK		0x7061656873626570	/* "pebsheap", and no address */

/**
 * struct heap_header - the start of the file, mapped by every logging process
 * @magic:	HEAP_LOG_MAGIC, with no terminator
 * @version:	HEAP_LOG_VERSION
 * @notes:	HEAP_NOTE_*
 * @end:	the offset of the next chunk to be handed out
 * @stopped:	the time at which logging stopped, or 0
 * @error:	the errno that stopped it, or 0 if the recorder did
 * @nr_ids:	the last number that was given to a process or a fork
 * @pid_ns:	the inode of the recorder's PID namespace, or 0
 * @time_ns:	likewise for its time namespace
 */
struct heap_header {
	char	magic[8];
	__u32	version;
	__u32	notes;
	__u64	end;
	__u64	stopped;
	__u32	error;
	__u32	nr_ids;
	__u64	pid_ns;
	__u64	time_ns;
};

/*
 * One thread's records, in time order.  @time is read before the chunk is
 * handed out, so no record of this chunk or of a later one is older.
 */
struct heap_chunk {
	__u32	magic;
	__u32	size;
	__u32	pid;
	__u32	tid;
	__u64	time;
};

/* What follows the head of each record, in 64-bit words. */
enum heap_record_type {
	HEAP_END,	/* the rest of the chunk is unused */
	HEAP_STACK,	/* return addresses, innermost first */
	HEAP_START,	/* time, the number of the fork or 0 after exec */
	HEAP_FORK,	/* time, the number of the fork */
	HEAP_ALLOC,	/* time, address, size */
	HEAP_FREE,	/* time, address */
	HEAP_MAP,	/* time, address, size */
	HEAP_UNMAP,	/* time, address, size */
	HEAP_REMAP,	/* time, address, size, old address, old size */
	HEAP_BYPASS,	/* time, enum heap_bypass */
};

/* Why a process may allocate and free from now on without the log showing it. */
enum heap_bypass {
	HEAP_BYPASS_DEEPBIND = 1,
	HEAP_BYPASS_ENTRY_POINTS,
};

/*
 * @slot is the stack that HEAP_STACK defines, or that an allocation uses.
 * Slots are empty at the start of each chunk.
 */
struct heap_record {
	__u16	type;
	__u16	nr_words;
	__u32	slot;
	__u64	words[];
};

#endif /* PEBS_HEAP_FORMAT_H */
