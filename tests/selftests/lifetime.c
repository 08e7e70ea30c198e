// SPDX-License-Identifier: GPL-2.0
/* Setting up and tearing down, over and over, leaves nothing behind. */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>

#include "lib/event.h"
#include "lib/machine.h"
#include "lib/work.h"

#define FAIL_NTH	"/proc/thread-self/fail-nth"
#define KMEMLEAK	"/sys/kernel/debug/kmemleak"

static const u32 msrs[] = {
	0x186, 0x187, 0x188, 0x189, 0x38d, 0x38f, 0x3f1, 0x3f2, 0x3f6, 0x3f7, 0x600,
};

/* Registers that the CPU lacks, and all of them outside the lab, read as 0. */
static void read_msrs(u64 values[ARRAY_SIZE(msrs)])
{
	for (size_t i = 0; i < ARRAY_SIZE(msrs); i++)
		values[i] = pmulab_call(PMULAB_OP_PEEK_MSR, msrs[i], 0).value;
}

static void check_msrs(const u64 before[ARRAY_SIZE(msrs)])
{
	u64 after[ARRAY_SIZE(msrs)];

	/* Otherwise the kernel's driver programs them, and leaves them as it likes. */
	if (!is_exclusive())
		return;
	read_msrs(after);
	for (size_t i = 0; i < ARRAY_SIZE(msrs); i++) {
		doing("MSR %#x", msrs[i]);
		CHECK_EQ(after[i], before[i]);
	}
	doing("%s", "");
}

static long count_lines(const char *path, const char *text)
{
	FILE *file = fopen(path, "r");
	char line[512];
	long count = 0;

	CHECK(file);
	while (fgets(line, sizeof(line), file))
		count += !!strstr(line, text);
	fclose(file);
	return count;
}

/* KASAN holds freed memory back, so there the leak detector has the word. */
static void check_memory(long slab_before, long allowed_kb)
{
	if (access(KMEMLEAK, F_OK)) {
		for (int i = 0; i < 20 && slab_kb() - slab_before > allowed_kb; i++)
			;
		CHECK_LE(slab_kb() - slab_before, allowed_kb);
	}
}

static void check_counters_are_free(void)
{
	struct event native = event_on_pmu(native_pmu(), INSTRUCTIONS, 0, 0);

	/* In shared mode a worker frees it, a moment after the close. */
	for (int i = 0; count_lines("/proc/vmallocinfo", "[pebs]"); i++) {
		CHECK_LE(i, is_shared() ? 200 : -1);
		usleep(10000);
	}
	event_open(&native, 0, -1);
	event_close(&native);
}

static void sample_once(const char *terms)
{
	struct event event = event_of(terms, 128, S_IP | S_RAW);

	event.ring_size = 16384;
	event_start(&event);
	work_loads(400);
	event_disable(&event);
	CHECK(event_drain(&event) || strstr(terms, "latency"));
	event_close(&event);
}

TEST(open_sample_close_leaves_all_as_found)
{
	const char * const terms[] = {
		LOADS, DENSEST(""), has_load_latency() ? "precise_load_latency,ldlat=9" : BRANCHES,
	};
	u64 before[ARRAY_SIZE(msrs)];
	long slab = slab_kb();

	read_msrs(before);
	for (int i = 0; i < rounds(60, 5000); i++)
		sample_once(terms[i % ARRAY_SIZE(terms)]);
	check_msrs(before);
	check_memory(slab, 768);
	check_counters_are_free();
}

TEST(reloads_leave_all_as_found)
{
	u64 before[ARRAY_SIZE(msrs)];
	long slab;

	reload_pebs();
	slab = slab_kb();
	read_msrs(before);
	for (int i = 0; i < rounds(3, 200); i++) {
		reload_pebs();
		sample_once(LOADS);
	}
	check_msrs(before);
	check_memory(slab, 1536);
	check_counters_are_free();
}

static bool can_fail_allocations(void)
{
	return !access(FAIL_NTH, F_OK);
}

/* Return: whether the @nth allocation was reached, and so failed. */
static bool try_failing(int nth, int (*attempt)(void), int *err)
{
	int fd = open(FAIL_NTH, O_RDWR);
	char left[16] = "";

	CHECK(dprintf(fd, "%d", nth) > 0);
	*err = attempt();
	CHECK(pread(fd, left, sizeof(left) - 1, 0) > 0 && write(fd, "0", 1) == 1);
	close(fd);
	return !atoi(left);
}

static void allow_failures(void)
{
	try_write("/sys/kernel/debug/failslab/ignore-gfp-wait", "N");
	try_write("/sys/kernel/debug/failslab/verbose", "0");
	try_write("/sys/kernel/debug/fail_page_alloc/ignore-gfp-wait", "N");
	try_write("/sys/kernel/debug/fail_page_alloc/min-order", "0");
	try_write("/sys/kernel/debug/fail_page_alloc/verbose", "0");
}

static struct event doomed;

static int open_doomed(void)
{
	return event_try(&doomed, 0, -1, NULL);
}

TEST_IF(each_allocation_of_an_open_can_fail, can_fail_allocations)
{
	int nth = 0, refusals = 0, err;
	bool failed;

	allow_failures();
	doomed = event_of(LOADS, PERIOD, S_IP);
	doomed.ring_size = 0;
	do {
		doing("allocation %d", ++nth);
		failed = try_failing(nth, open_doomed, &err);
		CHECK(!err || (failed && err == ENOMEM));
		refusals += !!err;
		event_close(&doomed);
		check_counters_are_free();
	} while (failed);
	note("%d allocations, %d of them fatal", nth - 1, refusals);
	CHECK_GE(refusals, 3);
	sample_once(LOADS);
}

static void *short_life(void *unused)
{
	work_loads(300);
	return NULL;
}

/* State that is kept for a thread must go with it. */
TEST(short_lived_threads_leave_no_memory)
{
	struct event event = event_of(LOADS, 101, S_TID);
	int nr = rounds(200, 20000);
	long slab, records = 0;

	event.attr.inherit = 1;
	event_open(&event, 0, 0);
	event_enable(&event);
	slab = slab_kb();
	for (int i = 0; i < nr; i++) {
		pthread_t thread;

		CHECK(!pthread_create(&thread, NULL, short_life, NULL));
		pthread_join(thread, NULL);
		if (i % 100 == 99)
			records += event_drain(&event);
	}
	CHECK_GE(records, 2 * nr);
	/* A single kilobyte for each thread would be 20 MB. */
	check_memory(slab, 1024);
}

TEST(open_event_pins_the_module)
{
	struct event event = event_of(LOADS, PERIOD, S_IP);

	event_open(&event, 0, -1);
	CHECK_EQ(unload_module("pebs"), EWOULDBLOCK);
}

/* On 6.1 the task's context would point into the module when it woke. */
TEST(task_wakes_after_unload)
{
	struct event event = event_of(LOADS, PERIOD, S_IP);
	struct event keep = { .attr = { .type = PERF_TYPE_SOFTWARE, .size = sizeof(keep.attr) } };
	int wake[2];
	pid_t child;
	char byte;

	module_path("PEBS_KO");
	CHECK(!pipe(wake));
	child = fork();
	if (!child)
		_exit(read(wake[0], &byte, 1) != 1 || usleep(1000));
	/* The scheduler looks at contexts only while some event exists. */
	event_open(&keep, 0, -1);
	usleep(10000);
	event_open(&event, child, -1);
	event_enable(&event);
	event_close(&event);

	expect_foreign_records();
	CHECK_EQ(unload_module("pebs"), 0);
	CHECK_EQ(write(wake[1], "", 1), 1);
	reap(child);
	CHECK_EQ(load_pebs(), 0);
}

/* In a hardware PMU's context, the survivor would point into the module. */
TEST(software_sibling_outlives_the_module)
{
	for (int ours = 0; ours < 2; ours++) {
		struct event events[2] = { 0 };

		events[ours] = event_of(LOADS, PERIOD, S_IP);
		events[ours].attr.disabled = !ours;
		events[!ours].attr = (struct perf_event_attr){
			.type = PERF_TYPE_SOFTWARE, .size = sizeof(struct perf_event_attr),
			.read_format = PERF_FORMAT_LOST, .disabled = ours,
		};
		event_open(&events[0], 0, -1);
		CHECK_EQ(event_try(&events[1], 0, -1, &events[0]), 0);
		event_enable(&events[0]);
		work_loads(10 * PERIOD);
		event_count(&events[ours]);
		CHECK_NEAR(event_drain(&events[ours]), 10, 0);

		event_close(&events[ours]);
		reload_pebs();
		usleep(1000);
		CHECK_GE(event_count(&events[!ours]), 1);
		event_close(&events[!ours]);
	}
}

/*
 * A hardware event makes the core move the group that it joins, one member at a
 * time. If the task sleeps in between, a member is deleted from another CPU.
 */
TEST(group_is_moved_while_its_task_sleeps_and_wakes)
{
	long long end = now_on(CLOCK_MONOTONIC) + rounds(2, 20) * 1000 * MS;
	struct event leader = event_of(LOADS, 0, 0), sibling, theirs;
	pid_t child;

	need_cpus(2);
	child = fork();
	if (!child)
		for (pin_to(1); ; usleep(50))
			work_loads(3000);
	leader.attr.disabled = 0;
	sibling = leader;
	theirs = event_on_pmu(native_pmu(), LOADS, 0, 0);
	theirs.attr.disabled = 0;
	while (now_on(CLOCK_MONOTONIC) < end) {
		event_open(&leader, child, -1);
		CHECK_EQ(event_try(&sibling, child, -1, &leader), 0);
		usleep(300);
		CHECK_EQ(event_try(&theirs, child, -1, &leader), is_shared() ? 0 : EBUSY);
		event_close(&theirs);
		event_close(&sibling);
		event_close(&leader);
	}
	kill(child, SIGKILL);
	pin_to(1);
	sample_once(LOADS);
}

static bool can_multiplex(void)
{
	return !kernel_before(6, 2);
}

/* The core's timer is still set for the longer interval, and must not fire in freed memory. */
TEST_IF(multiplexing_timer_does_not_outlive_the_module, can_multiplex)
{
	struct event events[12];

	module_path("PEBS_KO");
	write_number(PMU_DIR "/perf_event_mux_interval_ms", 100000000);
	for (int i = 0; i < 12; i++) {
		events[i] = event_of(LOADS, 0, 0);
		event_start(&events[i]);
	}
	write_number(PMU_DIR "/perf_event_mux_interval_ms", 1);
	for (int i = 0; i < 12; i++)
		event_close(&events[i]);
	CHECK_GE(count_lines("/proc/timer_list", "perf_mux_hrtimer_handler"), 1);
	reload_pebs();
	CHECK_EQ(count_lines("/proc/timer_list", "perf_mux_hrtimer_handler"), 0);
}

static void *work_on_second_cpu(void *stop)
{
	pin_to(1);
	while (!__atomic_load_n((bool *)stop, __ATOMIC_RELAXED))
		work_loads(1000);
	return NULL;
}

#define TRACE_SWITCH	"/sys/kernel/tracing/events/pebs/enable"

/* The lab's debug kernel poisons freed memory, and its console is slow. */
TEST(storm_is_closed_in_either_order_and_unloaded)
{
	bool stop = false;
	pthread_t thread;

	need_cpus(2);
	module_path("PEBS_KO");
	CHECK(!pthread_create(&thread, NULL, work_on_second_cpu, &stop));
	for (int round = 0; round < rounds(2, 20); round++) {
		struct event events[4];

		write_number(BUDGET, 20);
		try_write(TRACE_SWITCH, "1");
		pmulab_set_fault(PMULAB_FAULT_GARBAGE, 10);
		pmulab_set_fault(PMULAB_FAULT_LATE_RECORD, 50);
		pmulab_set_fault(PMULAB_FAULT_LATE_NMI, 50);
		for (int i = 0; i < 4; i++) {
			events[i] = event_of(i % 2 ? LOADS ",batch=1" : BRANCHES, 100, S_IP);
			events[i].attr.exclude_kernel = 0;
			events[i].ring_size = 16384;
			event_open(&events[i], -1, i / 2);
			event_enable(&events[i]);
		}
		work_loads(20000);
		for (int i = 0; i < 4; i++) {
			try_write("/dev/kmsg", "<0>pebs selftest: closing an event in a storm\n");
			event_close(&events[round % 2 ? i : 3 - i]);
		}
		CHECK(cpu_book(0, "found") && cpu_book(1, "found"));
		try_write(TRACE_SWITCH, "0");
		reload_pebs();
	}
	__atomic_store_n(&stop, true, __ATOMIC_RELAXED);
	pthread_join(thread, NULL);
}

static bool has_kmemleak(void)
{
	return !access(KMEMLEAK, F_OK);
}

/* An object is reported once it is five seconds old and two scans have missed it. */
TEST_IF(leak_detector_finds_nothing, has_kmemleak)
{
	CHECK_EQ(try_write(KMEMLEAK, "scan"), 0);
	sleep(6);
	CHECK_EQ(try_write(KMEMLEAK, "scan"), 0);
	CHECK_EQ(count_lines(KMEMLEAK, "unreferenced object"), 0);
}
