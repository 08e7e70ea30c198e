// SPDX-License-Identifier: GPL-2.0
/* Whose a record is: across task switches, threads, forks and cgroups. */
#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>

#include "lib/event.h"
#include "lib/machine.h"
#include "lib/work.h"

#define TURNS		30
#define TURN_LOADS	(7 * PERIOD + 500)
#define TURN_RECORDS	(TURNS * TURN_LOADS / PERIOD)

struct worker {
	void	(*work)(long nr);
	pid_t	tid;
};

/* Each turn leaves a few records in the buffer for the switch to deal with. */
static void *take_turns(void *arg)
{
	struct worker *worker = arg;

	worker->tid = gettid();
	for (int i = 0; i < TURNS; i++) {
		worker->work(TURN_LOADS);
		sched_yield();
	}
	return NULL;
}

static void run_threads(struct worker *workers)
{
	pthread_t threads[2];

	for (int i = 0; i < 2; i++)
		CHECK(!pthread_create(&threads[i], NULL, take_turns, &workers[i]));
	for (int i = 0; i < 2; i++)
		pthread_join(threads[i], NULL);
}

static void run_processes(struct worker *workers)
{
	pid_t children[2];

	for (int i = 0; i < 2; i++) {
		children[i] = fork();
		if (!children[i]) {
			take_turns(&workers[i]);
			_exit(0);
		}
		workers[i].tid = children[i];
	}
	for (int i = 0; i < 2; i++)
		reap(children[i]);
}

static void check_turns(const char *terms, bool cpu_wide, void (*run)(struct worker *))
{
	struct event event = event_of(terms, PERIOD, S_TID | S_RAW);
	struct worker workers[] = { { .work = work_loads }, { .work = work_other_loads } };
	long hits[2] = { 0 };

	doing("%s, %s", terms, cpu_wide ? "CPU-wide" : "inherited");
	event.attr.inherit = !cpu_wide;
	event_open(&event, cpu_wide ? -1 : 0, 0);
	event_enable(&event);
	run(workers);
	event_disable(&event);

	for_each_sample(&event, sample) {
		for (u32 i = 0; i < sample.raw->nr_records; i++) {
			u64 ip = sample_record(&sample, i).ip;
			bool other = work_at(work_other_loads_ip, ip);

			if (!other && !work_at(work_loads_ip, ip))
				continue;
			CHECK_EQ(sample.tid, workers[other].tid);
			hits[other]++;
		}
	}
	CHECK_NEAR(hits[0], TURN_RECORDS, 100);
	CHECK_NEAR(hits[1], TURN_RECORDS, 100);
	event_close(&event);
}

/* The core drains a batched cpu/ event at a task switch only if it calls that driver. */
TEST_IF(neighbours_records_keep_their_task, is_shared)
{
	struct event theirs = event_on_pmu(native_pmu(), LOADS, PERIOD, S_IP | S_TID);
	struct worker workers[] = { { .work = work_loads }, { .work = work_other_loads } };
	struct event ours = event_of(BRANCHES, 0, 0);
	long hits = 0;

	expect_foreign_records();
	ours.attr.inherit = 1;
	event_start(&ours);
	event_open(&theirs, -1, 0);
	event_enable(&theirs);
	run_processes(workers);
	event_disable(&theirs);
	for_each_sample(&theirs, sample) {
		bool other = work_at(work_other_loads_ip, sample.ip);

		if (!other && !work_at(work_loads_ip, sample.ip))
			continue;
		CHECK_EQ(sample.tid, workers[other].tid);
		hits++;
	}
	CHECK_NEAR(hits, 2 * TURN_RECORDS, 50);
}

static void check_all_modes(void (*run)(struct worker *))
{
	for (int cpu_wide = 0; cpu_wide < 2; cpu_wide++) {
		check_turns(LOADS ",batch=200", cpu_wide, run);
		check_turns(LOADS ",bulk=1", cpu_wide, run);
	}
}

/* A batch that outlives its task would get the next one's ID. */
TEST(threads_keep_their_records)
{
	check_all_modes(run_threads);
}

TEST(processes_keep_their_records)
{
	check_all_modes(run_processes);
}

static void *work_and_exit(void *tid)
{
	*(pid_t *)tid = gettid();
	work_loads(20 * PERIOD);
	return NULL;
}

TEST(last_batch_of_a_thread_has_its_id)
{
	struct event event = event_of(LOADS ",batch=200", PERIOD, S_IP | S_TID);
	pthread_t thread;
	long hits = 0;
	pid_t tid;

	event_open(&event, -1, 0);
	event_enable(&event);
	CHECK(!pthread_create(&thread, NULL, work_and_exit, &tid));
	pthread_join(thread, NULL);
	event_disable(&event);
	for_each_sample(&event, sample)
		hits += work_at(work_loads_ip, sample.ip) && sample.tid == (u32)tid;
	CHECK_NEAR(hits, 20, 0);
}

enum { MAIN, EARLY, LATE, FORKED, NR_TASKS };

static struct {
	pthread_barrier_t	attached;
	pid_t			tids[NR_TASKS];
} *target;

static void *wait_then_work(void *tid)
{
	*(pid_t *)tid = gettid();
	pthread_barrier_wait(&target->attached);
	pthread_barrier_wait(&target->attached);
	pin_to(nr_cpus() - 1);
	return work_and_exit(tid);
}

static void be_target(void)
{
	pthread_t early, late;
	pid_t child;

	pthread_create(&early, NULL, wait_then_work, &target->tids[EARLY]);
	wait_then_work(&target->tids[MAIN]);
	pin_to(0);
	pthread_create(&late, NULL, work_and_exit, &target->tids[LATE]);
	child = fork();
	if (!child) {
		work_and_exit(&target->tids[FORKED]);
		_exit(0);
	}
	reap(child);
	pthread_join(early, NULL);
	pthread_join(late, NULL);
	_exit(0);
}

/* As perf does: an inherited event for each existing thread on each CPU. */
TEST(attaching_reaches_every_thread)
{
	int cpus[] = { 0, nr_cpus() - 1 }, nr = cpus[1] ? 4 : 2;
	long hits[NR_TASKS] = { 0 };
	pthread_barrierattr_t shared;
	struct event events[4];
	pid_t child;

	target = mmap(NULL, sizeof(*target), PROT_READ | PROT_WRITE,
		      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	pthread_barrierattr_init(&shared);
	pthread_barrierattr_setpshared(&shared, PTHREAD_PROCESS_SHARED);
	pthread_barrier_init(&target->attached, &shared, 3);
	child = fork();
	if (!child)
		be_target();

	pthread_barrier_wait(&target->attached);
	for (int i = 0; i < nr; i++) {
		events[i] = event_of(LOADS, PERIOD, S_IP | S_TID | PERF_SAMPLE_CPU);
		events[i].attr.inherit = 1;
		event_open(&events[i], target->tids[i % 2], cpus[i / 2]);
		event_enable(&events[i]);
	}
	pthread_barrier_wait(&target->attached);
	reap(child);

	for (int i = 0; i < nr; i++) {
		for_each_sample(&events[i], sample) {
			CHECK_EQ(sample.cpu, cpus[i / 2]);
			for (int task = 0; task < NR_TASKS; task++)
				hits[task] += work_at(work_loads_ip, sample.ip) &&
					      sample.tid == (u32)target->tids[task];
		}
	}
	for (int task = 0; task < NR_TASKS; task++) {
		doing("task %d", task);
		CHECK_NEAR(hits[task], 20, 0);
	}
}

static void work_in_cgroup(long nr)
{
	static bool joined;

	if (!joined)
		join_cgroup();
	joined = true;
	work_loads(nr);
}

TEST(cgroup_events_see_only_their_cgroup)
{
	struct worker workers[] = { { .work = work_in_cgroup }, { .work = work_other_loads } };
	struct event event = event_of(LOADS ",batch=200", PERIOD, S_IP | S_TID);
	long hits = 0;
	int err;

	event.cgroup = true;
	err = event_try(&event, make_cgroup(), 0, NULL);
	if (err == ENOENT)
		skip("cgroup2 lacks the perf_event controller");
	CHECK_EQ(err, 0);
	books_mark();
	event_enable(&event);
	run_processes(workers);
	event_disable(&event);

	/* Outside the cgroup, no record is even written. */
	CHECK_EQ(book("found"), book("delivered"));
	for_each_sample(&event, sample) {
		CHECK_EQ(sample.tid, workers[0].tid);
		hits += work_at(work_loads_ip, sample.ip);
	}
	CHECK_NEAR(hits, TURN_RECORDS, 50);
}
