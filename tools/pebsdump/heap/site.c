// SPDX-License-Identifier: GPL-2.0
#include <stdint.h>
#include <stdlib.h>

#include "debuginfo/source.h"
#include "heap/site.h"
#include "heap/wrapper.h"
#include "util/diag.h"

#define MAX_OBJECT	1024
#define USE_LIMIT	150000	/* past that, sites are not told apart by caller and size */

/* With inlining, one call may hold both a site and its caller.  Wrappers are left out. */
struct known_call {
	struct hash_key key;		/* its address; its file's number and whether it maps */
	struct alloc_site *frames[2];
};

struct site_use {
	struct hash_key key;
	struct alloc_site *site;
};

struct sites {
	struct machine *machine;
	struct hash calls, uses;
	struct wrappers wrappers;
	bool was_seen[];		/* for each of @wrappers */
};

struct sites *sites_new(struct machine *machine, struct wrappers wrappers)
{
	struct sites *sites = ezalloc(sizeof(*sites) + wrappers.nr * sizeof(*sites->was_seen));

	sites->machine = machine;
	sites->wrappers = wrappers;
	hash_init(&sites->calls, sizeof(struct known_call));
	hash_init(&sites->uses, sizeof(struct site_use));
	return sites;
}

void sites_free(struct sites *sites)
{
	struct known_call *call;
	struct site_use *use;

	if (!sites)
		return;
	hash_for_each(&sites->calls, call) {
		free(call->frames[0]);
		free(call->frames[1]);
	}
	hash_for_each(&sites->uses, use)
		free(use->site);
	hash_free(&sites->calls);
	hash_free(&sites->uses);
	free(sites);
}

void sites_warn(const struct sites *sites)
{
	for (size_t i = 0; i < sites->wrappers.nr; i++)
		if (!sites->was_seen[i])
			pr_notice("--wrapper: no function \"%s\" allocated a sampled block",
				  sites->wrappers.names[i]);
}

/*
 * What an allocator maps is its arena, which holds the blocks of all its callers
 * and not only of the one that made it grow.
 */
static bool is_wrapper(struct sites *sites, const struct source_frame *frame, bool is_mapping)
{
	const char *name = frame->function ? frame->function->str : "";
	bool is_named = false;

	for (size_t i = 0; i < sites->wrappers.nr; i++) {
		if (wrapper_matches(sites->wrappers.names[i], name)) {
			sites->was_seen[i] = true;
			is_named = true;
		}
	}
	return is_named || is_standard_code(frame) || (!is_mapping && has_allocator_name(name));
}

static struct alloc_site *new_site(const struct place *place, const struct source_frame *frame)
{
	struct alloc_site site = { frame->function, frame->file, frame->line, place->dso,
				   place->vaddr };

	site.id = hash_mix(site.symbol ? hash_string(site.symbol->str) : site.vaddr,
			   site.file ? hash_string(site.file->str) + site.line :
				       hash_string(site.dso->path.str));
	return ememdup(&site, sizeof(site));
}

static const struct known_call *call_at(struct sites *sites, const struct place *place,
					bool is_mapping)
{
	u64 key = 2ULL * place->dso->number + is_mapping;
	struct known_call *call = hash_find(&sites->calls, place->vaddr, key);
	struct source_frame frames[MAX_SOURCE_FRAMES];
	size_t nr, kept = 0;

	if (call)
		return call;
	call = hash_insert(&sites->calls, place->vaddr, key);
	if (is_runtime_library(place->dso) || is_allocator_library(place->dso))
		return call;
	nr = place_frames(place, frames);
	for (size_t i = 0; i < nr && kept < ARRAY_SIZE(call->frames); i++)
		if (!is_wrapper(sites, &frames[i], is_mapping))
			call->frames[kept++] = new_site(place, &frames[i]);
	return call;
}

static void name_stack(struct sites *sites, const struct context *context,
		       struct heap_stack *stack)
{
	struct origin *origin = &stack->origin;

	for (u32 i = 0; i < stack->nr && !origin->caller; i++) {
		/* A return address is just past its call. */
		const struct place *place = resolve_code(sites->machine, context,
							 stack->frames[i] - 1);
		const struct known_call *call;

		if (!place->dso || (stack->is_mapping && is_allocator_library(place->dso)))
			break;
		call = call_at(sites, place, stack->is_mapping);
		if (origin->site)
			origin->caller = call->frames[0];
		else
			*origin = (struct origin){ call->frames[0], call->frames[1] };
	}
}

static const struct alloc_site *get_use(struct sites *sites, struct origin origin, u64 size)
{
	u64 pair = hash_mix((uintptr_t)origin.site, (uintptr_t)origin.caller);
	struct site_use *use = hash_find(&sites->uses, pair, size);

	if (use)
		return use->site;
	if (sites->uses.nr == USE_LIMIT)
		return origin.site;
	use = hash_insert(&sites->uses, pair, size);
	use->site = ememdup(origin.site, sizeof(*origin.site));
	use->site->caller = origin.caller;
	use->site->size = size;
	return use->site;
}

const struct alloc_site *sites_find(struct sites *sites, struct context context,
				    const struct heap_block *block)
{
	struct heap_stack *stack = block->stack;

	if (stack && !stack->has_origin) {
		stack->has_origin = true;
		context.time = block->born;
		context.kernel = false;
		name_stack(sites, &context, stack);
	}
	if (!stack || !stack->origin.site)
		return NULL;
	return get_use(sites, stack->origin, block->size <= MAX_OBJECT ? block->size : 0);
}
