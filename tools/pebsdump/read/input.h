/* SPDX-License-Identifier: GPL-2.0 */
/* A file or a pipe to read. */
#ifndef PEBSDUMP_INPUT_H
#define PEBSDUMP_INPUT_H

#include <sys/types.h>

#include "util/base.h"

struct input {
	int fd;
	bool seekable;
	u64 size;	/* if it is seekable */
	u64 pos;
	bool progress;	/* show it on a terminal */
};

int input_open(struct input *in, const char *path);
void input_close(struct input *in);
ssize_t input_read(struct input *in, void *buf, size_t room);
ssize_t input_read_all(struct input *in, void *buf, size_t size);
bool input_is_idle(const struct input *in, int ms);
void input_outlast_interrupt(void);
int input_make_seekable(struct input *in, const void *head, size_t head_size,
			u64 limit);

#endif /* PEBSDUMP_INPUT_H */
