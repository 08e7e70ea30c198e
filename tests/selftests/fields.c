// SPDX-License-Identifier: GPL-2.0
/* The fields of a sample, against what the work is known to do. */
#include <fcntl.h>
#include <sys/mman.h>
#include <asm/perf_regs.h>

#include "lib/event.h"
#include "lib/machine.h"
#include "lib/work.h"

#define NR	100
#define REG(name)	(1ULL << PERF_REG_X86_##name)

/* In the order in which a sample has them. */
#define REGS	(REG(CX) | REG(DI) | REG(BP) | REG(SP) | REG(IP) | REG(CS) | REG(R8))
enum { CX, DI, BP, SP, IP, CS, R8, XMM0 };

/* The loop's functions are tiny. */
#define FUNCTION_SIZE	32

static bool returns_into(void (*function)(long), u64 address)
{
	return address - (unsigned long)function < FUNCTION_SIZE;
}

static void run(struct event *event, void (*work)(long nr), long nr)
{
	event_start(event);
	work(nr);
	event_disable(event);
}

static void check_regs(const struct sample *sample, const u64 *regs)
{
	CHECK(regs);
	CHECK_EQ(regs[DI], (unsigned long)work_array);
	CHECK_EQ(regs[DI] + 8 * regs[CX], sample->addr);
	CHECK_EQ(regs[IP], sample->ip);
	CHECK_EQ(regs[CS] & 3, 3);
	CHECK_EQ(regs[R8], WORK_MARK);
}

TEST_IF(registers_are_the_records, has_addresses)
{
	struct event event = event_of(LOADS, PERIOD, S_IP | S_ADDR | PERF_SAMPLE_REGS_INTR |
				      PERF_SAMPLE_REGS_USER);
	bool xmm = has_xmm();
	long hits = 0;

	event.attr.sample_regs_user = REGS;
	event.attr.sample_regs_intr = REGS | (xmm ? 3ULL << PERF_REG_X86_XMM0 : 0);
	run(&event, work_loads, NR * PERIOD);
	for_each_sample(&event, sample) {
		if (!work_at(work_loads_ip, sample.ip))
			continue;
		check_regs(&sample, sample.intr_regs);
		check_regs(&sample, sample.user_regs);
		CHECK(!xmm || sample.intr_regs[XMM0] == WORK_MARK);
		hits++;
	}
	CHECK_NEAR(hits, NR, 10);
}

TEST(user_call_chains_follow_frame_pointers)
{
	struct event event = event_of(LOADS, PERIOD, S_IP | PERF_SAMPLE_CALLCHAIN);
	long hits = 0;

	run(&event, work_outer, NR * PERIOD);
	for_each_sample(&event, sample)
		hits += sample.nr_frames >= 4 && sample.frames[0] == PERF_CONTEXT_USER &&
			work_at(work_loads_ip, sample.frames[1]) &&
			returns_into(work_inner, sample.frames[2]) &&
			returns_into(work_outer, sample.frames[3]);
	CHECK_NEAR(hits, NR, 30);
}

TEST(user_stack_is_copied_for_dwarf)
{
	struct event event = event_of(LOADS, PERIOD, S_IP | PERF_SAMPLE_REGS_USER |
				      PERF_SAMPLE_STACK_USER);
	long hits = 0;

	event.attr.sample_regs_user = REGS;
	event.attr.sample_stack_user = 256;
	run(&event, work_outer, NR * PERIOD);
	for_each_sample(&event, sample) {
		u64 frame = sample.user_regs[BP] - sample.user_regs[SP];

		hits += work_at(work_loads_ip, sample.ip) && frame + 16 <= sample.stack_size &&
			returns_into(work_inner, *(const u64 *)(sample.stack + frame + 8));
	}
	CHECK_NEAR(hits, NR, 30);
}

/* The period outlasts the way out of an NMI, even with lockdep and KASAN. */
static struct event kernel_chains(void)
{
	struct event event = event_of(LOADS, 2003, S_IP | PERF_SAMPLE_CALLCHAIN);

	event.attr.exclude_kernel = 0;
	event.attr.exclude_user = 1;
	return event;
}

TEST(kernel_call_chains_reach_user_mode)
{
	struct event event = kernel_chains();
	long samples = 0, whole = 0;

	run(&event, work_syscalls, 10000);
	for_each_sample(&event, sample) {
		u64 user = 2;

		CHECK_EQ(sample.misc, PERF_RECORD_MISC_KERNEL | PERF_RECORD_MISC_EXACT_IP);
		CHECK_EQ(sample.frames[0], PERF_CONTEXT_KERNEL);
		CHECK_EQ(sample.frames[1], sample.ip);
		for (; user < sample.nr_frames && sample.frames[user] != PERF_CONTEXT_USER; user++)
			CHECK(is_kernel_address(sample.frames[user]));
		whole += user > 2 && user + 1 < sample.nr_frames &&
			 !is_kernel_address(sample.frames[user + 1]);
		samples++;
	}
	/* The others are in the entry code, which has no caller. */
	CHECK_GE(samples, 50);
	CHECK_GE(whole, samples / 4);
}

TEST(call_chains_honour_their_limits)
{
	struct event shallow = kernel_chains(), no_kernel = kernel_chains();
	long samples = 0;

	shallow.attr.sample_max_stack = 2;
	shallow.attr.exclude_callchain_user = 1;
	run(&shallow, work_syscalls, 3000);
	for_each_sample(&shallow, sample) {
		CHECK_RANGE(sample.nr_frames, 2, 3);
		CHECK(is_kernel_address(sample.frames[sample.nr_frames - 1]));
		samples++;
	}
	no_kernel.attr.exclude_callchain_kernel = 1;
	run(&no_kernel, work_syscalls, 3000);
	for_each_sample(&no_kernel, sample) {
		CHECK(!sample.nr_frames || sample.frames[0] == PERF_CONTEXT_USER);
		samples++;
	}
	CHECK_GE(samples, 20);
}

static u64 physical_address(u64 address)
{
	int fd = open("/proc/self/pagemap", O_RDONLY);
	u64 entry;

	if (fd < 0)
		skip("needs /proc/self/pagemap");
	CHECK_EQ(pread(fd, &entry, sizeof(entry), address / 4096 * 8), sizeof(entry));
	close(fd);
	return (entry << 9 >> 9) * 4096 + address % 4096;
}

TEST_IF(physical_addresses_and_page_sizes, has_addresses)
{
	struct event event = event_of(LOADS, PERIOD, S_IP | S_ADDR | PERF_SAMPLE_PHYS_ADDR |
				      PERF_SAMPLE_DATA_PAGE_SIZE | PERF_SAMPLE_CODE_PAGE_SIZE |
				      PERF_SAMPLE_TRANSACTION);
	long hits = 0;

	memset(work_array, 1, sizeof(work_array));
	run(&event, work_loads, NR * PERIOD);
	for_each_sample(&event, sample) {
		if (!work_at(work_loads_ip, sample.ip))
			continue;
		CHECK_EQ(sample.phys_addr, physical_address(sample.addr));
		CHECK_EQ(sample.data_page_size, 4096);
		CHECK_EQ(sample.code_page_size, 4096);
		CHECK_EQ(sample.transaction, 0);
		hits++;
	}
	CHECK_NEAR(hits, NR, 10);
}

TEST_IF(each_bulk_record_has_its_physical_address, has_addresses)
{
	struct event event = event_of(LOADS ",bulk=1,compact=1", 101,
				      S_ADDR | S_RAW | PERF_SAMPLE_PHYS_ADDR);
	long hits = 0, samples = 0;

	memset(work_array, 1, sizeof(work_array));
	run(&event, work_loads, 3000 * 102);
	for_each_sample(&event, sample) {
		for (u32 i = 0; i < sample.raw->nr_records; i++) {
			struct record record = sample_record(&sample, i);

			if (work_at(work_loads_ip, record.ip) && ++hits % 7 == 0)
				CHECK_EQ(record.phys, physical_address(record.addr));
		}
		CHECK_EQ(sample_record(&sample, sample.raw->nr_records - 1).phys, sample.phys_addr);
		samples++;
	}
	CHECK_NEAR(hits, 3000, 10);
	CHECK_LE(samples, 300);
}

static void check_bulk_of_pages(struct event *event, const char *start, size_t size, long nr)
{
	long hits = 0;

	for_each_sample(event, sample) {
		for (u32 i = 0; i < sample.raw->nr_records; i++) {
			struct record record = sample_record(&sample, i);

			CHECK(record.status >> sample.raw->counter & 1);
			if (record.addr - (u64)start < size && ++hits % 7 == 0)
				CHECK_EQ(record.phys, physical_address(record.addr));
		}
	}
	CHECK_RANGE(hits, nr * 98 / 100 - event_lost(event), nr * 102 / 100);
}

/* The records of the two events alternate. Where the kernel can, half the pages are huge. */
TEST_IF(interleaved_bulk_records_have_their_physical_addresses, has_addresses)
{
	const size_t huge = 2 << 20, size = 4 * huge, turns = 100000;
	struct event events[] = {
		event_of(LOADS ",bulk=1", 210, S_ADDR | S_RAW | PERF_SAMPLE_PHYS_ADDR),
		event_of(STORES ",bulk=1,compact=1", 222, S_ADDR | S_RAW | PERF_SAMPLE_PHYS_ADDR),
	};
	char *pages = aligned_alloc(huge, size);

	madvise(pages, size / 2, MADV_HUGEPAGE);
	madvise(pages + size / 2, size / 2, MADV_NOHUGEPAGE);
	memset(pages, 1, size);
	event_start(&events[0]);
	event_start(&events[1]);
	for (size_t i = 0; i < turns; i++)
		asm volatile("movb (%0), %%al; movb %%al, (%0)"
			     : : "r" (pages + i * 4099 % size) : "rax", "memory");
	CHECK(!prctl(PR_TASK_PERF_EVENTS_DISABLE));
	check_bulk_of_pages(&events[0], pages, size, turns / 211);
	check_bulk_of_pages(&events[1], pages, size, turns / 223);
}

/* On Sapphire Rapids a source beyond L2 shows that the auxiliary event ran. */
static void check_latency(u64 weight_field, int cpu)
{
	struct event event = event_of("precise_load_latency,ldlat=30", 101,
				      S_IP | PERF_SAMPLE_DATA_SRC | weight_field);
	long from_ram = 0;

	doing("weight field %#llx, CPU %d", weight_field, cpu);
	pin_to(cpu);
	event_start(&event);
	for (int i = 0; i < 2000 && from_ram < 10; i++) {
		work_misses(20000);
		event_count(&event);
		for_each_sample(&event, sample) {
			CHECK_EQ(sample.source.mem_op, PERF_MEM_OP_LOAD);
			CHECK_RANGE(weight_field == PERF_SAMPLE_WEIGHT ? sample.weight.full :
				    sample.weight.var1_dw, 1, 65535);
			from_ram += sample.source.mem_lvl_num == PERF_MEM_LVLNUM_RAM;
		}
	}
	CHECK_GE(from_ram, 10);
	event_close(&event);
}

TEST_IF(slow_loads_have_a_source_and_a_weight, has_load_latency)
{
	work_misses(1);
	check_latency(PERF_SAMPLE_WEIGHT, 0);
	check_latency(PERF_SAMPLE_WEIGHT_STRUCT, nr_cpus() - 1);
}

TEST_IF(stores_are_stores, has_load_latency)
{
	struct event event = event_of(STORES, PERIOD, S_IP | S_ADDR | PERF_SAMPLE_DATA_SRC);
	long hits = 0;

	run(&event, work_stores, NR * PERIOD);
	for_each_sample(&event, sample) {
		CHECK_EQ(sample.source.mem_op, PERF_MEM_OP_STORE);
		hits += work_at(work_stores_ip, sample.ip) &&
			work_in(work_other_array, sample.addr);
	}
	CHECK_NEAR(hits, NR, 10);
}
