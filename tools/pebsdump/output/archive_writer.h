/* SPDX-License-Identifier: GPL-2.0 */
/* Writing the format of input/archive.h.  A failure ends the program. */
#ifndef PEBSDUMP_ARCHIVE_WRITER_H
#define PEBSDUMP_ARCHIVE_WRITER_H

#include "output/out.h"
#include "util/hash.h"
#include "util/words.h"

/**
 * struct archive_writer - an archive in the making
 * @archive:	libarchive's
 * @names:	the hashes of those that are taken.  The first member to have one keeps it.
 * @inodes:	the files so far, and their places in @originals
 * @originals:	the names under which those are stored
 * @crc:	so far
 */
struct archive_writer {
	struct archive *archive;
	struct hash names, inodes;
	struct words originals;
	u32 crc;
};

void archive_begin(struct archive_writer *writer, struct out *out);
/* These two return false if the name is taken.  @path is for messages. */
bool archive_add_file(struct archive_writer *writer, const char *name, int fd, const char *path);
bool archive_add_bytes(struct archive_writer *writer, const char *name, const void *data,
		       size_t size);
void archive_end(struct archive_writer *writer);

#endif /* PEBSDUMP_ARCHIVE_WRITER_H */
