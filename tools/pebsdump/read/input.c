// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "read/input.h"
#include "util/diag.h"
#include "util/file.h"

#define PROGRESS_SHIFT	22
#define GRACE_SECONDS	3

static void (*on_interrupt)(int sig);

static void give_up(int sig __maybe_unused)
{
	raise(SIGINT);
}

static void start_grace(int sig __maybe_unused)
{
	signal(SIGINT, on_interrupt);
	signal(SIGALRM, give_up);
	alarm(GRACE_SECONDS);
}

/*
 * Ctrl-C is how "perf record -o - | pebsdump" is ended, and it reaches both.
 * Give perf a moment to write what it has and close the pipe.
 */
void input_outlast_interrupt(void)
{
	on_interrupt = signal(SIGINT, start_grace);
	if (on_interrupt == SIG_IGN)
		signal(SIGINT, SIG_IGN);
}

int input_open(struct input *in, const char *path)
{
	struct stat st;

	*in = (struct input){};
	in->fd = strcmp(path, "-") ? open(path, O_RDONLY | O_CLOEXEC) :
				     dup(STDIN_FILENO);
	if (in->fd < 0 || fstat(in->fd, &st))
		return pr_err("%m");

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
	if (in->progress)
		progress_clear();
}

bool input_is_idle(const struct input *in, int ms)
{
	struct pollfd readable = { .fd = in->fd, .events = POLLIN };

	return !in->seekable && !poll(&readable, 1, ms);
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
			return pr_err("cannot read at offset 0x%llx: %m",
				      in->pos);
	}
	if (in->progress && (in->pos ^ (in->pos + n)) >> PROGRESS_SHIFT)
		progress_show(in->pos, in->size);
	if (!n && !in->seekable)
		alarm(0);	/* the writer has finished in time */
	in->pos += n;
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
	fd = open_scratch();
	do {
		if (write_all(fd, head, n))
			die("cannot write a scratch file in %s: %m; set TMPDIR",
			    scratch_dir());
		head = buf;
		n = input_read(in, buf, sizeof(buf));
	} while (n > 0 && in->pos <= limit);

	close(in->fd);
	in->fd = fd;
	in->seekable = true;
	in->size = in->pos;
	if (n > 0)
		return pr_err("a pipe may carry at most %llu MiB of this; name a file instead",
			      limit / SZ_1M);
	return n;
}
