// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "heap/site.h"

struct known_call {
	struct hash_key key;		/* its address, and its file's number */
	struct alloc_site *site;	/* NULL if it is in an allocator or a wrapper */
};

struct sites {
	struct machine *machine;
	struct hash calls;
};

struct sites *sites_new(struct machine *machine)
{
	struct sites *sites = ezalloc(sizeof(*sites));

	sites->machine = machine;
	hash_init(&sites->calls, sizeof(struct known_call));
	return sites;
}

void sites_free(struct sites *sites)
{
	struct known_call *call;

	if (!sites)
		return;
	hash_for_each(&sites->calls, call)
		free(call->site);
	hash_free(&sites->calls);
	free(sites);
}

/* Whatever these allocate, they do it for their caller. */
static bool is_runtime(const struct dso *dso)
{
	static const char *const prefixes[] = {
		"libc.so", "libc-2.", "ld-linux", "ld-2.", "libstdc++.so", "libc++.so",
		"libc++abi.so", "libjemalloc", "libtcmalloc", "libmimalloc",
	};

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
		if (starts_with(dso->basename.str, prefixes[i]))
			return true;
	return false;
}

/* A function whose name has one of these words, like xmalloc or sqlite3Realloc. */
static bool has_allocator_name(const char *name)
{
	static const char *const words[] = {
		"malloc", "calloc", "realloc", "zalloc", "memalign", "strdup", "strndup", "memdup",
	};
	const char *found;

	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		found = strcasestr(name, words[i]);
		/* Not SystemAllocator, or vector_reallocate. */
		if (found && strncasecmp(found + strlen(words[i]), "at", 2))
			return true;
	}
	return false;
}

/* DWARF gives some inlined templates no qualified name; their files tell. */
static bool is_wrapper(const struct source_frame *frame)
{
	static const char *const prefixes[] = {
		"std::", "__gnu_cxx::", "alloc::", "<alloc::", "core::", "__rust_", "__rdl_",
	};
	const char *name = frame->function ? frame->function->str : "";

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
		if (starts_with(name, prefixes[i]))
			return true;
	return strstr(name, "operator new") || !strcmp(name, "_start") ||
	       has_allocator_name(name) ||
	       (frame->file && strstr(frame->file->str, "/include/c++/"));
}

static struct alloc_site *site_at(const struct place *place)
{
	struct source_frame frames[MAX_SOURCE_FRAMES], *frame = frames;
	size_t nr = is_runtime(place->dso) ? 0 : place_frames(place, frames);
	struct alloc_site site = { .dso = place->dso, .vaddr = place->vaddr };

	while (frame < frames + nr && is_wrapper(frame))
		frame++;
	if (frame == frames + nr)
		return NULL;
	site.symbol = frame->function;
	site.file = frame->file;
	site.line = frame->line;
	site.id = hash_mix(site.symbol ? hash_string(site.symbol->str) : site.vaddr,
			   site.file ? hash_string(site.file->str) + site.line :
				       hash_string(site.dso->path.str));
	return ememdup(&site, sizeof(site));
}

/* The first frame outside the allocator and its wrappers; NULL if we cannot tell. */
const struct alloc_site *sites_find(struct sites *sites, struct context context,
				    const struct heap_block *block)
{
	struct heap_stack *stack = block->stack;

	if (!stack || stack->has_site)
		return stack ? stack->site : NULL;
	stack->has_site = true;
	context.time = block->born;
	context.kernel = false;
	for (u32 i = 0; i < stack->nr && !stack->site; i++) {
		/* A return address is just past its call. */
		const struct place *place = resolve_code(sites->machine, &context,
							 stack->frames[i] - 1);
		struct known_call *call;

		if (!place->dso)
			break;
		call = hash_find(&sites->calls, place->vaddr, place->dso->number);
		if (!call) {
			call = hash_insert(&sites->calls, place->vaddr, place->dso->number);
			call->site = site_at(place);
		}
		stack->site = call->site;
	}
	return stack->site;
}
