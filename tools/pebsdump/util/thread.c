// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <signal.h>

#include "util/diag.h"
#include "util/thread.h"

/* The default of 8 MiB would count against a small limit on the address space. */
#define STACK_SIZE	SZ_1M

/*
 * Signals are left to the first thread, whose waits they must interrupt.  But a
 * write to a closed pipe ends the program, whichever thread makes it.
 */
pthread_t thread_start(void *(*run)(void *arg), void *arg)
{
	pthread_attr_t attr;
	sigset_t all, before;
	pthread_t thread;

	sigfillset(&all);
	sigdelset(&all, SIGPIPE);
	pthread_sigmask(SIG_BLOCK, &all, &before);
	pthread_attr_init(&attr);
	pthread_attr_setstacksize(&attr, STACK_SIZE);
	errno = pthread_create(&thread, &attr, run, arg);
	if (errno)
		die("cannot start a thread: %m");
	pthread_attr_destroy(&attr);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return thread;
}
