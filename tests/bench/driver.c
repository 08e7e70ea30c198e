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
#include <sys/syscall.h>
#include <sys/wait.h>
#include <asm/prctl.h>

#include "event.h"
#include "machine.h"
#include "work.h"

#define BENCH_PERIOD	211
#define RECORDS		10000
#define LOADS_NR	(RECORDS * (BENCH_PERIOD + 1L))
#define PERF_RECORDS	50000
#define SWITCHES	2000
#define TRIES		3
#define RING_SIZE	(16 << 20)

#define SWITCH_TARGET		1.15
#define ARCH_BULK_TARGET	0.1
#define BRANCHES_TARGET		0.15

/* What perf record -d -c asks for. */
#define FIELDS		(S_IP | S_TID | S_TIME | S_ADDR | PERF_SAMPLE_DATA_SRC)

enum { THEIR_BATCHED, THEIR_SINGLE, OUR_BATCHED };

/* The kernel's driver stops batching when it is asked for raw data. */
static const struct mode {
	const char	*name;
	bool		ours;
	const char	*terms;
	bool		raw;
	int		against;
	double		targets[2];	/* in shared mode, and in exclusive mode */
	bool		branches;
} modes[] = {
	[THEIR_BATCHED] = { "in-tree, batched", false, "", false, THEIR_BATCHED, { 0 }, false },
	[THEIR_SINGLE] = { "in-tree, unbatched", false, "", true, THEIR_SINGLE, { 0 }, false },
	{ "pebs, batched", true, "", false, THEIR_BATCHED, { 0.8, 0.76 }, false },
	{ "pebs, batch=1", true, ",batch=1", false, THEIR_SINGLE, { 0.95, 0.735 }, false },
	{ "pebs, bulk", true, ",bulk=1", true, THEIR_BATCHED, { 0.06, 0.045 }, false },
	{ "pebs, bulk, compact", true, ",bulk=1,compact=1", true, THEIR_BATCHED, { 0.06, 0.045 },
	  false },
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
	struct event event;
	char terms[64];

	if (!timed(mode))
		fields &= ~S_TIME;
	if (!has_addresses())
		fields &= ~(S_ADDR | PERF_SAMPLE_DATA_SRC);
	if (mode->branches)
		fields = S_IP | S_TID | S_TIME | PERF_SAMPLE_BRANCH_STACK | (fields & S_RAW);
	snprintf(terms, sizeof(terms), LOADS "%s", mode->terms);
	event = event_on_pmu(mode->ours ? "pebs" : native_pmu(), terms, period, fields);
	event.attr.branch_sample_type = PERF_SAMPLE_BRANCH_ANY;
	return event;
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

/* Return: whether the ratio misses its target; 0 is none. */
static bool print_verdict(double ratio, double target)
{
	if (target)
		printf("  %s %.3fx", ratio <= target ? "meets" : "MISSES", target);
	return target && ratio > target;
}

static double target_of(const struct mode *mode)
{
	if (has_arch_pebs())
		return mode->ours && mode->raw ? ARCH_BULK_TARGET : 0;
	return mode->targets[is_exclusive()];
}

/* Each of these writes one MSR, the base of GS, and little else. */
static double time_msr_writes(void)
{
	long long time;

	settle();
	time = now_on(CLOCK_MONOTONIC);
	for (int i = 0; i < SWITCHES; i++)
		CHECK(!syscall(SYS_arch_prctl, ARCH_SET_GS, 0));
	return (double)(now_on(CLOCK_MONOTONIC) - time) / SWITCHES;
}

/* What others pay while an event of ours exists, and while it runs beside theirs. */
static void report_bystanders(const struct cost *alone)
{
	struct event ours = event_of(BRANCHES, 1 << 30, S_IP);
	double plain = time_msr_writes();

	event_open(&ours, 0, -1);
	printf("an unrelated MSR write costs %.0f more\n", time_msr_writes() - plain);
	event_enable(&ours);
	for (int i = THEIR_BATCHED; i <= THEIR_SINGLE; i++)
		printf("%s, beside an event of ours, costs %.0f more\n", modes[i].name,
		       best_records(&modes[i]).time - alone[i].time);
	event_close(&ours);
}

/* Return: whether a target is missed. The loop's one branch fills every entry. */
static bool report_branches(bool judge)
{
	struct mode theirs = { .name = "in-tree", .terms = "", .branches = true };
	struct mode ours = { .name = "pebs", .ours = true, .terms = "", .branches = true };
	double their_time = best_records(&theirs).time, time = best_records(&ours).time;

	printf("with a branch stack: in-tree %.0f, pebs %.0f, %.3fx", their_time, time,
	       time / their_time);
	if (!has_groups())
		return false;
	ours.terms = ",bulk=1,compact=1";
	ours.raw = true;
	time = best_records(&ours).time;
	printf("; in bulk %.0f, %.3fx", time, time / their_time);
	return print_verdict(time / their_time, judge ? BRANCHES_TARGET : 0);
}

/* Return: the time to enable one of @nr events that a task has. */
static double time_enabling(const char *pmu, int nr)
{
	struct event *events = calloc(nr, sizeof(*events));
	struct rlimit files = { nr + 100, nr + 100 };
	long long time;

	setrlimit(RLIMIT_NOFILE, &files);
	for (int i = 0; i < nr; i++) {
		events[i] = event_on_pmu(pmu, LOADS, 0, 0);
		event_open(&events[i], 0, -1);
	}
	settle();
	time = now_on(CLOCK_MONOTONIC);
	for (int i = 0; i < nr; i++)
		event_enable(&events[i]);
	time = now_on(CLOCK_MONOTONIC) - time;
	for (int i = 0; i < nr; i++)
		event_close(&events[i]);
	free(events);
	return (double)time / nr;
}

static void report_enabling(void)
{
	for (int nr = 3000; nr >= 30; nr /= 10) {
		double theirs = time_enabling(native_pmu(), nr), ours = time_enabling("pebs", nr);

		printf("enabling one of %d events: in-tree %.0f, pebs %.0f, %.2fx\n", nr, theirs,
		       ours, ours / theirs);
	}
}

static int compare_modes(const char *self, bool judge)
{
	/* First, since perf's scheduler hooks stay on for a while after any event. */
	double plain_switch = time_switches(NULL);
	double idle_perf = self ? time_perf(self, modes, 1 << 30) : 0;
	double switches[ARRAY_SIZE(modes)], switching;
	struct cost costs[ARRAY_SIZE(modes)];
	bool lab = pmulab_present();
	int missed = 0;

	printf("%s, ", read_line(PMU_DIR "/caps/pmu_name"));
	printf("record format %d, %s mode; ", pebs_format(), is_shared() ? "shared" : "exclusive");
	printf("%s for each record\n", lab ? "EMULATED instructions (with --icount), not cycles," :
	       "nanoseconds");
	printf("%-20s %10s %10s %10s %10s %10s %10s %10s\n", "", "cost", "ratio", "interrupts",
	       "MSRs", "bytes", "with perf", "switch");
	for (size_t i = 0; i < ARRAY_SIZE(modes); i++) {
		const struct mode *mode = &modes[i];
		double ratio, whole = self ? time_perf(self, mode, BENCH_PERIOD) : 0;

		costs[i] = best_records(mode);
		ratio = costs[i].time / costs[mode->against].time;
		printf("%-20s %10.0f", mode->name, costs[i].time);
		print_figure(mode->ours, " %9.3fx", ratio);
		print_figure(lab, " %10.4f", costs[i].interrupts);
		print_figure(lab, " %10.3f", costs[i].msrs);
		printf(" %10.1f", costs[i].bytes);
		print_figure(whole && idle_perf, " %10.0f", (whole - idle_perf) / PERF_RECORDS);
		switches[i] = time_switches(mode) - plain_switch;
		printf(" %10.0f", switches[i]);
		missed += print_verdict(ratio, judge ? target_of(mode) : 0);
		printf("\n");
	}

	switching = switches[OUR_BATCHED] / switches[THEIR_BATCHED];
	printf("a task switch, batched: %.3fx", switching);
	missed += print_verdict(switching, judge && !has_arch_pebs() ? SWITCH_TARGET : 0);
	printf("\n");
	if (is_shared()) {
		report_bystanders(costs);
		missed += report_branches(judge);
		printf("\n");
	}
	return !!missed;
}

int main(int argc, char **argv)
{
	char *self = realpath("/proc/self/exe", NULL);
	bool judge = false, enabling = false;
	int status;

	if (argc == 2 && !strcmp(argv[1], "--work")) {
		work_loads(PERF_RECORDS * (BENCH_PERIOD + 1L));
		return 0;
	}
	for (int i = 1; i < argc; i++) {
		if (!strcmp(argv[i], "--judge")) {
			judge = true;
		} else if (!strcmp(argv[i], "--enabling")) {
			enabling = true;
		} else if (!strcmp(argv[i], "--no-perf")) {
			self = NULL;
		} else {
			fprintf(stderr, "usage: driver [--judge] [--no-perf] | --enabling\n");
			return 2;
		}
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
		if (enabling)
			report_enabling();
		exit(enabling ? 0 : compare_modes(self, judge));
	}
	signal(SIGINT, SIG_IGN);
	signal(SIGTERM, SIG_IGN);
	wait(&status);
	restore_machine();
	return WIFEXITED(status) ? WEXITSTATUS(status) : 1;
}
