// SPDX-License-Identifier: GPL-2.0
/* Runs the tests of one program: all of them, or those that it is given. */
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "event.h"
#include "machine.h"

#define TIME_LIMIT_S	300
#define TAINT_BAD	0x280	/* oops, warning */

static struct test *tests, **tests_end = &tests;
static volatile sig_atomic_t interrupted;

void test_register(struct test *test)
{
	*tests_end = test;
	tests_end = &test->next;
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
		/* The rate is only taken while there is a limit on the time. */
		try_write_number(MAX_SAMPLE_RATE, 10000000);
		try_write_number(CPU_TIME_MAX, 0);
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
	else if (pmulab_present() && !outcome->foreign_records && unbooked)
		note("the model wrote %lld more records than were found", unbooked);
	else if ((read_number(TAINTED) & ~taint_before) & TAINT_BAD)
		note("the kernel has warned; see dmesg");
	else
		return true;
	return false;
}

static int run_and_audit(const struct test *test)
{
	long long unbooked = model(PMULAB_RECORDS) - book("found");
	long long taint = read_number(TAINTED);
	int status;

	memset(outcome, 0, sizeof(*outcome));
	status = run_in_child(test);
	restore_machine();
	return audit(unbooked, taint) ? status : KSFT_FAIL;
}

static int run_test(const struct test *test, int number)
{
	int status;

	if (test->applies && !test->applies()) {
		printf("ok %d %s # SKIP only if %s()\n", number, test->name, test->condition);
		return KSFT_SKIP;
	}

	status = run_and_audit(test);
	if (status == KSFT_SKIP)
		printf("ok %d %s # SKIP %s\n", number, test->name, outcome->skip_reason);
	else
		printf("%sok %d %s\n", status ? "not " : "", number, test->name);
	return status;
}

static bool selected(const struct test *test, char **names)
{
	for (char **name = names; *name; name++)
		if (!strcmp(*name, test->name))
			return true;
	return !*names;
}

/* Return: the first of @names that no test has, or NULL. */
static const char *unknown_name(char **names)
{
	for (; *names; names++) {
		const struct test *test = tests;

		while (test && strcmp(test->name, *names))
			test = test->next;
		if (!test)
			break;
	}
	return *names;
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
	if (unknown_name(argv + 1)) {
		printf("Bail out! There is no test named '%s'\n", unknown_name(argv + 1));
		return KSFT_FAIL;
	}
	if (obstacle()) {
		printf("1..0 # SKIP %s\n", obstacle());
		return KSFT_SKIP;
	}

	outcome = mmap(NULL, sizeof(*outcome), PROT_READ | PROT_WRITE,
		       MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	CHECK(outcome != MAP_FAILED);
	/* Orphans of a test come here, so that their events are gone by the audit. */
	CHECK(!prctl(PR_SET_CHILD_SUBREAPER, 1));
	sigaction(SIGINT, &action, NULL);
	sigaction(SIGTERM, &action, NULL);
	save_machine();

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
