// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include "file.h"
#include "input.h"

int input_open(struct input *in, const char *path)
{
	struct stat st;

	*in = (struct input){ .problems = in->problems, .progress = in->progress };
	in->fd = strcmp(path, "-") ? open(path, O_RDONLY | O_CLOEXEC) :
				     fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
	if (in->fd < 0 || fstat(in->fd, &st))
		return fail(in->problems, errno, "%m");

	/* Standard input may be a file of which part has been read already. */
	in->seekable = S_ISREG(st.st_mode) && st.st_size &&
		       !lseek(in->fd, 0, SEEK_CUR);
	if (in->seekable) {
		in->size = st.st_size;
		posix_fadvise(in->fd, 0, 0, POSIX_FADV_SEQUENTIAL);
	}
	return 0;
}

void input_close(struct input *in)
{
	if (in->fd >= 0)
		close(in->fd);
	in->fd = -1;
}

/* Waits up to @ms for something to read.  A signal ends the wait. */
bool input_is_idle(const struct input *in, int ms)
{
	struct pollfd readable = { .fd = in->fd, .events = POLLIN };

	return !in->seekable && poll(&readable, 1, ms) <= 0;
}

/* Returns as soon as there is anything; 0 at the end. */
ssize_t input_read(struct input *in, void *buf, size_t room)
{
	ssize_t n;

	for (;;) {
		n = in->seekable ? pread_all(in->fd, buf, room, in->pos) :
				   read(in->fd, buf, room);
		if (n >= 0)
			break;
		if (errno == EAGAIN)
			input_is_idle(in, -1);
		else if (errno != EINTR)
			return fail(in->problems, errno, "cannot read at offset 0x%llx: %m",
				    in->pos);
	}
	in->pos += n;
	in->at_end = !n;
	if (in->progress)
		in->progress(in);
	return n;
}

ssize_t input_read_all(struct input *in, void *buf, size_t size)
{
	size_t done = 0;

	while (done < size) {
		ssize_t n = input_read(in, (char *)buf + done, size - done);

		if (n <= 0)
			return n ?: (ssize_t)done;
		done += n;
	}
	return done;
}

/* Copy a pipe, of which @head has been read, to a scratch file. */
int input_make_seekable(struct input *in, const void *head, size_t head_size,
			u64 limit)
{
	ssize_t n = head_size;
	char buf[64 * SZ_1K];
	int fd;

	if (in->seekable)
		return 0;
	fd = scratch_open(in->problems);
	if (fd < 0)
		return -1;
	do {
		if (write_all(fd, head, n)) {
			n = scratch_failed(in->problems, "write");
			break;
		}
		head = buf;
		n = input_read(in, buf, sizeof(buf));
	} while (n > 0 && in->pos <= limit);

	close(in->fd);
	in->fd = fd;
	in->seekable = true;
	in->size = in->pos;
	if (n > 0)
		return fail(in->problems, EFBIG,
			    "a pipe may carry at most %llu MiB of this; name a file instead",
			    limit / SZ_1M);
	return n;
}
