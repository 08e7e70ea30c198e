/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PEBSDUMP_THREAD_H
#define PEBSDUMP_THREAD_H

#include <pthread.h>

/* Exits with an error if it cannot.  The caller joins the thread. */
pthread_t thread_start(void *(*run)(void *arg), void *arg);

#endif /* PEBSDUMP_THREAD_H */
