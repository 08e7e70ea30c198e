// SPDX-License-Identifier: GPL-2.0
/* More events than counters, from both drivers. */
#include "lib/event.h"
#include "lib/machine.h"
#include "lib/work.h"

#define CROWD		12
#define LOOP_LOADS	20000

struct times {
	u64	count, enabled, running;
};

static bool shares_by_turns(void)
{
	return is_shared() && !kernel_before(6, 2);
}

static void open_timed(struct event *event, bool cpu_wide)
{
	event->attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	event_open(event, cpu_wide ? -1 : 0, cpu_wide ? 0 : -1);
	event_enable(event);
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

static struct times times_of(const struct event *event)
{
	struct times times;

	CHECK_EQ(read(event->fd, &times, sizeof(times)), sizeof(times));
	return times;
}

/* Return: the thousandths of its time for which the event has run since @before. */
static long long share_since(const struct event *event, struct times before)
{
	struct times now = times_of(event);

	return 1000 * (now.running - before.running) / (now.enabled - before.enabled);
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
	ours_before = times_of(&ours);
	twin_before = times_of(&twin);
	loads = work_for(700 * MS);
	share = share_since(&ours, ours_before);
	twin_share = share_since(&twin, twin_before);
	event_disable(&ours);
	end = times_of(&ours);

	note("ours ran for %lld thousandths of the time, and its twin on cpu/ for %lld",
	     share, twin_share);
	CHECK_GE(share, twin_share / 2 + 1);
	/* Its running time is when it counted, and when it counted it sampled. */
	CHECK_NEAR(end.count - ours_before.count, loads * share / 1000, 250);
	CHECK_NEAR(event_drain(&ours), end.count / 10007, 10);
	for (int i = 0; i < CROWD; i++)
		CHECK_GE(times_of(&crowd[i]).running, 1);
	event_close(&ours);
	event_close(&twin);
	close_crowd(crowd);
}

TEST_IF(newcomer_gets_its_share, shares_by_turns)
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
		before[0][i] = times_of(&ours[i]);
		before[1][i] = times_of(&theirs[i]);
	}
	work_for(1000 * MS);
	for (int i = 0; i < CROWD; i++) {
		CHECK_GE(share_since(&ours[i], before[0][i]), 1);
		CHECK_GE(share_since(&theirs[i], before[1][i]), 1);
		sums[0] += share_since(&ours[i], before[0][i]);
		sums[1] += share_since(&theirs[i], before[1][i]);
	}
	note("thousandths of a counter: ours %lld, theirs %lld", sums[0], sums[1]);
	CHECK_RANGE(sums[0], sums[1] / 2, sums[1] * 2);
	close_crowd(ours);
	close_crowd(theirs);
}

TEST_IF(two_crowds_halve_the_counters, shares_by_turns)
{
	check_two_crowds(false);
	check_two_crowds(true);
}

TEST_IF(group_gets_in_as_a_whole, shares_by_turns)
{
	struct event crowd[CROWD], group[3];

	open_crowd(crowd, false, true);
	for (int i = 0; i < 3; i++) {
		group[i] = event_of(LOADS, 10007 + 1000 * i, S_IP);
		group[i].attr.disabled = !i;
		CHECK_EQ(event_try(&group[i], -1, 0, i ? &group[0] : NULL), 0);
	}
	event_enable(&group[0]);
	for (int i = 0; event_count(&group[2]) < 1000000; i++) {
		CHECK_LE(i, 100);
		work_for(50 * MS);
	}
	event_disable(&group[0]);
	CHECK_NEAR(event_count(&group[0]), event_count(&group[2]), 1);
}

/* Return: how many pinned events of the kernel's driver can count loads at once. */
static int free_counters(void)
{
	struct event events[CROWD];
	int running = 0;
	u64 words[2];

	for (int i = 0; i < CROWD; i++) {
		events[i] = event_on_pmu(native_pmu(), LOADS, 0, 0);
		events[i].attr.pinned = 1;
		event_open(&events[i], -1, 0);
		event_enable(&events[i]);
	}
	/* One that found no counter reads as empty. */
	for (int i = 0; i < CROWD; i++)
		running += read(events[i].fd, words, sizeof(words)) > 0;
	close_crowd(events);
	return running;
}

TEST_IF(kept_counter_is_given_back, shares_by_turns)
{
	struct event crowd[CROWD], ours = event_of(LOADS, 10007, S_IP);
	int all = free_counters();

	write_number(FLUSH_MS, 20);
	open_crowd(crowd, false, true);
	event_start(&ours);
	for (int i = 0; !event_count(&ours); i++) {
		CHECK_LE(i, 100);
		work_for(50 * MS);
	}
	CHECK_EQ(free_counters(), all - 1);
	event_disable(&ours);
	for (int i = 0; free_counters() != all; i++) {
		CHECK_LE(i, 20);
		usleep(50000);
	}
}
