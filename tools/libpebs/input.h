/* SPDX-License-Identifier: GPL-2.0 */
/* A file or a pipe to read. */
#ifndef LIBPEBS_INPUT_H
#define LIBPEBS_INPUT_H

#include <sys/types.h>

#include "problem.h"

struct input {
	int fd;
	bool seekable;
	u64 size;	/* if it is seekable */
	u64 pos;
	bool at_end;
	struct problems *problems;
	void (*progress)(const struct input *in);	/* after each read; may be NULL */
};

/* The caller sets @in->problems and @in->progress.  "-" is standard input. */
int input_open(struct input *in, const char *path);
void input_close(struct input *in);
ssize_t input_read(struct input *in, void *buf, size_t room);
ssize_t input_read_all(struct input *in, void *buf, size_t size);
bool input_is_idle(const struct input *in, int ms);
int input_make_seekable(struct input *in, const void *head, size_t head_size,
			u64 limit);

#endif /* LIBPEBS_INPUT_H */
