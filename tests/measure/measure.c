// SPDX-License-Identifier: GPL-2.0
/*
 * Measure, on each kind of core, what Intel's manuals leave open:
 *
 *   period	Does a period of N give a record every N events, or every N + 1?
 *   latency	Does load latency work beside another precise event?
 *   shortest	How short can a period be before records go missing?
 *
 * There are no right answers, so it only prints what it finds.
 */
#include <signal.h>
#include <sys/wait.h>

#include "event.h"
#include "machine.h"
#include "work.h"

#define DEVICES		"/sys/bus/event_source/devices"

/* Enough to tell N from N + 1 at N = 256, and few enough for the ring. */
#define RECORDS		4000
#define BASE_PERIOD	256
#define RING_BYTES	1048576

#define SHORT_RECORDS	1000
#define LATENCY_PERIOD	101
#define LATENCY_RECORDS	500
#define MAX_LOADS	1000000000L

/* The cheapest delivery, so that the CPU is measured and not the driver. */
#define BULK		",bulk=1,compact=1"

struct run {
	long	records;
	long	count;
	int	counter;	/* of the last record; -1 if that is not known */
	bool	lost;
};

/*
 * One load in each turn of four instructions. The fence keeps the loads far
 * enough apart for the PMU to arm itself between two of them.
 */
#define SPACED_TURN	4

static __attribute__((noipa)) void spaced_loads(long nr)
{
	asm volatile("1: mov (%1), %%rax; lfence; dec %0; jnz 1b"
		     : "+r" (nr) : "r" (work_array) : "rax");
}

static struct event sampler(const char *pmu, const char *terms, u64 period, u64 fields)
{
	struct event event = event_on_pmu(pmu, terms, period, fields);

	event.ring_size = RING_BYTES;
	return event;
}

/* Stop an event, take its records and close it. */
static struct run finish(struct event *event)
{
	struct run run = { .counter = -1 };

	event_disable(event);
	for_each_sample(event, sample) {
		run.records += sample.raw ? sample.raw->nr_records : 1;
		if (sample.raw)
			run.counter = sample.raw->counter;
	}
	run.count = event_count(event);
	run.lost = event_lost(event) || book("rejected") || book("gaps");
	event_close(event);
	return run;
}

/* Return: false if the event is refused. */
static bool try_run(struct event event, void (*work)(long), long turns, struct run *run)
{
	books_mark();
	if (event_try(&event, 0, -1, NULL))
		return false;
	event_enable(&event);
	work(turns);
	*run = finish(&event);
	return true;
}

static void measure_period(const char *name, struct event event, int per_turn)
{
	long events = (long)RECORDS * BASE_PERIOD;
	double per_record;
	long more;
	struct run run;

	printf("period: %s", name);
	if (!try_run(event, spaced_loads, events / per_turn, &run)) {
		printf(": refused\n");
		return;
	}
	if (run.lost || !run.records) {
		printf(": unknown, as records were lost\n");
		return;
	}
	per_record = (double)events / run.records;
	more = (long)(per_record + 0.5) - BASE_PERIOD;
	printf(" on %s %d: N %c %ld (%.2f events a record at N = %d; the count is %+.2f%% off)\n",
	       run.counter < 32 ? "counter" : "fixed counter", run.counter % 32,
	       more < 0 ? '-' : '+', labs(more), per_record, BASE_PERIOD,
	       100.0 * (run.count - events) / events);
}

/* Counters differ. Each event that only counts pushes the sampled one along. */
static void measure_periods(void)
{
	struct event event, fillers[2];
	size_t i;

	for (i = 0; i <= ARRAY_SIZE(fillers); i++) {
		if (i) {
			fillers[i - 1] = event_of(STORES, 0, 0);
			event_start(&fillers[i - 1]);
		}
		measure_period("loads", sampler("pebs", LOADS BULK, BASE_PERIOD, S_RAW), 1);
	}
	for (i = 0; i < ARRAY_SIZE(fillers); i++)
		event_close(&fillers[i]);

	event = sampler("pebs", INSTRUCTIONS BULK, BASE_PERIOD, S_RAW);
	event.attr.precise_ip = 3;
	measure_period("instructions:ppp", event, SPACED_TURN);
}

/*
 * Return: the load-latency samples that name the load, its array and a latency.
 * @other, if not NULL, runs over the same work.
 */
static long sound_latencies(long loads, struct event *other)
{
	struct event event = sampler("pebs", "precise_load_latency", LATENCY_PERIOD,
				     S_IP | S_ADDR | PERF_SAMPLE_WEIGHT_STRUCT);
	long sound = 0;

	event_start(&event);
	if (other)
		event_start(other);
	work_loads(loads);
	if (other)
		event_disable(other);
	event_disable(&event);

	for_each_sample(&event, sample)
		sound += work_at(work_loads_ip, sample.ip) && work_in(work_array, sample.addr) &&
			 sample.weight.var1_dw;
	event_close(&event);
	return sound;
}

static void measure_latency(void)
{
	long loads = LATENCY_PERIOD * LATENCY_RECORDS, alone, beside;
	struct event branches;
	struct run before;

	if (!has_load_latency()) {
		printf("latency: this CPU has no load-latency event\n");
		return;
	}
	/* The CPU follows only some of the loads, and does not say how many. */
	do {
		loads *= 2;
		alone = sound_latencies(loads, NULL);
	} while (alone < LATENCY_RECORDS && loads < MAX_LOADS);

	branches = sampler("pebs", BRANCHES, loads / 1000 + 150, S_IP);
	CHECK(try_run(branches, work_loads, loads, &before));
	books_mark();
	beside = sound_latencies(loads, &branches);
	printf("latency: %ld samples alone, %ld beside precise branches (%lld rejected)\n",
	       alone, beside, book("rejected"));
	printf("latency: precise branches have %ld samples alone, %ld beside it\n",
	       before.records, finish(&branches).records);
}

/* Whether all but 2% of the records came, be they N or N + 1 events apart. */
static bool is_whole(const struct run *run, long events, int period)
{
	return !run->lost && run->records * 100 >= 98 * (events / (period + 1)) &&
	       run->records * 100 <= 102 * (events / period + 10);
}

/* On loads that follow each other as closely as they can. */
static void measure_shortest(const char *pmu, const char *terms, u64 fields)
{
	static const int periods[] = { 4096, 1024, 256, 128, 100, 64, 32, 16, 8, 4, 2 };
	char next[100] = "";
	int shortest = 0;
	struct run run;

	for (size_t i = 0; i < ARRAY_SIZE(periods) && !*next; i++) {
		int period = periods[i];
		long loads = SHORT_RECORDS * (period + 1L);

		if (!try_run(sampler(pmu, terms, period, fields), work_loads, loads, &run))
			snprintf(next, sizeof(next), "; %d is refused", period);
		else if (!is_whole(&run, loads, period))
			snprintf(next, sizeof(next), "; %d gives %ld of %d records",
				 period, run.records, SHORT_RECORDS);
		else
			shortest = period;
	}
	if (shortest)
		printf("shortest: %s/ works at a period of %d%s\n", pmu, shortest, next);
	else
		printf("shortest: %s/ works at no period that was tried%s\n", pmu, next);
}

/* A hybrid part has a PMU of the kernel's for each kind of core. */
static void measure_each_kind(void)
{
	static const char * const pmus[] = { "cpu", "cpu_core", "cpu_atom", "cpu_lowpower" };

	for (size_t i = 0; i < ARRAY_SIZE(pmus); i++) {
		const char *cpus;
		int cpu;

		if (!read_line(DEVICES "/%s/type", pmus[i]))
			continue;
		cpus = read_line(DEVICES "/%s/cpus", pmus[i]);
		if (cpus && !*cpus)
			continue;
		cpu = cpus ? atoi(cpus) : 0;

		printf("CPU %d (%s)\n", cpu, pmus[i]);
		pin_to(cpu);
		measure_periods();
		measure_latency();
		measure_shortest("pebs", LOADS BULK, S_RAW);
		/* The kernel's driver goes below this one's minimum. */
		measure_shortest(pmus[i], LOADS, S_IP);
	}
}

int main(int argc, char **argv)
{
	int status;

	if (argc > 1) {
		fprintf(stderr, "usage: %s\n", argv[0]);
		return 2;
	}
	if (obstacle()) {
		fprintf(stderr, "measure: %s\n", obstacle());
		return KSFT_SKIP;
	}

	/* The parent outlives an interrupt, to restore the settings. */
	setvbuf(stdout, NULL, _IOLBF, 0);
	save_machine();
	if (!fork()) {
		/* Throttling would hide records, and each run has only a few thousand. */
		write_number(BUDGET, 0);
		try_write_number(MAX_SAMPLE_RATE, 100000000);
		write_number(CPU_TIME_MAX, 0);
		measure_each_kind();
		exit(KSFT_PASS);
	}
	signal(SIGINT, SIG_IGN);
	signal(SIGTERM, SIG_IGN);
	wait(&status);
	restore_machine();
	return WIFEXITED(status) ? WEXITSTATUS(status) : KSFT_FAIL;
}
