// SPDX-License-Identifier: GPL-2.0
/*
 * No handler runs after SIGKILL, which is what a large input may bring from the
 * OOM killer.  So a second process makes the directory, waits for its socket to
 * close, and removes it.
 */
#include <errno.h>
#include <ftw.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util/diag.h"
#include "util/file.h"
#include "util/tempdir.h"

#define WALK_FDS	16

struct reply {
	int error;
	char path[PATH_MAX];
};

static int remove_one(const char *path, const struct stat *st __maybe_unused,
		      int type __maybe_unused, struct FTW *at __maybe_unused)
{
	remove(path);
	return 0;
}

/* The parent may have threads, so this keeps to what is safe in a child of glibc's fork(). */
static __noreturn void run_cleaner(int link)
{
	struct reply reply = {};
	sigset_t all;
	char byte;

	/* What is sent to the parent's group, or to every pebsdump, must leave us to finish. */
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, NULL);
	setsid();
	dup2(link, STDIN_FILENO);
	closefrom(STDOUT_FILENO);

	if (realpath(scratch_dir(), reply.path))
		strncat(reply.path, "/pebs-XXXXXX", sizeof(reply.path) - strlen(reply.path) - 1);
	else
		reply.error = errno;
	if (!reply.error && !mkdtemp(reply.path))
		reply.error = errno;
	write_all(STDIN_FILENO, &reply, sizeof(reply));
	while (read(STDIN_FILENO, &byte, 1) > 0)
		;
	if (!reply.error)
		nftw(reply.path, remove_one, WALK_FDS, FTW_DEPTH | FTW_PHYS);
	_exit(0);
}

int tempdir_make(struct tempdir *dir)
{
	struct reply reply = { ECHILD };
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
		die("cannot make a socket: %m");
	*dir = (struct tempdir){ .cleaner = fork(), .link = ends[0] };
	if (dir->cleaner < 0)
		die("cannot start a process: %m");
	if (!dir->cleaner)
		run_cleaner(ends[1]);
	close(ends[1]);
	if (TEMP_FAILURE_RETRY(read(dir->link, &reply, sizeof(reply))) <= 0 || reply.error)
		return pr_err("cannot make a scratch directory in %s: %s; set TMPDIR",
			      scratch_dir(), strerror(reply.error));
	dir->path = estrdup(reply.path);
	return 0;
}

void tempdir_remove(struct tempdir *dir)
{
	if (!dir->cleaner)
		return;
	close(dir->link);
	TEMP_FAILURE_RETRY(waitpid(dir->cleaner, NULL, 0));
	free(dir->path);
	*dir = (struct tempdir){};
}
