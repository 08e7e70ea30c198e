// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <unistd.h>

#include "file.h"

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

/* /tmp is often in memory, and scratch files exist to save memory. */
const char *scratch_dir(void)
{
	const char *dir = secure_getenv("TMPDIR");

	if (dir && *dir)
		return dir;
	return access("/var/tmp", W_OK) ? "/tmp" : "/var/tmp";
}

int scratch_failed(struct problems *problems, const char *verb)
{
	int err = errno;

	return fail(problems, err, "cannot %s a scratch file in %s: %s; set TMPDIR", verb,
		    scratch_dir(), strerror(err));
}

/* A file with no name, which goes away when it is closed. */
int scratch_open(struct problems *problems)
{
	char path[PATH_MAX];
	int fd;

	snprintf(path, sizeof(path), "%s/pebs-XXXXXX", scratch_dir());
	fd = mkostemp(path, O_CLOEXEC);
	if (fd < 0)
		return scratch_failed(problems, "make");
	unlink(path);
	return fd;
}
