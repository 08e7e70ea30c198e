// SPDX-License-Identifier: GPL-2.0
/*
 * files write|append|map FILE: fill a file while another process calls stat() on it.
 * files check FILE: fail unless it holds what those put there.
 */

#include <err.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* Pieces end in mid-page, so that each write has to keep what the last one left. */
#define PIECE	3001
#define SIZE	(700 * PIECE)

static unsigned char expected[SIZE], found[SIZE + 1];

static void fill_by_write(int fd)
{
	for (size_t at = 0; at < SIZE; at += PIECE)
		if (write(fd, expected + at, PIECE) != PIECE)
			err(1, "write");
}

static void fill_by_map(int fd)
{
	unsigned char *map;

	map = mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (map == MAP_FAILED)
		err(1, "mmap");
	for (size_t at = 0; at < SIZE; at += PIECE)
		memcpy(map + at, expected + at, PIECE);
	munmap(map, SIZE);
}

/* The file gets its @size first; Documentation/lab.rst says why, under Traps. */
static int fill_under_stat(const char *path, int flags, off_t size, void (*fill)(int fd))
{
	int fd = open(path, O_RDWR | O_CREAT | O_TRUNC | flags, 0644);
	pid_t parent = getpid(), child;
	struct stat info;

	if (fd < 0 || ftruncate(fd, size))
		err(1, "%s", path);
	child = fork();
	if (child < 0)
		err(1, "fork");
	if (!child) {
		while (getppid() == parent)
			stat(path, &info);
		_exit(0);
	}
	fill(fd);
	kill(child, SIGKILL);
	wait(NULL);
	return !!close(fd);
}

static int check(const char *path)
{
	FILE *file = fopen(path, "rb");
	size_t size, wrong = 0;

	if (!file)
		err(1, "%s", path);
	size = fread(found, 1, sizeof(found), file);
	for (size_t at = 0; at < SIZE; at++)
		wrong += found[at] != expected[at];
	if (wrong || size != SIZE)
		errx(1, "%s has %zu bytes of %d, and %zu are wrong", path, size, SIZE, wrong);
	return 0;
}

int main(int argc, char **argv)
{
	for (size_t at = 0; at < SIZE; at++)
		expected[at] = 1 + at % 251;

	if (argc == 3 && !strcmp(argv[1], "write"))
		return fill_under_stat(argv[2], 0, 0, fill_by_write);
	if (argc == 3 && !strcmp(argv[1], "append"))
		return fill_under_stat(argv[2], O_APPEND, 0, fill_by_write);
	if (argc == 3 && !strcmp(argv[1], "map"))
		return fill_under_stat(argv[2], 0, SIZE, fill_by_map);
	if (argc == 3 && !strcmp(argv[1], "check"))
		return check(argv[2]);
	errx(2, "usage: files write|append|map|check FILE");
}
