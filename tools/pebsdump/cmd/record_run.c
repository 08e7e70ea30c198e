// SPDX-License-Identifier: GPL-2.0
/*
 * Running perf, and watching over it.  Signals are blocked throughout, and are
 * taken only while we wait for a child, to which they are passed on.  So
 * whatever ends a recording, its files get finished.
 */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cmd/host.h"
#include "cmd/record.h"
#include "util/diag.h"
#include "util/file.h"

/* A heap log can grow by a megabyte in this time. */
#define SIZE_CHECK_NS	5000000

#define CHILDREN_ROOM	4096
#define RUNNING		(-1)

static sigset_t held, held_before;

void signals_hold(void)
{
	struct sigaction hangup;

	sigemptyset(&held);
	sigaddset(&held, SIGCHLD);
	sigaddset(&held, SIGINT);
	sigaddset(&held, SIGTERM);
	/* Under nohup, a hangup is to do nothing. */
	if (!sigaction(SIGHUP, NULL, &hangup) && hangup.sa_handler != SIG_IGN)
		sigaddset(&held, SIGHUP);
	signal(SIGCHLD, SIG_DFL);
	sigprocmask(SIG_BLOCK, &held, &held_before);
}

/* As fork().  Should we be killed, the child is asked to end. */
pid_t child_start(void)
{
	pid_t child = fork();

	if (child < 0)
		die("cannot start a process: %m");
	if (!child) {
		prctl(PR_SET_PDEATHSIG, SIGTERM);
		sigprocmask(SIG_SETMASK, &held_before, NULL);
	}
	return child;
}

/* Wait for one signal.  Returns the child's status as from wait(), or RUNNING. */
static int child_poll(pid_t child, const struct timespec *timeout)
{
	int number = sigtimedwait(&held, NULL, timeout), status, result = RUNNING;
	pid_t ended;

	if (number > 0 && number != SIGCHLD)
		kill(child, number == SIGHUP ? SIGTERM : number);
	/* The others are orphans of the command's. */
	while ((ended = waitpid(-1, &status, WNOHANG)) > 0)
		if (ended == child)
			result = status;
	return result;
}

static int child_wait(pid_t child)
{
	int status;

	do
		status = child_poll(child, NULL);
	while (status == RUNNING);
	return status;
}

bool child_succeeds(pid_t child)
{
	return !child_wait(child);
}

static __noreturn void become(char *const *words)
{
	execvp(*words, words);
	pr_notice("cannot run perf: %m");
	_exit(STATUS_FAILED);
}

/* Our children's PIDs, with a space before and after each. */
static void list_children(char list[CHILDREN_ROOM])
{
	*list = ' ';
	if (read_small_file("/proc/thread-self/children", list + 1, CHILDREN_ROOM - 1) < 0)
		list[1] = '\0';
}

/* The command's orphans have become our children.  A shell may have left us some @before. */
static void tell_of_daemons(const char *before)
{
	char after[CHILDREN_ROOM], name[LINE_ROOM], word[32], *end, *path;
	long pid, first = 0, nr = 0;

	list_children(after);
	for (const char *at = after; (pid = strtol(at, &end, 10)) > 0; at = end) {
		snprintf(word, sizeof(word), " %ld ", pid);
		if (!strstr(before, word) && !nr++)
			first = pid;
	}
	if (!nr)
		return;
	path = easprintf("/proc/%ld/comm", first);
	pr_notice("the command left a daemon behind (%s, PID %ld%s), and the recording ended with the command; keep it in the foreground, or use -p %ld",
		  read_line(path, name) ?: "unknown", first, nr > 1 ? ", and more" : "", first);
	free(path);
}

/* perf watches the size of its own file, but knows nothing of the log. */
static bool is_at_limit(const struct record_options *options, const struct record_plan *plan,
			const struct record_files *files)
{
	u64 log = files->log ? file_size(files->log) : 0;

	return options->max_size && !files->is_stream &&
	       file_size(files->capture) * plan->growth / 100 + log >= options->max_size;
}

struct record_outcome perf_run(char *const *words, const struct record_options *options,
			       const struct record_plan *plan, const struct record_files *files)
{
	const struct timespec interval = { .tv_nsec = SIZE_CHECK_NS };
	bool watches_size = options->max_size && files->log;
	struct record_outcome outcome;
	char before[CHILDREN_ROOM];
	int status = RUNNING;
	pid_t perf;

	list_children(before);
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	perf = child_start();
	if (!perf)
		become(words);
	while (status == RUNNING && !(watches_size && is_at_limit(options, plan, files)))
		status = child_poll(perf, watches_size ? &interval : NULL);
	if (status == RUNNING)
		kill(perf, SIGTERM);
	if (files->log)
		heap_finish_log(files->log, *options->command);
	if (status == RUNNING)
		status = child_wait(perf);

	outcome.by_signal = WIFSIGNALED(status);
	outcome.status = outcome.by_signal ? STATUS_SIGNAL + WTERMSIG(status) : WEXITSTATUS(status);
	/* After a signal, the command's children may just be slower to end. */
	if (!outcome.by_signal)
		tell_of_daemons(before);
	outcome.is_at_limit = is_at_limit(options, plan, files);
	if (outcome.is_at_limit && outcome.status == STATUS_SIGNAL + SIGTERM)
		outcome.status = STATUS_SOUND;
	return outcome;
}

/*
 * perf has no way to be quiet but for its errors.  So after a failed start it is
 * asked again, with a command that does nothing.  Returns false if that works.
 */
bool perf_explain_failure(const struct record_plan *plan, const struct record_files *files)
{
	int said = memfd_create("perf's errors", MFD_CLOEXEC);
	pid_t perf = child_start();
	char text[4 * SZ_1K];
	ssize_t size;
	bool failed;

	if (!perf) {
		struct words words = plan->perf;

		/* It would keep what is there under yet another name. */
		unlink(files->capture);
		words_add(&words, estrdup("true"));
		dup2(said, STDERR_FILENO);
		become(words.list);
	}
	failed = !child_succeeds(perf);
	size = pread_all(said, text, sizeof(text), 0);
	if (failed && size > 0)
		write_all(STDERR_FILENO, text, size);
	close(said);
	return failed;
}
