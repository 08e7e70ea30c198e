// SPDX-License-Identifier: GPL-2.0
/*
 * The files of a recording.  They are written under names of their own, and
 * take the place of the last recording's only once they are whole.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cmd/record.h"
#include "heap/format.h"
#include "symbols/boot.h"
#include "util/diag.h"

/* For the way out through die(), before there is anything to keep. */
static const struct record_files *unstarted;
static char *lock_path;

u64 file_size(const char *path)
{
	struct stat st;

	return stat(path, &st) ? 0 : st.st_size;
}

/*
 * A link to an earlier capture is replaced, as perf does it.  Any other is one
 * to write through, such as /dev/stdout.
 */
static bool is_stream(const char *name)
{
	struct stat st;

	if (!strcmp(name, "-"))
		return true;
	if (lstat(name, &st) || S_ISREG(st.st_mode))
		return false;
	if (!stat(name, &st) && S_ISDIR(st.st_mode))
		die("%s is a directory; -o names the capture", name);
	return !file_size(name) || starts_with(name, "/dev/") || starts_with(name, "/proc/");
}

/* No name is used twice: a daemon that was left behind still knows that of its log. */
void files_name(struct record_files *files, const struct record_options *options)
{
	u32 unique;

	files->name = options->output ?: "perf.data";
	files->is_stream = is_stream(files->name);
	if (getrandom(&unique, sizeof(unique), 0) < 0)
		die("cannot make up a file name: %m");
	files->capture = files->is_stream || options->dry_run ? estrdup(files->name) :
			 easprintf("%s.%08x.part", files->name, unique);
	files->log = options->heap ? easprintf("%s" HEAP_LOG_SUFFIX, files->capture) : NULL;
}

/* The descriptor stays open, and the lock held, until we exit. */
static void take_lock(const char *name)
{
	struct stat held, named;

	lock_path = easprintf("%s.lock", name);
	for (;;) {
		int fd = open(lock_path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
		int error = errno;

		if (fd < 0 && lstat(lock_path, &named))
			die("cannot create %s: %s", name, strerror(error));
		/* Another user's recording may have been killed, and have left it. */
		if (fd < 0)
			fd = open(lock_path, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
		if (fd < 0 || fstat(fd, &held))
			die("cannot open %s: %m", lock_path);
		if (flock(fd, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK)
			die("another recording is being made to %s; choose another name with -o",
			    name);
		/* Its last holder may have removed it since we opened it. */
		if (!stat(lock_path, &named) && named.st_ino == held.st_ino)
			break;
		close(fd);
	}
}

static void clean_up(void)
{
	if (unstarted)
		files_discard(unstarted);
	/* With something in it, it is not ours. */
	if (lock_path && !file_size(lock_path))
		unlink(lock_path);
	free(lock_path);
	lock_path = NULL;
}

void files_create(const struct record_files *files)
{
	int fd;

	if (files->is_stream)
		return;
	take_lock(files->name);
	atexit(clean_up);
	fd = open(files->capture, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (fd < 0)
		die("cannot create %s: %m", files->name);
	close(fd);
	unstarted = files;
	if (files->log)
		heap_create_log(files->log);
	unstarted = NULL;
}

static bool remove_companion(const char *capture, const char *suffix)
{
	char *path = easprintf("%s%s", capture, suffix);
	bool is_gone = !unlink(path) || errno == ENOENT;

	free(path);
	return is_gone;
}

static void move_companion(const char *from, const char *to, const char *suffix)
{
	char *from_path = easprintf("%s%s", from, suffix), *to_path = easprintf("%s%s", to, suffix);

	if (rename(from_path, to_path) && errno != ENOENT)
		pr_notice("cannot rename %s to %s: %m", from_path, to_path);
	free(from_path);
	free(to_path);
}

/*
 * Move a capture and the files that go with it, if it has any.  Wherever this is cut
 * short, no capture lies beside those of another.
 */
static bool move(const char *from, const char *to)
{
	if (!remove_companion(to, HEAP_LOG_SUFFIX) || !remove_companion(to, BOOT_SUFFIX) ||
	    rename(from, to)) {
		pr_notice("cannot rename %s to %s: %m", from, to);
		return false;
	}
	move_companion(from, to, HEAP_LOG_SUFFIX);
	move_companion(from, to, BOOT_SUFFIX);
	return true;
}

/* As perf does, keep the last capture as NAME.old, if @keep.  Returns false, having said why. */
bool files_replace_old(struct record_files *files, bool keep)
{
	char *old = easprintf("%s.old", files->name);
	bool moved = (!keep || move(files->name, old)) && move(files->capture, files->name);

	free(old);
	if (!moved)
		return false;
	free(files->capture);
	files->capture = estrdup(files->name);
	if (files->log) {
		free(files->log);
		files->log = easprintf("%s" HEAP_LOG_SUFFIX, files->name);
	}
	return true;
}

void files_discard(const struct record_files *files)
{
	unlink(files->capture);
	if (files->log)
		unlink(files->log);
}

void files_close(struct record_files *files)
{
	clean_up();
	free(files->capture);
	free(files->log);
}
