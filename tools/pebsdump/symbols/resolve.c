// SPDX-License-Identifier: GPL-2.0
/*
 * Samples hit the same instructions and pages over and over, so two small
 * caches answer nearly all lookups.  They are tagged with the version of the
 * address space, and so never need to be emptied.
 */
#include "symbols/resolve.h"

#define PAGE_SHIFT	12

/* Version 0 is an empty space, and the zeroed caches are right about those. */
struct resolver *resolver_new(void)
{
	struct resolver *resolver = ezalloc(sizeof(*resolver));

	resolver->last_region = resolver->pages;
	return resolver;
}

static struct place kernel_place(struct machine *m, u64 addr, u64 time,
				 bool code)
{
	const struct map *module =
		space_find(&m->kernel_space, &m->history, addr, time);
	struct kernel *kernel = &m->kernel;
	struct place place = {};

	kernel_load(kernel, &m->dsos);
	place.dso = module ? module->dso : kernel->dso;
	place.vaddr = addr - kernel->bias;
	/* Symbols from another boot have the modules in other places. */
	if (module && kernel->bias)
		place.symbol = NULL;
	else
		place.symbol = symtab_find(code ? &kernel->dso->code :
						  &kernel->dso->data,
					   place.vaddr);
	return place;
}

static bool map_bias(struct machine *m, const struct map *map, u64 *bias)
{
	dso_load(&m->dsos, map->dso);
	return dso_bias(map->dso, map->start, map->end - map->start, map->pgoff,
			bias);
}

static struct place user_code(struct machine *m, const struct space *space,
			      u64 ip, u64 time)
{
	const struct map *map = space_find(space, &m->history, ip, time);
	struct place place = { .vaddr = ip };
	u64 bias = 0;

	if (!map)
		return place;
	place.dso = map->dso;
	if (map_bias(m, map, &bias) || map->dso->kind == DSO_JIT) {
		dso_warn_if_unverified(&m->dsos, map->dso);
		place.vaddr = ip - bias;
		place.symbol = symtab_find(&map->dso->code, place.vaddr);
	} else {
		place.vaddr = ip - map->start + map->pgoff;
	}
	return place;
}

const struct place *resolve_any_code(struct machine *m,
				     const struct context *ctx, u64 ip)
{
	static const struct place nowhere;
	struct place *place = &m->resolver->uncached;
	const struct space *space;
	struct cached_code *entry;
	u64 version;

	if (!ctx->kernel && !ctx->thread)
		return &nowhere;
	space = ctx->kernel ? &m->kernel_space : &ctx->thread->process->space;
	version = ctx->kernel ? ~space->version : space->version;

	if (likely(ctx->time >= space->changed)) {
		entry = code_slot(m, ip, ctx->kernel ? 0 : ctx->pid);
		if (likely(entry->ip == ip && entry->version == version))
			return &entry->place;
		entry->ip = ip;
		entry->version = version;
		place = &entry->place;
	}
	*place = ctx->kernel ? kernel_place(m, ip, ctx->time, true) :
			       user_code(m, space, ip, ctx->time);
	place->offset = place->symbol ? place->vaddr - place->symbol->start : 0;
	return place;
}

/*
 * Variables are found from where the code is mapped.  The bss is anonymous
 * memory, and without "perf record -d" no data mapping is recorded at all.
 */
static bool image_covers(const struct map *map, u64 addr, void *machine)
{
	const u64 page = BIT_ULL(PAGE_SHIFT) - 1;
	const struct dso *dso = map->dso;
	u64 bias;

	return map->exec && dso->kind == DSO_FILE &&
	       map_bias(machine, map, &bias) &&
	       ((addr - bias) | page) >= dso->vaddr_start &&
	       ((addr - bias) & ~page) < dso->vaddr_end;
}

static struct region find_region(struct machine *m, const struct space *space,
				 u64 addr, u64 time)
{
	const struct map *map = space_find(space, &m->history, addr, time);
	const struct map *text = space_find_near(space, &m->history, addr, time,
						 image_covers, m);
	struct region region = { .version = space->version };

	region.start = addr >> PAGE_SHIFT << PAGE_SHIFT;
	region.end = region.start + BIT_ULL(PAGE_SHIFT);
	if (text && map_bias(m, text, &region.bias)) {
		region.image = text->dso;
		region.mapped = text->dso;
		region.mapped_at = region.bias + text->dso->vaddr_start;
		if (map) {
			region.start = max_u64(map->start, region.mapped_at);
			region.end =
				min_u64(map->end,
					region.bias + text->dso->vaddr_end);
		}
	} else if (map) {
		region.mapped = map->dso;
		region.mapped_at = map->start;
		/*
		 * A bss can reach into the start of a mapping, but no further.
		 */
		if (!space_find_near(space, &m->history, map->start, time,
				     image_covers, m))
			region.start = map->start;
		region.end = map->end;
	}
	return region;
}

static const struct region *cached_region(struct machine *m,
					  const struct space *space, u64 addr)
{
	struct resolver *resolver = m->resolver;
	u64 hash = hash_mix(addr >> PAGE_SHIFT, space->version);
	struct region *region =
		&resolver->pages[hash >> (64 - PAGE_CACHE_BITS)];

	if (!region_has(region, space, addr))
		*region = find_region(m, space, addr, U64_MAX);
	resolver->last_region = region;
	return region;
}

void resolve_any_data(struct machine *m, const struct context *ctx, u64 addr,
		      struct place *place)
{
	const struct space *space = ctx->thread ? &ctx->thread->process->space :
						  NULL;
	struct region past;

	if (addr >> 63) {
		*place = kernel_place(m, addr, ctx->time, false);
		if (!place->symbol)
			*place = (struct place){ .dso = m->kernel.memory };
	} else if (!space) {
		*place = (struct place){};
	} else if (likely(ctx->time >= space->changed)) {
		place_in(place, cached_region(m, space, addr), addr);
	} else {
		past = find_region(m, space, addr, ctx->time);
		place_in(place, &past, addr);
	}
}
