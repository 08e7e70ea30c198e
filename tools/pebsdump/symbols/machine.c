// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "symbols/machine.h"
#include "symbols/resolve.h"

/*
 * A thread's last records can follow its exit, so the dead are remembered for
 * a while: this many of them, holding this many mappings.  That is 10 MiB.
 */
#define EXITED_LIMIT		8192
#define EXITED_WEIGHT_LIMIT	131072

struct id_entry {
	struct hash_key key;
	void *object;
};

static void *lookup(const struct hash *table, u32 id)
{
	const struct id_entry *entry = hash_find(table, id, 0);

	return entry ? entry->object : NULL;
}

static void enter(struct hash *table, u32 id, void *object)
{
	((struct id_entry *)hash_get(table, id, 0))->object = object;
}

/* IDs are reused, so the entry may be for a successor by now. */
static void withdraw(struct hash *table, u32 id, const void *object)
{
	struct id_entry *entry = hash_find(table, id, 0);

	if (entry && entry->object == object)
		hash_remove(table, entry);
}

static struct process *new_process(struct machine *m, u32 pid)
{
	struct process *process = ezalloc(sizeof(*process));

	process->pid = pid;
	enter(&m->processes, pid, process);
	return process;
}

static void free_thread(struct machine *m, struct thread *thread)
{
	struct process *process = thread->process;

	if (!--process->nr_threads) {
		withdraw(&m->processes, process->pid, process);
		space_free(&process->space);
		free(process);
	}
	free(thread);
}

static void forget_oldest(struct machine *m)
{
	struct thread *thread = m->oldest_exited;

	m->oldest_exited = thread->next_exited;
	m->nr_exited--;
	m->exited_weight -= thread->weight;
	m->recent[thread->tid % RECENT_THREADS] = NULL;
	withdraw(&m->threads, thread->tid, thread);
	free_thread(m, thread);
}

void machine_exit(struct machine *m, u32 tid)
{
	struct thread *thread = lookup(&m->threads, tid);

	if (!thread || thread->exited)
		return;
	thread->exited = true;
	if (!--thread->process->nr_living)
		thread->weight = thread->process->space.room;

	if (m->oldest_exited)
		m->newest_exited->next_exited = thread;
	else
		m->oldest_exited = thread;
	m->newest_exited = thread;
	m->nr_exited++;
	m->exited_weight += thread->weight;
	while (m->nr_exited > EXITED_LIMIT ||
	       (m->exited_weight > EXITED_WEIGHT_LIMIT && m->nr_exited > 1))
		forget_oldest(m);
}

static struct thread *new_thread(struct machine *m, struct process *process,
				 u32 tid)
{
	struct thread *thread = ezalloc(sizeof(*thread));

	thread->tid = tid;
	thread->process = process;
	process->nr_threads++;
	process->nr_living++;

	/* The ID's last owner is dead, even if its exit was not recorded. */
	machine_exit(m, tid);
	enter(&m->threads, tid, thread);
	m->recent[tid % RECENT_THREADS] = thread;
	return thread;
}

static struct process *get_process(struct machine *m, u32 pid)
{
	return lookup(&m->processes, pid) ?: new_process(m, pid);
}

static struct thread *get_thread(struct machine *m, u32 pid, u32 tid)
{
	struct thread *thread = lookup(&m->threads, tid);

	if (thread && thread->process->pid == pid)
		return thread;
	return new_thread(m, get_process(m, pid), tid);
}

/* Samples add no threads: nothing would ever say that those have exited. */
struct thread *machine_find_thread(struct machine *m, u32 pid, u32 tid)
{
	struct thread *thread = lookup(&m->threads, tid);

	if (!thread)
		return lookup(&m->threads, pid);
	m->recent[tid % RECENT_THREADS] = thread;
	return thread;
}

static void set_comm(struct comm *comm, const char *text)
{
	size_t len = strnlen(text, COMM_LEN);

	memset(comm->text, 0, COMM_LEN);
	memcpy(comm->text, text, len);
	comm->name = name_bounded(comm->text, len);
}

/* perf describes running processes with forks too; those inherit no maps. */
void machine_fork(struct machine *m, u32 pid, u32 tid, u32 ppid, u32 ptid,
		  bool inherit_maps)
{
	const struct thread *parent = machine_find_thread(m, ppid, ptid);
	const struct process *source = lookup(&m->processes, ppid);
	struct comm comm = parent ? parent->comm : (struct comm){};
	struct process *process;

	if (pid == tid && pid != ppid) {
		process = new_process(m, pid);
		if (source && inherit_maps)
			space_copy(&process->space, &source->space);
	} else {
		process = get_process(m, pid);
	}
	set_comm(&new_thread(m, process, tid)->comm, comm.text);
}

void machine_rename(struct machine *m, u32 pid, u32 tid, const char *comm,
		    u64 time)
{
	struct thread *thread = get_thread(m, pid, tid);

	set_comm(&thread->old_comm, thread->comm.text);
	set_comm(&thread->comm, comm);
	thread->renamed = time;
}

void machine_exec(struct machine *m, u32 pid, u32 tid, u64 time)
{
	struct thread *thread = get_thread(m, pid, tid);

	/* A thread that execs takes the ID of the leader, which has exited. */
	if (thread->exited)
		thread = new_thread(m, thread->process, tid);
	space_clear(&thread->process->space, &m->history, time);
}

static bool is_anonymous(const char *path)
{
	return starts_with(path, "//anon") || starts_with(path, "/dev/zero") ||
	       starts_with(path, "/anon_hugepage") ||
	       starts_with(path, "/memfd:") || starts_with(path, "/SYSV") ||
	       starts_with(path, "[anon") || starts_with(path, "[heap") ||
	       starts_with(path, "[stack") || !*path;
}

static struct dso *user_dso(struct machine *m, const struct mapping *mapping)
{
	const char *path = mapping->path;
	char jit_map[32];

	if (!is_anonymous(path))
		return dsos_get(&m->dsos, path, DSO_FILE,
				mapping->id.size ? &mapping->id : NULL);
	if (!mapping->exec)
		return dsos_get(&m->dsos,
				starts_with(path, "//") || !*path ? "[anon]" :
								    path,
				DSO_MEMORY, NULL);
	snprintf(jit_map, sizeof(jit_map), "/tmp/perf-%u.map", mapping->pid);
	return dsos_get(&m->dsos, jit_map, DSO_JIT, NULL);
}

/*
 * The kernel's mapping is named after a symbol, and its offset is its address.
 */
static void note_kernel_image(struct machine *m, const struct mapping *mapping)
{
	const char *anchor = mapping->path + strlen(KERNEL_PATH);

	if (mapping->id.size)
		dsos_set_build_id(&m->dsos, KERNEL_PATH, &mapping->id);
	if (*anchor && !m->kernel.anchor_name) {
		m->kernel.anchor_name = estrdup(anchor);
		m->kernel.anchor_addr = mapping->pgoff;
	}
}

void machine_mmap(struct machine *m, const struct mapping *mapping, u64 time)
{
	struct map map = {
		.start = mapping->start,
		.end = mapping->start +
		       min_u64(mapping->size, U64_MAX - mapping->start),
		.pgoff = mapping->pgoff,
		.born = time,
		.exec = mapping->exec,
	};
	struct space *space = &m->kernel_space;

	if (mapping->kernel && starts_with(mapping->path, KERNEL_PATH)) {
		note_kernel_image(m, mapping);
		return;
	}
	if (map.start == map.end)
		return;
	if (mapping->kernel) {
		map.dso = dsos_get(&m->dsos, mapping->path, DSO_MODULE, NULL);
	} else {
		map.dso = user_dso(m, mapping);
		space = &get_thread(m, mapping->pid, mapping->tid)
				 ->process->space;
	}
	space_map(space, &m->history, &map);
}

void machine_init(struct machine *m, const struct symbol_paths *paths)
{
	*m = (struct machine){ .resolver = resolver_new() };
	hash_init(&m->threads, sizeof(struct id_entry));
	hash_init(&m->processes, sizeof(struct id_entry));
	dsos_init(&m->dsos, paths);
	machine_rename(m, 0, 0, "swapper", 0);
}

void machine_free(struct machine *m)
{
	struct id_entry *entry;

	while (m->oldest_exited)
		forget_oldest(m);
	hash_for_each(&m->threads, entry)
		free_thread(m, entry->object);
	hash_free(&m->threads);
	hash_free(&m->processes);
	space_free(&m->kernel_space);
	history_free(&m->history);
	kernel_free(&m->kernel);
	dsos_free(&m->dsos);
	free(m->resolver);
}
