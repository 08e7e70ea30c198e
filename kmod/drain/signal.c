// SPDX-License-Identifier: GPL-2.0
/*
 * attr.sigtrap. The core's own way to send the signal differs from one kernel to the
 * next, and is not exported. Ours is an interrupt that the CPU sends to itself, and
 * takes as soon as it can: before the task runs on in user mode.
 */
#include <linux/sched/signal.h>
#include <linux/sched/task.h>
#include <linux/sched/task_stack.h>
#include <asm/syscall.h>

#include "sample.h"

/* The numbers in the other two ABIs, which no header gives to a module. */
#define IA32_EXECVE	11
#define IA32_EXECVEAT	358
#define X32_EXECVE	(__X32_SYSCALL_BIT | 520)
#define X32_EXECVEAT	(__X32_SYSCALL_BIT | 545)

/* A signal would outlast the exec, and kill the next program, which has no handler. */
static bool pebs_is_in_exec(void)
{
	int nr = syscall_get_nr(current, task_pt_regs(current));

	if (in_ia32_syscall())
		return nr == IA32_EXECVE || nr == IA32_EXECVEAT;
	return nr == __NR_execve || nr == __NR_execveat || nr == X32_EXECVE || nr == X32_EXECVEAT;
}

static void pebs_signal_send(struct irq_work *work)
{
	struct pebs_signal *signal = container_of(work, struct pebs_signal, work);
	struct task_struct *task = signal->task;

	/* The record may date from before the system call could be told. */
	if (task != current || !pebs_is_in_exec())
		send_sig_info(SIGTRAP, &signal->info, task);
	/* From here on, an NMI may fill in the next. */
	barrier();
	WRITE_ONCE(signal->task, NULL);
	put_task_struct(task);
}

void pebs_signal_init(struct pebs_signal *signal)
{
	init_irq_work(&signal->work, pebs_signal_send);
}

/* For the sample in hand, which is the current task's. */
void pebs_signal_queue(struct pebs_drain *drain)
{
	const struct perf_event_attr *attr = &drain->out->event->attr;
	struct pebs_signal *signal = &drain->signal;

	/* Only one SIGTRAP can be pending. */
	if (READ_ONCE(signal->task) || current->flags & PF_EXITING || pebs_is_in_exec())
		return;

	clear_siginfo(&signal->info);
	signal->info.si_signo = SIGTRAP;
	signal->info.si_code = TRAP_PERF;
	signal->info.si_addr = (void __user *)drain->out->data.addr;
	signal->info.si_perf_data = attr->sig_data;
	signal->info.si_perf_type = attr->type;
	if (sigismember(&current->blocked, SIGTRAP))
		signal->info.si_perf_flags = TRAP_PERF_FLAG_ASYNC;
	signal->task = get_task_struct(current);
	irq_work_queue(&signal->work);
}
