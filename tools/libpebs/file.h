/* SPDX-License-Identifier: GPL-2.0 */
/* File operations that finish what they start. */
#ifndef LIBPEBS_FILE_H
#define LIBPEBS_FILE_H

#include <sys/types.h>

#include "problem.h"

ssize_t pread_all(int fd, void *buf, size_t size, u64 offset);
int write_all(int fd, const void *buf, size_t size);
const char *scratch_dir(void);
int scratch_open(struct problems *problems);
int scratch_failed(struct problems *problems, const char *verb);

#endif /* LIBPEBS_FILE_H */
