// SPDX-License-Identifier: GPL-2.0
/* Counts, periods and frequencies, and the ioctls that steer an event. */
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <sys/wait.h>

#include "lib/event.h"
#include "lib/machine.h"
#include "lib/work.h"

#define NR	300000

TEST(counting_events_count)
{
	static const struct {
		const char	*terms;
		long		events;
	} cases[] = {
		{ LOADS, NR }, { BRANCHES, NR }, { INSTRUCTIONS, NR * WORK_TURN },
		{ "event=0,umask=1", NR * WORK_TURN },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct event event = event_of(cases[i].terms, 0, 0);

		doing("%s", cases[i].terms);
		event.attr.precise_ip = i % 4;
		event_start(&event);
		work_loads(NR);
		event_disable(&event);
		CHECK_NEAR(event_count(&event), cases[i].events, 1);
		event_close(&event);
	}
}

static void check_true_count(const char *terms, u64 period, int precise)
{
	struct event event = event_of(terms, period, 0);
	long long before = model(PMULAB_EVENTS);

	doing("%s, period %llu, precise level %d", terms, period, precise);
	event.attr.precise_ip = precise;
	event.ring_size = 0;
	event_start(&event);
	for (int i = 0; i < 10; i++) {
		work_loads(5000);
		usleep(1);
	}
	event_disable(&event);
	CHECK_NEAR(event_count(&event), model(PMULAB_EVENTS) - before, 1);
	event_close(&event);
}

/* A period of N + 1 taken for N would be off by nearly 1% here. */
TEST(counts_are_true_under_auto_reload)
{
	need_lab();
	stop_watchdog();
	for (int cpu = 0; cpu < nr_cpus() && cpu < 2; cpu++) {
		pin_to(cpu);
		for (int precise = 2; precise <= 3; precise++) {
			check_true_count(LOADS, 128, precise);
			check_true_count(LOADS ",batch=1", 128, precise);
			check_true_count(BRANCHES, 128, precise);
			if (!has_fixed_events())
				continue;
			check_true_count(INSTRUCTIONS, 128, precise);
			check_true_count(CYCLES, has_sizes() ? 128 : 1024, precise);
		}
	}
}

TEST(samples_carry_the_counts_of_their_group)
{
	struct event leader = event_of(LOADS, PERIOD, S_IP | PERF_SAMPLE_READ);
	struct event branches = event_of(BRANCHES, 0, 0);
	u64 loads = 0, jumps = 0;
	long steps = 0;

	leader.attr.read_format |= PERF_FORMAT_GROUP;
	event_open(&leader, 0, -1);
	CHECK_EQ(event_try(&branches, 0, -1, &leader), 0);
	event_enable(&leader);
	work_loads(NR);
	event_disable(&leader);

	for_each_sample(&leader, sample) {
		CHECK_EQ(sample.nr_values, 2);
		CHECK_GE(sample.values[0], loads + 1);
		loads = sample.values[0];
		jumps = sample.values[2];
		steps++;
	}
	CHECK_NEAR(steps, NR / PERIOD, 10);
	CHECK_RANGE(loads, NR - 2 * PERIOD, NR + PERIOD);
	CHECK_NEAR(jumps, loads, 1);
}

TEST(period_survives_task_switches)
{
	struct event event = event_of(LOADS, 10007, S_IP);

	event_start(&event);
	for (int i = 0; i < 100; i++) {
		work_loads(3000);
		usleep(1);
	}
	event_disable(&event);
	CHECK_NEAR(event_drain(&event), 30, 0);
}

TEST(period_can_be_changed)
{
	struct event event = event_of(LOADS, PERIOD, PERF_SAMPLE_PERIOD);
	u64 longer = 5003, too_short = 1;
	long before = 0, after = 0;

	event_start(&event);
	work_loads(100 * PERIOD);
	CHECK(ioctl(event.fd, PERF_EVENT_IOC_PERIOD, &too_short) && errno == EINVAL);
	CHECK(!ioctl(event.fd, PERF_EVENT_IOC_PERIOD, &longer));
	work_loads(50 * longer);
	event_disable(&event);

	for_each_sample(&event, sample) {
		before += sample.period == PERIOD && !after;
		after += sample.period == longer;
	}
	CHECK_NEAR(before, 100, 0);
	CHECK_NEAR(after, 50, 0);
}

/*
 * A virtual CPU's clock goes on while its host has other things to do, so work
 * until a whole second has been spent on it.
 *
 * Return: the milliseconds that this took by the clock.
 */
static long work_for_a_second(void)
{
	long long start = now_on(CLOCK_THREAD_CPUTIME_ID), last = start, ran = 0;

	while (ran < 1000 * MS) {
		long long now;

		work_loads(2000);
		now = now_on(CLOCK_THREAD_CPUTIME_ID);
		ran += now - last < 2 * MS ? now - last : 0;
		last = now;
		CHECK_LE(now - start, 30000 * MS);
	}
	return (last - start) / MS;
}

static void check_frequency(const char *terms, u64 fields)
{
	struct event event = event_of(terms, 1000, fields | PERF_SAMPLE_PERIOD);
	long long periods = 0;
	long records = 0, took;

	doing("%s", terms);
	event.attr.freq = 1;
	event_start(&event);
	took = work_for_a_second();
	event_disable(&event);

	for_each_sample(&event, sample) {
		records += sample.raw ? sample.raw->nr_records : 1;
		periods += sample.period;
	}
	note("%s: %ld records at 1000 Hz in a second of work, which took %ld ms", terms,
	     records, took);
	CHECK_RANGE(records, 750, took * 5 / 4);
	CHECK_NEAR(periods, event_count(&event), 50);
	event_close(&event);
}

TEST(frequency_is_met_in_the_first_second)
{
	check_frequency(LOADS, 0);
	check_frequency(has_fixed_events() ? CYCLES : BRANCHES, 0);
	check_frequency(LOADS ",bulk=1", S_RAW);
}

/* A whole batch at the first period, which is far too short, would overshoot. */
TEST(bulk_waits_for_the_period_to_settle)
{
	struct event event = event_of(BRANCHES ",bulk=1", 100, S_RAW);
	long long start = now_on(CLOCK_MONOTONIC);
	long records = 0, largest = 0;

	event.attr.freq = 1;
	write_number(FLUSH_MS, 500);
	event_open(&event, -1, 0);
	event_enable(&event);
	work_for_a_second();
	event_disable(&event);
	for_each_sample(&event, sample) {
		records += sample.raw->nr_records;
		if (sample.raw->batch > largest)
			largest = sample.raw->batch;
	}
	CHECK_RANGE(records, 75, (now_on(CLOCK_MONOTONIC) - start) / (10 * MS) + 50);
	CHECK_GE(largest, 4);
}

static volatile sig_atomic_t samples_signalled, hangups;

static void on_sigio(int signal, siginfo_t *info, void *context)
{
	samples_signalled += info->si_code == POLL_IN;
	hangups += info->si_code == POLL_HUP;
}

static void ask_for_signals(const struct event *event)
{
	struct sigaction action = { .sa_sigaction = on_sigio, .sa_flags = SA_SIGINFO | SA_RESTART };

	CHECK(!sigaction(SIGRTMIN, &action, NULL));
	CHECK(!fcntl(event->fd, F_SETFL, O_ASYNC) && !fcntl(event->fd, F_SETSIG, SIGRTMIN) &&
	      !fcntl(event->fd, F_SETOWN, getpid()));
}

TEST(each_sample_raises_a_signal)
{
	struct event event = event_of(LOADS ",batch=1", 20011, S_IP);

	event_open(&event, 0, -1);
	ask_for_signals(&event);
	event_enable(&event);
	work_loads(NR);
	event_disable(&event);
	CHECK_NEAR(samples_signalled, NR / 20011, 0);
	CHECK_EQ(samples_signalled, event_drain(&event));
}

TEST(refresh_allows_so_many_samples)
{
	struct event event = event_of(LOADS, 10007, S_IP);
	u64 count;

	event_open(&event, 0, -1);
	ask_for_signals(&event);
	for (int round = 1; round <= 2; round++) {
		CHECK(!ioctl(event.fd, PERF_EVENT_IOC_REFRESH, 3));
		work_loads(NR);
		CHECK_EQ(event_drain(&event), 3);
		CHECK_EQ(hangups, round);
	}
	count = event_count(&event);
	CHECK_NEAR(count, 6 * 10007, 50);

	/* A running event has a batch in the making when its limit is set. */
	event_enable(&event);
	CHECK(!ioctl(event.fd, PERF_EVENT_IOC_REFRESH, 2));
	work_loads(NR);
	switch_out();
	CHECK_EQ(event_drain(&event), 2);
	CHECK_EQ(hangups, 3);
}

/* The samples that use up the limit are still in the buffer when the cgroup leaves the CPU. */
static void reach_limit_in_a_switch(struct event *event)
{
	pid_t child = fork();

	if (!child) {
		join_cgroup();
		event_enable(event);
		work_loads(5 * 10007);
		CHECK(!ioctl(event->fd, PERF_EVENT_IOC_REFRESH, 1));
		usleep(10000);
		work_loads(20 * 10007);
		_exit(0);
	}
	reap(child);
}

static void check_still_counts(const char *pmu)
{
	struct event event = event_on_pmu(pmu, LOADS, 0, 0);

	event_start(&event);
	work_loads(NR);
	CHECK_NEAR(event_count(&event), NR, 10);
	event_close(&event);
}

/* Left to itself, the core would forget to enable the PMU that has the event's group. */
TEST(cgroup_event_that_ends_in_a_switch_stops_no_counter)
{
	int cgroup = make_cgroup();

	for (int round = 0; round < 6; round++) {
		struct event event = event_of(LOADS ",batch=200", 10007, S_IP);
		struct event member = event_on_pmu(native_pmu(), LOADS, 0, 0);
		bool is_mixed = is_shared() && round % 2;

		doing("round %d, with a member of theirs: %d", round, is_mixed);
		event.cgroup = true;
		event_open(&event, cgroup, 0);
		member.cgroup = true;
		member.attr.disabled = 1;
		if (is_mixed)
			CHECK_EQ(event_try(&member, cgroup, 0, &event), 0);
		for (int turn = 0; turn < 2; turn++) {
			reach_limit_in_a_switch(&event);
			/* The timer may have drained the first five before they had a limit. */
			CHECK_RANGE(event_drain(&event), 1, 6);
		}

		check_still_counts("pebs");
		if (is_shared())
			check_still_counts(native_pmu());
		if (is_mixed)
			event_close(&member);
		event_close(&event);
	}
}

/* Return: an event that has just ended in a switch to this task, which keeps workers waiting. */
static struct event end_event_ahead_of_worker(void)
{
	struct event event = event_of(LOADS ",batch=200", 10007, S_IP);
	struct sched_param realtime = { .sched_priority = 1 };
	pid_t child;

	event.cgroup = true;
	event_open(&event, make_cgroup(), 0);
	ask_for_signals(&event);
	CHECK(!sched_setscheduler(0, SCHED_FIFO, &realtime));
	write_number(FLUSH_MS, 500);
	child = fork();
	if (!child) {
		join_cgroup();
		event_enable(&event);
		work_loads(5 * 10007);
		CHECK(!ioctl(event.fd, PERF_EVENT_IOC_REFRESH, 1));
		raise(SIGSTOP);
	}
	CHECK_EQ(waitpid(child, NULL, WUNTRACED), child);
	kill(child, SIGKILL);
	return event;
}

static long samples_of_cgroup(struct event *event)
{
	pid_t child;

	usleep(50000);
	event_drain(event);
	child = fork();
	if (!child) {
		join_cgroup();
		work_loads(20 * 10007);
		_exit(0);
	}
	reap(child);
	return event_drain(event);
}

TEST(cgroup_event_that_hung_up_can_be_enabled_at_once)
{
	struct event event = end_event_ahead_of_worker();

	for (int i = 0; i < 1000 && !hangups; i++)
		usleep(1000);
	CHECK_EQ(hangups, 1);
	event_enable(&event);
	CHECK_GE(samples_of_cgroup(&event), 20);
}

TEST(cgroup_event_that_is_disabled_as_it_ends_stays_so)
{
	struct event event = end_event_ahead_of_worker();

	CHECK(!ioctl(event.fd, PERF_EVENT_IOC_REFRESH, 10));
	event_disable(&event);
	CHECK_EQ(samples_of_cgroup(&event), 0);
}

/* This would stop the counters too. In shared mode such an event cannot fail. */
TEST_IF(pinned_cgroup_event_that_fails_stops_no_counter, is_exclusive)
{
	struct event crowd[16], event = event_of(LOADS, 0, 0);
	pid_t child;
	u64 count;

	for (size_t i = 0; i < ARRAY_SIZE(crowd); i++) {
		crowd[i] = event_of(LOADS, 0, 0);
		crowd[i].attr.pinned = 1;
		event_start_timed(&crowd[i], -1, 0);
	}
	event.attr.pinned = 1;
	event.cgroup = true;
	event_start_timed(&event, make_cgroup(), 0);
	child = fork();
	if (!child) {
		join_cgroup();
		_exit(0);
	}
	reap(child);
	CHECK_EQ(read(event.fd, &count, sizeof(count)), 0);

	for (size_t i = 0; i < ARRAY_SIZE(crowd); i++)
		event_close(&crowd[i]);
	check_still_counts("pebs");
}
