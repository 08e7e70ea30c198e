/* SPDX-License-Identifier: GPL-2.0 */
/* Whether a program can take the logger.  pebsdump is built with this too. */
#ifndef PEBS_HEAP_PROGRAM_H
#define PEBS_HEAP_PROGRAM_H

enum program_kind {
	PROGRAM_FIT,		/* or unreadable */
	PROGRAM_STATIC,		/* it ignores LD_PRELOAD; those below would not */
	PROGRAM_32_BIT,
	PROGRAM_OTHER_LIBC,
	PROGRAM_SANITIZED,
};

/*
 * A script is judged by its interpreter.  @preload is LD_PRELOAD, or NULL.  This
 * may be called after vfork().
 */
enum program_kind program_kind(const char *path, const char *preload);

#endif /* PEBS_HEAP_PROGRAM_H */
