// SPDX-License-Identifier: GPL-2.0
/*
 * Lines are tagged by physical address, so processes that share one are seen to.
 * Sets are chosen by virtual address, so the result does not depend on which
 * pages the guest's kernel happened to hand out.
 *
 * A line takes time to arrive, so each CPU has a clock here, which the PMU does
 * not see.  It ticks once for each instruction.  A core runs on past a miss, so
 * the clock jumps only where it could not: when all fill buffers are busy, when
 * an address comes from a load that has not finished, and at a locked access.
 */

#include <glib.h>

#include "cache.h"
#include "prefetcher.h"

#define NR_FILL_BUFFERS		10
#define NR_POINTERS		8
#define STLB_MISS_LATENCY	26

/* An access at most this far past a pointer is taken to go through it. */
#define POINTER_REACH		512

/* In instructions: more than a CPU runs before the next does, while all of them count. */
#define TURN			8192

static const unsigned int level_latency[NR_LEVELS] = {
	[LEVEL_L1] = 5, [LEVEL_L2] = 14, [LEVEL_L3] = 44, [LEVEL_HITM] = 75, [LEVEL_RAM] = 220,
	[LEVEL_REMOTE_HITM] = 300, [LEVEL_REMOTE_RAM] = 350,
};

struct way {
	u64 tag;		/* one more than the line's or page's number; 0 if empty */
	u64 arrival : 56;
	u64 source : 8;		/* the level that it is coming from */
};

struct cache {
	struct way (*sets)[CACHE_WAYS];	/* most recently used first */
	unsigned int nr_sets;
};

/*
 * A recently written line.  CPUs take turns where real ones would run together
 * and pull such a line to and fro.  So the writer's stores during its last turn
 * are replayed in the turn of the next CPU to use the line: each takes it away once.
 */
struct written {
	u64 tag;

	const struct caches *writer;	/* NULL once another CPU has asked for the line */
	u64 writer_since;		/* by its count of instructions */
	u64 last_store;
	unsigned int stores;

	const struct caches *reader;
	u64 reader_since;
	unsigned int to_replay;
	enum level replay_level;
};

struct uncore {
	struct cache_sizes sizes;
	struct cache l3[MAX_CACHE_NODES];
	struct written written[4096];
};

struct caches {
	struct uncore *uncore;
	unsigned int node;
	struct cache l1, l2, stlb;
	struct prefetcher prefetcher;

	u64 now;
	u64 instructions;
	u64 fill_buffers[NR_FILL_BUFFERS];	/* when each is free again */

	/* What the last few slow loads read, and when they finish. */
	struct {
		u64 value, arrival;
	} pointers[NR_POINTERS];
	unsigned int next_pointer;
};

/* A line, as the caches look it up. */
struct line {
	u64 index;
	u64 tag;
	unsigned int node;
};

static struct cache new_cache(unsigned int entries)
{
	unsigned int nr_sets = MAX(entries / CACHE_WAYS, 1);

	return (struct cache){ g_malloc0_n(nr_sets, CACHE_WAYS * sizeof(struct way)), nr_sets };
}

static struct cache new_data_cache(unsigned int kib)
{
	return new_cache(kib * (1024 / CACHE_LINE));
}

struct uncore *uncore_new(const struct cache_sizes *sizes)
{
	struct uncore *uncore = g_new0(struct uncore, 1);

	uncore->sizes = *sizes;
	for (int node = 0; node < MAX_CACHE_NODES; node++)
		uncore->l3[node] = new_data_cache(sizes->l3_kib);
	return uncore;
}

struct caches *caches_new(struct uncore *uncore, unsigned int node)
{
	struct caches *caches = g_new0(struct caches, 1);

	caches->uncore = uncore;
	caches->node = node;
	caches->l1 = new_data_cache(uncore->sizes.l1_kib);
	caches->l2 = new_data_cache(uncore->sizes.l2_kib);
	caches->stlb = new_cache(uncore->sizes.tlb_entries);
	return caches;
}

/* Return the way that holds @tag, and in @hit whether it did before. */
static struct way *touch(struct cache *cache, u64 index, u64 tag, bool *hit)
{
	struct way *set = cache->sets[index % cache->nr_sets];
	struct way found = { .tag = tag };
	int way = 0;

	while (way < CACHE_WAYS - 1 && set[way].tag != tag)
		way++;
	*hit = set[way].tag == tag;
	if (*hit)
		found = set[way];
	for (; way; way--)
		set[way] = set[way - 1];
	set[0] = found;
	return set;
}

/* The line of @address, which is in the same small page as @access. */
static struct line line_near(const struct access *access, u64 address)
{
	u64 physical = access->physical + (address - access->address);

	return (struct line){ address / CACHE_LINE, physical / CACHE_LINE + 1, access->node };
}

static void wait_until(struct caches *caches, u64 time)
{
	caches->now = MAX(caches->now, time);
}

/* The one that is free soonest. */
static u64 *next_fill_buffer(struct caches *caches)
{
	u64 *soonest = caches->fill_buffers;

	for (int i = 1; i < NR_FILL_BUFFERS; i++)
		if (caches->fill_buffers[i] < *soonest)
			soonest = &caches->fill_buffers[i];
	return soonest;
}

static void send(struct caches *caches, struct way *way, enum level source)
{
	way->source = source;
	way->arrival = caches->now + level_latency[source];
}

static struct way *fetch_to_l2(struct caches *caches, struct line line)
{
	bool hit;
	struct way *way = touch(&caches->l2, line.index, line.tag, &hit);

	if (hit)
		return way;

	touch(&caches->uncore->l3[caches->node], line.index, line.tag, &hit);
	send(caches, way,
	     hit ? LEVEL_L3 : line.node == caches->node ? LEVEL_RAM : LEVEL_REMOTE_RAM);
	return way;
}

/* Fill @way of L1 with the line of @address. The streamer sees that miss. */
static void fetch_to_l1(struct caches *caches, struct way *way, const struct access *access,
			u64 address)
{
	u64 *buffer = next_fill_buffer(caches);
	const struct way *in_l2;
	struct guess guess;

	wait_until(caches, *buffer);
	in_l2 = fetch_to_l2(caches, line_near(access, address));
	send(caches, way, LEVEL_L2);
	if (in_l2->arrival > way->arrival)
		*way = *in_l2;
	*buffer = way->arrival;

	guess = prefetcher_see_miss(&caches->prefetcher, address);
	for (; guess.count--; guess.first += guess.step)
		fetch_to_l2(caches, line_near(access, guess.first));
}

/* The hardware's own prefetch is dropped if it would have to wait. */
static void follow_stride(struct caches *caches, const struct access *load)
{
	struct guess guess = prefetcher_see_load(&caches->prefetcher, load->ip, load->address);
	struct line line = line_near(load, guess.first);
	struct way *way;
	bool hit;

	if (!guess.count || *next_fill_buffer(caches) > caches->now)
		return;
	way = touch(&caches->l1, line.index, line.tag, &hit);
	if (!hit)
		fetch_to_l1(caches, way, load, guess.first);
}

static bool in_turn(const struct caches *caches, u64 since)
{
	return caches->instructions - since < TURN;
}

/* Return the level from which another CPU's copy comes, or LEVEL_L1 if it has none. */
static enum level snoop(struct caches *caches, struct written *line, bool may_replay)
{
	const struct caches *writer = line->writer;

	if (writer && writer != caches) {
		line->writer = NULL;
		line->reader = caches;
		line->reader_since = caches->instructions;
		line->to_replay = in_turn(writer, line->writer_since) ? line->stores - 1 : 0;
		line->replay_level = writer->node == caches->node ? LEVEL_HITM : LEVEL_REMOTE_HITM;
		return line->replay_level;
	}
	if (!may_replay || !line->to_replay || line->reader != caches ||
	    !in_turn(caches, line->reader_since))
		return LEVEL_L1;
	line->to_replay--;
	return line->replay_level;
}

/* Stores count as one if the line could not have left and come back between them. */
static void note_store(struct caches *caches, struct written *line, u64 tag, bool locked)
{
	if (line->tag != tag)
		*line = (struct written){ .tag = tag };

	if (line->writer != caches || !in_turn(caches, line->writer_since)) {
		line->writer = caches;
		line->writer_since = caches->instructions;
		line->stores = 0;
	} else if (!locked && caches->now - line->last_store < level_latency[LEVEL_HITM]) {
		return;
	}
	line->last_store = caches->now;
	line->stores++;
}

/* Set the level and the latency of an access that brings its line into L1. */
static void access_l1(struct caches *caches, struct access *access, bool store)
{
	struct line line = line_near(access, access->address);
	struct uncore *uncore = caches->uncore;
	struct written *written = &uncore->written[line.tag % G_N_ELEMENTS(uncore->written)];
	bool hit;
	struct way *way = touch(&caches->l1, line.index, line.tag, &hit);
	bool on_its_way = way->arrival > caches->now + level_latency[LEVEL_L1];
	enum level snooped = LEVEL_L1;

	/* No CPU can take a line that has yet to come, or in the middle of a locked access. */
	if (written->tag == line.tag)
		snooped = snoop(caches, written, !on_its_way && !(store && access->locked));
	if (!hit)
		fetch_to_l1(caches, way, access, access->address);
	if (snooped != LEVEL_L1)
		send(caches, way, snooped);

	if (!hit || snooped != LEVEL_L1)
		access->level = way->source;
	else
		access->level = on_its_way ? LEVEL_LFB : LEVEL_L1;
	access->latency = access->level == LEVEL_L1 ? level_latency[LEVEL_L1] :
						      way->arrival - caches->now;
	if (store)
		note_store(caches, written, line.tag, access->locked);
}

/* A page of any size takes one entry. */
static bool misses_stlb(struct caches *caches, const struct access *access)
{
	u64 page = access->address >> access->page_shift;
	bool hit;

	touch(&caches->stlb, page, (page ^ access->space << 24) << 6 | access->page_shift, &hit);
	return !hit;
}

/* Registers are not followed, so it is the address that gives a pointer chase away. */
static void wait_for_pointer(struct caches *caches, u64 address)
{
	for (int i = 0; i < NR_POINTERS; i++)
		if (address - caches->pointers[i].value < POINTER_REACH)
			wait_until(caches, caches->pointers[i].arrival);
}

static void note_pointer(struct caches *caches, const struct access *load)
{
	unsigned int i = caches->next_pointer++ % NR_POINTERS;

	caches->pointers[i].value = load->value;
	caches->pointers[i].arrival = caches->now + load->latency;
}

void caches_access(struct caches *caches, struct access *access, enum access_kind kind,
		   u64 instructions)
{
	caches->instructions += instructions;
	caches->now += instructions;
	access->stlb_miss = misses_stlb(caches, access);
	if (kind == ACCESS_PREFETCH_L2) {
		fetch_to_l2(caches, line_near(access, access->address));
		return;
	}

	if (kind == ACCESS_LOAD)
		wait_for_pointer(caches, access->address);
	access_l1(caches, access, kind == ACCESS_STORE);
	if (access->stlb_miss)
		access->latency += STLB_MISS_LATENCY;
	if (kind != ACCESS_LOAD)
		return;

	if (access->level != LEVEL_L1 && access->value >= SMALL_PAGE)
		note_pointer(caches, access);
	follow_stride(caches, access);
	if (access->locked)
		caches->now += access->latency;
}
