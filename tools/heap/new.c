// SPDX-License-Identifier: GPL-2.0
/*
 * C++'s operators new and delete, by their mangled names.  libstdc++'s call
 * malloc, which logs them.  jemalloc and its like have their own, which do not.
 *
 * Every form takes at most three integer arguments, so one prototype does for
 * all.  new may throw, so it is called before log_enter().
 */
#include <dlfcn.h>
#include <stdlib.h>

#include "hooks.h"
#include "log.h"

typedef void *(*new_fn)(size_t size, size_t second, size_t third);
typedef void (*delete_fn)(void *block, size_t second, size_t third);

struct operator {
	const char *name;
	bool aligned;		/* its second argument is an alignment */
	bool is_known;
	void *next;
};

static void *next_of(struct operator *op)
{
	if (!__atomic_load_n(&op->is_known, __ATOMIC_ACQUIRE)) {
		op->next = dlsym(RTLD_NEXT, op->name);
		if (!op->next)
			dlerror();
		__atomic_store_n(&op->is_known, true, __ATOMIC_RELEASE);
	}
	return op->next;
}

/*
 * When a C program loads a C++ plugin, the C++ runtime is out of dlsym()'s
 * sight.  Do what it would, and look for it only to deal with a failure.
 */
static void *new_for_plugin(const struct operator *op, size_t size,
			    size_t second, size_t third)
{
	void *block = op->aligned ? aligned_alloc(second, size ?: 1) :
				    malloc(size ?: 1);
	void *runtime;
	new_fn fn;

	if (block)
		return block;
	runtime = dlopen("libstdc++.so.6", RTLD_LAZY | RTLD_NOLOAD) ?:
		  dlopen("libc++.so.1", RTLD_LAZY | RTLD_NOLOAD);
	fn = runtime ? dlsym(runtime, op->name) : NULL;
	if (!fn)
		abort();
	return fn(size, second, third);
}

static void *call_new(struct operator *op, size_t size, size_t second,
		      size_t third)
{
	new_fn fn = next_of(op);
	void *block;

	if (!fn)
		return new_for_plugin(op, size, second, third);
	block = fn(size, second, third);
	if (block && is_allocator(fn) && log_enter()) {
		log_block(HEAP_ALLOC, block, size);
		log_leave();
	}
	return block;
}

static void call_delete(struct operator *op, void *block, size_t second,
			size_t third)
{
	delete_fn fn = next_of(op);

	if (block && is_allocator(fn) && log_enter()) {
		log_free(log_time(), block);
		log_leave();
	}
	if (fn)
		fn(block, second, third);
	else
		free(block);
}

#define NEW(name, is_aligned)						\
__exported void *_Z##name(size_t size, size_t second, size_t third)	\
{									\
	static struct operator op = { "_Z" #name, is_aligned };		\
									\
	return call_new(&op, size, second, third);			\
}

#define DELETE(name)							\
__exported void _Z##name(void *block, size_t second, size_t third)	\
{									\
	static struct operator op = { "_Z" #name };			\
									\
	call_delete(&op, block, second, third);				\
}

NEW(nwm, false)
NEW(nam, false)
NEW(nwmRKSt9nothrow_t, false)
NEW(namRKSt9nothrow_t, false)
NEW(nwmSt11align_val_t, true)
NEW(namSt11align_val_t, true)
NEW(nwmSt11align_val_tRKSt9nothrow_t, true)
NEW(namSt11align_val_tRKSt9nothrow_t, true)

DELETE(dlPv)
DELETE(daPv)
DELETE(dlPvm)
DELETE(daPvm)
DELETE(dlPvRKSt9nothrow_t)
DELETE(daPvRKSt9nothrow_t)
DELETE(dlPvSt11align_val_t)
DELETE(daPvSt11align_val_t)
DELETE(dlPvmSt11align_val_t)
DELETE(daPvmSt11align_val_t)
DELETE(dlPvSt11align_val_tRKSt9nothrow_t)
DELETE(daPvSt11align_val_tRKSt9nothrow_t)
