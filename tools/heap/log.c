// SPDX-License-Identifier: GPL-2.0
/*
 * Each thread writes to a chunk of the file that it has mapped for itself.  So
 * threads share no cache line, and a crash loses nothing.  No descriptor is
 * kept open, as the program may close it or count on its number.
 *
 * System calls are made directly: libc's wrappers are cancellation points, and
 * some of them are ours.  Loops stand in for memcpy() and memcmp(), whose
 * samples would look like the program's.
 */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "log.h"
#include "mark.h"
#include "unwind.h"

/* Chunks start at a page, for short-lived threads, and double up to this. */
#define MAX_CHUNK	(256 * 1024)

/* The most that one call writes: a start, a free, a stack and a block. */
#define CALL_WORDS	(3 + 3 + 1 + HEAP_MAX_FRAMES + 6)

struct writer {
	struct heap_chunk *chunk;
	__u64 *pos, *end;
	__u32 process;		/* whose chunk it is; a fork changes that */
	__u32 fork;		/* the number of the fork that it is making */
	__u32 stacks_version;
	bool busy;
	bool exiting;
	__u16 stacks[HEAP_STACK_SLOTS];	/* where in @chunk, in words */
};

static __thread struct writer writer;

static char path[PATH_MAX];
static struct heap_header *header;	/* NULL if there is no log */
static pthread_key_t exit_key;
static __u32 stacks_version;

/*
 * This process's number, in a page that the kernel zeroes in a child.  That
 * catches a bare clone() too, whose child would write over its parent's chunk.
 */
static __u32 *process;

static void read_clock(void *now)
{
	clock_gettime(CLOCK_MONOTONIC, now);
}

__u64 log_time(void)
{
	struct timespec now;

	call_marked(read_clock, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

void log_note(unsigned int note)
{
	if (header)
		__atomic_fetch_or(&header->notes, note, __ATOMIC_RELAXED);
}

/* After dlclose(), the same return addresses may mean other code. */
void log_forget_stacks(void)
{
	__atomic_fetch_add(&stacks_version, 1, __ATOMIC_RELAXED);
}

static __u32 new_id(void)
{
	return __atomic_add_fetch(&header->nr_ids, 1, __ATOMIC_RELAXED);
}

/* A missed free would give wrong names, so one failure stops every process. */
static void stop(__u64 time, int error)
{
	__u64 running = 0;

	if (__atomic_compare_exchange_n(&header->stopped, &running, time, false,
					__ATOMIC_RELAXED, __ATOMIC_RELAXED))
		header->error = error;
}

static void *map_pages(size_t size, int flags, int fd, __u64 offset)
{
	long addr = syscall(SYS_mmap, NULL, size, PROT_READ | PROT_WRITE, flags,
			    fd, offset);

	return addr == -1 ? NULL : (void *)addr;
}

/* Writing zeros reserves the space, so that a full disk is not a SIGBUS. */
static bool reserve(int fd, __u64 offset, size_t size)
{
	static char zeros[MAX_CHUNK];
	struct rlimit limit;
	long done;

	/* Going past the limit would kill the program with SIGXFSZ. */
	if (!getrlimit(RLIMIT_FSIZE, &limit) && offset + size > limit.rlim_cur) {
		errno = EFBIG;
		return false;
	}
	done = syscall(SYS_pwrite64, fd, zeros, size, offset);
	if (done >= 0)
		errno = ENOSPC;
	return done == (long)size;
}

static void *map_log(__u64 offset, size_t size)
{
	int fd = syscall(SYS_openat, AT_FDCWD, path, O_RDWR | O_CLOEXEC);
	void *addr = NULL;

	if (fd < 0)
		return NULL;
	if (offset ? reserve(fd, offset, size) :
		     syscall(SYS_lseek, fd, 0, SEEK_END) >= HEAP_PAGE)
		addr = map_pages(size, MAP_SHARED, fd, offset);
	syscall(SYS_close, fd);
	return addr;
}

static void drop_chunk(void)
{
	if (writer.chunk)
		syscall(SYS_munmap, writer.chunk,
			(char *)writer.end - (char *)writer.chunk);
	writer.chunk = NULL;
	writer.pos = NULL;
	writer.end = NULL;
}

static bool next_chunk(void)
{
	size_t size = writer.chunk ? 2 * writer.chunk->size : HEAP_PAGE;
	__u64 time = log_time(), offset;
	struct heap_chunk *chunk;

	if (size > MAX_CHUNK)
		size = MAX_CHUNK;
	drop_chunk();
	offset = __atomic_fetch_add(&header->end, size, __ATOMIC_SEQ_CST);
	chunk = map_log(offset, size);
	if (!chunk) {
		stop(time, errno);
		return false;
	}
	*chunk = (struct heap_chunk){ 0, size, getpid(), gettid(), time };
	__atomic_store_n(&chunk->magic, HEAP_CHUNK_MAGIC, __ATOMIC_RELEASE);
	writer.chunk = chunk;
	writer.pos = (__u64 *)(chunk + 1);
	writer.end = (__u64 *)chunk + size / sizeof(__u64);
	memset(writer.stacks, 0, sizeof(writer.stacks));
	if (!writer.exiting)
		pthread_setspecific(exit_key, &writer);
	return true;
}

/* The head goes last, so that a record is whole or absent after a crash. */
static void put(enum heap_record_type type, __u32 slot, const __u64 *words,
		__u64 nr)
{
	for (__u64 i = 0; i < nr; i++)
		writer.pos[1 + i] = words[i];
	__atomic_store_n(writer.pos, type | nr << 16 | (__u64)slot << 32,
			 __ATOMIC_RELEASE);
	writer.pos += 1 + nr;
}

static bool in_namespace(const char *link, __u64 inode)
{
	struct stat st;

	return !inode || stat(link, &st) || st.st_ino == inode;
}

static void start_process(void)
{
	if (!in_namespace("/proc/self/ns/pid", header->pid_ns) ||
	    !in_namespace("/proc/self/ns/time", header->time_ns)) {
		log_note(HEAP_NOTE_NAMESPACE);
		header = NULL;
		return;
	}
	*process = new_id();
	writer.process = *process;
	if (!next_chunk())
		return;
	put(HEAP_START, 0, (__u64[]){ log_time(), writer.fork }, 2);
	writer.fork = 0;
}

static void make_room(void *unused)
{
	int saved = errno;

	if (writer.process != *process || !*process)
		drop_chunk();
	writer.process = *process;
	if (*process)
		next_chunk();
	else
		start_process();
	errno = saved;
}

bool log_enter(void)
{
	if (writer.busy || !header ||
	    __atomic_load_n(&header->stopped, __ATOMIC_RELAXED))
		return false;
	writer.busy = true;
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	if (writer.end - writer.pos < CALL_WORDS || writer.process != *process)
		call_marked(make_room, NULL);
	writer.busy = writer.chunk;
	return writer.busy;
}

void log_leave(void)
{
	/* Nobody will clean up after this thread again. */
	if (writer.exiting)
		drop_chunk();
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	writer.busy = false;
}

static bool holds(const struct heap_record *stack, const __u64 *frames, unsigned int nr)
{
	if (stack->nr_words != nr)
		return false;
	while (nr--)
		if (stack->words[nr] != frames[nr])
			return false;
	return true;
}

/* Returns the slot that holds the caller's stack, writing it if need be. */
static __u32 put_stack(void)
{
	__u32 version = __atomic_load_n(&stacks_version, __ATOMIC_RELAXED);
	__u64 frames[HEAP_MAX_FRAMES], hash = 0, *base = (__u64 *)writer.chunk;
	unsigned int nr = unwind(frames, HEAP_MAX_FRAMES), slot;
	const struct heap_record *old;

	if (writer.stacks_version != version) {
		writer.stacks_version = version;
		memset(writer.stacks, 0, sizeof(writer.stacks));
	}
	for (unsigned int i = 0; i < nr; i++)
		hash = (hash + frames[i]) * 0x9e3779b97f4a7c15ULL;
	slot = (hash >> 48) % HEAP_STACK_SLOTS;
	old = (void *)(base + writer.stacks[slot]);
	if (!writer.stacks[slot] || !holds(old, frames, nr)) {
		writer.stacks[slot] = writer.pos - base;
		put(HEAP_STACK, slot, frames, nr);
	}
	return slot;
}

void log_block(enum heap_record_type type, const void *addr, size_t size)
{
	__u32 slot = put_stack();

	put(type, slot, (__u64[]){ log_time(), (__u64)addr, size }, 3);
}

void log_remap(const void *addr, size_t size, const void *old, size_t old_size)
{
	__u32 slot = put_stack();

	put(HEAP_REMAP, slot,
	    (__u64[]){ log_time(), (__u64)addr, size, (__u64)old, old_size }, 5);
}

void log_free(__u64 time, const void *addr)
{
	put(HEAP_FREE, 0, (__u64[]){ time, (__u64)addr }, 2);
}

void log_unmap(__u64 time, const void *addr, size_t size)
{
	put(HEAP_UNMAP, 0, (__u64[]){ time, (__u64)addr, size }, 3);
}

void log_bypass(enum heap_bypass why)
{
	put(HEAP_BYPASS, 0, (__u64[]){ log_time(), why }, 2);
	log_note(HEAP_NOTE_BYPASS);
}

static void thread_exits(void *unused)
{
	writer.busy = true;
	writer.exiting = true;
	log_leave();
}

/* Marks the moment whose blocks the child inherits. */
static void before_fork(void)
{
	if (!log_enter())
		return;
	writer.fork = new_id();
	put(HEAP_FORK, 0, (__u64[]){ log_time(), writer.fork }, 2);
	log_leave();
}

static void in_parent(void)
{
	writer.fork = 0;
}

/* A process needs its HEAP_START even if it never allocates. */
static void announce(void)
{
	if (log_enter())
		log_leave();
}

void log_open(void)
{
	const char *name = secure_getenv(HEAP_LOG_VARIABLE);
	struct heap_header *mapped;

	if (!name || strlen(name) >= sizeof(path))
		return;
	memcpy(path, name, strlen(name));
	mapped = map_log(0, HEAP_PAGE);
	if (!mapped || memcmp(mapped->magic, HEAP_LOG_MAGIC, sizeof(mapped->magic)) ||
	    mapped->version != HEAP_LOG_VERSION)
		return;
	process = map_pages(HEAP_PAGE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (!process || madvise(process, HEAP_PAGE, MADV_WIPEONFORK) ||
	    pthread_key_create(&exit_key, thread_exits) ||
	    pthread_atfork(before_fork, in_parent, announce))
		return;
	header = mapped;
	log_note(HEAP_NOTE_MARKS);
	announce();
}
