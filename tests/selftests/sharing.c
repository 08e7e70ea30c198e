// SPDX-License-Identifier: GPL-2.0
/* The shared back end beside the kernel's own events: neither side may lose by it. */
#include "lib/event.h"
#include "lib/machine.h"
#include "lib/work.h"

#define NR		200
#define THEIR_PERIOD	2003
#define STANDIN		"/sys/module/host_standin/parameters/"

enum kind { BATCHED, UNBATCHED, BY_FREQUENCY };

static struct event theirs(const char *terms, enum kind kind)
{
	struct event event = event_on_pmu(native_pmu(), terms, THEIR_PERIOD,
					  S_IP | (has_addresses() ? S_ADDR : 0));

	expect_foreign_records();
	event.attr.wakeup_events = kind == UNBATCHED;
	event.attr.freq = kind == BY_FREQUENCY;
	return event;
}

static void run_mixed(long nr)
{
	for (int i = 0; i < 10; i++) {
		work_loads(nr / 10);
		work_stores(nr / 10);
	}
}

/* Every sample of the loops must be from the one at @label. Return: how many are. */
static long samples_at(struct event *event, const char *label, long *all)
{
	const char *other = label == work_loads_ip ? work_stores_ip : work_loads_ip;
	long hits = 0;

	for_each_sample(event, sample) {
		for (u32 i = 0; i < (sample.raw ? sample.raw->nr_records : 1); i++) {
			u64 ip = sample.raw ? sample_record(&sample, i).ip : sample.ip;

			CHECK(!work_at(other, ip));
			hits += work_at(label, ip);
			++*all;
		}
	}
	return hits;
}

static void check_side_by_side(const char *terms, enum kind kind, bool ours_first)
{
	struct event loads = event_of(terms, PERIOD, S_IP | S_RAW), stores = theirs(STORES, kind);
	struct event plain = event_on_pmu(native_pmu(), BRANCHES, 10007, S_IP);
	struct event counting = event_on_pmu(native_pmu(), INSTRUCTIONS, 0, 0);
	struct event rejects = tracepoint_of("pebs/pebs_reject", S_IP);
	long long records = model(PMULAB_RECORDS);
	long ours = 0, others = 0;

	doing("%s, their kind %d, %s first", terms, kind, ours_first ? "ours" : "theirs");
	plain.attr.precise_ip = 0;
	books_mark();
	event_start(&rejects);
	event_start(ours_first ? &loads : &stores);
	event_start(ours_first ? &stores : &loads);
	event_start(&plain);
	event_start(&counting);
	run_mixed(NR * PERIOD);
	CHECK(!prctl(PR_TASK_PERF_EVENTS_DISABLE));

	CHECK_NEAR(samples_at(&loads, work_loads_ip, &ours), NR, 10);
	CHECK_NEAR(samples_at(&stores, work_stores_ip, &others), NR * PERIOD / THEIR_PERIOD, 10);
	CHECK_NEAR(event_drain(&plain), 2 * NR * PERIOD / 10007, 10);
	CHECK_NEAR(event_count(&counting), 2 * NR * PERIOD * WORK_TURN, 10);
	CHECK_NEAR(event_count(&loads), NR * PERIOD, 10);
	CHECK_NEAR(event_count(&stores), NR * PERIOD, 20);
	CHECK_EQ(book("delivered"), ours);
	CHECK_EQ(event_drain(&rejects), 0);
	if (pmulab_present())
		CHECK_EQ(book("found") + others, model(PMULAB_RECORDS) - records);

	event_close(&loads);
	event_close(&stores);
	event_close(&plain);
	event_close(&counting);
	event_close(&rejects);
}

TEST_IF(both_drivers_get_their_own_records, is_shared)
{
	for (int ours_first = 0; ours_first < 2; ours_first++) {
		check_side_by_side(LOADS, BATCHED, ours_first);
		check_side_by_side(LOADS ",batch=1", BATCHED, ours_first);
		check_side_by_side(LOADS ",bulk=1,compact=1", UNBATCHED, ours_first);
	}
}

/* We drain at each read, which leaves their records packed in the buffer. */
TEST_IF(their_records_stay_in_order_as_we_come_and_go, is_shared)
{
	struct event loads = event_of(LOADS, 211, S_IP), stores = theirs(STORES, BATCHED);
	struct event wide = event_of(BRANCHES, 1009, S_RAW);
	u64 last = 0;
	long hits = 0;

	stores.attr.sample_type |= has_tsc() ? S_TIME : 0;
	event_start(&stores);
	event_start(&loads);
	event_open(&wide, 0, -1);
	for (int i = 0; i < 100; i++) {
		run_mixed(10000);
		event_count(&loads);
		if (i % 5 == 0)
			ioctl(wide.fd, i % 10 ? PERF_EVENT_IOC_DISABLE : PERF_EVENT_IOC_ENABLE, 0);
	}
	event_disable(&stores);
	for_each_sample(&stores, sample) {
		CHECK_GE(sample.time, last);
		last = sample.time;
		hits += work_at(work_stores_ip, sample.ip) &&
			(!has_addresses() || work_in(work_other_array, sample.addr));
	}
	/* On format 2, a few collide with the branches. */
	CHECK_NEAR(hits, 1000000 / THEIR_PERIOD, 10);
}

/* An event of the CPU stays on it while a task's lease joins, and changes the record's size. */
TEST_IF(their_batch_outlasts_a_change_of_groups, is_shared)
{
	struct event stores = theirs(STORES, BATCHED), wide = event_of(LOADS, 1 << 30, S_RAW);
	struct event first = event_of(BRANCHES, 0, 0);
	long hits = 0;

	/* To open our first event takes a task switch, at which they would drain. */
	event_open(&first, -1, 0);
	event_open(&stores, -1, 0);
	event_enable(&stores);
	for (int i = 0; i < 10; i++) {
		work_stores(20 * THEIR_PERIOD);
		event_start(&wide);
		work_stores(20 * THEIR_PERIOD);
		event_close(&wide);
		event_disable(&stores);
		event_enable(&stores);
	}
	event_disable(&stores);
	for_each_sample(&stores, sample)
		hits += work_at(work_stores_ip, sample.ip);
	CHECK_NEAR(hits, 400, 10);
}

static bool shares_with_owners(void)
{
	return is_shared() && has_tsc();
}

TEST_IF(record_with_two_owners_goes_to_both, shares_with_owners)
{
	struct event ours = event_of(LOADS, PERIOD, S_IP), others = theirs(STORES, BATCHED);
	long long records;

	need_lab();
	others.attr.sample_period = 1 << 30;
	event_start(&others);
	event_open(&ours, 0, -1);
	pmulab_set_fault(PMULAB_FAULT_MULTI_STATUS, 100);
	records = model(PMULAB_RECORDS);
	event_enable(&ours);
	work_loads(NR * PERIOD);
	event_disable(&ours);
	event_disable(&others);
	records = model(PMULAB_RECORDS) - records;
	CHECK_NEAR(records, NR, 10);
	CHECK_EQ(event_drain(&ours), records);
	CHECK_EQ(event_drain(&others), records);
}

static bool shares_format_2(void)
{
	return is_shared() && has_global_status();
}

/* The kernel's driver never repairs those of a load-latency event itself. */
TEST_IF(their_zero_status_is_repaired, shares_format_2)
{
	struct event ours = event_of(BRANCHES, 0, 0);
	struct event latency = theirs("event=0xcd,umask=0x01,ldlat=3", BATCHED);
	long long records = model(PMULAB_RECORDS);

	need_lab();
	pmulab_set_fault(PMULAB_FAULT_ZERO_STATUS, 100);
	books_mark();
	event_start(&ours);
	event_start(&latency);
	work_loads(NR * THEIR_PERIOD);
	event_disable(&latency);
	CHECK_GE(model(PMULAB_RECORDS) - records, NR / 2);
	CHECK_EQ(event_drain(&latency), model(PMULAB_RECORDS) - records);
	CHECK_EQ(book("found") + book("repaired"), 0);
}

/* With a counter of each driver, a record without a status may be either's. */
TEST_IF(ownerless_record_is_counted_but_not_shown, is_shared)
{
	struct event ours = event_of(LOADS, 1 << 30, S_IP), others = theirs(STORES, BATCHED);
	struct event rejects = tracepoint_of("pebs/pebs_reject", S_RAW);
	long long records = model(PMULAB_RECORDS);

	need_lab();
	books_mark();
	event_start(&rejects);
	event_start(&ours);
	event_start(&others);
	pmulab_set_fault(PMULAB_FAULT_ZERO_STATUS, 100);
	work_stores(NR * THEIR_PERIOD);
	event_disable(&others);
	clear_faults();
	CHECK_NEAR(book("rejected_no_owner"), NR, 10);
	CHECK_EQ(book("found") + event_drain(&others), model(PMULAB_RECORDS) - records);
	CHECK_EQ(event_drain(&ours) + event_drain(&rejects), 0);
}

/*
 * Unless it batches, the kernel's driver closes an event without a drain. If the interrupt
 * has not come by then, the records stay for as long as any of its events keeps the buffer.
 */
TEST_IF(records_that_they_left_behind_are_not_delivered, is_shared)
{
	struct event keeper = event_on_pmu(native_pmu(), BRANCHES, 0, 0);
	struct event ours = event_of(LOADS, PERIOD, S_IP | S_ADDR);
	struct event others = theirs(STORES, BATCHED);
	long long records = model(PMULAB_RECORDS);
	long all = 0, left;

	need_lab();
	event_open(&keeper, 0, -1);
	others.attr.sample_type |= S_RAW;
	pmulab_set_fault(PMULAB_FAULT_FULL, 100);
	event_start(&others);
	work_stores(3 * THEIR_PERIOD);
	event_disable(&others);
	clear_faults();
	left = model(PMULAB_RECORDS) - records - event_drain(&others);
	CHECK_GE(left, 1);
	event_close(&others);

	records = model(PMULAB_RECORDS);
	books_mark();
	event_start(&ours);
	work_loads(NR * PERIOD);
	event_disable(&ours);
	CHECK_NEAR(samples_at(&ours, work_loads_ip, &all), NR, 10);
	CHECK_EQ(all, model(PMULAB_RECORDS) - records);
	/* They are in our books unless that driver happens to drain first. */
	CHECK_EQ(book("found") - all, book("rejected_stale"));
	CHECK_LE(book("rejected_stale"), left);
}

static bool shares_sized_records(void)
{
	return is_shared() && has_sizes();
}

/* Left to the kernel's driver, these hang 7.3 and make the others warn. */
TEST_IF(impossible_size_never_reaches_the_kernel, shares_sized_records)
{
	need_lab();
	for (int fault = PMULAB_FAULT_SIZE_ZERO; fault <= PMULAB_FAULT_SIZE_HUGE; fault++) {
		struct event ours = event_of(BRANCHES, 0, 0), others = theirs(STORES, BATCHED);
		long long records = model(PMULAB_RECORDS), broken = model(PMULAB_BROKEN);

		doing("%s", pmulab_fault_name(fault));
		books_mark();
		event_open(&ours, -1, 0);
		event_enable(&ours);
		event_start(&others);
		pmulab_set_fault(fault, 20);
		work_stores(NR * THEIR_PERIOD);
		clear_faults();
		event_disable(&others);
		broken = model(PMULAB_BROKEN) - broken;
		CHECK_GE(broken, 10);
		CHECK_EQ(book("rejected_bad_size"), broken);
		CHECK_EQ(event_drain(&others), model(PMULAB_RECORDS) - records - broken);
		event_close(&others);
		event_close(&ours);
	}
}

static void check_total_under(enum pmulab_fault fault, enum kind kind)
{
	/* Beside their events, architectural PEBS has no batch between 1 and all. */
	struct event ours = event_of(has_arch_pebs() ? LOADS ",batch=1" : LOADS ",batch=3", 1009,
				     S_IP);
	struct event others = theirs(STORES, kind);
	long long records = model(PMULAB_RECORDS), injected = pmulab_injected(fault);
	long got;

	doing("%s, their kind %d", pmulab_fault_name(fault), kind);
	/* In the kernel, so that interrupts come in the middle of our drains. */
	ours.attr.exclude_kernel = 0;
	others.attr.exclude_kernel = 0;
	/* Nothing throttles theirs, and a debug kernel's NMI makes 2,000 stores on its way out. */
	others.attr.sample_period = 10 * THEIR_PERIOD;
	books_mark();
	event_open(&ours, -1, 0);
	event_enable(&ours);
	event_start(&others);
	pmulab_set_fault(fault, 50);
	for (int i = 0; i < 300; i++) {
		work_stores(10 * (500 + i));
		work_loads(i % 10 ? 1 : 10000);
		event_count(&ours);
	}
	clear_faults();
	event_disable(&others);
	event_disable(&ours);
	got = event_drain(&others);

	CHECK_GE(pmulab_injected(fault) - injected, 1);
	/* After a collision, the kernel's driver does not restart an unbatched event. */
	if (kind == BATCHED || !book("rejected_collision"))
		CHECK_GE(got + book("rejected"), 300 * 650 / THEIR_PERIOD);
	CHECK_EQ(book("found") + got, model(PMULAB_RECORDS) - records);
	event_close(&others);
	event_close(&ours);
}

TEST_IF(no_record_is_lost_between_the_drivers, is_shared)
{
	static const enum pmulab_fault faults[] = {
		PMULAB_FAULT_LATE_NMI, PMULAB_FAULT_LATE_RECORD, PMULAB_FAULT_LATE_RELOAD,
		PMULAB_FAULT_OVERSHOOT, PMULAB_FAULT_EMPTY_INTERRUPT,
	};

	need_lab();
	/* With more, emulated ticks would leave the debug kernel no time. */
	write_number(BUDGET, 20);
	for (size_t i = 0; i < ARRAY_SIZE(faults); i++)
		check_total_under(faults[i], i % 2 ? BATCHED : UNBATCHED);
}

/* Our lease gives up the host's flag for batching while it is alone. */
TEST_IF(their_event_is_batched_beside_ours, is_shared)
{
	struct event ours = event_of(BRANCHES, 1 << 30, S_IP), others = theirs(STORES, BATCHED);
	long long interrupts;

	need_lab();
	stop_watchdog();
	event_start(&ours);
	switch_out();
	event_start(&others);
	interrupts = model(PMULAB_INTERRUPTS);
	work_stores(NR * THEIR_PERIOD);
	CHECK_LE(model(PMULAB_INTERRUPTS) - interrupts, 2);
	event_disable(&others);
	CHECK_NEAR(event_drain(&others), NR, 10);
}

/* An event that does not reload itself stands still until the kernel has its record. */
TEST_IF(their_frequency_mode_goes_on, is_shared)
{
	struct event ours = event_of(LOADS, 211, S_IP), others = theirs(STORES, BY_FREQUENCY);

	ours.ring_size = 0;
	event_start(&ours);
	event_start(&others);
	for (int round = 0; round < 20; round++) {
		for (int i = 0; !event_drain(&others); i++) {
			CHECK_LE(i, 2000);
			run_mixed(10000);
			event_count(&ours);
		}
	}
}

TEST_IF(watchdog_runs_beside_us, is_shared)
{
	for (int ours_first = 0; ours_first < 2; ours_first++) {
		struct event event = event_of(LOADS, PERIOD, S_IP);

		try_write_number(WATCHDOG, 0);
		if (ours_first)
			event_start(&event);
		if (try_write_number(WATCHDOG, 1))
			skip("the NMI watchdog cannot be started");
		if (!ours_first)
			event_start(&event);
		/* Its counter of cycles interrupts, in kernel and user mode. */
		if (pmulab_present())
			CHECK_EQ(pmulab_call(PMULAB_OP_PEEK_MSR, 0x38d, 0).value & 0xf0, 0xb0);
		event_count(&event);
		event_drain(&event);
		work_loads(NR * PERIOD);
		event_disable(&event);
		CHECK_NEAR(event_drain(&event), NR, 10);
		event_close(&event);
	}
}

static void check_group(struct event leader, struct event sibling, bool batched)
{
	u64 loads = 0, branches = 0;
	long samples = 0;

	leader.attr.sample_type |= PERF_SAMPLE_READ;
	leader.attr.read_format |= PERF_FORMAT_GROUP;
	sibling.attr.disabled = 0;
	event_open(&leader, 0, -1);
	CHECK_EQ(event_try(&sibling, 0, -1, &leader), 0);
	event_enable(&leader);
	for (int i = 0; i < 10; i++) {
		work_loads(NR * leader.attr.sample_period / 10);
		usleep(1);
	}
	event_disable(&leader);

	for_each_sample(&leader, sample) {
		CHECK_EQ(sample.nr_values, 2);
		CHECK_GE(sample.values[0], loads);
		/* From format 6 the kernel batches such a leader, and reads us once a drain. */
		CHECK_GE(sample.values[2], branches + !(batched && pebs_format() >= 6));
		loads = sample.values[0];
		branches = sample.values[2];
		samples++;
	}
	CHECK_NEAR(samples, NR, 10);
	CHECK_NEAR(branches, NR * leader.attr.sample_period, 10);
	if (sibling.page)
		CHECK_NEAR(event_drain(&sibling) + event_lost(&sibling),
			   branches / sibling.attr.sample_period, 20);
	event_close(&sibling);
	event_close(&leader);
}

TEST_IF(groups_span_both_drivers, is_shared)
{
	struct event plain = event_on_pmu(native_pmu(), LOADS, THEIR_PERIOD, S_IP);

	plain.attr.precise_ip = 0;
	doing("their leader, counting");
	check_group(plain, event_of(BRANCHES, 0, 0), false);
	doing("their leader, sampling");
	check_group(plain, event_of(BRANCHES, 5003, S_IP), false);
	doing("their precise leader");
	check_group(theirs(LOADS, BATCHED), event_of(BRANCHES, 0, 0), true);
	doing("our leader");
	check_group(event_of(LOADS, PERIOD, S_IP), event_on_pmu(native_pmu(), BRANCHES, 0, 0),
		    false);
}

/* Neither driver can tell when it is opened. Our members never all have counters. */
TEST_IF(group_that_does_not_fit_does_no_harm, is_shared)
{
	struct event events[12], alone = event_of(LOADS, PERIOD, S_IP);

	for (int i = 0; i < 12; i++) {
		events[i] = i % 2 ? event_of(BRANCHES, PERIOD, S_IP) :
				    event_on_pmu(native_pmu(), BRANCHES, 0, 0);
		events[i].attr.disabled = !i;
		events[i].ring_size = 0;
		/* With four counters, each driver refuses its fifth. */
		if (event_try(&events[i], 0, -1, i ? &events[0] : NULL))
			CHECK_GE(i, 8);
	}
	event_start(&alone);
	event_enable(&events[0]);
	for (int i = 0; event_count(&alone) < NR * PERIOD; i++) {
		CHECK_LE(i, 10000);
		work_loads(NR * PERIOD / 10);
		usleep(1);
	}
	event_disable(&alone);
	CHECK_EQ(event_count(&events[1]) + event_lost(&events[1]), 0);
	CHECK_NEAR(event_drain(&alone), event_count(&alone) / PERIOD, 20);
}

static void load_standin(void)
{
	need_lab();
	CHECK_EQ(load_module(module_path("PEBS_HOST_KO")), 0);
}

/* A worker releases the leases of a closed event, and with the last the probe. */
static void wait_for_no_probe(void)
{
	for (int i = 0; read_number(STANDIN "probes"); i++) {
		CHECK_LE(i, 200);
		usleep(10000);
	}
}

TEST_IF(probe_is_attached_only_while_an_event_exists, is_shared)
{
	struct event event = event_of(LOADS, PERIOD, S_IP);

	load_standin();
	wait_for_no_probe();
	event_open(&event, 0, -1);
	CHECK_EQ(read_number(STANDIN "probes"), 1);
	event_close(&event);
	wait_for_no_probe();
	CHECK_EQ(unload_module("host_standin"), 0);
}

TEST_IF(kernel_that_bypasses_the_probe_is_refused, is_shared)
{
	struct event event = event_of(LOADS, PERIOD, S_IP);
	int err;

	try_write_number(WATCHDOG, 0);
	load_standin();
	wait_for_no_probe();
	log_mark();
	write_number(STANDIN "untraced", 1);
	err = event_try(&event, 0, -1, NULL);
	write_number(STANDIN "untraced", 0);
	CHECK_EQ(unload_module("host_standin"), 0);
	CHECK_EQ(err, EOPNOTSUPP);
	CHECK_EQ(log_count("without the write_msr tracepoint"), 1);
	event_open(&event, 0, -1);
}

static bool shares_a_ds_area(void)
{
	return is_shared() && !has_arch_pebs();
}

/* Reading their event drains the buffer. The stand-in adds a record after our probe. */
TEST_IF(record_between_the_two_drains_is_counted, shares_a_ds_area)
{
	struct event ours = event_of(BRANCHES, 100003, S_IP), others = theirs(STORES, BATCHED);
	long long records = model(PMULAB_RECORDS);

	load_standin();
	ours.attr.exclude_kernel = 0;
	others.attr.sample_period = 1 << 30;
	books_mark();
	event_start(&ours);
	event_start(&others);
	/* Until a task switch each record interrupts, and so would be ours in time. */
	usleep(30000);
	for (int i = 0; i < 5; i++) {
		write_number(STANDIN "late_records", 1);
		event_count(&others);
	}
	/* At a task switch, our lease stops with no drain of ours in between. */
	write_number(STANDIN "late_records", 1);
	usleep(30000);
	event_disable(&ours);
	CHECK_EQ(unload_module("host_standin"), 0);
	CHECK_GE(book("dropped_stopped"), 1);
	CHECK_EQ(event_lost(&ours), book("dropped_stopped"));
	CHECK_EQ(book("found"), model(PMULAB_RECORDS) - records);
}

/* The core lowers every user's sample rate if the kernel's own handler is slow. */
TEST_IF(batch_is_drained_outside_the_kernels_handler, is_shared)
{
	struct event event = event_of(LOADS ",batch=8", PERIOD, S_IP | S_TIME);
	struct event handlers = tracepoint_of("nmi/nmi_handler", S_RAW);
	const u64 text = strtoull(read_line("/sys/module/pebs/sections/.text"), NULL, 0);
	const u64 stall = 300 * MS;
	long stalls = 0;

	need_lab();
	CHECK_EQ(load_module(module_path("PEBS_STALL_KO")), 0);
	event_open(&event, 0, -1);
	write_number("/sys/module/stall_standin/parameters/event", event.fd);
	event_start(&handlers);
	for (int i = 0; i < 10 && !stalls; i++) {
		/* What the last stall held up must not switch us out, and drain, in this one. */
		usleep(100000);
		/* A little more, as the kernel's delay loop and its clock can disagree. */
		write_number("/sys/module/stall_standin/parameters/stall_ms", stall / MS + 30);
		event_enable(&event);
		work_loads(10 * PERIOD);
		event_disable(&event);
		for_each_sample(&handlers, sample) {
			/* Behind the length and the common fields: the handler, and its time. */
			u64 fields[2];

			memcpy(fields, (const u8 *)sample.raw + 12, sizeof(fields));
			stalls += fields[1] >= stall;
			CHECK(fields[1] < stall || fields[0] - text < 1 << 17);
		}
	}
	event_close(&event);
	CHECK_EQ(unload_module("stall_standin"), 0);
	CHECK_GE(stalls, 1);
}

static bool shares_hybrid(void)
{
	return is_shared() && strcmp(native_pmu(), "cpu");
}

/* The core enables that event's PMU at each switch too, though it cannot run here. */
TEST_IF(other_kind_of_cores_event_does_no_harm, shares_hybrid)
{
	static const char * const pmus[] = { "cpu_core", "cpu_atom" };

	write_number(FLUSH_MS, 500);
	for (int kind = 0; kind < 2; kind++) {
		struct event other = event_on_pmu(pmus[!kind], INSTRUCTIONS, 0, 0);
		struct event loads = event_of(LOADS, PERIOD, S_IP | S_ADDR);
		long all = 0;

		doing("on %s", pmus[kind]);
		pin_to(atoi(read_line("/sys/bus/event_source/devices/%s/cpus", pmus[kind])));
		event_start(&other);
		event_start(&loads);
		for (int i = 0; i < 20; i++) {
			usleep(1000);
			work_loads(NR / 20 * PERIOD);
		}
		event_disable(&loads);
		CHECK_NEAR(samples_at(&loads, work_loads_ip, &all), NR, 20);
		event_close(&loads);
		event_close(&other);
	}
}
