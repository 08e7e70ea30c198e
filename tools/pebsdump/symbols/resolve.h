/* SPDX-License-Identifier: GPL-2.0 */
/* Addresses to names. */
#ifndef PEBSDUMP_RESOLVE_H
#define PEBSDUMP_RESOLVE_H

#include <stdint.h>

#include "symbols/machine.h"

/* Whose address it is, and when. */
struct context {
	const struct thread *thread;	/* NULL if unknown */
	u64 time;			/* U64_MAX if unknown */
	u32 pid;			/* only to spread the cache */
	bool kernel;
};

/**
 * struct place - what is known of an address
 * @dso: what is mapped there, or NULL
 * @symbol: the function or variable, or NULL
 * @vaddr: the address in the terms of @dso's symbols; for data outside any
 *	symbol, the start of its mapping
 * @offset: of code, from the start of @symbol
 * @hint: of code: NULL, or what a higher layer left here when it last had this address
 */
struct place {
	struct dso *dso;
	const struct symbol *symbol;
	u64 vaddr;
	u64 offset;
	void *hint;
};

#define CODE_CACHE_BITS	14
#define PAGE_CACHE_BITS	10

/* Most data is in mappings of many pages, so a lookup first tries what was last found nearby. */
#define NEARBY_SHIFT	18
#define NEARBY_BITS	12

#define EXPECT_DISTANCE	8

struct cached_code {
	u64 version;
	u64 ip;
	struct place place;
} __attribute((aligned(CACHE_LINE)));

/* A range of data addresses that all have the same mapping and image. */
struct region {
	u64 version;
	u64 start, end;
	struct dso *mapped;
	u64 mapped_at;
	struct symtab *variables;	/* that may be here, or NULL */
	u64 bias;
};

struct resolver {
	struct cached_code code[1 << CODE_CACHE_BITS];
	struct region pages[1 << PAGE_CACHE_BITS];
	u16 nearby[1 << NEARBY_BITS];	/* indexes into @pages */
	struct place uncached;
	u16 expected[EXPECT_DISTANCE / 2];	/* indexes into @code */
	unsigned int nr_expected;
};

struct resolver *resolver_new(void);
struct place *resolve_any_code(struct machine *m, const struct context *ctx, u64 ip);
void resolve_any_data(struct machine *m, const struct context *ctx, u64 addr,
		      struct place *place);

/* The user address space of @ctx, if it has not changed since @ctx's time. */
static inline const struct space *current_space(const struct context *ctx)
{
	const struct space *space = ctx->thread ? &ctx->thread->process->space :
						  NULL;

	return space && ctx->time >= space->changed ? space : NULL;
}

/* By PID rather than version, which is known only several loads later. */
static inline struct cached_code *code_slot(struct machine *m, u64 ip, u64 pid)
{
	return &m->resolver->code[hash_small(ip + (pid << 12), CODE_CACHE_BITS)];
}

/*
 * @ip may be asked about in EXPECT_DISTANCE samples.  Samples stream through the
 * CPU's cache and push out all else, so fetch its slot now, and its hint half-way.
 */
static inline void resolve_expect(struct machine *m, u64 ip, u32 pid)
{
	struct resolver *r = m->resolver;
	u16 *expected = &r->expected[r->nr_expected++ % ARRAY_SIZE(r->expected)];
	uintptr_t hint = (uintptr_t)r->code[*expected].place.hint;

	__builtin_prefetch((void *)hint);
	__builtin_prefetch((void *)(hint + CACHE_LINE));
	*expected = code_slot(m, ip, pid) - r->code;
	__builtin_prefetch(&r->code[*expected]);
}

/* The result is valid until the next call. */
static inline struct place *resolve_code(struct machine *m, const struct context *ctx, u64 ip)
{
	const struct space *space = current_space(ctx);
	struct cached_code *entry;

	if (likely(space && !ctx->kernel)) {
		entry = code_slot(m, ip, ctx->pid);
		if (likely(entry->ip == ip && entry->version == space->version))
			return &entry->place;
	}
	return resolve_any_code(m, ctx, ip);
}

static inline bool region_has(const struct region *region,
			      const struct space *space, u64 addr)
{
	return region->version == space->version && addr >= region->start &&
	       addr < region->end;
}

static inline void place_in(struct place *place, const struct region *region,
			    u64 addr)
{
	const struct symbol *symbol = NULL;

	if (region->variables)
		symbol = symtab_find(region->variables, addr - region->bias);
	place->dso = region->mapped;
	place->symbol = symbol;
	place->vaddr = symbol ? addr - region->bias : region->mapped_at;
}

static inline u16 *nearby_slot(struct resolver *resolver, u64 addr)
{
	return &resolver->nearby[hash_small(addr >> NEARBY_SHIFT, NEARBY_BITS)];
}

static inline void resolve_data(struct machine *m, const struct context *ctx,
				u64 addr, struct place *place)
{
	const struct space *space = current_space(ctx);
	const struct region *region = &m->resolver->pages[*nearby_slot(m->resolver, addr)];

	if (likely(space && region_has(region, space, addr)))
		place_in(place, region, addr);
	else
		resolve_any_data(m, ctx, addr, place);
}

#endif /* PEBSDUMP_RESOLVE_H */
