/* SPDX-License-Identifier: GPL-2.0 */
/* File operations that finish what they start. */
#ifndef PEBSDUMP_FILE_H
#define PEBSDUMP_FILE_H

#include <sys/types.h>

#include "util/base.h"

ssize_t pread_all(int fd, void *buf, size_t size, u64 offset);
int write_all(int fd, const void *buf, size_t size);
int open_regular(const char *path);
int open_scratch(void);
const char *scratch_dir(void);
ssize_t read_small_file(const char *path, char *buf, size_t room);

#endif /* PEBSDUMP_FILE_H */
