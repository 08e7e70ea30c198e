// SPDX-License-Identifier: GPL-2.0
/* Stands in for a kernel: each function reaches a member in one of Linux's ways.  It never runs. */
#include "kernel.h"

struct rq {
	long clock, nr_running;
	struct task_struct *curr;
};

struct pair {
	long first, second;
};

per_cpu struct rq runqueues;
per_cpu struct task_struct *current_task;
per_cpu unsigned long this_cpu_off;
unsigned long __per_cpu_offset[4] = { 0xffff888000000000 - PER_CPU_START,
				      0xffff888000100000 - PER_CPU_START };
struct super_block root_sb = { 0x746572636573 };	/* "secret" */

opaque struct inode *iget(long number)
{
	return (void *)number;
}

long argument(struct inode *inode)
{
	return inode->i_sb->s_magic;
}

long third_argument(long a, long b, struct task_struct *task)
{
	return task->usage.counter;
}

long after_two_words(struct pair pair, struct inode *inode, struct task_struct *task)
{
	return inode->i_ino;
}

struct rq after_hidden_argument(struct inode *inode, struct task_struct *task)
{
	return (struct rq){ inode->i_ino };
}

long result(void)
{
	return iget(1)->i_size;
}

long bit_field(struct inode *inode)
{
	return inode->i_locked;
}

long spilled(struct inode *inode)
{
	asm volatile("" : : : "rax", "rbx", "rcx", "rdx", "rsi", "rdi", "r8", "r9", "r10", "r11",
		     "r12", "r13", "r14", "r15", SPILL "memory");
	return inode->i_blocks;
}

long own_task(void)
{
	return current()->pid;
}

long own_queue(void)
{
	return this_cpu_ptr(&runqueues)->curr->state;
}

long other_queue(long cpu)
{
	struct rq *rq = &runqueues;

	asm("" : "+r" (rq));
	return ((struct rq *)((unsigned long)rq + __per_cpu_offset[cpu]))->nr_running;
}

long variable(void)
{
	return root_sb.s_magic;
}

/* Before Linux 6.15, that is also the address of a per-CPU variable. */
long small_number(void)
{
	void *pointer = (void *)32;

	asm("" : "+r" (pointer));
	return *(long *)pointer;
}

long static_branch(struct inode *inode)
{
	asm goto(".byte 0x0f, 0x1f, 0x44, 0x00, 0x00" : : : : traced);
	if (0) {
traced:
		iget(2);
	}
	return inode->i_version;
}

struct ext_inode {
	struct inode vfs_inode;
	long i_extent;
};

long ext_derived(struct inode *inode)
{
	struct ext_inode *ei = (void *)inode;

	return ei->i_extent;
}

long unrelated_name(struct inode *inode)
{
	struct ext_inode *ei = (void *)inode;

	return ei->i_extent;
}

/* It steps by a multiple of the size of a list_head. */
long container(struct list_head *list, long nr)
{
	struct inode *inode = (void *)((char *)list - __builtin_offsetof(struct inode, i_list));
	long sum = 0;

	while (nr--)
		sum += inode++->i_size;
	return sum;
}

/* The compiler drops the first argument. */
static __attribute__((noinline)) long cloned(struct task_struct *unused, struct super_block *sb)
{
	return *(volatile long *)&sb->s_blocksize;
}

long calls_clone(struct super_block *sb)
{
	return cloned(0, sb) + 1;
}

/* The test links in another of this name, with no description. */
static __attribute__((noipa, used)) long namesake(struct inode *inode)
{
	return inode->i_ino;
}
