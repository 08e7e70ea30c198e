// SPDX-License-Identifier: GPL-2.0
/* The ceiling that rate= puts on an event's records. */
#include <pthread.h>

#include "lib/event.h"
#include "lib/machine.h"
#include "lib/work.h"

#define RATE		"200"
#define SECOND		(1000 * MS)

static void *work_for_two_seconds(void *cpu)
{
	long long end = now_on(CLOCK_MONOTONIC) + 2 * SECOND;

	pin_to((long)cpu);
	while (now_on(CLOCK_MONOTONIC) < end)
		work_loads(20000);
	return NULL;
}

static void check_ceiling(const char *terms, u64 fields)
{
	long long start = now_on(CLOCK_MONOTONIC), took, records = 0;
	struct event events[2];
	pthread_t thread;

	doing("%s", terms);
	for (int cpu = 0; cpu < 2; cpu++) {
		events[cpu] = event_of(terms, 210, fields | S_TIME | PERF_SAMPLE_PERIOD);
		events[cpu].attr.inherit = 1;
		events[cpu].attr.use_clockid = 1;
		events[cpu].attr.clockid = CLOCK_MONOTONIC;
		event_open(&events[cpu], 0, cpu);
		event_enable(&events[cpu]);
	}
	CHECK(!pthread_create(&thread, NULL, work_for_two_seconds, (void *)1));
	work_for_two_seconds(NULL);
	pthread_join(thread, NULL);
	CHECK(!prctl(PR_TASK_PERF_EVENTS_DISABLE));
	took = now_on(CLOCK_MONOTONIC) - start;

	for (int cpu = 0; cpu < 2; cpu++) {
		long long weight = 0, last = 0;

		for_each_sample(&events[cpu], sample) {
			u32 nr = sample.raw ? sample.raw->nr_records : 1;

			CHECK_EQ(sample.period % nr, 0);
			CHECK_EQ(sample.period / nr % 210, 0);
			records += nr;
			weight += sample.period;
			last = sample.time;
		}
		/* The samples stand for all the events, up to the end of the run. */
		CHECK_NEAR(weight, event_count(&events[cpu]), 50);
		CHECK_GE(last - start, 3 * SECOND / 2);
		CHECK_EQ(event_lost(&events[cpu]), 0);
		event_close(&events[cpu]);
	}
	CHECK_RANGE(records, 10 * atoi(RATE), atoi(RATE) * (took + 16 * SECOND) / SECOND);
}

TEST_IF(one_ceiling_holds_for_all_cpus_and_threads, is_shared)
{
	need_cpus(2);
	check_ceiling(LOADS ",batch=1,rate=" RATE, 0);
	check_ceiling(LOADS ",bulk=1,batch=50,rate=" RATE, S_RAW);
}

TEST_IF(short_run_keeps_its_period, is_shared)
{
	struct event event = event_of(LOADS ",rate=" RATE, PERIOD, PERF_SAMPLE_PERIOD);
	long samples = 0;

	event_start(&event);
	work_loads(1500 * PERIOD);
	event_disable(&event);
	for_each_sample(&event, sample) {
		CHECK_EQ(sample.period, PERIOD);
		samples++;
	}
	CHECK_NEAR(samples, 1500, 10);
}

TEST_IF(period_comes_back_after_a_rest, is_shared)
{
	struct event event = event_of(LOADS ",batch=8,rate=" RATE, 210, PERF_SAMPLE_PERIOD);
	u64 period = 0;

	event_start(&event);
	for (int i = 0; period < 4 * 210; i++) {
		CHECK_LE(i, 100000);
		work_loads(2000);
		for_each_sample(&event, sample)
			period = sample.period;
	}
	sleep(2);
	event_drain(&event);
	work_loads(20 * 210);
	event_disable(&event);
	for_each_sample(&event, sample)
		period = sample.period;
	CHECK_EQ(period, 210);
}
