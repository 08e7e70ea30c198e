// SPDX-License-Identifier: GPL-2.0
#include <libdeflate.h>
#include <stdio.h>

#include "input/archive.h"
#include "input/libarchive.h"
#include "output/archive_writer.h"
#include "util/diag.h"
#include "util/file.h"

struct inode {
	struct hash_key key;
	const char *name;
};

static la_ssize_t write_block(struct archive *archive __maybe_unused, void *out, const void *data,
			      size_t size)
{
	out_write(out, data, size);
	return size;
}

/* A warning is about a name that is not ASCII, which is then stored as it is. */
static void check(const struct archive_writer *writer, la_ssize_t result)
{
	if (result < ARCHIVE_WARN)
		die("cannot write the archive: %s", archive_error_string(writer->archive));
}

static void add_to_crc(struct archive_writer *writer, const void *data, size_t size)
{
	writer->crc = libdeflate_crc32(writer->crc, data, size);
}

/* Owners are left out, and whoever unpacks it with tar gets private files. */
static void put_header(struct archive_writer *writer, const char *name, const struct stat *st,
		       const char *target)
{
	struct archive_entry *entry = must(archive_entry_new());

	archive_entry_set_pathname(entry, name);
	archive_entry_set_mode(entry, AE_IFREG | 0600);
	archive_entry_set_mtime(entry, st->st_mtim.tv_sec, st->st_mtim.tv_nsec);
	archive_entry_set_size(entry, target ? 0 : st->st_size);
	add_to_crc(writer, name, strlen(name));
	if (target) {
		archive_entry_set_hardlink(entry, target);
		add_to_crc(writer, target, strlen(target));
	}
	check(writer, archive_write_header(writer->archive, entry));
	archive_entry_free(entry);
}

static void put_data(struct archive_writer *writer, const void *data, size_t size)
{
	add_to_crc(writer, data, size);
	check(writer, archive_write_data(writer->archive, data, size));
}

static bool take_name(struct archive_writer *writer, const char *name)
{
	size_t before = writer->names.nr;

	hash_get(&writer->names, hash_string(name), 0);
	return writer->names.nr > before;
}

bool archive_add_bytes(struct archive_writer *writer, const char *name, const void *data,
		       size_t size)
{
	if (!take_name(writer, name))
		return false;
	put_header(writer, name, &(struct stat){ .st_size = size }, NULL);
	put_data(writer, data, size);
	return true;
}

static void copy_file(struct archive_writer *writer, int fd, const char *path,
		      const struct stat *before)
{
	char buf[128 * SZ_1K];
	struct stat after;
	ssize_t size = 1;

	for (off_t done = 0; size && done < before->st_size; done += size) {
		size = pread_all(fd, buf, min_u64(sizeof(buf), before->st_size - done), done);
		if (size < 0)
			die("cannot read %s: %m", path);
		put_data(writer, buf, size);
		progress_show(done, before->st_size);
	}
	if (!size || fstat(fd, &after) || after.st_size != before->st_size ||
	    memcmp(&after.st_mtim, &before->st_mtim, sizeof(after.st_mtim)))
		die("%s changed while it was being packed", path);
}

bool archive_add_file(struct archive_writer *writer, const char *name, int fd, const char *path)
{
	struct inode *inode;
	struct stat st;

	if (!take_name(writer, name))
		return false;
	if (fstat(fd, &st))
		die("cannot read %s: %m", path);
	inode = hash_get(&writer->inodes, st.st_ino, st.st_dev);
	put_header(writer, name, &st, inode->name);
	if (!inode->name) {
		words_add(&writer->originals, estrdup(name));
		inode->name = writer->originals.list[writer->originals.nr - 1];
		copy_file(writer, fd, path, &st);
	}
	return true;
}

void archive_begin(struct archive_writer *writer, struct out *out)
{
	*writer = (struct archive_writer){ must(archive_write_new()) };
	hash_init(&writer->names, sizeof(struct hash_key));
	hash_init(&writer->inodes, sizeof(struct inode));
	check(writer, archive_write_set_format_pax(writer->archive));
	check(writer, archive_write_add_filter_zstd(writer->archive));
	/* zstd(1) would take padding for a broken frame. */
	check(writer, archive_write_set_bytes_in_last_block(writer->archive, 1));
	check(writer, archive_write_open(writer->archive, out, NULL, write_block, NULL));
	archive_add_bytes(writer, MEMBER_VERSION, VERSION_TEXT, strlen(VERSION_TEXT));
	writer->crc = 0;
}

void archive_end(struct archive_writer *writer)
{
	char sum[16];

	archive_add_bytes(writer, MEMBER_CHECKSUM, sum,
			  snprintf(sum, sizeof(sum), CHECKSUM_FORMAT, writer->crc));
	check(writer, archive_write_close(writer->archive));
	archive_write_free(writer->archive);
	hash_free(&writer->names);
	hash_free(&writer->inodes);
	words_free(&writer->originals);
	progress_clear();
}
