// SPDX-License-Identifier: GPL-2.0
/* Interrupt storms, and the budget that ends them. */
#include "lib/event.h"
#include "lib/machine.h"
#include "lib/work.h"

/* Shorter than the way out of an NMI, so that unthrottled it never gets out. */
static struct event storm(void)
{
	struct event event = event_of(DENSEST(",batch=1"), 128, S_IP | PERF_SAMPLE_CALLCHAIN);

	event.attr.exclude_kernel = 0;
	event.ring_size = 65536;
	return event;
}

static long turns_in(long long ns)
{
	long long end = now_on(CLOCK_MONOTONIC) + ns;
	long turns = 0;

	for (; now_on(CLOCK_MONOTONIC) < end; turns++)
		work_loads(1000);
	return turns;
}

TEST(budget_takes_a_percentage)
{
	CHECK_EQ(try_write_number(BUDGET, 101), EINVAL);
	CHECK_EQ(try_write(BUDGET, "half"), EINVAL);
	CHECK_EQ(try_write_number(FLUSH_MS, 0), EINVAL);
	CHECK_EQ(read_number(BUDGET), 0);
}

TEST(storm_on_every_cpu_is_throttled_and_reported)
{
	struct event throttles = tracepoint_of("pebs/pebs_throttle", S_TIME);
	struct event *events = calloc(nr_cpus(), sizeof(*events));
	long long lost = 0;

	write_number(BUDGET, 10);
	event_open(&throttles, -1, 0);
	event_enable(&throttles);
	books_mark();
	for (int cpu = 0; cpu < nr_cpus(); cpu++) {
		events[cpu] = storm();
		event_open(&events[cpu], -1, cpu);
		event_enable(&events[cpu]);
	}
	while (book("throttles") < 5 || event_count(&throttles) < 4)
		turns_in(50 * MS);
	for (int cpu = 0; cpu < nr_cpus(); cpu++) {
		event_disable(&events[cpu]);
		lost += event_lost(&events[cpu]);
	}

	CHECK_GE(book("skipped"), 1000);
	CHECK_EQ(lost, book("skipped") + book("dropped") + book("rejected"));
}

/* Unthrottled, this would never end; how far it gets is for the curious. */
TEST(default_budget_lets_a_task_through_a_storm)
{
	struct event event = storm(), counting = event_of(INSTRUCTIONS, 0, 0);
	long calm, stormy;

	write_number(BUDGET, 50);
	event_start(&counting);
	calm = turns_in(500 * MS);
	event_close(&counting);
	books_mark();
	event_open(&event, -1, 0);
	event_enable(&event);
	stormy = turns_in(1000 * MS) / 2;
	event_close(&event);
	note("the task kept %ld%% of its speed", 100 * stormy / calm);
	CHECK_GE(book("throttles"), 1);
}

static long long nmis_on_first_cpu(void)
{
	FILE *file = fopen("/proc/interrupts", "r");
	long long nmis = NO_NUMBER;
	char line[256];

	CHECK(file);
	while (fgets(line, sizeof(line), file) && sscanf(line, " NMI: %lld", &nmis) != 1)
		;
	fclose(file);
	CHECK(nmis != NO_NUMBER);
	return nmis;
}

/*
 * With some periods, each NMI is raised by the way out of the one before, and all of
 * them come while the buffer cannot be drained. They must be charged all the same.
 */
TEST(storm_is_charged_whatever_its_period)
{
	stop_watchdog();
	write_number(BUDGET, 10);
	for (int period = 128; period <= 178; period += 10) {
		struct event event = storm();
		long long nmis, refused = model(PMULAB_DROPPED);

		doing("period %d", period);
		event.attr.sample_period = period;
		event_open(&event, -1, 0);
		books_mark();
		log_mark();
		nmis = nmis_on_first_cpu();
		event_enable(&event);
		while (book("throttles") < 3)
			turns_in(10 * MS);
		event_close(&event);

		/* One that was raised during another finds nothing left. */
		CHECK_GE(book("interrupts"), (nmis_on_first_cpu() - nmis) / 2 - 2);
		CHECK(book("gaps") || model(PMULAB_DROPPED) == refused);
		CHECK_LE(log_count("throttling CPU"), 1);
	}
}

/* A guest can sample nothing denser than branches, and the way out of an NMI has too few. */
TEST_IF(no_limit_is_still_no_lockup, has_fixed_events)
{
	struct event event = storm();

	books_mark();
	event_open(&event, -1, 0);
	event_enable(&event);
	turns_in(300 * MS);
	event_close(&event);
	CHECK_GE(book("throttles"), 1);
}

TEST(throttled_counts_stay_true_and_sampling_resumes)
{
	struct event event = event_of(LOADS ",batch=1", 100, S_IP);
	long long records;
	long loads = 0;

	write_number(BUDGET, 1);
	books_mark();
	event.ring_size = 0;
	event_start(&event);
	for (; book("throttles") < 3; loads += 200000)
		work_loads(200000);
	event_disable(&event);
	CHECK_NEAR(event_count(&event), loads, 50);
	CHECK_NEAR((book("found") + book("skipped")) * 100, event_count(&event), 15);

	write_number(BUDGET, 0);
	usleep(50000);
	records = book("found");
	event_enable(&event);
	work_loads(101 * 500);
	event_disable(&event);
	CHECK_NEAR(book("found") - records, 500, 20);
}

/* The core throttles the software sibling, and in 7.3 the group with it. */
TEST(group_is_closed_in_a_storm)
{
	write_number(BUDGET, 5);
	books_mark();
	for (int round = 0; round < rounds(6, 100); round++) {
		struct event events[] = {
			storm(), event_of(LOADS, 100, S_IP | PERF_SAMPLE_READ),
			tracepoint_of("nmi/nmi_handler", S_IP),
		};

		for (int i = 0; i < 3; i++) {
			events[i].ring_size = 65536;
			events[i].attr.disabled = !i;
			CHECK_EQ(event_try(&events[i], 0, -1, i ? &events[0] : NULL), 0);
		}
		event_enable(&events[0]);
		turns_in(30 * MS);
		for (int i = 0; i < 3; i++)
			event_close(&events[(round + i) % 3]);
	}
	CHECK_GE(book("throttles"), 1);
	CHECK_GE(book("delivered"), 10);
}
