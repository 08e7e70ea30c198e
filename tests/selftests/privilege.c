// SPDX-License-Identifier: GPL-2.0
/* What an unprivileged user can open, and what reaches them. */
#include <sys/resource.h>
#include <asm/perf_regs.h>

#include "lib/event.h"
#include "lib/machine.h"
#include "lib/work.h"

#define LOCKDOWN	"/sys/kernel/security/lockdown"

/* All but the segments that perf does not offer, and the flags. */
#define ALL_REGS	(0xff0dffULL)
#define NR_REGS		19

static struct event small(struct event event)
{
	event.ring_size = 65536;
	return event;
}

static bool can_open(struct event event, pid_t pid, int cpu)
{
	int err = event_try(&event, pid, cpu, NULL);

	CHECK(!err || err == EACCES || err == EPERM);
	if (!err)
		event_close(&event);
	return !err;
}

static void check_level(int level, struct event rejects)
{
	struct event user = small(event_of(LOADS, PERIOD, S_IP)), kernel = user;
	struct event software = user;

	doing("perf_event_paranoid %d", level);
	kernel.attr.exclude_kernel = 0;
	software.attr = (struct perf_event_attr){
		.type = PERF_TYPE_SOFTWARE, .size = sizeof(software.attr), .exclude_kernel = 1,
	};
	become_nobody();

	/* Level 3 forbids everything, but only in Debian's kernels. */
	CHECK_EQ(can_open(user, 0, -1), can_open(software, 0, -1));
	CHECK(level > 2 || can_open(user, 0, -1));
	CHECK_EQ(can_open(kernel, 0, -1), level <= 1);
	CHECK_EQ(can_open(user, -1, 0), level <= 0);
	CHECK(!can_open(user, getppid(), -1));
	CHECK(!can_open(small(event_of(LOADS, PERIOD, S_RAW)), 0, -1));
	CHECK(!can_open(small(rejects), 0, -1));
	CHECK(!read_line(PMU_DIR "/books/found"));
	CHECK_EQ(cpu_book(0, "found"), NO_NUMBER);
	CHECK_EQ(try_write_number(BUDGET, 0), EACCES);
}

TEST(paranoid_levels_keep_their_meaning)
{
	struct event rejects = tracepoint_of("pebs/pebs_reject", S_IP);

	for (int level = -1; level <= 3; level++) {
		pid_t child;

		write_number(PARANOID, level);
		child = fork();
		if (!child) {
			check_level(level, rejects);
			exit(0);
		}
		reap(child);
	}
}

TEST(raw_records_name_the_capability)
{
	struct event event = event_of(LOADS, PERIOD, S_RAW);

	write_number(PARANOID, 2);
	log_mark();
	become_nobody();
	CHECK_EQ(event_try(&event, 0, -1, NULL), EACCES);
	CHECK_EQ(log_count("CAP_PERFMON"), 1);
}

/* A failed inheritance would fail the fork. */
TEST(privileged_events_are_inherited_after_privilege_is_dropped)
{
	struct event raw = event_of(LOADS, PERIOD, S_RAW);
	struct event rejects = tracepoint_of("pebs/pebs_reject", S_IP);
	pid_t child;

	raw.attr.inherit = 1;
	rejects.attr.inherit = 1;
	event_open(&raw, 0, 0);
	event_open(&rejects, 0, 0);
	event_enable(&raw);
	become_nobody();
	child = fork();
	CHECK(child >= 0);
	if (!child) {
		work_loads(20 * PERIOD);
		_exit(0);
	}
	reap(child);
	CHECK_GE(event_drain(&raw), 18);
}

static bool in_kernel_half(u64 value)
{
	/* Small negative numbers are return values and offsets. */
	return value >= 0xffff800000000000 && value < -(1ULL << 22);
}

static void check_nothing_of_the_kernel(const struct sample *sample, bool garbage)
{
	CHECK_EQ(sample->misc & PERF_RECORD_MISC_CPUMODE_MASK, PERF_RECORD_MISC_USER);
	CHECK(!is_kernel_address(sample->ip) && !is_kernel_address(sample->addr));
	for (u64 i = 1; i < sample->nr_frames && !garbage; i++)
		CHECK(!in_kernel_half(sample->frames[i]));
	for (int i = 0; i < NR_REGS && !garbage; i++) {
		CHECK(!sample->user_regs || !in_kernel_half(sample->user_regs[i]));
		CHECK(!sample->intr_regs || !in_kernel_half(sample->intr_regs[i]));
	}
	for (u32 i = 0; sample->raw && i < sample->raw->nr_records; i++) {
		struct record record = sample_record(sample, i);

		CHECK(!is_kernel_address(record.ip) && !is_kernel_address(record.addr));
	}
}

static void sample_across_the_boundary(const char *terms, u64 fields, bool garbage)
{
	struct event event = event_of(terms, 131, fields | S_IP | PERF_SAMPLE_REGS_USER |
				      (has_addresses() ? S_ADDR | PERF_SAMPLE_REGS_INTR : 0));
	long samples = 0;

	doing("%s", terms);
	event.attr.sample_regs_user = ALL_REGS;
	event.attr.sample_regs_intr = ALL_REGS;
	event.ring_size = 262144;
	/* Only 6.1 lets anyone ask for the kernel's part of a call chain. */
	event.attr.exclude_callchain_kernel = !kernel_before(6, 2);
	event_start(&event);
	for (int i = 0; i < 10; i++) {
		work_syscalls(500);
		event_disable(&event);
		for_each_sample(&event, sample) {
			check_nothing_of_the_kernel(&sample, garbage);
			samples++;
		}
		event_enable(&event);
	}
	CHECK_GE(samples, 3);
	event_close(&event);
}

/* Late NMIs land in the kernel, with its registers in their frames. */
TEST(no_field_shows_the_kernel)
{
	write_number(PARANOID, 2);
	pmulab_set_fault(PMULAB_FAULT_LATE_NMI, 100);
	become_nobody();
	sample_across_the_boundary(DENSEST(""), PERF_SAMPLE_CALLCHAIN, false);
	sample_across_the_boundary(BRANCHES, 0, false);
}

/* Garbage has kernel addresses in half of its fields. */
TEST(kernel_addresses_in_records_are_filtered)
{
	need_lab();
	pmulab_set_fault(PMULAB_FAULT_GARBAGE, 50);
	books_mark();
	sample_across_the_boundary(DENSEST(""), 0, true);
	sample_across_the_boundary(LOADS, S_RAW, true);
	if (has_addresses())
		sample_across_the_boundary(LOADS ",bulk=1,compact=1", S_RAW, true);
	CHECK_GE(book("filtered_kernel"), 10);
}

static bool locked_down(void)
{
	const char *mode = read_line(LOCKDOWN);

	return mode && strstr(mode, "[confidentiality]");
}

static bool lockdown_allowed(void)
{
	return getenv("PEBS_LOCKDOWN") || locked_down();
}

/* Only a reboot undoes this, so it needs PEBS_LOCKDOWN=1, and goes last. */
TEST_IF(lockdown_keeps_records_but_not_samples_back, lockdown_allowed)
{
	struct event raw = event_of(LOADS, PERIOD, S_RAW), plain = event_of(LOADS, PERIOD, S_IP);

	if (!locked_down()) {
		struct event rejects = tracepoint_of("pebs/pebs_reject", S_RAW);

		CHECK_EQ(try_write(LOCKDOWN, "confidentiality"), 0);
		CHECK_EQ(event_try(&rejects, 0, -1, NULL), EPERM);
	}
	log_mark();
	CHECK_EQ(event_try(&raw, 0, -1, NULL), EPERM);
	CHECK_EQ(log_count("under kernel lockdown"), 1);

	event_start(&plain);
	work_loads(20 * PERIOD);
	event_disable(&plain);
	CHECK_NEAR(event_drain(&plain), 20, 0);
}

static long memory_of(struct event event, int nr)
{
	long before = slab_kb();

	for (int i = 0; i < nr; i++)
		event_open(&event, 0, -1);
	return slab_kb() - before;
}

/* A lease for each kind of core, and no limit but that on files. */
TEST_IF(event_takes_little_more_memory_than_the_kernels, is_shared)
{
	struct event first = event_of(LOADS, 0, 0);
	struct event theirs = event_on_pmu(native_pmu(), LOADS, 0, 0);
	int kinds = strcmp(native_pmu(), "cpu") ? 3 : 1;
	struct rlimit files = { 4096, 4096 };
	long our_memory, their_memory;

	CHECK(!setrlimit(RLIMIT_NOFILE, &files));
	write_number(PARANOID, 2);
	event_open(&first, 0, -1);
	become_nobody();
	/* The first ones fill the gaps that earlier tests have left in the slabs. */
	memory_of(theirs, 600);
	their_memory = memory_of(theirs, 1500);
	our_memory = memory_of(first, 1500);
	note("%ld kB for ours, %ld for theirs", our_memory, their_memory);
	CHECK_LE(our_memory, (2 + kinds) * their_memory);
}

/* The core checks the right to trace a task only after our event_init(). */
TEST_IF(refused_open_does_not_disturb_the_task, is_shared)
{
	struct event victim = event_on_pmu(native_pmu(), LOADS, 0, 0);
	struct event greedy = event_of(LOADS, 0, 0);
	pid_t parent = getpid(), child;
	struct times times;

	need_cpus(2);
	write_number(PARANOID, 2);
	stop_watchdog();
	event_start_timed(&victim, 0, -1);
	greedy.attr.disabled = 0;
	greedy.attr.pinned = 1;
	greedy.attr.exclusive = 1;
	child = fork();
	if (!child) {
		pin_to(1);
		become_nobody();
		for (int i = 0; i < 30; i++)
			CHECK(!can_open(greedy, parent, -1));
		_exit(0);
	}
	while (!has_exited(child))
		work_loads(1000);
	reap(child);
	times = event_times(&victim);
	CHECK_EQ(times.running, times.enabled);
}

#define SETUID_COPY	"/tmp/pebs-selftest-setuid"

/* The core ends a task's events there, and our leases must go with them. */
TEST(setuid_program_is_not_sampled)
{
	struct event event = small(event_of(LOADS, PERIOD, S_IP));
	pid_t child;

	setenv("WORKLOAD", workload_path(), 1);
	CHECK_EQ(system("install -m 4755 \"$WORKLOAD\" " SETUID_COPY), 0);
	write_number(PARANOID, 2);
	books_mark();
	child = fork();
	if (!child) {
		become_nobody();
		event_start(&event);
		execl(SETUID_COPY, "workload", "loads", "1000000", NULL);
		_exit(1);
	}
	reap(child);
	unlink(SETUID_COPY);
	CHECK_LE(book("found"), 2);
}
