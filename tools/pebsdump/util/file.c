// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/file.h"

/*
 * A path in a capture may name a FIFO or a device on this machine, which
 * merely opening would block on or disturb.
 */
int open_regular(const char *path)
{
	struct stat st;

	if (stat(path, &st))
		return -1;
	if (!S_ISREG(st.st_mode)) {
		errno = ENOEXEC;
		return -1;
	}
	return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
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
