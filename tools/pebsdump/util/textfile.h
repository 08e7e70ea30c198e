/* SPDX-License-Identifier: GPL-2.0 */
/* A source file in memory, with its lines numbered as a compiler numbers them. */
#ifndef PEBSDUMP_TEXTFILE_H
#define PEBSDUMP_TEXTFILE_H

#include <time.h>

#include "util/base.h"

struct textfile {
	char *text;		/* each line is terminated */
	u32 *starts;
	size_t nr_lines;
	struct timespec modified;
};

/* Returns 0 or a negative errno, which is -ENOEXEC for what is no regular file. */
int textfile_read(struct textfile *file, const char *path);
void textfile_free(struct textfile *file);

/* From 1, and without its end.  NULL if there is no such line. */
static inline const char *textfile_line(const struct textfile *file, u64 number)
{
	return number - 1 < file->nr_lines ? file->text + file->starts[number - 1] : NULL;
}

#endif /* PEBSDUMP_TEXTFILE_H */
