// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/diag.h"
#include "util/file.h"

/* Returns less than @size only at the end of the file. */
ssize_t pread_all(int fd, void *buf, size_t size, u64 offset)
{
	size_t done = 0;

	if (offset > LLONG_MAX - size)
		return 0;
	while (done < size) {
		ssize_t n = pread(fd, (char *)buf + done, size - done,
				  offset + done);

		if (!n)
			break;
		if (n > 0)
			done += n;
		else if (errno != EINTR)
			return -1;
	}
	return done;
}

int write_all(int fd, const void *buf, size_t size)
{
	struct pollfd writable = { .fd = fd, .events = POLLOUT };

	for (size_t done = 0; done < size;) {
		ssize_t n = write(fd, (const char *)buf + done, size - done);

		if (n >= 0)
			done += n;
		else if (errno == EAGAIN)
			poll(&writable, 1, -1);
		else if (errno != EINTR)
			return -1;
	}
	return 0;
}

/*
 * A path in a capture may name a FIFO or a device on this machine, which
 * merely opening would block on or disturb.
 */
int open_regular(const char *path)
{
	struct stat st;

	if (stat(path, &st) || !S_ISREG(st.st_mode))
		return -1;
	return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
}

/* /tmp is often in memory, and scratch files exist to save memory. */
const char *scratch_dir(void)
{
	const char *dir = getenv("TMPDIR");

	if (dir && *dir)
		return dir;
	return access("/var/tmp", W_OK) ? "/tmp" : "/var/tmp";
}

/* A file with no name, which goes away when it is closed. */
int open_scratch(void)
{
	char *path = easprintf("%s/pebsdump-XXXXXX", scratch_dir());
	int fd = mkostemp(path, O_CLOEXEC);

	if (fd < 0)
		die("cannot make a scratch file in %s: %m; set TMPDIR",
		    scratch_dir());
	unlink(path);
	free(path);
	return fd;
}

/* Read the start of a file into @buf, and terminate it. */
ssize_t read_small_file(const char *path, char *buf, size_t room)
{
	int fd = open_regular(path);
	ssize_t len;

	if (fd < 0)
		return -1;
	len = pread_all(fd, buf, room - 1, 0);
	close(fd);
	if (len >= 0)
		buf[len] = '\0';
	return len;
}
