// SPDX-License-Identifier: GPL-2.0
/* What can be opened, what cannot, and how events share the counters. */
#include <dirent.h>

#include "lib/event.h"
#include "lib/machine.h"
#include "lib/work.h"

static bool has_umask2(void)
{
	return pebs_format() >= 6;
}

static bool has_offcore(void)
{
	return has_names() && has_addresses();
}

static bool is_early(void)
{
	return !has_sizes();
}

static bool can_multiplex(void)
{
	return is_shared() || !kernel_before(6, 2);
}

static void check_named_event(const char *name, int cpu)
{
	struct event event = event_of(name, 1024, S_IP);
	char path[PATH_MAX];
	long records = 0;

	doing("%s on CPU %d", name, cpu);
	snprintf(path, sizeof(path), "/sys/bus/event_source/devices/%s/events/%s",
		 native_pmu(), name);
	CHECK(access(path, F_OK));

	pin_to(cpu);
	event_start(&event);
	/* Real load latency follows only a few of the loads. */
	for (int i = 0; i < 2000 && !records; i++) {
		work_misses(5000);
		event_count(&event);
		records = event_drain(&event);
	}
	CHECK_GE(records, 1);
	event_close(&event);
}

TEST(named_events_are_those_of_this_cpu)
{
	DIR *dir = opendir(PMU_DIR "/events");
	struct dirent *file;

	for (const char * const *name = event_names; *name; name++) {
		doing("%s", *name);
		CHECK_EQ(!!read_line(PMU_DIR "/events/%s", *name), has_event(*name));
	}
	/* Some kernels hide the directory when it is empty. */
	while (dir && (file = readdir(dir))) {
		doing("%s", file->d_name);
		CHECK(*file->d_name == '.' || has_event(file->d_name));
	}
}

TEST_IF(caps_are_those_of_this_cpu, has_capabilities_msr)
{
	CHECK_EQ(read_number(PMU_DIR "/caps/pebs_format"), pebs_format());
	CHECK_EQ(read_number(PMU_DIR "/caps/adaptive"), has_groups());
}

/* On a hybrid part these CPUs are of different kinds. */
TEST_IF(every_named_event_samples, has_names)
{
	work_misses(1);
	for (const char * const *name = event_names; *name; name++) {
		if (!has_event(*name))
			continue;
		for (int cpu = 0; cpu < nr_cpus(); cpu++)
			if (cpu < 2 || cpu == nr_cpus() - 1)
				check_named_event(*name, cpu);
	}
}

static void check_refusal(struct event event, int err, const char *text)
{
	doing("%s", text);
	log_mark();
	CHECK_EQ(event_try(&event, 0, -1, NULL), err);
	/* As perf does. */
	CHECK_EQ(event_try(&event, 0, -1, NULL), err);
	CHECK_EQ(log_count(text), 1);
}

#define CHECK_REFUSAL(change, err, text)				\
	do {								\
		struct event event = event_of(LOADS, PERIOD, S_IP);	\
									\
		event.attr.change;					\
		check_refusal(event, err, text);			\
	} while (0)

TEST(refusals_name_their_cause)
{
	CHECK_REFUSAL(sample_period = 99, EINVAL, "minimum of 100");
	CHECK_REFUSAL(sample_period = 1ULL << 50, EINVAL, "too long");
	CHECK_REFUSAL(config |= 1 << 21, EINVAL, "no term");
	CHECK_REFUSAL(exclude_host = 1, EOPNOTSUPP, "guests");
	CHECK_REFUSAL(config2 = 1ULL << 60, EINVAL, "no term");
	CHECK_REFUSAL(exclude_user = 1, EINVAL, "both user and kernel");
	if (has_sizes())
		CHECK_REFUSAL(config = 0, EINVAL, "event=0");
	check_refusal(event_of(LOADS ",bulk=1", PERIOD, S_IP), EINVAL, "add -R");
	check_refusal(event_of(LOADS ",ldlat=30", PERIOD, S_IP), EINVAL, "do not apply");
	check_refusal(event_of(LOADS ",batch=2", PERIOD, PERF_SAMPLE_CALLCHAIN), EINVAL,
		      "one record per interrupt");
	CHECK_REFUSAL(config2 = 1000ULL << 32, is_shared() ? EINVAL : EOPNOTSUPP, "rate=");
	check_refusal(event_of("generic=200", PERIOD, S_IP), EOPNOTSUPP, "no such generic");
	if (!has_addresses())
		CHECK_REFUSAL(sample_type = S_ADDR, EOPNOTSUPP, "only an IP");
}

TEST_IF(events_that_write_no_record_only_count, is_early)
{
	struct event counting = event_of("event=0x2e,umask=0x41", 0, 0);

	check_refusal(event_of("event=0x2e,umask=0x41", PERIOD, S_IP), EOPNOTSUPP,
		      "not PEBS-capable");
	check_refusal(event_of(LOADS ",cmask=1", PERIOD, S_IP), EOPNOTSUPP, "cmask");
	event_open(&counting, 0, -1);
}

static u64 count_of(const char *terms, int cpu)
{
	struct event event = event_of(terms, 0, 0);
	u64 count;

	pin_to(cpu);
	event_start(&event);
	work_loads(100000);
	event_disable(&event);
	count = event_count(&event);
	event_close(&event);
	return count;
}

/* Lion Cove counts L1 hits with the extension, which Skymont's code then lacks. */
TEST_IF(umask_extension_reaches_the_counter, has_umask2)
{
	need_lab();
	CHECK_NEAR(count_of("event=0xd1,umask=0x01,umask2=0x01", 0), 100000, 50);
	CHECK_EQ(count_of("event=0xd1,umask=0x01,umask2=0x02", 0), 0);
}

TEST_IF(offcore_response_reaches_its_register, has_offcore)
{
	const char *code = has_event("precise_store_latency") ? "event=0x2a,umask=1" :
								"event=0xb7,umask=1";
	char terms[80];
	struct event event;

	need_lab();
	check_refusal(event_of(code, 0, 0), EINVAL, "offcore_rsp");
	snprintf(terms, sizeof(terms), "%s,offcore_rsp=0x10001", code);
	event = event_of(terms, 0, 0);
	work_misses(1);
	event_start(&event);
	CHECK_EQ(pmulab_call(PMULAB_OP_PEEK_MSR, 0x1a6, 0).value, 0x10001);
	work_misses(10000);
	CHECK_GE(event_count(&event), 5000);
}

static void run_mixed(long nr)
{
	for (int i = 0; i < 10; i++) {
		work_loads(nr / 10);
		work_stores(nr / 10);
	}
}

/* Where instructions have one counter, the second of these is moved off it. */
TEST(four_events_share_the_counters)
{
	const struct {
		const char	*terms;
		u64		period;
		long		events;
	} cases[] = {
		{ LOADS, 1009, 200000 },
		{ STORES, 1511, 200000 },
		{ BRANCHES, 4001, 400000 },
		{ DENSEST(""), 20032, has_fixed_events() ? 400000 * WORK_TURN : 400000 },
	};
	struct event events[ARRAY_SIZE(cases)];
	size_t i;

	for (i = 0; i < ARRAY_SIZE(cases); i++) {
		events[i] = event_of(cases[i].terms, cases[i].period, S_IP);
		event_open(&events[i], 0, -1);
	}
	for (i = 0; i < ARRAY_SIZE(cases); i++)
		event_enable(&events[i]);
	run_mixed(200000);
	CHECK(!prctl(PR_TASK_PERF_EVENTS_DISABLE));

	for (i = 0; i < ARRAY_SIZE(cases); i++) {
		doing("%s", cases[i].terms);
		CHECK_NEAR(event_drain(&events[i]) + event_lost(&events[i]),
			   cases[i].events / cases[i].period, 20);
	}
}

TEST(group_fills_every_counter_and_no_more)
{
	struct event events[12];
	int nr, err = 0;

	log_mark();
	for (nr = 0; nr < 12 && !err; nr++) {
		events[nr] = event_of(BRANCHES, 2003 + 102 * nr, S_IP);
		events[nr].ring_size = 65536;
		err = event_try(&events[nr], 0, -1, nr ? &events[0] : NULL);
	}
	CHECK_EQ(err, EINVAL);
	CHECK_EQ(log_count("more counters"), 1);
	nr--;
	note("%d counters", nr);
	CHECK_RANGE(nr, 3, pebs_format() >= 5 ? 10 : 8);

	event_enable(&events[0]);
	work_loads(200000);
	event_disable(&events[0]);
	while (nr--)
		CHECK_NEAR(event_drain(&events[nr]) + event_lost(&events[nr]),
			   200000 / events[nr].attr.sample_period, 20);
}

TEST_IF(group_must_agree_on_shared_registers, has_load_latency)
{
	struct event low = event_of("precise_load_latency,ldlat=3", PERIOD, S_IP);
	struct event high = event_of("precise_load_latency,ldlat=50", PERIOD, S_IP);

	event_open(&low, 0, -1);
	log_mark();
	CHECK_EQ(event_try(&high, 0, -1, &low), EINVAL);
	CHECK_EQ(log_count("must agree"), 1);
}

static void check_all_take_turns(struct event *events, int nr)
{
	int waiting = nr;

	for (int i = 0; i < nr; i++) {
		events[i].attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED |
					     PERF_FORMAT_TOTAL_TIME_RUNNING;
		events[i].ring_size = 65536;
		event_start(&events[i]);
	}
	for (int round = 0; waiting; round++) {
		CHECK_LE(round, 100000);
		work_loads(20000);
		waiting = 0;
		for (int i = 0; i < nr; i++) {
			u64 words[3];

			CHECK_EQ(read(events[i].fd, words, sizeof(words)), sizeof(words));
			waiting += !events[i].page->data_head || words[2] >= words[1];
		}
	}
}

TEST_IF(too_many_events_take_turns, can_multiplex)
{
	struct event events[6];

	for (int i = 0; i < 6; i++)
		events[i] = event_of(LOADS, 2003 + 102 * i, S_IP);
	check_all_take_turns(events, 6);
}

TEST_IF(exclusive_event_is_alone, can_multiplex)
{
	struct event events[] = { event_of(LOADS, PERIOD, S_IP), event_of(LOADS, 2003, S_IP) };

	events[0].attr.exclusive = 1;
	check_all_take_turns(events, 2);
}

static bool can_multiplex_latency(void)
{
	return can_multiplex() && has_load_latency();
}

TEST_IF(different_thresholds_take_turns, can_multiplex_latency)
{
	struct event events[] = {
		event_of("precise_load_latency,ldlat=3", 101, S_IP),
		event_of("precise_load_latency,ldlat=4", 101, S_IP),
	};

	work_misses(1);
	check_all_take_turns(events, 2);
}

/* A size that is wrong or changes must not take the walk out of step. */
TEST_IF(events_with_other_groups_come_and_go, has_groups)
{
	struct event steady = event_of(LOADS, 101, S_IP);
	struct event wide = event_of(STORES, 101, S_IP | S_ADDR | PERF_SAMPLE_REGS_INTR);
	long stores = 0;

	/* XMM0, or else R8: the loops keep their mark in both. */
	wide.attr.sample_regs_intr = has_xmm() ? 3ULL << 32 : 1 << 16;
	books_mark();
	event_start(&steady);
	event_open(&wide, 0, -1);
	for (int i = 0; i < 50; i++) {
		event_enable(&wide);
		run_mixed(1020);
		event_disable(&wide);
		work_loads(1020);
	}
	event_disable(&steady);

	for_each_sample(&wide, sample)
		stores += work_at(work_stores_ip, sample.ip) &&
			  work_in(work_other_array, sample.addr) &&
			  sample.intr_regs[0] == WORK_MARK;
	CHECK_NEAR(stores, 500, 50);
	CHECK_RANGE(event_drain(&steady), 990, 1200);
	CHECK_EQ(book("rejected") + book("gaps"), 0);
}

static struct event random_event(void)
{
	static const char * const codes[] = { LOADS, STORES, INSTRUCTIONS, BRANCHES, CYCLES };
	static const char * const terms[] = {
		"", "", "", ",batch=1", ",batch=7", ",bulk=1", ",compact=1", ",bulk=1,compact=1",
		",inv=1,cmask=2", ",edge=1,cmask=1",
	};
	u64 known = (PERF_SAMPLE_WEIGHT_STRUCT << 1) - 1;
	struct event event;
	char text[100];

	snprintf(text, sizeof(text), "%s%s", codes[random() % ARRAY_SIZE(codes)],
		 terms[random() % ARRAY_SIZE(terms)]);
	event = event_of(text, 1024 + random() % 1000,
			 random() & random() & known & ~PERF_SAMPLE_AUX);
	if (strstr(text, "bulk") || strstr(text, "compact"))
		event.attr.sample_type |= S_RAW;
	event.attr.precise_ip = random() % 4;
	event.attr.exclude_kernel = random() % 2;
	event.attr.exclude_guest = random() % 2;
	event.attr.exclude_hv = random() % 2;
	event.attr.pinned = random() % 4 == 0;
	event.attr.freq = random() % 4 == 0;
	event.attr.wakeup_events = random() % 4 == 0;
	event.attr.sample_regs_user = 0xff;
	event.attr.sample_regs_intr = 0xff;
	event.attr.sample_stack_user = 512;
	event.ring_size = 131072;
	doing("%s, fields %#llx, precise %d, freq %d", text, event.attr.sample_type,
	      event.attr.precise_ip, event.attr.freq);
	return event;
}

TEST(whatever_opens_yields_samples)
{
	int opened = 0;

	/* Some of these sample the kernel faster than a slow CPU can bear. */
	write_number(BUDGET, 50);
	srandom(1);
	for (int i = 0; opened < rounds(20, 200); i++) {
		struct event event = random_event();
		long records = 0;

		CHECK_LE(i, 10000);
		if (event_try(&event, 0, -1, NULL))
			continue;
		opened++;
		/* Reading the ring under a running event can make samples for ever. */
		for (int try = 0; try < 100 && !records; try++) {
			event_enable(&event);
			run_mixed(3000);
			event_disable(&event);
			records = event_drain(&event);
		}
		CHECK_GE(records, 1);
		event_close(&event);
	}
}
