// SPDX-License-Identifier: GPL-2.0
/* The model's caches, on the host: known patterns of access, and where they are served. */

#include <stdio.h>

#include "cache.h"

#define KIB		1024L
#define MIB		(1024 * KIB)
#define BASE		(1024 * MIB)
#define FAR		(4096 + 64)	/* a step that no prefetcher follows */
#define IDLE		1000		/* instructions in which any line arrives */

static const struct cache_sizes usual = { 32, 256, 4096, 1024 };

/* The first two are on node 0. */
static struct caches *cpus[3];

/* What each access has but its address. */
static struct access common;

static struct tally {
	long level[NR_LEVELS];
	long stlb_misses;
} tally;

static void check(bool passed, const char *name)
{
	printf("%s %s\n", passed ? "ok" : "not ok", name);
	for (int level = 0; !passed && level < NR_LEVELS; level++)
		printf("# level %d served %ld\n", level, tally.level[level]);
}

static void power_on(struct cache_sizes sizes)
{
	struct uncore *uncore = uncore_new(&sizes);

	for (int cpu = 0; cpu < 3; cpu++)
		cpus[cpu] = caches_new(uncore, cpu / 2);
	common = (struct access){ .ip = 0x401000, .page_shift = 12 };
	tally = (struct tally){};
}

static struct access issue(int cpu, enum access_kind kind, long offset, long instructions)
{
	struct access access = common;

	access.address = BASE + offset;
	access.physical = BASE + offset;
	caches_access(cpus[cpu], &access, kind, instructions);
	if (kind == ACCESS_LOAD) {
		tally.level[access.level]++;
		tally.stlb_misses += access.stlb_miss;
	}
	return access;
}

static struct access load(long offset, long instructions)
{
	return issue(0, ACCESS_LOAD, offset, instructions);
}

/* Tally @count loads that are @step bytes and @instructions apart. */
static void sweep(long count, long step, long instructions)
{
	tally = (struct tally){};
	for (long i = 0; i < count; i++)
		load(i * step, instructions);
}

static bool second_pass_is(struct cache_sizes sizes, long bytes, enum level level)
{
	power_on(sizes);
	sweep(bytes / 64, FAR, IDLE);
	sweep(bytes / 64, FAR, IDLE);
	return tally.level[level] == bytes / 64;
}

static void test_sizes(void)
{
	const struct cache_sizes larger = { 48, 1536, 8192, 2048 };

	check(second_pass_is(usual, 32 * KIB, LEVEL_L1) &&
	      second_pass_is(usual, 48 * KIB, LEVEL_L2) &&
	      second_pass_is(usual, MIB, LEVEL_L3) && second_pass_is(usual, 8 * MIB, LEVEL_RAM),
	      "data is served by the first level that it fits");
	check(second_pass_is(larger, 48 * KIB, LEVEL_L1) && second_pass_is(larger, MIB, LEVEL_L2) &&
	      second_pass_is(larger, 8 * MIB, LEVEL_L3), "larger caches hold more");

	power_on(usual);
	sweep(9, 4096, IDLE);
	sweep(9, 4096, IDLE);
	check(tally.level[LEVEL_L2] == 9, "nine lines that are 4 KiB apart do not fit L1");
}

static long stlb_misses(unsigned int entries, unsigned int page_shift)
{
	power_on((struct cache_sizes){ 32, 256, 4096, entries });
	common.page_shift = page_shift;
	sweep(2048, 4096, IDLE);
	sweep(2048, 4096, IDLE);
	return tally.stlb_misses;
}

static void test_tlb(void)
{
	check(stlb_misses(1024, 12) == 2048, "small pages overflow the TLB");
	check(!stlb_misses(2048, 12), "they fit a larger one");
	check(!stlb_misses(1024, 21), "a huge page takes one entry");
	common.space = 0x1000;
	check(load(0, IDLE).stlb_miss, "another address space has entries of its own");
}

static void test_fill_buffers(void)
{
	struct access second;

	power_on(usual);
	check(load(0, 1).latency == 220 + 26, "a cold load waits for RAM and the page walk");
	second = load(8, 20);
	check(second.level == LEVEL_LFB && second.latency == 200,
	      "the next load of its line waits for the rest of that time");
	check(load(24, 200).level == LEVEL_L1, "then the line is in L1");

	power_on(usual);
	sweep(10, FAR, 1);
	check(load(0, 1).level == LEVEL_LFB, "ten misses overlap");
	load(10 * FAR, 1);
	check(load(0, 1).level == LEVEL_L1, "the eleventh waits for the first");

	power_on(usual);
	common.value = BASE + MIB;
	load(0, 1);
	load(MIB + 16, 1);
	check(load(8, 1).level == LEVEL_L1, "a load through a pointer waits for the pointer");
}

static void test_prefetchers(void)
{
	power_on(usual);
	sweep(64, 64, IDLE);
	check(tally.level[LEVEL_L1] == 61, "a slow stream is in L1 from its fourth line on");
	check(load(4096, IDLE).level == LEVEL_RAM, "prefetching stops at the end of a page");

	power_on(usual);
	sweep(8, 512, IDLE);
	check(tally.level[LEVEL_L1] == 5, "a load's stride is followed");

	power_on(usual);
	sweep(64, FAR, IDLE);
	check(tally.level[LEVEL_RAM] == 64, "one of more than 2 KiB is not");

	for (int direction = -1; direction <= 1; direction += 2) {
		power_on(usual);
		for (int i = 0; i < 64; i++, common.ip++)
			load((direction < 0 ? 63 - i : i) * 64, IDLE);
		check(tally.level[LEVEL_L2] == 61, direction < 0 ?
		      "misses that descend are followed into L2, whatever loads make them" :
		      "so are those that ascend");
	}

	power_on(usual);
	sweep(64 * 64, 64, 4);
	check(tally.level[LEVEL_LFB] > tally.level[LEVEL_L1],
	      "a loop that uses little of each line outruns the prefetchers");
}

static enum level after_prefetch(enum access_kind kind, long instructions)
{
	power_on(usual);
	issue(0, kind, 0, 1);
	return load(0, instructions).level;
}

static void test_prefetch_instructions(void)
{
	check(after_prefetch(ACCESS_PREFETCH, IDLE) == LEVEL_L1 && !tally.stlb_misses,
	      "a prefetch fills L1 and the TLB");
	check(after_prefetch(ACCESS_PREFETCH, 10) == LEVEL_LFB, "a late one is still on its way");
	check(after_prefetch(ACCESS_PREFETCH_L2, IDLE) == LEVEL_L2, "one to L2 stops there");
	check(after_prefetch(ACCESS_PREFETCH_L2, 10) == LEVEL_RAM, "a late one hides little");
}

/* A turn of 100 atomic additions. Return how many found the line in another cache. */
static long add_atomically(int cpu, long offset)
{
	tally = (struct tally){};
	common.locked = true;
	for (int i = 0; i < 100; i++) {
		issue(cpu, ACCESS_LOAD, offset, 4);
		issue(cpu, ACCESS_STORE, offset, 0);
	}
	return tally.level[LEVEL_HITM];
}

static void test_sharing(void)
{
	power_on(usual);
	add_atomically(0, 0);
	check(add_atomically(1, 8) == 100 && add_atomically(0, 0) == 100,
	      "two writers lose their line at each store of the other");
	check(!add_atomically(1, 64) && !add_atomically(0, 0), "in lines of their own they do not");

	power_on(usual);
	for (int i = 0; i < 8; i++)
		issue(1, ACCESS_STORE, 8 * i, 1);
	sweep(8, 8, 100);
	check(tally.level[LEVEL_HITM] == 1, "a line that is handed over moves once");

	power_on(usual);
	add_atomically(1, 0);
	issue(1, ACCESS_LOAD, MIB, 100 * IDLE);
	sweep(8, 8, 100);
	check(tally.level[LEVEL_HITM] == 1, "so does one that was written long ago");
}

static void test_nodes(void)
{
	power_on(usual);
	check(load(0, IDLE).level == LEVEL_RAM, "a node's own memory is local");
	check(issue(1, ACCESS_LOAD, 0, IDLE).level == LEVEL_L3, "its CPUs share an L3");
	check(issue(2, ACCESS_LOAD, 0, IDLE).level == LEVEL_REMOTE_RAM, "the other node's do not");
	issue(2, ACCESS_STORE, 0, IDLE);
	check(load(0, IDLE).level == LEVEL_REMOTE_HITM, "a line written there is a remote HITM");
}

int main(void)
{
	test_sizes();
	test_tlb();
	test_fill_buffers();
	test_prefetchers();
	test_prefetch_instructions();
	test_sharing();
	test_nodes();
	return 0;
}
