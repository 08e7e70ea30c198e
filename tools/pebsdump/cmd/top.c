// SPDX-License-Identifier: GPL-2.0
/* "pebsdump top": starting the command, and the loop that reads and shows. */
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cmd/command.h"
#include "cmd/host.h"
#include "cmd/top.h"
#include "libpebs/rings.h"
#include "output/screen.h"
#include "output/terminal.h"
#include "util/diag.h"

/* The longest that a key waits. */
#define TICK_MS	50

/**
 * struct child - the command
 * @pid:	0 if there is none, or it has been waited for
 * @gate:	it starts when a byte is written here
 * @status:	as a shell would give it, once it has ended by itself
 */
struct child {
	pid_t pid;
	int gate, status;
};

struct run {
	struct top top;
	const struct options *options;
	struct out *out;
	struct child child;
	bool on_screen, samples_child;
	u64 nr_intervals;
};

static volatile sig_atomic_t stop_signal;

/* A second signal does not wait, as we may be reading a large debug file. */
static void ask_to_stop(int sig)
{
	if (stop_signal) {
		screen_abandon();
		signal(sig, SIG_DFL);
		raise(sig);
	}
	stop_signal = sig;
}

static void catch_signals(void)
{
	static const int signals[] = { SIGINT, SIGTERM, SIGHUP };

	for (size_t i = 0; i < ARRAY_SIZE(signals); i++)
		if (signal(signals[i], ask_to_stop) == SIG_IGN)
			signal(signals[i], SIG_IGN);
}

/* It gets neither the screen nor its keys, and does not write among our tables. */
static void redirect_child(const struct run *run, int spool)
{
	if (run->on_screen) {
		dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
		dup2(spool, STDOUT_FILENO);
		if (isatty(STDERR_FILENO))
			dup2(spool, STDERR_FILENO);
	} else {
		dup2(STDERR_FILENO, STDOUT_FILENO);
	}
}

/* The child waits until its events are open. */
static void fork_child(struct run *run, char *const *command, int spool)
{
	int ends[2];
	char go;

	if (pipe2(ends, O_CLOEXEC))
		die("cannot make a pipe: %m");
	signal(SIGCHLD, SIG_DFL);
	run->child = (struct child){ child_start(), ends[1] };
	if (run->child.pid) {
		close(ends[0]);
		return;
	}
	close(ends[1]);
	signal(SIGXFSZ, SIG_DFL);
	redirect_child(run, spool);
	if (read(ends[0], &go, 1) == 1) {
		execvp(*command, command);
		pr_notice("cannot run %s: %m", *command);
	}
	_exit(STATUS_NOT_RUN);
}

static bool child_has_ended(struct child *child)
{
	int status;

	if (!child->pid || waitpid(child->pid, &status, WNOHANG) <= 0)
		return false;
	child->pid = 0;
	child->status = WIFSIGNALED(status) ? STATUS_SIGNAL + WTERMSIG(status) :
					      WEXITSTATUS(status);
	return true;
}

static void end_child(struct child *child)
{
	if (!child->pid)
		return;
	kill(child->pid, SIGTERM);
	waitpid(child->pid, NULL, 0);
}

static char *describe_target(const struct record_options *options)
{
	if (options->pids)
		return easprintf("PID %s", options->pids);
	if (options->cgroup)
		return easprintf("cgroup %s", options->cgroup);
	return estrdup(options->all_cpus ? "the whole machine" : *options->command);
}

static void show(struct run *run)
{
	struct top *top = &run->top;

	if (run->on_screen) {
		top_draw(top);
		return;
	}
	if (run->options->style == STYLE_JSON) {
		view_print_json(run->out, &top->monitor, &top->view);
	} else {
		out_puts(run->out, run->nr_intervals ? "\n" : "");
		top->view.width = terminal_width(run->out);
		view_print_text(run->out, &top->monitor, &top->view);
	}
	out_flush(run->out);
}

static bool interval_is_over(const struct run *run)
{
	const struct monitor *m = &run->top.monitor;

	return !m->is_paused &&
	       (m->filling->nr == WINDOW_LIMIT || monitor_age(m) >= run->options->interval_ns);
}

/* Returns true if the records have come to their end, and false if we were to stop. */
static bool read_and_show(struct run *run)
{
	struct monitor *m = &run->top.monitor;
	enum step step;

	while ((step = monitor_read(m, TICK_MS)) != STEP_END && step != STEP_FAILED) {
		if (run->on_screen && (stop_signal || !top_take_keys(&run->top)))
			return false;
		/* What the rings still hold goes into a last interval. */
		if (stop_signal || child_has_ended(&run->child))
			rings_stop(m->live.source.reader.rings);
		if (!interval_is_over(run))
			continue;
		monitor_turn(m);
		show(run);
		if (++run->nr_intervals == run->options->nr_intervals)
			return false;
	}
	return step == STEP_END;
}

/* The screen stays, or the end of a short run would never be seen. */
static void show_the_end(struct run *run)
{
	struct monitor *m = &run->top.monitor;

	/* Its events hang up a moment before it can be waited for. */
	while (run->child.pid && !stop_signal && run->samples_child &&
	       !child_has_ended(&run->child))
		poll(NULL, 0, 1);
	run->top.has_ended = true;
	if (m->filling->nr || !run->nr_intervals)
		monitor_turn(m);
	else if (!run->on_screen)
		return;
	show(run);
	while (run->on_screen && !run->options->nr_intervals && !stop_signal &&
	       top_take_keys(&run->top) && isatty(STDIN_FILENO))
		poll(NULL, 0, TICK_MS);
}

/* Each thread takes a descriptor for each CPU and event. */
static void allow_more_files(void)
{
	struct rlimit limit;

	getrlimit(RLIMIT_NOFILE, &limit);
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_NOFILE, &limit);
}

static int monitor(struct run *run, const struct record_options *target,
		   struct live_request *request)
{
	int spool = run->on_screen ? screen_spool() : -1, status;

	if (target->command)
		fork_child(run, target->command, spool);
	run->samples_child = request->options.flags & LIBPEBS_OPEN_ON_EXEC;
	if (run->samples_child)
		*request->pids = run->child.pid;
	allow_more_files();
	if (!monitor_open(&run->top.monitor, &run->options->source, request)) {
		catch_signals();
		if (run->on_screen) {
			screen_open();
			top_draw(&run->top);
		}
		if (target->command && write(run->child.gate, "", 1) != 1)
			die("cannot start %s: %m", *target->command);
		if (read_and_show(run))
			show_the_end(run);
		screen_close();
	}
	end_child(&run->child);
	status = monitor_close(&run->top.monitor);
	return status == STATUS_FAILED ? status : stop_signal ? STATUS_SOUND : run->child.status;
}

int cmd_top(const struct options *options, struct out *out)
{
	struct record_options target = options->record;
	char *program = target.command ? find_program(*target.command) : NULL;
	struct live_request request;
	struct run *run;
	int status;

	if (target.command && !program) {
		pr_notice("%s: there is no such program, or it may not be run", *target.command);
		return STATUS_NOT_FOUND;
	}
	free(program);
	target.all_cpus |= !target.command && !target.pids && !target.cgroup;
	record_check_target(&target);
	plan_live(&request, &target, WINDOW_LIMIT / 2 * NSEC_PER_SEC / options->interval_ns);

	run = ezalloc(sizeof(*run));
	run->options = options;
	run->out = out;
	run->on_screen = options->style == STYLE_TEXT && screen_is_possible();
	run->top.target = describe_target(&target);
	run->top.drawn = options->table;
	run->top.view = (struct view){
		options->table, run->on_screen && !options->has_top ? TOP_ALL : options->top,
		options->by_events, ANY_PID,
	};
	status = monitor(run, &target, &request);
	request_free(&request);
	free(run->top.target);
	free(run->top.comm);
	free(run);
	return status;
}
