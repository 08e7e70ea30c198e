// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "output/terminal.h"

#define USUAL_WIDTH	80

/* If the shell cannot find or start the pager, the text is shown without one. */
#define PAGER_SCRIPT	"trap : INT QUIT; eval \"$0\"; case $? in 126 | 127) exec cat; esac"
#define DEFAULT_PAGER	"less 2>/dev/null"

static pid_t pager;

unsigned int terminal_width(const struct out *out)
{
	const char *columns = getenv("COLUMNS");
	struct winsize size;

	if (ioctl(out->fd, TIOCGWINSZ, &size))
		return 0;
	if (columns && atoi(columns) > 0)
		return max_u64(atoi(columns), MIN_WIDTH);
	return max_u64(size.ws_col ?: USUAL_WIDTH, MIN_WIDTH);
}

/* The shell must not get the terminal back while the pager has it. */
static void wait_for_pager(void)
{
	close(STDOUT_FILENO);
	close(STDERR_FILENO);
	while (waitpid(pager, NULL, 0) < 0 && errno == EINTR)
		;
}

static void wait_and_die(int sig)
{
	wait_for_pager();
	signal(sig, SIG_DFL);
	raise(sig);
}

static bool spawn_pager(const char *command, int input)
{
	const char * const argv[] = { "sh", "-c", PAGER_SCRIPT, command, NULL };
	posix_spawn_file_actions_t actions;
	int error;

	/* Leave at once if it all fits, keep the colours, and do not clear the screen. */
	setenv("LESS", "FRX", false);
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
	error = posix_spawn(&pager, "/bin/sh", &actions, NULL, (char * const *)argv, environ);
	posix_spawn_file_actions_destroy(&actions);
	return !error;
}

void pager_start(const struct out *out)
{
	const char *command = getenv("PEBSDUMP_PAGER") ?: getenv("PAGER") ?: DEFAULT_PAGER;
	int ends[2];

	if (out->fd != STDOUT_FILENO || !isatty(out->fd) || !*command || pipe2(ends, O_CLOEXEC))
		return;
	if (spawn_pager(command, ends[0])) {
		dup2(ends[1], STDOUT_FILENO);
		if (isatty(STDERR_FILENO))
			dup2(ends[1], STDERR_FILENO);
		atexit(wait_for_pager);
		signal(SIGPIPE, wait_and_die);
		signal(SIGTERM, wait_and_die);
		/* These keys are the pager's now. */
		signal(SIGINT, SIG_IGN);
		signal(SIGQUIT, SIG_IGN);
	}
	close(ends[0]);
	close(ends[1]);
}
