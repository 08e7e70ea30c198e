// SPDX-License-Identifier: GPL-2.0
/*
 * What a record and a task switch cost, with pebs and with the kernel's driver.
 *
 * A cost is the time of some work with the event, less that of the same work
 * without, for each record. Under "lab/run --icount" a nanosecond is exactly
 * one instruction. With --judge, a ratio that misses its target is an error.
 */
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "event.h"
#include "machine.h"
#include "work.h"

#define BENCH_PERIOD	211
#define RECORDS		10000
#define LOADS_NR	(RECORDS * (BENCH_PERIOD + 1L))
#define PERF_RECORDS	50000
#define SWITCHES	2000
#define TRIES		3
#define RING_SIZE	(8 << 20)

/* What perf record -d -c asks for. */
#define FIELDS		(S_IP | S_TID | S_TIME | S_ADDR | PERF_SAMPLE_DATA_SRC)

enum { THEIR_BATCHED, THEIR_SINGLE };

/* The kernel's driver stops batching when it is asked for raw data. */
static const struct mode {
	const char	*name;
	bool		ours;
	const char	*terms;
	bool		raw;
	int		against;
	double		target;
} modes[] = {
	[THEIR_BATCHED] = { "in-tree, batched", false, "", false, THEIR_BATCHED, 0 },
	[THEIR_SINGLE] = { "in-tree, unbatched", false, "", true, THEIR_SINGLE, 0 },
	{ "pebs, batched", true, "", false, THEIR_BATCHED, 0.85 },
	{ "pebs, batch=1", true, ",batch=1", false, THEIR_SINGLE, 0.7 },
	{ "pebs, bulk", true, ",bulk=1", true, THEIR_BATCHED, 0.1 },
	{ "pebs, bulk, compact", true, ",bulk=1,compact=1", true, THEIR_BATCHED, 0.06 },
};

struct cost {
	double	time;
	double	interrupts;
	double	msrs;
	double	bytes;
};

/* Without a TSC in the record, neither driver batches samples with a time. */
static bool timed(const struct mode *mode)
{
	return has_tsc() || mode->raw || *mode->terms;
}

static struct event event_for(const struct mode *mode, u64 period)
{
	u64 fields = FIELDS | (mode->raw ? S_RAW : 0);
	char terms[64];

	if (!timed(mode))
		fields &= ~S_TIME;
	if (!has_addresses())
		fields &= ~(S_ADDR | PERF_SAMPLE_DATA_SRC);
	snprintf(terms, sizeof(terms), LOADS "%s", mode->terms);
	return event_on_pmu(mode->ours ? "pebs" : native_pmu(), terms, period, fields);
}

static long long msr_accesses(void)
{
	return model(PMULAB_MSR_READS) + model(PMULAB_MSR_WRITES);
}

/* The kernel goes on freeing an event for a while, which is not to be measured. */
static void settle(void)
{
	usleep(200000);
}

static long long time_plain_loads(void)
{
	static long long best;

	for (int i = best ? TRIES : 0; i < TRIES; i++) {
		long long time;

		settle();
		time = now_on(CLOCK_MONOTONIC);
		work_loads(LOADS_NR);
		time = now_on(CLOCK_MONOTONIC) - time;
		best = best && best < time ? best : time;
	}
	return best;
}

static struct cost measure_records(const struct mode *mode)
{
	struct event event = event_for(mode, BENCH_PERIOD);
	long long plain = time_plain_loads();
	struct cost cost;
	double records;

	event.ring_size = RING_SIZE;
	event_open(&event, 0, -1);
	settle();
	event_enable(&event);
	cost.interrupts = -model(PMULAB_INTERRUPTS);
	cost.msrs = -msr_accesses();
	cost.time = -now_on(CLOCK_MONOTONIC);
	work_loads(LOADS_NR);
	/* Reading delivers the last batch. */
	event_count(&event);
	cost.time += now_on(CLOCK_MONOTONIC) - plain;
	cost.interrupts += model(PMULAB_INTERRUPTS);
	cost.msrs += msr_accesses();
	event_disable(&event);

	cost.bytes = event.page->data_head;
	records = event_drain(&event);
	/* A driver that was throttled would look cheap. */
	doing("%s", mode->name);
	CHECK_NEAR(records, RECORDS, 50);
	event_close(&event);
	return (struct cost){ cost.time / records, cost.interrupts / records,
			      cost.msrs / records, cost.bytes / records };
}

static struct cost best_records(const struct mode *mode)
{
	struct cost best = measure_records(mode), cost;

	for (int i = 1; i < TRIES; i++) {
		cost = measure_records(mode);
		if (cost.time < best.time)
			best = cost;
	}
	return best;
}

/* Return: the time for this task to be switched out and in again. */
static double time_switches(const struct mode *mode)
{
	int ping[2], pong[2];
	struct event event;
	long long time;
	char byte = 0;
	pid_t child;

	CHECK(!pipe(ping) && !pipe(pong));
	child = fork();
	if (!child) {
		close(ping[1]);
		while (read(ping[0], &byte, 1) == 1 && write(pong[1], &byte, 1) == 1)
			;
		_exit(0);
	}
	if (mode) {
		event = event_for(mode, 1 << 30);
		event_start(&event);
	}
	settle();
	time = now_on(CLOCK_MONOTONIC);
	for (int i = 0; i < SWITCHES; i++)
		CHECK(write(ping[1], &byte, 1) == 1 && read(pong[0], &byte, 1) == 1);
	time = now_on(CLOCK_MONOTONIC) - time;

	if (mode)
		event_close(&event);
	for (int i = 0; i < 2; i++) {
		close(ping[i]);
		close(pong[i]);
	}
	reap(child);
	return (double)time / SWITCHES;
}

static double children_time(void)
{
	struct rusage usage;

	getrusage(RUSAGE_CHILDREN, &usage);
	return 1e9 * (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
	       1e3 * (usage.ru_utime.tv_usec + usage.ru_stime.tv_usec);
}

/*
 * perf sleeps for far longer than the records take, so this goes by CPU time.
 *
 * Return: that of a whole perf record and its workload, or 0 if perf did not run.
 */
static double time_perf(const char *self, const struct mode *mode, long period)
{
	char command[PATH_MAX + 512];
	double best = 0;

	snprintf(command, sizeof(command),
		 "d=$(mktemp -d) && trap 'rm -r $d' EXIT && perf record -qBN --no-bpf-event -o $d/perf.data -e %s/%s%s/upp -c %ld %s %s %s '%s' --work",
		 mode->ours ? "pebs" : native_pmu(), LOADS, mode->terms, period,
		 has_addresses() ? "-d" : "", mode->raw ? "-R" : "",
		 timed(mode) ? "" : "--no-timestamp", self);
	for (int i = 0; i < TRIES; i++) {
		double time = children_time();

		if (system(command))
			return 0;
		time = children_time() - time;
		best = best && best < time ? best : time;
	}
	return best;
}

static void print_figure(bool known, const char *format, double value)
{
	if (known)
		printf(format, value);
	else
		printf(" %10s", "-");
}

static int compare_modes(const char *self, bool judge)
{
	/* First, since perf's scheduler hooks stay on for a while after any event. */
	double plain_switch = time_switches(NULL);
	double idle_perf = time_perf(self, modes, 1 << 30);
	struct cost costs[ARRAY_SIZE(modes)];
	bool lab = pmulab_present();
	int missed = 0;

	printf("%s, record format %d; ", read_line(PMU_DIR "/caps/pmu_name"), pebs_format());
	printf("%s for each record\n", lab ? "EMULATED instructions (with --icount), not cycles," :
	       "nanoseconds");
	printf("%-20s %10s %10s %10s %10s %10s %10s %10s\n", "", "cost", "ratio", "interrupts",
	       "MSRs", "bytes", "with perf", "switch");
	for (size_t i = 0; i < ARRAY_SIZE(modes); i++) {
		const struct mode *mode = &modes[i];
		double ratio, whole = time_perf(self, mode, BENCH_PERIOD);

		costs[i] = best_records(mode);
		ratio = costs[i].time / costs[mode->against].time;
		printf("%-20s %10.0f", mode->name, costs[i].time);
		print_figure(mode->ours, " %9.3fx", ratio);
		print_figure(lab, " %10.4f", costs[i].interrupts);
		print_figure(lab, " %10.3f", costs[i].msrs);
		printf(" %10.1f", costs[i].bytes);
		print_figure(whole && idle_perf, " %10.0f", (whole - idle_perf) / PERF_RECORDS);
		printf(" %10.0f", time_switches(mode) - plain_switch);
		if (judge && mode->ours) {
			printf("  %s %.2fx", ratio <= mode->target ? "meets" : "MISSES",
			       mode->target);
			missed += ratio > mode->target;
		}
		printf("\n");
	}
	return !!missed;
}

int main(int argc, char **argv)
{
	bool judge = argc == 2 && !strcmp(argv[1], "--judge");
	char *self = realpath("/proc/self/exe", NULL);
	int status;

	if (argc == 2 && !strcmp(argv[1], "--work")) {
		work_loads(PERF_RECORDS * (BENCH_PERIOD + 1L));
		return 0;
	}
	if (argc > 1 && !judge) {
		fprintf(stderr, "usage: driver [--judge]\n");
		return 2;
	}
	if (obstacle()) {
		fprintf(stderr, "driver: %s\n", obstacle());
		return KSFT_SKIP;
	}

	/* The parent outlives an interrupt, to restore the settings. */
	setvbuf(stdout, NULL, _IOLBF, 0);
	save_machine();
	if (!fork()) {
		pin_to(0);
		write_number(BUDGET, 0);
		/* The rate is only taken while there is a limit on the time. */
		try_write_number(MAX_SAMPLE_RATE, 100000000);
		write_number(CPU_TIME_MAX, 0);
		exit(compare_modes(self, judge));
	}
	signal(SIGINT, SIG_IGN);
	signal(SIGTERM, SIG_IGN);
	wait(&status);
	restore_machine();
	return WIFEXITED(status) ? WEXITSTATUS(status) : 1;
}
