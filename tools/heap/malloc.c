// SPDX-License-Identifier: GPL-2.0
/*
 * The C allocation functions.  Each calls the next definition, whether libc's
 * or another allocator's.  A block's birth is timed after that call and its
 * death before, so two lives of one address never overlap in the log.
 */
#include <dlfcn.h>
#include <errno.h>
#include <malloc.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "dynamic.h"
#include "hooks.h"
#include "log.h"
#include "unwind.h"

static struct {
	void *(*malloc)(size_t size);
	void *(*calloc)(size_t nr, size_t size);
	void *(*realloc)(void *old, size_t size);
	void *(*memalign)(size_t align, size_t size);
	void *(*aligned_alloc)(size_t align, size_t size);
	int (*posix_memalign)(void **block, size_t align, size_t size);
	void *(*valloc)(size_t size);
	void *(*pvalloc)(size_t size);
	void (*free)(void *block);
	void *(*mmap)(void *addr, size_t size, int prot, int flags, int fd,
		      off_t offset);
	void *(*mremap)(void *old, size_t old_size, size_t size, int flags, ...);
	int (*munmap)(void *addr, size_t size);
	int (*dlclose)(void *handle);
} next;

static bool is_ready;
static __thread bool is_looking_up;
static struct range allocator;

/*
 * Other libraries' constructors may allocate before ours has run.  Before glibc
 * 2.34 dlsym() allocates too, but carries on if that fails.
 */
static void look_up(void)
{
	int saved = errno;

	is_looking_up = true;
	LOOK_UP(malloc);
	LOOK_UP(calloc);
	LOOK_UP(realloc);
	LOOK_UP(memalign);
	LOOK_UP(aligned_alloc);
	LOOK_UP(posix_memalign);
	LOOK_UP(valloc);
	LOOK_UP(pvalloc);
	LOOK_UP(free);
	LOOK_UP(mmap);
	LOOK_UP(mremap);
	LOOK_UP(munmap);
	LOOK_UP(dlclose);
	allocator = dynamic_segment(next.malloc);
	operators_init();
	exec_init();
	bypass_init();
	__atomic_store_n(&is_ready, true, __ATOMIC_RELEASE);
	errno = saved;
}

bool hooks_ready(void)
{
	if (__atomic_load_n(&is_ready, __ATOMIC_ACQUIRE))
		return true;
	if (is_looking_up)
		return false;
	look_up();
	return true;
}

bool is_allocator(const void *code)
{
	return hooks_ready() && range_has(allocator, code);
}

/* A program's own malloc comes before a preloaded one. */
static bool is_overridden(void)
{
	const Elf64_Sym *symbol = NULL;
	Dl_info first, ours;

	/* If it only takes malloc's address, it has an undefined symbol there. */
	return dladdr1(dlsym(RTLD_DEFAULT, "malloc"), &first, (void **)&symbol,
		       RTLD_DL_SYMENT) && symbol && symbol->st_shndx != SHN_UNDEF &&
	       dladdr(&next, &ours) && first.dli_fbase != ours.dli_fbase;
}

static __attribute((constructor)) void start(void)
{
	int saved = errno;

	hooks_ready();
	log_open();
	if (is_overridden())
		log_note(HEAP_NOTE_OWN_MALLOC);
	bypass_check(NULL);
	errno = saved;
}

static void *allocated(bool logging, void *block, size_t size)
{
	if (logging) {
		if (block)
			log_block(HEAP_ALLOC, block, size);
		log_leave();
	}
	return block;
}

/* A macro, as log_enter() must come before @call. */
#define ALLOCATE(call, size) ({						\
	bool logging;							\
									\
	if (is_opening)							\
		bypass_check(__builtin_return_address(0));		\
	logging = log_enter();						\
	allocated(logging, hooks_ready() ? next.call : NULL, size);		\
})

__exported void *malloc(size_t size)
{
	return ALLOCATE(malloc(size), size);
}

__exported void *calloc(size_t nr, size_t size)
{
	return ALLOCATE(calloc(nr, size), nr * size);
}

__exported void *memalign(size_t align, size_t size)
{
	return ALLOCATE(memalign(align, size), size);
}

__exported void *aligned_alloc(size_t align, size_t size)
{
	return ALLOCATE(aligned_alloc(align, size), size);
}

__exported void *valloc(size_t size)
{
	return ALLOCATE(valloc(size), size);
}

__exported void *pvalloc(size_t size)
{
	return ALLOCATE(pvalloc(size), size);
}

__exported int posix_memalign(void **block, size_t align, size_t size)
{
	bool logging = log_enter();
	int err = hooks_ready() ? next.posix_memalign(block, align, size) : ENOMEM;

	allocated(logging, err ? NULL : *block, size);
	return err;
}

/* reallocarray(), strdup() and the like call these through the PLT. */
__exported void *realloc(void *old, size_t size)
{
	bool logging = log_enter();
	__u64 time = logging ? log_time() : 0;
	void *block = hooks_ready() ? next.realloc(old, size) : NULL;

	if (logging && old && (block || !size))
		log_free(time, old);
	return allocated(logging, block, size);
}

__exported void free(void *block)
{
	bool logging = block && log_enter();

	if (logging)
		log_free(log_time(), block);
	if (hooks_ready())
		next.free(block);
	if (logging)
		log_leave();
}

__exported void *mmap(void *addr, size_t size, int prot, int flags, int fd,
		      off_t offset)
{
	void *block;

	if (!hooks_ready())
		return (void *)syscall(SYS_mmap, addr, size, prot, flags, fd,
				       offset);
	block = next.mmap(addr, size, prot, flags, fd, offset);
	if (block == MAP_FAILED || !log_enter())
		return block;
	/* An allocator's arena is not a block, and a file may replace one. */
	if (flags & MAP_ANONYMOUS && !is_allocator(__builtin_return_address(0)))
		log_block(HEAP_MAP, block, size);
	else
		log_unmap(log_time(), block, size);
	log_leave();
	return block;
}

__exported void *mmap64(void *addr, size_t size, int prot, int flags, int fd,
			off64_t offset) __attribute((alias("mmap")));

__exported int munmap(void *addr, size_t size)
{
	bool logging = log_enter();
	__u64 time = logging ? log_time() : 0;
	int err = hooks_ready() ? next.munmap(addr, size) :
				  syscall(SYS_munmap, addr, size);

	if (logging && !err)
		log_unmap(time, addr, size);
	if (logging)
		log_leave();
	return err;
}

__exported void *mremap(void *old, size_t old_size, size_t size, int flags, ...)
{
	void *block, *wanted = NULL;
	va_list args;

	va_start(args, flags);
	if (flags & ~MREMAP_MAYMOVE)
		wanted = va_arg(args, void *);
	va_end(args);
	hooks_ready();
	block = next.mremap(old, old_size, size, flags, wanted);
	if (block != MAP_FAILED && log_enter()) {
		log_remap(block, size, old, old_size);
		log_leave();
	}
	return block;
}

__exported int dlclose(void *handle)
{
	int err = hooks_ready() ? next.dlclose(handle) : -1;

	unwind_forget();
	log_forget_stacks();
	return err;
}
