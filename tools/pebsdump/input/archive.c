// SPDX-License-Identifier: GPL-2.0
/*
 * Unpacking an archive, which may be hostile.  libarchive only parses it: the
 * files are made here, in an empty directory, and none is ever a symbolic link.
 * So a name with no ".." in it cannot lead outside.
 */
#include <errno.h>
#include <fcntl.h>
#include <libdeflate.h>
#include <stdio.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "input/archive.h"
#include "input/libarchive.h"
#include "util/diag.h"
#include "util/file.h"

#define BLOCK_SIZE		(128 * SZ_1K)
#define MEMBER_NAME_LIMIT	1024
#define INODE_LIMIT		200000	/* files and directories */

struct unpacker {
	struct archive *archive;
	struct archive_entry *entry;
	const char *root;
	int dir;
	u64 size;		/* of the archive */
	u64 room;		/* for the members that are to come */
	u32 crc;
	size_t nr_inodes;
	char buf[BLOCK_SIZE];
};

bool member_name_is_safe(const char *name)
{
	if (!name || strlen(name) > MEMBER_NAME_LIMIT || *name == '/')
		return false;
	for (const char *part = name; *part; part += strspn(part, "/")) {
		size_t len = strcspn(part, "/");

		if (len == 2 && starts_with(part, ".."))
			return false;
		part += len;
	}
	return *name;
}

static int report_damage(const struct unpacker *u)
{
	return pr_err("the archive is cut short or damaged: %s",
		      archive_error_string(u->archive) ?: "its last member is missing");
}

static int report_errno(const struct unpacker *u, const char *name)
{
	return pr_err("cannot unpack %s in %s: %m%s", name, u->root,
		      errno == ENOSPC || errno == EDQUOT ? "; set TMPDIR" : "");
}

/* Returns the name of the next member, or NULL. */
static const char *next_member(struct unpacker *u)
{
	int result = archive_read_next_header(u->archive, &u->entry);

	return result == ARCHIVE_OK || result == ARCHIVE_WARN ?
	       archive_entry_pathname(u->entry) : NULL;
}

static bool member_is(struct unpacker *u, const char *text)
{
	la_ssize_t size = archive_read_data(u->archive, u->buf, sizeof(u->buf));

	return size == (la_ssize_t)strlen(text) && !memcmp(u->buf, text, size);
}

static int make_parents(struct unpacker *u, const char *name)
{
	char *copy = estrdup(name);
	int err = 0;

	for (char *slash = copy; !err && (slash = strchr(slash, '/')); *slash++ = '/') {
		*slash = '\0';
		if (!mkdirat(u->dir, copy, 0700))
			u->nr_inodes++;
		else if (errno != EEXIST)
			err = report_errno(u, name);
	}
	free(copy);
	return err;
}

/* Zeros compress so well that a small archive could otherwise fill the disk. */
static u64 room_in(int dir)
{
	struct statvfs fs;

	return fstatvfs(dir, &fs) || !fs.f_blocks ? U64_MAX : fs.f_bavail * fs.f_frsize / 10 * 9;
}

static int copy_data(struct unpacker *u, const char *name, int fd)
{
	u64 left = archive_entry_size(u->entry);
	la_ssize_t size;

	if (left > u->room)
		return pr_err("there is no room in %s to unpack %s, of %llu MiB; set TMPDIR",
			      scratch_dir(), name, left / SZ_1M);
	u->room -= left;
	for (; left; left -= size) {
		size = archive_read_data(u->archive, u->buf, min_u64(left, sizeof(u->buf)));
		if (size <= 0)
			return report_damage(u);
		u->crc = libdeflate_crc32(u->crc, u->buf, size);
		if (write_all(fd, u->buf, size))
			return report_errno(u, name);
		progress_show(archive_filter_bytes(u->archive, -1), u->size);
	}
	return 0;
}

/* The date is kept, as it tells which of the other files can be the recorded ones. */
static int unpack_file(struct unpacker *u, const char *name)
{
	struct timespec time = {
		archive_entry_mtime(u->entry), archive_entry_mtime_nsec(u->entry)
	};
	int fd = openat(u->dir, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600), err;

	if (fd < 0)
		return report_errno(u, name);
	err = copy_data(u, name, fd);
	futimens(fd, (struct timespec[]){ time, time });
	return close(fd) && !err ? report_errno(u, name) : err;
}

static int unpack_member(struct unpacker *u, const char *name)
{
	const char *target = archive_entry_hardlink(u->entry);

	if (!member_name_is_safe(name) || (target && !member_name_is_safe(target)))
		return pr_err("the archive is refused: \"%.200s\" leads outside it, or is too long",
			      name);
	if (!target && archive_entry_filetype(u->entry) != AE_IFREG)
		return pr_err("the archive is refused: %s is not a regular file", name);
	if (++u->nr_inodes > INODE_LIMIT)
		return pr_err("the archive is refused: it has over %d files", INODE_LIMIT);
	if (make_parents(u, name))
		return -1;
	u->crc = libdeflate_crc32(u->crc, name, strlen(name));
	if (!target)
		return unpack_file(u, name);
	u->crc = libdeflate_crc32(u->crc, target, strlen(target));
	return linkat(u->dir, target, u->dir, name, 0) ? report_errno(u, name) : 0;
}

static int unpack_members(struct unpacker *u)
{
	const char *name;
	char sum[16];

	while ((name = next_member(u)) && strcmp(name, MEMBER_CHECKSUM))
		if (unpack_member(u, name))
			return -1;
	if (!name)
		return report_damage(u);
	snprintf(sum, sizeof(sum), CHECKSUM_FORMAT, u->crc);
	if (!member_is(u, sum))
		return pr_err("the archive is damaged: its checksum is wrong");
	if (faccessat(u->dir, MEMBER_CAPTURE, F_OK, 0))
		return pr_err("the archive has no " MEMBER_CAPTURE);
	return 0;
}

static int unpack_into(struct unpacker *u, struct tempdir *dir)
{
	int err;

	if (!member_is(u, VERSION_TEXT))
		return pr_err("the archive is damaged, or in a newer format than we know");
	if (tempdir_make(dir))
		return -1;
	u->root = dir->path;
	u->dir = open(dir->path, O_DIRECTORY | O_CLOEXEC);
	if (u->dir < 0)
		return report_errno(u, "the archive");
	u->room = room_in(u->dir);
	err = unpack_members(u);
	close(u->dir);
	progress_clear();
	return err;
}

/* A tar file starts with the name of its first member. */
static bool may_be_archive(int fd)
{
	char head[sizeof(MEMBER_VERSION)];

	return pread_all(fd, head, sizeof(head), 0) == sizeof(head) && !lseek(fd, 0, SEEK_CUR) &&
	       (!memcmp(head, "\x28\xb5\x2f\xfd", 4) ||
		!memcmp(head, MEMBER_VERSION, sizeof(head)));
}

static int read_archive(struct tempdir *dir, int fd)
{
	struct unpacker *u = ezalloc(sizeof(*u));
	const char *first = NULL;
	int err = 0;

	u->size = lseek(fd, 0, SEEK_END);
	lseek(fd, 0, SEEK_SET);
	u->archive = must(archive_read_new());
	archive_read_support_filter_zstd(u->archive);
	archive_read_support_format_tar(u->archive);
	if (archive_read_open_fd(u->archive, fd, BLOCK_SIZE) == ARCHIVE_OK)
		first = next_member(u);
	if (first && !strcmp(first, MEMBER_VERSION))
		err = unpack_into(u, dir);
	archive_read_free(u->archive);
	free(u);
	/* Standard input shares its position with our copy. */
	lseek(fd, 0, SEEK_SET);
	return err;
}

int archive_unpack(struct tempdir *dir, const char *path)
{
	int fd = strcmp(path, "-") ? open_regular(path) : dup(STDIN_FILENO), err = 0;

	if (fd < 0)
		return 0;
	if (may_be_archive(fd))
		err = read_archive(dir, fd);
	close(fd);
	return err;
}
