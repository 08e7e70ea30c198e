// SPDX-License-Identifier: GPL-2.0
/*
 * Noticing code that goes round the logger.  If it misses the end of a block and
 * the start of the next at that address, the second would get the site of the
 * first.  So the log says from when on a process is not to be trusted.
 *
 * An allocator's own entry points cannot be replaced as malloc is: programs look
 * for them to learn which allocator they have.
 */
#include <dlfcn.h>
#include <string.h>

#include "dynamic.h"
#include "hooks.h"
#include "log.h"
#include "mark.h"

#define ALLOCATES	1
#define FREES		2
#define BOTH		(ALLOCATES | FREES)

static struct entry_point {
	const char *name;
	unsigned int effect;
	bool is_replaced;	/* by the logger, for all who do not ask a library by name */
	bool exists;
} entry_points[] = {
	{ "malloc", ALLOCATES, true }, { "calloc", ALLOCATES, true }, { "realloc", BOTH, true },
	{ "free", FREES, true },
	{ "__libc_malloc", ALLOCATES }, { "__libc_calloc", ALLOCATES },
	{ "__libc_memalign", ALLOCATES }, { "__libc_realloc", BOTH }, { "__libc_free", FREES },
	{ "mallocx", ALLOCATES }, { "rallocx", BOTH }, { "dallocx", FREES }, { "sdallocx", FREES },
	{ "tc_malloc", ALLOCATES }, { "tc_calloc", ALLOCATES }, { "tc_memalign", ALLOCATES },
	{ "tc_new", ALLOCATES }, { "tc_newarray", ALLOCATES }, { "tc_realloc", BOTH },
	{ "tc_free", FREES }, { "tc_free_sized", FREES }, { "tc_delete", FREES },
	{ "tc_deletearray", FREES },
	{ "mi_malloc", ALLOCATES }, { "mi_calloc", ALLOCATES }, { "mi_zalloc", ALLOCATES },
	{ "mi_malloc_aligned", ALLOCATES }, { "mi_heap_malloc", ALLOCATES },
	{ "mi_new", ALLOCATES }, { "mi_realloc", BOTH }, { "mi_free", FREES },
	{ "mi_free_size", FREES },
	{}
};

static struct {
	void *(*dlopen)(const char *path, int flags);
	void *(*dlsym)(void *handle, const char *name);
} next;

static unsigned int effects;		/* of the entry points that are in use */
static bool has_deepbind, has_logged;
static unsigned long long nr_loads_seen;
static struct range loader;

__thread bool is_opening;

static const struct entry_point *find_entry_point(const char *name)
{
	for (const struct entry_point *entry = entry_points; entry->name; entry++)
		if (entry->exists && *entry->name == *name && !strcmp(entry->name, name))
			return entry;
	return NULL;
}

static void note_use(const struct entry_point *entry)
{
	__atomic_fetch_or(&effects, entry->effect, __ATOMIC_RELAXED);
}

static void note_import(const char *name)
{
	const struct entry_point *entry = find_entry_point(name);

	if (entry && !entry->is_replaced)
		note_use(entry);
}

static int scan_imports(struct dl_phdr_info *info, size_t size, void *nr_loads)
{
	*(unsigned long long *)nr_loads = info->dlpi_adds;
	if (info->dlpi_adds == __atomic_load_n(&nr_loads_seen, __ATOMIC_RELAXED))
		return 1;
	dynamic_imports(info, note_import);
	return 0;
}

static void scan(void *unused)
{
	unsigned long long nr_loads = 0;

	dl_iterate_phdr(scan_imports, &nr_loads);
	__atomic_store_n(&nr_loads_seen, nr_loads, __ATOMIC_RELAXED);
}

static void log_any_bypass(void)
{
	if (has_logged || !(has_deepbind || effects == BOTH) || !log_enter())
		return;
	has_logged = true;
	log_bypass(has_deepbind ? HEAP_BYPASS_DEEPBIND : HEAP_BYPASS_ENTRY_POINTS);
	log_leave();
}

/*
 * dlopen() does not return through us.  But the dynamic loader allocates after it
 * has mapped a plugin and before it runs any of it, so that is when we look.
 */
void bypass_check(const void *caller)
{
	is_opening &= range_has(loader, caller);
	call_marked(scan, NULL);
	log_any_bypass();
}

void bypass_init(void)
{
	LOOK_UP(dlopen);
	loader = dynamic_segment((void *)_r_debug.r_brk);
	for (struct entry_point *entry = entry_points; entry->name; entry++)
		entry->exists = dynamic_next(entry->name);
}

static __attribute((used)) void *before_dlopen(const char *path, int flags)
{
	hooks_ready();
	has_deepbind |= path && flags & RTLD_DEEPBIND && !(flags & RTLD_NOLOAD);
	log_any_bypass();
	is_opening = true;
	return next.dlopen ?: dlsym(RTLD_NEXT, "dlopen");
}

static __attribute((used)) void *before_dlsym(void *handle, const char *name)
{
	const struct entry_point *entry = find_entry_point(name);

	if (!next.dlsym)
		next.dlsym = dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.2.5");
	if (entry && (!entry->is_replaced || (handle != RTLD_DEFAULT && handle != RTLD_NEXT &&
					      next.dlsym(handle, name) !=
					      next.dlsym(RTLD_DEFAULT, name))))
		note_use(entry);
	log_any_bypass();
	return next.dlsym;
}

/* What these two find depends on who calls them, so the program must seem to. */
asm(".pushsection .text\n"
	".irp name, dlopen, dlsym\n"
	"	.globl \\name\n"
	"	.type \\name, @function\n"
	"\\name:\n"
	"	.cfi_startproc\n"
	"	endbr64\n"
	"	.irp reg, rdi, rsi, rax\n"
	"		push %\\reg\n"
	"		.cfi_adjust_cfa_offset 8\n"
	"	.endr\n"
	"	call before_\\name\n"
	"	.irp reg, rsi, rsi, rdi\n"
	"		pop %\\reg\n"
	"		.cfi_adjust_cfa_offset -8\n"
	"	.endr\n"
	"	jmp *%rax\n"
	"	.cfi_endproc\n"
	"	.size \\name, . - \\name\n"
	".endr\n"
	".popsection\n");
