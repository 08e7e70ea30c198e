// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <signal.h>

#include "util/diag.h"
#include "util/thread.h"

/*
 * Signals are left to the first thread, whose waits they must interrupt.  But a
 * write to a closed pipe ends the program, whichever thread makes it.
 */
pthread_t thread_start(void *(*run)(void *arg), void *arg)
{
	sigset_t all, before;
	pthread_t thread;

	sigfillset(&all);
	sigdelset(&all, SIGPIPE);
	pthread_sigmask(SIG_BLOCK, &all, &before);
	errno = pthread_create(&thread, NULL, run, arg);
	if (errno)
		die("cannot start a thread: %m");
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return thread;
}
