// SPDX-License-Identifier: GPL-2.0
/* Runs the tests of one program: all of them, or those that it is given. */
#include <signal.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "event.h"
#include "machine.h"

#define KSFT_PASS	0
#define KSFT_FAIL	1
#define KSFT_SKIP	4

#define TIME_LIMIT_S	300
#define TAINT_BAD	(1 << 7 | 1 << 9)	/* oops, warning */

/* Written by a test, read by the harness. */
static struct {
	char	skip_reason[200];
	bool	foreign_records;
} *shared;

static struct test *tests, **tests_end = &tests;
static char current_case[200];
static volatile sig_atomic_t interrupted;

/* In the order of restoring: the kernel takes a rate only while it has a limit. */
static struct {
	const char	*path;
	long long	value;
} settings[] = {
	{ .path = BUDGET }, { .path = FLUSH_MS }, { .path = PARANOID }, { .path = WATCHDOG },
	{ .path = CPU_TIME_MAX }, { .path = MAX_SAMPLE_RATE },
};

void test_register(struct test *test)
{
	*tests_end = test;
	tests_end = &test->next;
}

void note(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	printf("# ");
	vprintf(format, args);
	printf("\n");
	va_end(args);
}

void doing(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(current_case, sizeof(current_case), format, args);
	va_end(args);
}

void skip(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(shared->skip_reason, sizeof(shared->skip_reason), format, args);
	va_end(args);
	exit(KSFT_SKIP);
}

void fail_at(const char *file, int line, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	printf("# %s:%d: %s%s", file, line, current_case, *current_case ? ": " : "");
	vprintf(format, args);
	printf("\n");
	va_end(args);
	exit(KSFT_FAIL);
}

void check_range(const char *file, int line, const char *what, long long value,
		 long long low, long long high)
{
	if (value < low || value > high)
		fail_at(file, line, "%s is %lld (%#llx), not %lld to %lld", what,
			value, value, low, high);
}

void check_near(const char *file, int line, const char *what, long long value,
		long long expected, int permille)
{
	long long slack = 0;

	if (permille >= 0)
		slack = expected * permille / 1000 > 2 ? expected * permille / 1000 : 2;
	check_range(file, line, what, value, expected - slack, expected + slack);
}

void expect_foreign_records(void)
{
	shared->foreign_records = true;
}

void need_lab(void)
{
	if (!pmulab_present())
		skip("needs the lab's model of the PMU");
}

void need_cpus(int nr)
{
	if (nr_cpus() < nr)
		skip("needs %d CPUs", nr);
}

int rounds(int quick, int full)
{
	return getenv("PEBS_LONG") ? full : quick;
}

static void restore_machine(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(settings); i++)
		if (settings[i].value != NO_NUMBER &&
		    read_number(settings[i].path) != settings[i].value)
			try_write_number(settings[i].path, settings[i].value);
	clear_faults();
}

/* Return: the child's exit status, or KSFT_FAIL. */
static int run_in_child(const struct test *test)
{
	pid_t child = fork();
	int status;

	if (!child) {
		setpgid(0, 0);
		signal(SIGINT, SIG_DFL);
		signal(SIGTERM, SIG_DFL);
		alarm(rounds(TIME_LIMIT_S, 4 * TIME_LIMIT_S));
		pin_to(0);
		write_number(BUDGET, 0);
		pmulab_seed(1);
		test->run();
		exit(KSFT_PASS);
	}
	CHECK(child > 0);
	while (waitpid(child, &status, 0) < 0)
		kill(child, SIGKILL);
	kill(-child, SIGKILL);
	while (wait(NULL) > 0)
		;
	if (WIFEXITED(status))
		return WEXITSTATUS(status);
	note("%s: %s", test->name, strsignal(WTERMSIG(status)));
	return KSFT_FAIL;
}

static bool audit(long long unbooked_before, long long taint_before)
{
	long long found = book("found");
	long long accounted = book("delivered") + book("rejected") + book("filtered") +
			      book("dropped");
	long long unbooked = model(PMULAB_RECORDS) - found - unbooked_before;

	if (found != accounted)
		note("the books do not balance: %lld found, %lld accounted for",
		     found, accounted);
	else if (pmulab_present() && !shared->foreign_records && unbooked)
		note("the model wrote %lld more records than were found", unbooked);
	else if ((read_number(TAINTED) & ~taint_before) & TAINT_BAD)
		note("the kernel has warned; see dmesg");
	else
		return true;
	return false;
}

static int run_test(const struct test *test, int number)
{
	long long unbooked = model(PMULAB_RECORDS) - book("found");
	long long taint = read_number(TAINTED);
	int status;

	memset(shared, 0, sizeof(*shared));
	status = run_in_child(test);
	restore_machine();
	if (!audit(unbooked, taint))
		status = KSFT_FAIL;

	if (status == KSFT_SKIP)
		printf("ok %d %s # SKIP %s\n", number, test->name, shared->skip_reason);
	else
		printf("%sok %d %s\n", status ? "not " : "", number, test->name);
	return status;
}

static bool selected(const struct test *test, char **names)
{
	if (test->applies && !test->applies())
		return false;
	for (char **name = names; *name; name++)
		if (!strcmp(*name, test->name))
			return true;
	return !*names;
}

static const char *obstacle(void)
{
	if (access(PMU_DIR, F_OK))
		return "there is no pebs PMU: the module is not loaded, or this CPU has no PEBS";
	if (geteuid())
		return "needs root";
	if (read_number(WATCHDOG) > 0)
		return "the NMI watchdog has the counters: sysctl kernel.nmi_watchdog=0";
	return NULL;
}

static void on_interrupt(int signal)
{
	interrupted = true;
}

int main(int argc, char **argv)
{
	struct sigaction action = { .sa_handler = on_interrupt };
	int number = 0, passed = 0, failed = 0;
	const struct test *test;

	setvbuf(stdout, NULL, _IOLBF, 0);
	printf("KTAP version 1\n");
	if (obstacle()) {
		printf("1..0 # SKIP %s\n", obstacle());
		return KSFT_SKIP;
	}

	shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE,
		      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	CHECK(shared != MAP_FAILED);
	/* Orphans of a test come here, so that their events are gone by the audit. */
	CHECK(!prctl(PR_SET_CHILD_SUBREAPER, 1));
	sigaction(SIGINT, &action, NULL);
	sigaction(SIGTERM, &action, NULL);
	for (size_t i = 0; i < ARRAY_SIZE(settings); i++)
		settings[i].value = read_number(settings[i].path);

	for (test = tests; test; test = test->next)
		number += selected(test, argv + 1);
	printf("1..%d\n", number);

	for (test = tests, number = 0; test && !interrupted; test = test->next) {
		if (!selected(test, argv + 1))
			continue;
		switch (run_test(test, ++number)) {
		case KSFT_PASS:
			passed++;
			break;
		case KSFT_SKIP:
			break;
		default:
			failed++;
		}
	}
	if (failed || interrupted)
		return KSFT_FAIL;
	return passed ? KSFT_PASS : KSFT_SKIP;
}
