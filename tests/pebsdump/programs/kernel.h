/* SPDX-License-Identifier: GPL-2.0 */
/* What the stand-in for a kernel, vmlinux.c, shares with its module. */

#define opaque		__attribute__((noipa))
#define per_cpu		__attribute__((section(".data..percpu")))

#define this_cpu_ptr(pointer) ({						\
	typeof(pointer) copy = (pointer);					\
	asm("add %%gs:this_cpu_off(%%rip), %0" : "+r" (copy));			\
	copy;									\
})

struct list_head {
	struct list_head *next, *prev;
};

struct super_block {
	long s_blocksize, s_magic;
};

struct inode {
	long i_ino;
	struct super_block *i_sb;
	unsigned int i_dirty : 1, i_locked : 1;
	struct list_head i_list;
	long i_size, i_blocks, i_version;
};

struct task_struct {
	long state;
	atomic_t usage;
	int pid;
};

static inline struct task_struct *current(void)
{
	struct task_struct *task;

	asm("mov %%gs:current_task(%%rip), %0" : "=r" (task));
	return task;
}

extern struct super_block root_sb;
struct inode *iget(long number);
