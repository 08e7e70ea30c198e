// SPDX-License-Identifier: GPL-2.0
/* A library for programs in any language: print the mappings, the time and an address. */
#include <fcntl.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

void probe(const void *addr)
{
	int maps = open("/proc/self/maps", O_RDONLY), size;
	struct timespec now;
	char text[4096];

	while ((size = read(maps, text, sizeof(text))) > 0)
		write(1, text, size);
	close(maps);
	clock_gettime(CLOCK_MONOTONIC, &now);
	size = sprintf(text, "probe %ld%09ld %d %p\n", now.tv_sec, now.tv_nsec, getpid(), addr);
	write(1, text, size);
}
