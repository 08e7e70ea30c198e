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
	return ezalloc_lines(sizeof(struct resolver));
}

/* The mapping says how long it is; the same name may be used again for another length. */
static struct place generated_place(const struct map *map, u64 addr)
{
	struct place place = { .dso = map->dso, .vaddr = addr - map->start + map->pgoff };
	struct symtab *code = &dso_open(map->dso, NULL)->code;

	if (!code->nr && map->dso->kind == DSO_KSYMBOL)
		symtab_add(code, 0, U32_MAX, map->dso->path.str, 0);
	place.symbol = symtab_find(code, place.vaddr);
	return place;
}

static struct place module_code(struct machine *m, const struct map *map, u64 addr)
{
	struct place place = { map->dso, kernel_module_symbol(&m->kernel, map, addr, true), addr };
	u64 offset = addr - map->start + map->pgoff;
	struct dso_image *image;
	const struct symbol *own;

	kernel_load_module(&m->kernel, map);
	image = map->dso->image;
	if (image->file.elf) {
		own = symtab_find(&image->code, MODULE_BASE + offset);
		return (struct place){ map->dso, own, own ? MODULE_BASE + offset : offset };
	}
	if (place.symbol)
		return place;
	if (!image->has_symbols) {
		image->has_symbols = true;
		dso_note_fault(map->dso,
			       "module %s has no symbols here; pass --kallsyms with a copy from the recorded boot",
			       map->dso->path.str);
		dso_complain(map->dso);
	}
	place.vaddr = offset;
	return place;
}

static struct place kernel_place(struct machine *m, u64 addr, u64 time, bool code)
{
	struct kernel *kernel = &m->kernel;
	struct dso_image *image = kernel->dso->image;
	const struct map *map = space_find(&kernel->generated, &m->history, addr, time);
	struct place place = { kernel->dso };

	if (map && code)
		return generated_place(map, addr);
	kernel_load(kernel, &m->dsos);
	map = space_find(&kernel->modules, &m->history, addr, time);
	if (map && code)
		return module_code(m, map, addr);

	if (!code)
		cpu_areas_find(&kernel->cpu_areas, addr, &addr);
	place.vaddr = kernel_vaddr(kernel, addr);
	if (map)
		place.dso = map->dso;
	else
		place.symbol = symtab_find(code ? &image->code : &image->data, place.vaddr);
	if (place.symbol)
		return place;
	place.symbol = kernel_module_symbol(kernel, map, addr, code);
	if (place.symbol)
		place.vaddr = addr;
	else
		dso_complain(kernel->dso);
	return place;
}

/* A lookup in one process. */
struct lookup {
	struct machine *m;
	const struct process *process;
	u64 time;
};

static struct dso *jit_dso(const struct lookup *lookup, const struct map *map)
{
	char path[32];

	snprintf(path, sizeof(path), "/tmp/perf-%u.map", map->pid);
	return dsos_get(&lookup->m->dsos, path, DSO_JIT, NULL);
}

static struct dso_image *open_mapped(const struct lookup *lookup, const struct map *map)
{
	return dso_open(map->dso, &(struct mapper){ lookup->process->pid, map->start, map->end });
}

/* A memfd holds either a program or, in some runtimes, generated code. */
static struct dso *dso_of(const struct lookup *lookup, const struct map *map)
{
	struct dso *dso = map->dso;

	if (dso == lookup->m->anonymous_code ||
	    (dso->kind == DSO_FILE && !dso->identity.id.size &&
	     starts_with(dso->path.str, "/memfd:") && !open_mapped(lookup, map)->file.elf))
		return jit_dso(lookup, map);
	return dso;
}

/* A 32-bit process has another vDSO under the same name. */
static bool is_other_vdso(const struct map *map)
{
	return map->start <= U32_MAX && !strcmp(map->dso->path.str, "[vdso]") &&
	       gelf_getclass(map->dso->image->file.elf) == ELFCLASS64;
}

static bool map_bias(const struct lookup *lookup, const struct map *map, u64 *bias)
{
	open_mapped(lookup, map);
	return !is_other_vdso(map) &&
	       dso_bias(map->dso, map->start, map->end - map->start, map->pgoff, bias);
}

/* Leaves the offset in the file if that cannot be made an address. */
static bool find_vaddr(const struct lookup *lookup, const struct map *map, u64 ip, u64 *vaddr)
{
	u64 bias;

	*vaddr = ip - map->start + map->pgoff;
	if (!open_mapped(lookup, map)->lacks_offsets)
		return !is_other_vdso(map) && dso_vaddr(map->dso, *vaddr, vaddr);
	if (!map_bias(lookup, map, &bias))
		return false;
	*vaddr = ip - bias;
	return true;
}

static struct place user_code(const struct lookup *lookup, u64 ip)
{
	const struct map *map = space_find(&lookup->process->space, &lookup->m->history, ip,
					   lookup->time);
	struct place place = { .vaddr = ip };

	if (!map)
		return place;
	place.dso = dso_of(lookup, map);
	if (place.dso->kind == DSO_JIT) {
		place.symbol = symtab_find(&dso_open(place.dso, &(struct mapper){ map->pid })->code,
					   ip);
	} else if (place.dso->kind != DSO_FILE) {
		place.vaddr = ip - map->start + map->pgoff;
	} else if (find_vaddr(lookup, map, ip, &place.vaddr)) {
		dso_load_symbols(place.dso);
		place.symbol = symtab_find(&place.dso->image->code, place.vaddr);
	} else if (place.dso->image->file.elf) {
		/* An offset must not be taken for an address, and given a source line. */
		place.dso = dsos_get(&lookup->m->dsos, map->dso->path.str, DSO_MEMORY, NULL);
	}
	if (!place.symbol)
		dso_complain(place.dso);
	return place;
}

struct place *resolve_any_code(struct machine *m, const struct context *ctx, u64 ip)
{
	struct place *place = &m->resolver->uncached;
	const struct kernel *kernel = &m->kernel;
	const struct space *space;
	struct cached_code *entry;
	u64 version;

	if (!ctx->kernel && !ctx->thread)
		return memset(place, 0, sizeof(*place));
	if (ctx->kernel)
		space = kernel->modules.version > kernel->generated.version ? &kernel->modules :
									      &kernel->generated;
	else
		space = &ctx->thread->process->space;
	version = ctx->kernel ? ~space->version : space->version;

	if (likely(ctx->time >= space->changed)) {
		entry = code_slot(m, ip, ctx->kernel ? 0 : ctx->pid);
		if (likely(entry->ip == ip && entry->version == version))
			return &entry->place;
		entry->ip = ip;
		entry->version = version;
		place = &entry->place;
	}
	if (ctx->kernel)
		*place = kernel_place(m, ip, ctx->time, true);
	else
		*place = user_code(&(struct lookup){ m, ctx->thread->process, ctx->time }, ip);
	place->offset = place->symbol ? place->vaddr - place->symbol->start : 0;
	return place;
}

/*
 * Variables are found from where the code is mapped.  The bss is anonymous
 * memory, and without "perf record -d" no data mapping is recorded at all.
 */
static bool image_covers(const struct map *map, u64 addr, void *lookup)
{
	const u64 page = BIT_ULL(PAGE_SHIFT) - 1;
	u64 bias;

	return map->dso->kind == DSO_FILE && map_bias(lookup, map, &bias) &&
	       ((addr - bias) | page) >= map->dso->image->vaddr_start &&
	       ((addr - bias) & ~page) < map->dso->image->vaddr_end;
}

static bool is_code_of(const struct map *map, u64 addr __maybe_unused, void *path)
{
	return map->dso->kind == DSO_FILE && !strcmp(map->dso->path.str, path);
}

static const struct map *find_near(const struct lookup *lookup, u64 addr, map_test_fn *test,
				   const void *arg)
{
	return space_find_near(&lookup->process->space, &lookup->m->history, addr, lookup->time,
			       test, (void *)arg);
}

/* Another file, or the heap, can lie in a gap between segments or right after the last. */
static bool may_be_part_of(const struct map *map, const struct map *text)
{
	const char *path = map->dso->path.str;

	return !strcmp(path, text->dso->path.str) || !strcmp(path, "[anon]") ||
	       !strcmp(path, "[heap]") || starts_with(path, "[anon:") ||
	       !strcmp(path, "//anon") || starts_with(path, "/anon_hugepage");
}

static void enter_image(struct region *region, const struct map *map, const struct map *text)
{
	struct dso_image *image = text->dso->image;

	dso_load_symbols(text->dso);
	region->variables = &image->data;
	region->mapped = text->dso;
	region->mapped_at = region->bias + image->vaddr_start;
	if (map) {
		region->start = max_u64(map->start, region->mapped_at);
		region->end = min_u64(map->end, region->bias + image->vaddr_end);
	}
}

static struct region find_region(const struct lookup *lookup, u64 addr)
{
	const struct space *space = &lookup->process->space;
	const struct map *map = space_find(space, &lookup->m->history, addr, lookup->time);
	const struct map *text = find_near(lookup, addr, image_covers, lookup);
	struct region region = { .version = space->version };

	region.start = addr >> PAGE_SHIFT << PAGE_SHIFT;
	region.end = region.start + BIT_ULL(PAGE_SHIFT);
	if (text && (!map || may_be_part_of(map, text)) && map_bias(lookup, text, &region.bias)) {
		enter_image(&region, map, text);
	} else if (map) {
		region.mapped = dso_of(lookup, map);
		region.mapped_at = map->start;
		/* A bss can reach into the start of a mapping, but no further. */
		if (!find_near(lookup, map->start, image_covers, lookup))
			region.start = map->start;
		region.end = map->end;
		/* It may be the data of a program that could not be read. */
		text = *map->dso->path.str != '/' ? NULL :
		       find_near(lookup, addr, is_code_of, map->dso->path.str);
		if (text && text->dso->image && !text->dso->image->file.elf)
			dso_complain(text->dso);
	}
	return region;
}

static const struct region *cached_region(struct machine *m, const struct process *process,
					  u64 addr)
{
	struct resolver *resolver = m->resolver;
	u64 hash = hash_mix(addr >> PAGE_SHIFT, process->space.version);
	struct region *region = &resolver->pages[hash >> (64 - PAGE_CACHE_BITS)];

	if (!region_has(region, &process->space, addr))
		*region = find_region(&(struct lookup){ m, process, U64_MAX }, addr);
	*nearby_slot(resolver, addr) = region - resolver->pages;
	return region;
}

void resolve_any_data(struct machine *m, const struct context *ctx, u64 addr, struct place *place)
{
	const struct process *process = ctx->thread ? ctx->thread->process : NULL;
	struct region past;

	if (addr >> 63) {
		*place = kernel_place(m, addr, ctx->time, false);
		if (!place->symbol)
			*place = (struct place){ .dso = m->kernel.memory };
	} else if (!process) {
		*place = (struct place){};
	} else if (likely(ctx->time >= process->space.changed)) {
		place_in(place, cached_region(m, process, addr), addr);
	} else {
		past = find_region(&(struct lookup){ m, process, ctx->time }, addr);
		place_in(place, &past, addr);
	}
}
