// SPDX-License-Identifier: GPL-2.0
/* The main path: samples, raw records, batches and bulk. */
#include <sched.h>

#include "lib/event.h"
#include "lib/machine.h"
#include "lib/work.h"

#define NR	400

static u64 addr_if_any(void)
{
	return has_addresses() ? S_ADDR : 0;
}

static void sample_loads(struct event *event, long nr_samples)
{
	event_start(event);
	work_loads(nr_samples * PERIOD);
	event_disable(event);
}

TEST(samples_are_exact)
{
	struct event event = event_of(LOADS, PERIOD, S_IP | S_TID | addr_if_any() |
				      PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD);
	long hits = 0;

	sample_loads(&event, NR);
	for_each_sample(&event, sample) {
		CHECK_EQ(sample.misc, PERF_RECORD_MISC_USER | PERF_RECORD_MISC_EXACT_IP);
		CHECK_EQ(sample.pid, getpid());
		CHECK_EQ(sample.tid, getpid());
		CHECK_EQ(sample.cpu, 0);
		CHECK_EQ(sample.period, PERIOD);
		hits += work_at(work_loads_ip, sample.ip) &&
			(!(event.attr.sample_type & S_ADDR) || work_in(work_array, sample.addr));
	}
	CHECK_NEAR(hits, NR, 10);
	CHECK_EQ(event_lost(&event), 0);
}

TEST(time_is_on_the_chosen_clock)
{
	static const clockid_t clocks[] = { CLOCK_MONOTONIC, CLOCK_MONOTONIC_RAW, CLOCK_REALTIME };

	for (size_t i = 0; i < ARRAY_SIZE(clocks); i++) {
		struct event event = event_of(LOADS, PERIOD, S_IP | S_TIME);
		long long before, between, after, slack, last = 0;
		long seen = 0;

		doing("clock %d", clocks[i]);
		event.attr.use_clockid = 1;
		event.attr.clockid = clocks[i];
		/* The core allows only clocks that can be read in an NMI. */
		if (event_try(&event, 0, -1, NULL) == EINVAL && clocks[i] == CLOCK_REALTIME)
			continue;
		event_enable(&event);
		before = now_on(clocks[i]);
		work_loads(20 * PERIOD);
		between = now_on(clocks[i]);
		work_other_loads(20 * PERIOD);
		after = now_on(clocks[i]);
		slack = (after - before) / 8;
		event_disable(&event);

		/* A batch is drained after all this, so a drain's time would fail. */
		for_each_sample(&event, sample) {
			if (work_at(work_loads_ip, sample.ip))
				CHECK_RANGE(sample.time, before - slack, between + slack);
			if (work_at(work_other_loads_ip, sample.ip))
				CHECK_RANGE(sample.time, between - slack, after + slack);
			CHECK_GE(sample.time, last - slack);
			last = sample.time;
			seen++;
		}
		CHECK_NEAR(seen, 40, 0);
		event_close(&event);
	}
}

/* The batch that sysfs shows must match the interrupts that are taken. */
static void check_batch(struct event event, long low, long high)
{
	long batch;

	write_number(FLUSH_MS, 500);
	books_mark();
	sample_loads(&event, NR);
	batch = cpu_book(0, "batch");
	CHECK_RANGE(batch, low, high);
	/* A task switch empties the buffer too, and saves an interrupt. */
	CHECK_RANGE(book("interrupts"), batch <= 8 ? NR / batch / 2 : 0, NR / batch + 2);
	CHECK_NEAR(event_drain(&event), NR, 10);
	event_close(&event);
}

TEST(batch_in_force_matches_the_interrupts)
{
	struct event woken = event_of(LOADS, PERIOD, S_IP);

	check_batch(event_of(LOADS ",batch=1", PERIOD, S_IP), 1, 1);
	check_batch(event_of(LOADS ",batch=8", PERIOD, S_IP | S_TIME), 8, 8);
	check_batch(event_of(LOADS ",batch=65535", PERIOD, S_IP), 256, 2048);
	check_batch(event_of(LOADS, PERIOD, S_IP | S_TID), 256, 512);
	check_batch(event_of(LOADS, PERIOD, S_IP | PERF_SAMPLE_CALLCHAIN), 1, 1);
	check_batch(event_of(LOADS, PERIOD, S_TIME | S_RAW),
		    has_tsc() ? (has_arch_pebs() ? 192 : 256) : 1, has_tsc() ? 512 : 1);
	woken.attr.wakeup_events = 1;
	check_batch(woken, 1, 1);
}

TEST(strictest_event_sets_the_batch)
{
	struct event loose = event_of(LOADS ",batch=100", PERIOD, S_IP);
	struct event strict = event_of(STORES ",batch=3", PERIOD, S_IP);

	event_start(&loose);
	CHECK_EQ(cpu_book(0, "batch"), 100);
	event_start(&strict);
	CHECK_EQ(cpu_book(0, "batch"), 3);
	event_close(&strict);
	CHECK_EQ(cpu_book(0, "batch"), 100);
}

/* A run that is shorter than one batch still has to yield its records. */
TEST(read_disable_and_close_deliver_what_is_buffered)
{
	struct event event = event_of(LOADS, 100003, S_IP);
	struct event ring = event_of(STORES, 1 << 30, S_IP);

	write_number(FLUSH_MS, 500);
	event_open(&ring, 0, -1);
	event.ring_size = 0;
	event_start(&event);
	CHECK(!ioctl(event.fd, PERF_EVENT_IOC_SET_OUTPUT, ring.fd));

	work_loads(150000);
	event_count(&event);
	CHECK_EQ(event_drain(&ring), 1);
	work_loads(100000);
	event_disable(&event);
	CHECK_EQ(event_drain(&ring), 1);
	event_enable(&event);
	work_loads(100000);
	event_close(&event);
	CHECK_EQ(event_drain(&ring), 1);
}

TEST(timer_delivers_a_waiting_record)
{
	struct event event = event_of(STORES ",batch=300", 1000003, S_IP);
	struct sched_param realtime = { .sched_priority = 1 };
	long long deadline;

	/* With no task switch and no interrupt, only the timer is left. */
	write_number(FLUSH_MS, 10);
	CHECK(!sched_setscheduler(0, SCHED_FIFO, &realtime));
	books_mark();
	event_start(&event);
	work_stores(1000100);
	deadline = now_on(CLOCK_THREAD_CPUTIME_ID) + 300 * MS;
	while (!__atomic_load_n(&event.page->data_head, __ATOMIC_ACQUIRE))
		CHECK_LE(now_on(CLOCK_THREAD_CPUTIME_ID), deadline);
	CHECK_EQ(book("interrupts"), 0);
}

static u32 record_size(bool compact)
{
	if (!has_sizes())
		return (has_tsc() ? 200 : 192) - (compact ? 144 : 0);
	if (has_arch_pebs())
		return compact ? 128 : 288;
	if (!has_groups())
		return 32;
	return compact ? 64 : 208;
}

static void check_raw(const char *terms, bool bulk, bool compact)
{
	struct event event = event_of(terms, PERIOD, S_IP | S_RAW | PERF_SAMPLE_PERIOD |
				      PERF_SAMPLE_ID);
	long samples = 0, records = 0, hits = 0;
	u32 size = record_size(compact);

	doing("%s", terms);
	sample_loads(&event, NR);
	for_each_sample(&event, sample) {
		const struct pebs_raw_header *raw = sample.raw;

		CHECK_EQ(raw->magic, 0x53424550);
		CHECK_EQ(raw->version, 1);
		CHECK_EQ(raw->id, sample.id);
		CHECK_EQ(raw->config, 0x81d0);
		CHECK_EQ(raw->enabled, 1ULL << raw->counter);
		CHECK_EQ(raw->flags & (PEBS_RAW_BULK | PEBS_RAW_COMPACT),
			 bulk * PEBS_RAW_BULK | compact * PEBS_RAW_COMPACT);
		CHECK_EQ(!!(raw->flags & PEBS_RAW_TIME_APPROX), raw->format == 2);
		/* An architectural record may be split, which adds a header or two. */
		CHECK_RANGE(raw->records_size, raw->nr_records * size,
			    raw->nr_records * (has_arch_pebs() ? size + 32 : size));
		CHECK_EQ(sample.period, raw->nr_records * PERIOD);
		CHECK_EQ(sample.ip, sample_record(&sample, raw->nr_records - 1).ip);

		samples++;
		records += raw->nr_records;
		CHECK_EQ(raw->totals.found, records);
		CHECK_EQ(raw->totals.delivered, records);
		for (u32 i = 0; i < raw->nr_records; i++) {
			struct record record = sample_record(&sample, i);

			CHECK(record.status & raw->enabled);
			hits += work_at(work_loads_ip, record.ip) &&
				(size == 32 || work_in(work_array, record.addr));
		}
	}
	CHECK_NEAR(hits, NR, 10);
	CHECK_RANGE(samples, bulk ? 1 : records, bulk ? records / 4 : records);
	event_close(&event);
}

TEST(raw_records_describe_themselves)
{
	check_raw(LOADS, false, false);
	check_raw(LOADS ",compact=1", false, true);
}

TEST(bulk_carries_a_drain_in_one_sample)
{
	check_raw(LOADS ",bulk=1", true, false);
	check_raw(LOADS ",bulk=1,compact=1", true, true);
}

/* Here the CPU has to write them, for the sample's own fields. */
TEST_IF(compact_corrects_architectural_headers, has_arch_pebs)
{
	struct event event = event_of(LOADS ",bulk=1,compact=1", PERIOD,
				      S_RAW | PERF_SAMPLE_REGS_INTR);
	long hits = 0;

	event.attr.sample_regs_intr = has_xmm() ? 3ULL << 32 | 1 : 1;
	sample_loads(&event, NR);
	for_each_sample(&event, sample) {
		CHECK_LE(sample.raw->records_size, sample.raw->nr_records * (128 + 32));
		for (u32 i = 0; i < sample.raw->nr_records; i++) {
			struct record record = sample_record(&sample, i);

			CHECK(!record.has_regs);
			hits += work_at(work_loads_ip, record.ip) &&
				work_in(work_array, record.addr);
		}
	}
	CHECK_NEAR(hits, NR, 10);
}

/* Each period has a record that was delivered or booked as lost; @nr are due at @label. */
static void check_all_booked(struct event *event, const char *label, long nr)
{
	long long lost = event_lost(event), lap = event->attr.sample_period + 1;
	long hits = 0, all = 0;

	for_each_sample(event, sample) {
		for (u32 i = 0; i < sample.raw->nr_records; i++) {
			struct record record = sample_record(&sample, i);

			CHECK(record.status >> sample.raw->counter & 1);
			hits += work_at(label, record.ip);
			all++;
		}
	}
	/* A counter with precise distribution has laps that are one shorter. */
	CHECK_RANGE(all + lost, event_count(event) / lap - 1, event_count(event) / (lap - 1) + 1);
	CHECK_RANGE(hits, nr - lost - 2, nr + nr / 100 + 2);
}

TEST(bulk_keeps_events_apart)
{
	struct event loads = event_of(LOADS ",bulk=1,compact=1", 211, S_RAW);
	struct event stores = event_of(STORES ",bulk=1", 503, S_RAW);
	struct event plain = event_of(STORES, 701, S_RAW);

	books_mark();
	event_start(&loads);
	event_start(&stores);
	event_start(&plain);
	for (int i = 0; i < 200; i++) {
		work_loads(1000);
		work_stores(1000);
	}
	event_disable(&loads);
	event_disable(&stores);
	event_disable(&plain);

	/* On format 2 records collide, more or less often from run to run. Each is booked. */
	check_all_booked(&loads, work_loads_ip, 200000 / 212);
	check_all_booked(&stores, work_stores_ip, 200000 / 504);
	check_all_booked(&plain, work_stores_ip, 200000 / 702);
	CHECK_EQ(book("rejected"), has_global_status() ? book("rejected_collision") : 0);
	CHECK_LE(book("samples"), 200000 / 702 + 200);
}

/* A reader that has stopped must cost neither memory nor uncounted records. */
TEST(stopped_reader_costs_only_counted_records)
{
	struct event event = event_of(LOADS, 101, S_IP);
	long records;

	event.ring_size = 4096;
	books_mark();
	event_start(&event);
	work_loads(rounds(30000, 100000) * 102L);
	event_disable(&event);

	records = event_drain(&event);
	CHECK_GE(book("found"), 23329);
	CHECK_EQ(records, book("delivered"));
	CHECK_EQ(event_lost(&event), book("dropped_ring"));
	CHECK_EQ(records + event_lost(&event), book("found") - book("filtered"));
}
