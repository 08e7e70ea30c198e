/* SPDX-License-Identifier: GPL-2.0 */
/* A directory that only this user may enter, and that goes however the program ends. */
#ifndef PEBSDUMP_TEMPDIR_H
#define PEBSDUMP_TEMPDIR_H

#include <sys/types.h>

/**
 * struct tempdir - all zeros if there is none
 * @path:	absolute
 * @cleaner:	the process that removes it
 * @link:	a socket, whose closing tells @cleaner to
 */
struct tempdir {
	char *path;
	pid_t cleaner;
	int link;
};

/* Says why if it fails.  Call tempdir_remove() either way. */
int tempdir_make(struct tempdir *dir);
void tempdir_remove(struct tempdir *dir);

#endif /* PEBSDUMP_TEMPDIR_H */
