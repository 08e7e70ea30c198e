/* SPDX-License-Identifier: GPL-2.0 */
/* For a stand-in's parameter to which a test writes the descriptor of its event. */
#ifndef STANDIN_EVENT_FD_H
#define STANDIN_EVENT_FD_H

#include <linux/file.h>
#include <linux/perf_event.h>

/* Return: what @use returns for the event; or an error if @text names none. */
static inline int standin_use_event(const char *text, int (*use)(struct perf_event *event))
{
	struct file *file;
	unsigned int fd;
	int err = -EINVAL;

	file = kstrtouint(text, 10, &fd) ? NULL : fget(fd);
	if (!file)
		return -EBADF;
	if (!strcmp(file->f_path.dentry->d_name.name, "[perf_event]"))
		err = use(file->private_data);
	fput(file);
	return err;
}

#endif /* STANDIN_EVENT_FD_H */
