// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "output/out.h"
#include "util/diag.h"
#include "util/file.h"

#define LINK_LIMIT	40

/* The file being written, which no way out of the program may leave behind. */
static char *temporary;

static void remove_temporary(void)
{
	if (temporary)
		unlink(temporary);
}

static void remove_and_die(int sig)
{
	remove_temporary();
	signal(sig, SIG_DFL);
	raise(sig);
}

static void guard_temporary(void)
{
	static const int signals[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM,
				       SIGPIPE };

	atexit(remove_temporary);
	for (size_t i = 0; i < ARRAY_SIZE(signals); i++)
		if (signal(signals[i], remove_and_die) == SIG_IGN)
			signal(signals[i], SIG_IGN);
}

static mode_t default_mode(void)
{
	mode_t mask = umask(0);

	umask(mask);
	return 0666 & ~mask;
}

/*
 * The number of ours that @path stands for, such as 1 for /dev/stdout, or -1.
 * Opening that anew would lose its position, and renaming would replace its file.
 */
static int own_descriptor(const char *path)
{
	char *ours = realpath("/proc/self/fd", NULL), *now = estrdup(path);
	int fd = -1;

	for (int hops = 0; ours && now && fd < 0 && hops < LINK_LIMIT; hops++) {
		const char *slash = strrchr(now, '/'), *leaf = slash ? slash + 1 : now;
		char *parent = easprintf("%.*s.", (int)(leaf - now), now), target[PATH_MAX] = "";
		char *real_parent = realpath(parent, NULL), *next = NULL;

		if (readlink(now, target, sizeof(target) - 1) > 0) {
			if (real_parent && !strcmp(real_parent, ours))
				fd = atoi(leaf);
			next = *target == '/' ? estrdup(target) :
						easprintf("%s/%s", parent, target);
		}
		free(real_parent);
		free(parent);
		free(now);
		now = next;
	}
	free(now);
	free(ours);
	return fd;
}

static int create(struct out *out, const char *path)
{
	struct stat st;
	bool exists = !stat(path, &st);
	int fd = own_descriptor(path);

	if (fd >= 0)
		return fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	/*
	 * Renaming would replace /dev/null or a FIFO, rather than write to it.
	 */
	if (exists && !S_ISREG(st.st_mode))
		return open(path, O_WRONLY | O_CLOEXEC);
	if (exists && access(path, W_OK))
		return -1;

	out->target = realpath(path, NULL) ?: estrdup(path);
	guard_temporary();
	temporary = easprintf("%s.XXXXXX", out->target);
	out->mode = exists ? st.st_mode & 0777 : default_mode();
	return mkostemp(temporary, O_CLOEXEC);
}

/* @path may be NULL or "-" for standard output. */
void out_open(struct out *out, const char *path)
{
	*out = (struct out){ .fd = STDOUT_FILENO, .name = "standard output" };
	out->buf = emalloc(OUT_FLUSH_AT + OUT_ROOM);
	out->pos = out->buf;
	/* A file size limit should give an error message, not a core dump. */
	signal(SIGXFSZ, SIG_IGN);
	if (!path || !strcmp(path, "-"))
		return;
	out->name = path;
	out->fd = create(out, path);
	if (out->fd < 0)
		die("cannot create %s: %m", path);
}

void out_flush(struct out *out)
{
	size_t size = out->pos - out->buf;

	if (write_all(out->fd, out->buf, size))
		die("cannot write to %s: %m", out->name);
	out->flushed += size;
	out->pos = out->buf;
}

static void out_free(struct out *out)
{
	char *path = temporary;

	temporary = NULL;
	free(path);
	free(out->target);
	free(out->buf);
}

void out_close(struct out *out)
{
	out_flush(out);
	if (out->target)
		fchmod(out->fd, out->mode);
	/* Network file systems report a full disk only now. */
	if (out->fd != STDOUT_FILENO && close(out->fd))
		die("cannot write to %s: %m", out->name);
	if (out->target && rename(temporary, out->target))
		die("cannot create %s: %m", out->name);
	out_free(out);
}

/* The command failed: a file keeps what it held before. */
void out_abandon(struct out *out)
{
	if (!out->target) {
		out_close(out);
		return;
	}
	close(out->fd);
	remove_temporary();
	out_free(out);
}

void out_write(struct out *out, const void *data, size_t size)
{
	for (size_t done = 0, n; done < size; done += n) {
		n = min_u64(size - done, OUT_ROOM);
		out_end(out,
			mempcpy(out_begin(out), (const char *)data + done, n));
	}
}

void out_printf(struct out *out, const char *fmt, ...)
{
	va_list args;
	int len;

	va_start(args, fmt);
	len = vsnprintf(out_begin(out), OUT_ROOM, fmt, args);
	va_end(args);
	out_end(out, out_begin(out) + min_u64(len, OUT_ROOM - 1));
}

/* Let nobody read a new file who could not read one of this mode and group. */
void out_restrict(struct out *out, const struct stat *like)
{
	mode_t others = like->st_mode & 0007, group;
	struct stat st;

	if (!out->target || fstat(out->fd, &st))
		return;
	group = st.st_gid == like->st_gid ? like->st_mode & 0070 : others << 3;
	out->mode &= 0700 | group | others;
}

/* Whether out_rewrite_start() will work. */
bool out_can_rewrite(const struct out *out)
{
	return !lseek(out->fd, 0, SEEK_CUR) && !(fcntl(out->fd, F_GETFL) & O_APPEND);
}

/* For a header whose contents are known only at the end. */
void out_rewrite_start(struct out *out, const void *data, size_t size)
{
	out_flush(out);
	if (lseek(out->fd, 0, SEEK_SET) || write_all(out->fd, data, size))
		die("cannot write to %s: %m", out->name);
}
