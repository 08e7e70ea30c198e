// SPDX-License-Identifier: GPL-2.0
/*
 * live THREADS TURNS [bulk]: what a program pays to read another's loads through
 * libpebs.  It prints its own CPU time in nanoseconds, for opening and for reading.
 */
#include <err.h>
#include <libpebs.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define PERIOD	211

static long cpu_time(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000000000L + now.tv_nsec;
}

static void *idle(void *unused)
{
	pause();
	return unused;
}

/* It says when its threads are there, and then waits for the word to start. */
static void be_sampled(long threads, long turns, int ready, int go)
{
	static volatile long word;
	pthread_t thread;
	char byte = 0;

	while (--threads)
		if (pthread_create(&thread, NULL, idle, NULL))
			errx(1, "cannot start a thread");
	if (write(ready, &byte, 1) != 1 || read(go, &byte, 1) != 1)
		exit(1);
	while (turns--)
		byte += word;
	exit(byte);
}

int main(int argc, char **argv)
{
	static const char *const events[] = { "precise_load_latency", NULL };
	struct libpebs_options options = {
		.size = sizeof(options),
		.period = PERIOD,
		.flags = argc > 3 ? LIBPEBS_OPEN_BULK : 0,
	};
	const struct libpebs_record *record;
	struct libpebs_reader *reader;
	long opening, reading, nr = 0;
	struct libpebs_error error;
	int ready[2], go[2];
	struct rlimit files;
	char byte;

	if (argc < 3 || pipe(ready) || pipe(go))
		errx(2, "usage: live THREADS TURNS [bulk]");
	getrlimit(RLIMIT_NOFILE, &files);
	files.rlim_cur = files.rlim_max;
	setrlimit(RLIMIT_NOFILE, &files);
	options.pid = fork();
	if (!options.pid)
		be_sampled(atol(argv[1]), atol(argv[2]), ready[1], go[0]);
	close(ready[1]);
	if (read(ready[0], &byte, 1) != 1)
		errx(1, "the child has failed");

	opening = cpu_time();
	reader = libpebs_open_events(events, &options, &error);
	if (!reader)
		errx(1, "%s", error.message);
	reading = cpu_time();
	if (write(go[1], &byte, 1) != 1)
		err(1, "cannot start the child");
	while (libpebs_next(reader, &record, -1, &error) == LIBPEBS_RECORD)
		nr++;
	printf("opening %ld reading %ld records %ld\n", reading - opening, cpu_time() - reading,
	       nr);
	libpebs_close(reader);
	wait(NULL);
	return 0;
}
