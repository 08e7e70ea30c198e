/* SPDX-License-Identifier: GPL-2.0 */
/* Reading files whose paths come from a capture. */
#ifndef PEBSDUMP_FILE_H
#define PEBSDUMP_FILE_H

#include "libpebs/file.h"
#include "util/base.h"

int open_regular(const char *path);
ssize_t read_small_file(const char *path, char *buf, size_t room);

#endif /* PEBSDUMP_FILE_H */
