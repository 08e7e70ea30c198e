// SPDX-License-Identifier: GPL-2.0
/*
 * Linux's own driver as the judge of the model: sample and count known loops
 * through perf_event_open(), and compare with what the loops did.
 *
 * usage: judge CORE PMU CPU
 */

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <asm/perf_regs.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <x86intrin.h>

#include "driver.h"
#include "loops.h"
#include "pmulab.h"

#define PERIOD		1009
#define SAMPLES		100
#define ROUNDS		(SAMPLES * (PERIOD + 1) + PERIOD / 2)
#define MAX_SAMPLES	(8 * SAMPLES)

#define LOADS		0x81d0
#define STORES		0x82d0
#define LATENCY_AUX	0x8203

static const struct core {
	const char *name;
	unsigned int instructions, cycles, branches, branch_misses;
	unsigned int load_latency;	/* 0: records have no memory fields */
	unsigned int offcore[2];
	bool needs_aux;
	bool retire_latency;
	bool umask2;
} cores[] = {
	{ "haswell",		0x01c0, 0x108001c2, 0x04c4, 0x04c5, 0x01cd, { 0x01b7, 0x01bb } },
	{ "skylake",		0x01c0, 0x108000c0, 0x04c4, 0x04c5, 0x01cd, { 0x01b7, 0x01bb } },
	{ "icelake",		0x00c0, 0x003c, 0x00c4, 0x00c5, 0x01cd, { 0x01b7, 0x01bb } },
	{ "golden-cove",	0x00c0, 0x003c, 0x00c4, 0x00c5, 0x01cd, { 0x012a, 0x012b },
				.needs_aux = true },
	{ "redwood-cove",	0x00c0, 0x003c, 0x00c4, 0x00c5, 0x01cd, { 0x012a, 0x012b },
				.retire_latency = true },
	{ "lion-cove",		0x00c0, 0x003c, 0x00c4, 0x00c5, 0x01cd, { 0x012a, 0x012b },
				.retire_latency = true, .umask2 = true },
	{ "atom",		0x00c0, 0x003c, 0x00c4, 0x00c5, 0x05d0, { 0x01b7, 0x02b7 } },
	{ "basic",		0x02c2, 0x003c, 0x00c4, 0x00c5 },
	{ "guest" },	/* without baseline, Linux samples memory events only */
	{}
}, *core;

/* In the order in which the kernel writes the fields. */
struct sample {
	struct perf_event_header header;
	unsigned long ip, address;
	union perf_sample_weight weight;
	union perf_mem_data_src source;
	unsigned long abi, rbx, rcx;
};

#define FEW_FIELDS	(PERF_SAMPLE_IP | PERF_SAMPLE_ADDR)
#define ALL_FIELDS	(FEW_FIELDS | PERF_SAMPLE_WEIGHT_STRUCT | PERF_SAMPLE_DATA_SRC | \
			 PERF_SAMPLE_REGS_INTR)

static struct sample samples[MAX_SAMPLES];
static int nr_samples;

static void check(bool passed, const char *name)
{
	printf("%s %s\n", passed ? "ok" : "not ok", name);
	if (!passed && nr_samples) {
		const struct sample *s = &samples[nr_samples / 2];

		printf("# %d samples, such as ip %lx address %lx weight %llx source %llx\n",
		       nr_samples, s->ip, s->address, s->weight.full, s->source.val);
	}
}

static int open_event(struct perf_event_attr attr, int leader)
{
	attr.exclude_kernel = !attr.exclude_user;
	return open_on_pmu(attr, leader);
}

static void read_samples(const struct perf_event_mmap_page *ring)
{
	const struct perf_event_header *header;

	nr_samples = 0;
	memset(samples, 0, sizeof(samples));
	for (size_t at = 0; at < ring->data_head && nr_samples < MAX_SAMPLES; at += header->size) {
		header = (const void *)ring + ring->data_offset + at;
		if (header->type == PERF_RECORD_SAMPLE)
			memcpy(&samples[nr_samples++], header, header->size);
	}
}

static void sample(unsigned int event, unsigned long fields, void (*loop)(unsigned long))
{
	bool latency = event == core->load_latency;
	int leader = latency && core->needs_aux ?
		     open_event((struct perf_event_attr){ .config = LATENCY_AUX }, -1) : -1;
	int fd = open_event((struct perf_event_attr){
		.config = event, .config1 = latency ? 3 : 0, .precise_ip = 2,
		.sample_period = PERIOD, .sample_type = fields,
		.sample_regs_intr = 1 << PERF_REG_X86_BX | 1 << PERF_REG_X86_CX,
	}, leader);
	struct perf_event_mmap_page *ring = map_ring(fd);

	run_counted(leader < 0 ? fd : leader, loop, ROUNDS);
	read_samples(ring);
	munmap(ring, 4096 + RING_BYTES);
	close(fd);
	close(leader);
}

/* Whether there are @expected samples, and all but the odd one at the edges pass. */
static bool samples_are(int expected, bool (*pass)(const struct sample *))
{
	int passed = 0;

	for (int i = 0; i < nr_samples; i++)
		passed += pass(&samples[i]);
	return nr_samples >= expected - 1 && nr_samples <= expected + 1 && passed >= nr_samples - 1;
}

static bool within(unsigned long address, const void *start, size_t bytes)
{
	return address - (unsigned long)start < bytes;
}

static bool at_the_load(const struct sample *s)
{
	return s->ip == (unsigned long)the_load && s->header.misc & PERF_RECORD_MISC_EXACT_IP;
}

static bool at_the_branch(const struct sample *s)
{
	return s->ip == (unsigned long)the_branch;
}

static bool in_the_loop(const struct sample *s)
{
	return within(s->ip, load_loop, the_branch + 1 - (const char *)load_loop);
}

static bool in_small(const struct sample *s)
{
	return within(s->address, small, sizeof(small));
}

static bool has_marks(const struct sample *s)
{
	return s->rbx == MARK_RBX && s->rcx == MARK_RCX;
}

static bool hit_l1(const struct sample *s)
{
	return in_small(s) && s->source.mem_lvl == (PERF_MEM_LVL_L1 | PERF_MEM_LVL_HIT) &&
	       s->source.mem_dtlb & PERF_MEM_TLB_HIT && s->weight.var1_dw == 5;
}

static bool missed_all(const struct sample *s)
{
	return within(s->address, large, sizeof(large)) &&
	       s->source.mem_lvl_num == PERF_MEM_LVLNUM_RAM &&
	       s->source.mem_dtlb & PERF_MEM_TLB_MISS && s->weight.var1_dw > 200;
}

static bool missed_but_not_tlb(const struct sample *s)
{
	return s->source.mem_lvl_num == PERF_MEM_LVLNUM_RAM &&
	       s->source.mem_dtlb & PERF_MEM_TLB_HIT && !s->source.mem_remote;
}

static bool from_other_node(const struct sample *s)
{
	return s->source.mem_lvl_num == PERF_MEM_LVLNUM_RAM && s->source.mem_remote &&
	       s->weight.var1_dw > 300;
}

static bool was_there(const struct sample *s)
{
	return s->source.mem_lvl_num == PERF_MEM_LVLNUM_L1;
}

static bool was_on_its_way(const struct sample *s)
{
	return s->source.mem_lvl_num == PERF_MEM_LVLNUM_LFB && s->weight.var1_dw > 100;
}

static bool has_retire_latency(const struct sample *s)
{
	return s->weight.var3_w > 200;
}

static void test_loads(void)
{
	unsigned long records = pmulab_total(PMULAB_ALL_CPUS, PMULAB_RECORDS);

	sample(LOADS, FEW_FIELDS, load_loop);
	check(samples_are(SAMPLES, at_the_load), "loads have their exact IP");
	check(pmulab_total(PMULAB_ALL_CPUS, PMULAB_RECORDS) - records == (size_t)nr_samples,
	      "each record written is a sample");
}

static void test_other_events(void)
{
	sample(core->branches, FEW_FIELDS, load_loop);
	check(samples_are(SAMPLES, at_the_branch), "branches have their exact IP");
	sample(core->instructions, FEW_FIELDS, load_loop);
	check(samples_are(5 * SAMPLES + 2, in_the_loop), "instructions are sampled");
	sample(core->cycles, FEW_FIELDS, load_loop);
	check(samples_are(5 * SAMPLES + 2, in_the_loop), "cycles are sampled");
	sample(core->branch_misses, FEW_FIELDS, coin_loop);
	check(nr_samples > SAMPLES * 45 / 100 && nr_samples < SAMPLES * 55 / 100,
	      "a coin is mispredicted half of the time");
}

/* Give @large new pages, all written, as unwritten ones would be the same page of zeroes. */
static void renew_large(int advice)
{
	if (mmap(large, sizeof(large), PROT_READ | PROT_WRITE,
		 MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == MAP_FAILED)
		err(1, "cannot map new pages");
	madvise(large, sizeof(large), advice);	/* a kernel may have no huge pages at all */
	for (size_t i = 0; i < LARGE_WORDS; i += 512)
		large[i] = 1;
}

/* The first pass may find lines that an earlier process left in L3. */
static void sample_large(void (*loop)(unsigned long))
{
	sample(core->load_latency, ALL_FIELDS, loop);
	sample(core->load_latency, ALL_FIELDS, loop);
}

static void prefetch_early(unsigned long rounds)
{
	prefetch_loop(rounds, 32);
}

static void prefetch_late(unsigned long rounds)
{
	prefetch_loop(rounds, 0);
}

static void test_prefetching(void)
{
	sample(core->load_latency, ALL_FIELDS, prefetch_early);
	check(samples_are(SAMPLES, was_there), "an early prefetch brings the line to L1");
	sample(core->load_latency, ALL_FIELDS, prefetch_late);
	check(samples_are(SAMPLES, was_on_its_way), "a late one leaves it in a fill buffer");
}

static void test_huge_pages(void)
{
	renew_large(MADV_HUGEPAGE);
	sample_large(miss_loop);
	check(samples_are(SAMPLES, missed_but_not_tlb), "huge pages fit the TLB");
}

static void test_memory_fields(void)
{
	unsigned long interrupts = pmulab_total(PMULAB_ALL_CPUS, PMULAB_INTERRUPTS);

	sample(LOADS, FEW_FIELDS, load_loop);
	check(samples_are(SAMPLES, in_small), "loads have their address");
	check(pmulab_total(PMULAB_ALL_CPUS, PMULAB_INTERRUPTS) - interrupts < SAMPLES / 10,
	      "records are batched");
	sample(STORES, FEW_FIELDS, store_loop);
	check(samples_are(SAMPLES, in_small), "stores have their address");
	sample(LOADS, ALL_FIELDS, load_loop);
	check(samples_are(SAMPLES, has_marks), "registers are in their places");

	sample(core->load_latency, ALL_FIELDS, load_loop);
	check(samples_are(SAMPLES, hit_l1), "a small array is served by L1");

	renew_large(MADV_NOHUGEPAGE);
	sample_large(miss_loop);
	check(samples_are(SAMPLES, missed_all), "a large array is served by RAM");
	if (core->retire_latency)
		check(samples_are(SAMPLES, has_retire_latency), "slow loads retire late");
	test_prefetching();
}

static long count(struct perf_event_attr attr, void (*loop)(unsigned long), unsigned long rounds)
{
	int fd = open_event(attr, -1);
	long value;

	run_counted(fd, loop, rounds);
	if (read(fd, &value, sizeof(value)) != sizeof(value))
		err(1, "cannot read event %#llx", attr.config);
	close(fd);
	return value;
}

/* The difference between two runs leaves out what surrounds the loop. */
static bool counts(unsigned long event, void (*loop)(unsigned long), long per_round)
{
	struct perf_event_attr attr = { .config = event };

	return count(attr, loop, 2 * ROUNDS) - count(attr, loop, ROUNDS) == per_round * ROUNDS;
}

static void test_offcore(void)
{
	const unsigned long any_read = 0x10001, any_write = 0x10002;
	bool reads = true, writes = true;

	for (int i = 0; i < 2; i++) {
		struct perf_event_attr attr = { .config = core->offcore[i], .config1 = any_read };

		reads &= labs(count(attr, miss_loop, ROUNDS) - ROUNDS) < ROUNDS / 100;
		attr.config1 = any_write;
		writes &= !count(attr, miss_loop, ROUNDS);
	}
	check(reads, "offcore events count the reads that miss L2");
	check(writes, "offcore events follow their registers");
}

/* Without the extension, the second would be all branches. */
static void test_umask2(void)
{
	const unsigned long conditional = 0x0100000011c4, taken_forward = 0x0100000000c4;

	check(counts(conditional, load_loop, 1) && counts(taken_forward, load_loop, 0),
	      "the umask extension chooses the event");
}

/* Counters 8 and 9 have other addresses before perfmon version 6 than from then on. */
static void test_ten_counters(void)
{
	int fds[10], whole = 0;

	for (int i = 0; i < 10; i++)
		fds[i] = open_event((struct perf_event_attr){ .config = 0x00c4 }, i ? fds[0] : -1);
	run_counted(fds[0], load_loop, ROUNDS);
	for (int i = 9; i >= 0; i--) {
		long value = 0;

		whole += read(fds[i], &value, sizeof(value)) > 0 && labs(value - ROUNDS) < 100;
		close(fds[i]);
	}
	check(whole == 10, "ten counters count at once");
}

static void test_rdpmc(void)
{
	int fd = open_event((struct perf_event_attr){ .config = 0x00c4 }, -1);
	struct perf_event_mmap_page *page = map_ring(fd);
	unsigned long before, branches;

	ioctl(fd, PERF_EVENT_IOC_ENABLE, 0);
	before = __rdpmc(page->index - 1);
	load_loop(ROUNDS);
	branches = __rdpmc(page->index - 1) - before;
	check(branches == ROUNDS + 2, "RDPMC sees the branches, a call and a return");
	munmap(page, 4096 + RING_BYTES);
	close(fd);
}

/* Try until no interrupt adds its own loads; the loop is far shorter than a tick. */
static bool kernel_event_skips_user_mode(void)
{
	int fd = open_event((struct perf_event_attr){ .config = LOADS, .exclude_user = true }, -1);
	struct perf_event_mmap_page *page = map_ring(fd);
	unsigned long before, after;
	int tries = 100;
	bool counts_kernel;

	ioctl(fd, PERF_EVENT_IOC_ENABLE, 0);
	before = __rdpmc(page->index - 1);
	getppid();
	counts_kernel = __rdpmc(page->index - 1) != before;
	do {
		before = __rdpmc(page->index - 1);
		load_loop(100);
		after = __rdpmc(page->index - 1);
	} while (after != before && --tries);
	munmap(page, 4096 + RING_BYTES);
	close(fd);
	return counts_kernel && after == before;
}

static void test_counting(void)
{
	check(counts(0x00c0, load_loop, 5), "instructions are counted exactly");
	check(counts(0x003c, load_loop, 5), "cycles are counted exactly");
	check(counts(LOADS, load_loop, 1), "loads are counted exactly");
	check(counts(LOADS, vector_loop, 1), "a vector is one load");
	check(counts(STORES, store_loop, 1), "stores are counted exactly");
	check(kernel_event_skips_user_mode(), "a kernel event skips user mode");
	test_rdpmc();
}

/* CPU 0 is on one node, and CPU 1 on the other. */
static void test_nodes(void)
{
	for (int owner = 0; owner < 2; owner++) {
		move_to(owner);
		test_huge_pages();
		move_to(!owner);
		sample_large(miss_loop);
		check(samples_are(SAMPLES, from_other_node), "the other node's memory is remote");
	}
}

int main(int argc, char **argv)
{
	for (core = cores; argc == 4 && core->name && strcmp(core->name, argv[1]); core++)
		;
	if (argc != 4 || !core->name)
		errx(2, "usage: judge CORE PMU CPU");

	enter(argv[2], atoi(argv[3]));
	test_counting();
	test_loads();
	if (core->branches)
		test_other_events();
	if (core->load_latency)
		test_memory_fields();
	if (core->offcore[0])
		test_offcore();
	if (core->umask2) {
		test_umask2();
		test_ten_counters();
	}
	if (!access("/sys/devices/system/node/node1", F_OK))
		test_nodes();
	return 0;
}
