// SPDX-License-Identifier: GPL-2.0
/* More events than counters, from both drivers. */
#include <sys/resource.h>

#include "lib/event.h"
#include "lib/machine.h"
#include "lib/work.h"

#define CROWD		12
#define LOOP_LOADS	20000

static void open_timed(struct event *event, bool cpu_wide)
{
	event_start_timed(event, cpu_wide ? -1 : 0, cpu_wide ? 0 : -1);
}

static void open_crowd(struct event *events, bool ours, bool cpu_wide)
{
	for (int i = 0; i < CROWD; i++) {
		events[i] = event_on_pmu(ours ? "pebs" : native_pmu(), LOADS, 0, 0);
		open_timed(&events[i], cpu_wide);
	}
}

static void close_crowd(struct event *events)
{
	for (int i = 0; i < CROWD; i++)
		event_close(&events[i]);
}

/* Return: the loads made, in some turns of the multiplexing and a few task switches. */
static long work_for(long long ns)
{
	long long end = now_on(CLOCK_MONOTONIC) + ns;
	long loads = 0;

	for (; now_on(CLOCK_MONOTONIC) < end; loads += LOOP_LOADS) {
		work_loads(LOOP_LOADS);
		if (loads / LOOP_LOADS % 50 == 0)
			usleep(1);
	}
	return loads;
}

static void check_newcomer(bool crowd_is_wide, bool ours_is_wide)
{
	struct event crowd[CROWD], ours = event_of(LOADS, 10007, S_IP);
	struct event twin = event_on_pmu(native_pmu(), LOADS, 0, 0);
	struct times ours_before, twin_before, end;
	long long share, twin_share;
	long loads;

	doing("their CPU-wide: %d, ours: %d", crowd_is_wide, ours_is_wide);
	open_crowd(crowd, false, crowd_is_wide);
	open_timed(&twin, ours_is_wide);
	open_timed(&ours, ours_is_wide);
	ours_before = event_times(&ours);
	twin_before = event_times(&twin);
	/* For long enough that a stall of the machine is a small part. */
	loads = work_for(1500 * MS);
	share = event_share(&ours, ours_before);
	twin_share = event_share(&twin, twin_before);
	event_disable(&ours);
	end = event_times(&ours);

	note("ours ran for %lld thousandths of the time, and its twin on cpu/ for %lld",
	     share, twin_share);
	/* The core lets CPU-wide events keep all the counters from a task's. */
	CHECK_GE(share, twin_share / 2 + (ours_is_wide || !crowd_is_wide));
	/* Its running time is when it counted, and when it counted it sampled. */
	CHECK_NEAR(end.count - ours_before.count, loads * share / 1000, 250);
	CHECK_NEAR(event_drain(&ours), end.count / 10007, 10);
	for (int i = 0; i < CROWD; i++)
		CHECK_GE(event_times(&crowd[i]).running, 1);
	event_close(&ours);
	event_close(&twin);
	close_crowd(crowd);
}

TEST_IF(newcomer_gets_its_share, is_shared)
{
	check_newcomer(true, true);
	check_newcomer(true, false);
	check_newcomer(false, false);
}

static void check_two_crowds(bool ours_first)
{
	struct event ours[CROWD], theirs[CROWD];
	struct times before[2][CROWD];
	long long sums[2] = { 0 };

	doing("%s first", ours_first ? "ours" : "theirs");
	open_crowd(ours_first ? ours : theirs, ours_first, true);
	open_crowd(ours_first ? theirs : ours, !ours_first, true);
	for (int i = 0; i < CROWD; i++) {
		before[0][i] = event_times(&ours[i]);
		before[1][i] = event_times(&theirs[i]);
	}
	work_for(1000 * MS);
	for (int i = 0; i < CROWD; i++) {
		CHECK_GE(event_share(&ours[i], before[0][i]), 1);
		CHECK_GE(event_share(&theirs[i], before[1][i]), 1);
		sums[0] += event_share(&ours[i], before[0][i]);
		sums[1] += event_share(&theirs[i], before[1][i]);
	}
	note("thousandths of a counter: ours %lld, theirs %lld", sums[0], sums[1]);
	CHECK_RANGE(sums[0], sums[1] / 2, sums[1] * 2);
	close_crowd(ours);
	close_crowd(theirs);
}

TEST_IF(two_crowds_halve_the_counters, is_shared)
{
	check_two_crowds(false);
	check_two_crowds(true);
}

TEST_IF(group_gets_in_as_a_whole, is_shared)
{
	struct event crowd[CROWD], group[3];

	open_crowd(crowd, false, true);
	for (int i = 0; i < 3; i++) {
		group[i] = event_of(LOADS, 10007 + 1000 * i, S_IP);
		group[i].attr.disabled = !i;
		CHECK_EQ(event_try(&group[i], -1, 0, i ? &group[0] : NULL), 0);
		/* The rotation goes on, and puts others between their leases. */
		event_enable(&group[0]);
		work_for(20 * MS);
	}
	event_disable(&group[0]);
	CHECK(!ioctl(group[0].fd, PERF_EVENT_IOC_RESET, PERF_IOC_FLAG_GROUP));
	event_enable(&group[0]);
	for (int i = 0; event_count(&group[2]) < 1000000; i++) {
		CHECK_LE(i, 400);
		work_for(50 * MS);
	}
	event_disable(&group[0]);
	CHECK_NEAR(event_count(&group[0]), event_count(&group[2]), 1);
}

static struct event theirs(const char *terms)
{
	return event_on_pmu(native_pmu(), terms, 0, 0);
}

/* An ordinary user has a group of ours in a task, which is @busy or mostly asleep. */
static void start_user(bool busy)
{
	struct event group[4];
	int ready[2];
	char byte;

	write_number(PARANOID, 2);
	CHECK(!pipe(ready));
	if (fork()) {
		close(ready[1]);
		CHECK_EQ(read(ready[0], &byte, 1), 1);
		return;
	}
	become_nobody();
	for (int i = 0; i < 4; i++) {
		group[i] = event_of(LOADS, 0, 0);
		group[i].attr.disabled = 0;
		CHECK_EQ(event_try(&group[i], 0, -1, i ? &group[0] : NULL), 0);
	}
	CHECK_EQ(write(ready[1], "", 1), 1);
	for (;;) {
		work_loads(LOOP_LOADS);
		if (!busy)
			usleep(100000);
	}
}

TEST_IF(sleeping_task_holds_no_counter, is_shared)
{
	struct event events[3];
	struct times before[3];

	start_user(false);
	for (int i = 0; i < 3; i++) {
		events[i] = theirs(STORES);
		open_timed(&events[i], true);
		before[i] = event_times(&events[i]);
	}
	work_for(500 * MS);
	for (int i = 0; i < 3; i++)
		CHECK_EQ(event_share(&events[i], before[i]), 1000);
}

TEST_IF(pinned_event_takes_a_counter_from_ours, is_shared)
{
	struct event pinned = theirs(LOADS), crowd[CROWD];
	struct times before;

	need_cpus(2);
	start_user(true);
	open_crowd(crowd, true, true);
	pinned.attr.pinned = 1;
	/* The user's task now has CPU 0 to itself. */
	pin_to(1);
	open_timed(&pinned, true);
	before = event_times(&pinned);
	usleep(300000);
	CHECK_EQ(event_share(&pinned, before), 1000);
	CHECK_GE(event_times(&pinned).count, 1000);
}

/* If a pinned event fails at a cgroup switch, Linux 6.12 never starts that CPU's counters again. */
TEST_IF(pinned_event_of_a_cgroup_runs, is_shared)
{
	int cgroup = make_cgroup();

	for (int crowd_is_ours = 0; crowd_is_ours < 2; crowd_is_ours++) {
		struct event pinned = crowd_is_ours ? theirs(LOADS) : event_of(LOADS, 0, 0);
		struct event crowd[CROWD], after = theirs(LOADS);
		pid_t child;

		doing("in a crowd of %s", crowd_is_ours ? "ours" : "theirs");
		open_crowd(crowd, crowd_is_ours, true);
		pinned.attr.pinned = 1;
		pinned.cgroup = true;
		event_start_timed(&pinned, cgroup, 0);
		child = fork();
		if (!child) {
			join_cgroup();
			work_for(400 * MS);
			_exit(0);
		}
		reap(child);
		CHECK_GE(event_times(&pinned).count, 1000);
		event_close(&pinned);
		close_crowd(crowd);

		event_start(&after);
		work_loads(LOOP_LOADS);
		CHECK_NEAR(event_count(&after), LOOP_LOADS, 10);
		event_close(&after);
	}
}

static void check_never_together(struct event first, struct event second)
{
	struct times before[2];
	long long shares[2];

	open_timed(&first, true);
	open_timed(&second, true);
	before[0] = event_times(&first);
	before[1] = event_times(&second);
	work_for(500 * MS);
	shares[0] = event_share(&first, before[0]);
	shares[1] = event_share(&second, before[1]);
	CHECK_RANGE(shares[0], 250, 750);
	CHECK_RANGE(shares[1], 250, 750);
	CHECK_LE(shares[0] + shares[1], 1050);
	event_close(&first);
	event_close(&second);
}

TEST_IF(exclusive_event_of_either_driver_is_alone, is_shared)
{
	stop_watchdog();
	for (int which = 0; which < 2; which++) {
		struct event events[] = { theirs(LOADS), event_of(LOADS, 0, 0) };

		doing("%s is exclusive", which ? "ours" : "theirs");
		events[which].attr.exclusive = 1;
		check_never_together(events[0], events[1]);
	}
}

static bool shares_latency(void)
{
	return is_shared() && has_load_latency();
}

/* They need different values in one register. */
TEST_IF(latency_events_of_both_drivers_take_turns, shares_latency)
{
	expect_foreign_records();
	check_never_together(event_on_pmu(native_pmu(), "event=0xcd,umask=0x01,ldlat=30", PERIOD,
					  S_IP),
			     event_of("precise_load_latency,ldlat=3", 100003, S_IP));
}

/* On some CPUs a second counter has to run, or the records do not say who served the load. */
TEST_IF(latency_event_in_a_crowd_has_its_levels, shares_latency)
{
	struct event ours = event_of("precise_load_latency", 10007, S_IP | PERF_SAMPLE_DATA_SRC);
	struct event crowd[CROWD];
	long hits = 0;

	open_crowd(crowd, false, true);
	open_timed(&ours, true);
	for (int i = 0; hits < 100; i++) {
		CHECK_LE(i, 1000);
		work_for(50 * MS);
		for_each_sample(&ours, sample) {
			if (!work_at(work_loads_ip, sample.ip))
				continue;
			CHECK(sample.source.mem_lvl & PERF_MEM_LVL_HIT);
			hits++;
		}
	}
}

/* Its lease is mostly off its counter, and must not be started then. */
TEST_IF(period_changes_in_a_crowd, is_shared)
{
	struct event crowd[CROWD], ours = event_of(LOADS, 5003, PERF_SAMPLE_PERIOD);
	u64 period, seen = 0;

	open_crowd(crowd, false, true);
	open_timed(&ours, true);
	for (period = 5004; period < 5004 + 8; period++) {
		u64 old = period - 1;

		CHECK(!ioctl(ours.fd, PERF_EVENT_IOC_PERIOD, &period));
		for (int i = 0; seen != period; i++) {
			CHECK_LE(i, 1000);
			work_for(5 * MS);
			for_each_sample(&ours, sample) {
				CHECK_RANGE(sample.period, seen == period ? period : old, period);
				seen = sample.period;
			}
		}
	}
}

static void fill_with_pinned(struct event *crowd)
{
	for (int i = 0; i < CROWD; i++) {
		crowd[i] = theirs(LOADS);
		crowd[i].attr.pinned = 1;
		open_timed(&crowd[i], true);
	}
}

TEST_IF(event_without_a_counter_has_no_running_time, is_shared)
{
	struct event crowd[CROWD];

	fill_with_pinned(crowd);
	for (int cpu_wide = 0; cpu_wide < 2; cpu_wide++) {
		struct event ours = event_of(LOADS, 0, 0);
		struct times times;

		open_timed(&ours, cpu_wide);
		for (int i = 0; i < 5; i++) {
			work_for(20 * MS);
			CHECK_EQ(event_times(&ours).running, 0);
			switch_out();
		}
		event_disable(&ours);
		times = event_times(&ours);
		CHECK_EQ(times.count + times.running, 0);
		CHECK_GE(times.enabled, 20 * MS);
	}
}

TEST_IF(pinned_event_without_a_counter_fails_until_enabled_again, is_shared)
{
	for (int cpu_wide = 0; cpu_wide < 2; cpu_wide++) {
		struct event crowd[CROWD], ours = event_of(LOADS, 0, 0);

		doing("CPU-wide: %d", cpu_wide);
		fill_with_pinned(crowd);
		ours.attr.pinned = 1;
		open_timed(&ours, cpu_wide);
		CHECK(event_has_failed(&ours));

		close_crowd(crowd);
		CHECK(event_has_failed(&ours));
		event_enable(&ours);
		work_loads(LOOP_LOADS);
		CHECK_NEAR(event_times(&ours).count, LOOP_LOADS, 10);
		event_close(&ours);
	}
}

/* Some kernels write out of bounds if they have to take half of such a group off again. */
TEST_IF(childs_mixed_group_that_does_not_fit_does_no_harm, is_shared)
{
	struct event crowd[CROWD], leader = event_of(LOADS, 0, 0), members[2];
	long long counted;
	struct times times;

	leader.attr.inherit = 1;
	leader.attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	event_open(&leader, 0, -1);
	for (int i = 0; i < 2; i++) {
		members[i] = event_on_pmu(native_pmu(), LOADS, 0, 0);
		members[i].attr.inherit = 1;
		members[i].attr.disabled = 0;
		CHECK_EQ(event_try(&members[i], 0, -1, &leader), 0);
	}
	event_enable(&leader);
	work_loads(LOOP_LOADS);
	fill_with_pinned(crowd);
	for (int i = 0; i < CROWD; i++) {
		pid_t child;

		event_close(&crowd[i]);
		child = fork();
		if (!child) {
			work_loads(LOOP_LOADS);
			_exit(0);
		}
		reap(child);
	}
	event_disable(&leader);
	times = event_times(&leader);
	CHECK_RANGE(times.running, 1, times.enabled - 1);
	counted = event_count(&members[0]);
	CHECK_GE(counted, LOOP_LOADS);
	CHECK_NEAR(event_count(&members[1]), counted, 10);
}

/* Its lease is still enabled, and fails unseen. */
TEST_IF(pinned_event_does_not_fail_for_a_crowd_that_it_missed, is_shared)
{
	struct event crowd[CROWD], ours = event_of(LOADS, 0, 0);
	int ready[2];
	pid_t child;
	char byte;

	CHECK(!pipe(ready));
	ours.attr.pinned = 1;
	open_timed(&ours, false);
	child = fork();
	if (!child) {
		/* The parent sleeps meanwhile, and wakes while the crowd is there. */
		usleep(50000);
		event_disable(&ours);
		fill_with_pinned(crowd);
		CHECK_EQ(write(ready[1], "", 1), 1);
		usleep(50000);
		_exit(0);
	}
	CHECK_EQ(read(ready[0], &byte, 1), 1);
	reap(child);

	CHECK(!ioctl(ours.fd, PERF_EVENT_IOC_RESET, 0));
	event_enable(&ours);
	work_loads(LOOP_LOADS);
	CHECK(!event_has_failed(&ours));
	CHECK_NEAR(event_times(&ours).count, LOOP_LOADS, 10);
}

TEST_IF(event_whose_starving_group_dissolves_runs_again, is_shared)
{
	struct event crowd[CROWD], leader = event_of(LOADS, 0, 0), sibling = leader;

	/* One counter is left for the two. */
	fill_with_pinned(crowd);
	event_close(&crowd[0]);
	event_open(&leader, -1, 0);
	sibling.attr.disabled = 0;
	CHECK_EQ(event_try(&sibling, -1, 0, &leader), 0);
	event_enable(&leader);
	/* That is the middle of the group's first rest. */
	work_for(550 * MS);
	event_close(&sibling);
	for (int i = 0; !event_count(&leader); i++) {
		CHECK_LE(i, 100);
		work_for(50 * MS);
	}
}

/*
 * The ioctl holds the mutex that our thread needs for the lease. Each time that the
 * task is switched in, its own event is found waiting, which must not wake the thread.
 */
TEST_IF(task_that_our_thread_waits_for_is_left_to_run, is_shared)
{
	struct event crowd[CROWD], waiting = event_of(LOADS, 0, 0), asleep = waiting;
	struct rusage before, after;

	fill_with_pinned(crowd);
	event_start(&waiting);
	asleep.attr.exclusive = 1;
	event_open(&asleep, -1, 0);
	getrusage(RUSAGE_THREAD, &before);
	event_enable(&asleep);
	getrusage(RUSAGE_THREAD, &after);
	CHECK_LE(after.ru_nivcsw - before.ru_nivcsw, 100);
}
