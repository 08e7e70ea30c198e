// SPDX-License-Identifier: GPL-2.0
/*
 * C++'s operators new and delete, by their mangled names.  libstdc++'s call
 * malloc, which logs them.  jemalloc and its like have their own, which do not.
 *
 * Every form takes at most three integer arguments, so one prototype does for
 * all.  new may throw, so it is called before log_enter().
 */
#include <dlfcn.h>
#include <sys/mman.h>

#include "dynamic.h"
#include "hooks.h"
#include "log.h"
#include "new.h"

typedef void *(*new_fn)(size_t size, size_t second, size_t third);
typedef void (*delete_fn)(void *block, size_t second, size_t third);

/*
 * A C program has no operators of its own.  If it loads a C++ plugin, that must
 * get the plugin's or its runtime's, and ours would come first.  The dynamic
 * loader passes over a symbol whose value is 0.
 */
static void withdraw(const struct operator *op)
{
	Elf64_Sym *symbol = NULL;
	Dl_info info;
	void *page;

	dladdr1(op->ours, &info, (void **)&symbol, RTLD_DL_SYMENT);
	page = symbol ? (void *)((size_t)&symbol->st_value & -HEAP_PAGE) : NULL;
	if (!page || mprotect(page, HEAP_PAGE, PROT_READ | PROT_WRITE))
		return;
	symbol->st_value = 0;
	mprotect(page, HEAP_PAGE, PROT_READ);
}

void operators_init(void)
{
	for (struct operator *op = __start_operators; op < __stop_operators; op++) {
		op->next = dynamic_next(op->name);
		if (!op->next)
			withdraw(op);
	}
}

static void *next_of(const struct operator *op)
{
	hooks_ready();
	return op->next;
}

static void *call_new(const struct operator *op, size_t size, size_t second, size_t third)
{
	new_fn fn = next_of(op);
	void *block = fn(size, second, third);

	if (block && is_allocator(fn) && log_enter()) {
		log_block(HEAP_ALLOC, block, size);
		log_leave();
	}
	return block;
}

static void call_delete(const struct operator *op, void *block, size_t second, size_t third)
{
	delete_fn fn = next_of(op);

	if (block && is_allocator(fn) && log_enter()) {
		log_free(log_time(), block);
		log_leave();
	}
	fn(block, second, third);
}

/* The address of the exported name could be another library's. */
#define OPERATOR(name)							\
static struct operator op_##name __operator = { "_Z" #name, our_##name };	\
__exported typeof(our_##name) _Z##name __attribute((alias("our_" #name)))

#define NEW(name)							\
static void *our_##name(size_t size, size_t second, size_t third);	\
OPERATOR(name);								\
static void *our_##name(size_t size, size_t second, size_t third)	\
{									\
	return call_new(&op_##name, size, second, third);		\
}

#define DELETE(name)							\
static void our_##name(void *block, size_t second, size_t third);	\
OPERATOR(name);								\
static void our_##name(void *block, size_t second, size_t third)	\
{									\
	call_delete(&op_##name, block, second, third);			\
}

NEW(nwm)
NEW(nam)
NEW(nwmRKSt9nothrow_t)
NEW(namRKSt9nothrow_t)
NEW(nwmSt11align_val_t)
NEW(namSt11align_val_t)
NEW(nwmSt11align_val_tRKSt9nothrow_t)
NEW(namSt11align_val_tRKSt9nothrow_t)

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
