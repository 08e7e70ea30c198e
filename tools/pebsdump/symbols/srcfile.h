/* SPDX-License-Identifier: GPL-2.0 */
/* Finding the source files that a program was compiled from. */
#ifndef PEBSDUMP_SRCFILE_H
#define PEBSDUMP_SRCFILE_H

#include "symbols/dso.h"
#include "util/textfile.h"
#include "util/words.h"

/**
 * struct srcfile - the outcome of one search
 * @path:	where it was read; NULL if it was not
 * @error:	why not: an errno, as from textfile_read() but positive
 * @is_newer:	it was written after the program, so it may have been edited since
 * @contents:	empty if it was not read
 */
struct srcfile {
	char *path;
	int error;
	bool is_newer;
	struct textfile contents;
};

struct srcfiles {
	const struct words *trees;	/* the directories of --source */
	struct hash known;
};

void srcfiles_init(struct srcfiles *files, const struct words *trees);
void srcfiles_free(struct srcfiles *files);

/* @file is from the debug information of @dso.  The result lasts as long as @files. */
const struct srcfile *srcfiles_get(struct srcfiles *files, struct dso *dso,
				   const struct name *file);

#endif /* PEBSDUMP_SRCFILE_H */
