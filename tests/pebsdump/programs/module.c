// SPDX-License-Identifier: GPL-2.0
/* A module for vmlinux.c. */
#include "kernel.h"

struct ovl_fs {
	long layers;
	struct inode *upper;
};

struct ovl_fs ovl_default = { 1 };

__attribute__((section(".init.text"))) long ovl_init(struct task_struct *task)
{
	return task->state;
}

long ovl_argument(long a, long b, struct ovl_fs *fs)
{
	return fs->upper->i_size;
}

long ovl_result(void)
{
	return iget(1)->i_blocks;
}

long ovl_own_task(void)
{
	return current()->pid;
}

__attribute__((section(".text.rare"))) long ovl_variable(void)
{
	return ovl_default.layers;
}
