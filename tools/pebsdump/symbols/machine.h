/* SPDX-License-Identifier: GPL-2.0 */
/* The recorded machine: its threads and their mappings, as time goes by. */
#ifndef PEBSDUMP_MACHINE_H
#define PEBSDUMP_MACHINE_H

#include "symbols/kernel.h"
#include "symbols/space.h"

#define COMM_LEN	16
#define RECENT_THREADS	256

struct process {
	struct space space;
	u32 pid;
	u32 nr_threads;		/* that are remembered */
	u32 nr_living;
};

struct comm {
	struct name name;
	char text[COMM_LEN];
};

struct thread {
	u32 tid;
	bool exited;
	struct process *process;
	struct comm comm, old_comm;
	u64 renamed;		/* when @comm took over from @old_comm */
	size_t weight;		/* the mappings that its exit left behind */
	struct thread *next_exited;
};

/* @memory_gone: the PID has exited, called exec or been given to a new process. */
struct machine_watcher {
	void (*memory_gone)(struct machine_watcher *watcher, u32 pid, u64 time);
};

/* In the machine's tables of threads, processes and cgroups. */
struct id_entry {
	struct hash_key key;
	void *object;
};

struct machine {
	struct hash threads;
	struct hash processes;
	struct thread *recent[RECENT_THREADS];	/* by TID, to spare a search */
	struct thread *oldest_exited, *newest_exited;
	size_t nr_exited, exited_weight;
	struct history history;
	struct hash cgroups;
	size_t cgroup_bytes;
	struct dso *anonymous_code;	/* stands for the JIT map of whoever mapped it */
	size_t next_victim;
	bool has_refused_stack;
	struct kernel kernel;
	struct dsos dsos;
	struct resolver *resolver;
	struct machine_watcher *watcher;	/* may be NULL */
};

struct mapping {
	u32 pid, tid;
	u64 start, size, pgoff;
	const char *path;
	struct identity identity;
	bool exec;
	bool kernel;
};

void machine_init(struct machine *m, const struct symbol_paths *paths);
void machine_free(struct machine *m);
void machine_fork(struct machine *m, u32 pid, u32 tid, u32 ppid, u32 ptid,
		  bool inherit_maps);
void machine_rename(struct machine *m, u32 pid, u32 tid, const char *comm,
		    u64 time);
void machine_exec(struct machine *m, u32 pid, u32 tid, u64 time);
void machine_exit(struct machine *m, u32 tid);
void machine_mmap(struct machine *m, const struct mapping *mapping, u64 time);
void machine_ksymbol(struct machine *m, u64 addr, u32 size, const char *name, u64 time);
void machine_add_cgroup(struct machine *m, u64 id, const char *path);
const struct name *machine_cgroup(const struct machine *m, u64 id);
struct thread *machine_find_thread(struct machine *m, u32 pid, u32 tid);

/* The thread, or failing that its leader; NULL if neither is known. */
static inline struct thread *machine_thread(struct machine *m, u32 pid, u32 tid)
{
	struct thread *thread = m->recent[tid % RECENT_THREADS];

	if (likely(thread && thread->tid == tid && thread->process->pid == pid))
		return thread;
	return machine_find_thread(m, pid, tid);
}

static inline const struct name *thread_comm(const struct thread *thread,
					     u64 time)
{
	const struct comm *comm = &thread->comm;

	if (time < thread->renamed && thread->old_comm.name.len)
		comm = &thread->old_comm;
	return comm->name.len ? &comm->name : NULL;
}

#endif /* PEBSDUMP_MACHINE_H */
