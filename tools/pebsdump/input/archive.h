/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What "pebsdump archive" writes: a tar file under zstd, of regular files and
 * hard links.  The first member gives the version, and the last a CRC-32 of the
 * names and contents before it.  symbols/packed.h has the names of programs.
 */
#ifndef PEBSDUMP_ARCHIVE_H
#define PEBSDUMP_ARCHIVE_H

#include "util/base.h"
#include "util/tempdir.h"

#define ARCHIVE_SUFFIX		".tar.zst"

#define MEMBER_VERSION		"pebsdump-archive"
#define MEMBER_CAPTURE		"perf.data"
#define MEMBER_CHECKSUM		"crc32"

#define VERSION_TEXT		"1\n"
#define CHECKSUM_FORMAT		"%08x\n"

/* Whether a member may be called this: it must stay inside the directory. */
bool member_name_is_safe(const char *name);

/*
 * If @path is an archive, unpack it into a new @dir; otherwise leave that empty.
 * Returns -1, having said why, for an archive that cannot be used.
 */
int archive_unpack(struct tempdir *dir, const char *path);

#endif /* PEBSDUMP_ARCHIVE_H */
