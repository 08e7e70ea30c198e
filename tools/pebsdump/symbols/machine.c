// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "symbols/machine.h"
#include "symbols/resolve.h"
#include "util/diag.h"

/*
 * A thread's last records can follow its exit, so the dead are remembered for
 * a while: this many of them, holding this many mappings.  That is 10 MiB.
 */
#define EXITED_LIMIT		8192
#define EXITED_WEIGHT_LIMIT	131072

/* Past these, a thread is forgotten for each new one, and new cgroups get no names. */
#define THREAD_LIMIT		320000
#define CGROUP_LIMIT		(24 * SZ_1M)	/* bytes */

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
		space_free(&process->space, &m->history);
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
		thread->weight = space_weight(&thread->process->space);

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

/* Take any living thread for dead.  Its records then get no names. */
static void shed_thread(struct machine *m)
{
	const struct id_entry *entry;

	if (!m->next_victim)
		pr_notice("warning: the capture has over %d threads at once; some get no names",
			  THREAD_LIMIT);
	do
		entry = (void *)hash_slot(&m->threads, ++m->next_victim * 40503 & m->threads.mask);
	while (!entry->object || ((struct thread *)entry->object)->exited);
	machine_exit(m, entry->key.a);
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
	if (m->threads.nr >= THREAD_LIMIT)
		shed_thread(m);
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

	/* The ID may have been used again, by a thread whose start was not recorded. */
	if (!thread || thread->process->pid != pid) {
		thread = lookup(&m->threads, pid);
		return thread && thread->process->pid == pid ? thread : NULL;
	}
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
	space_unmap(&thread->process->space, &m->history, 0, U64_MAX, time);
}

static bool is_anonymous(const char *path)
{
	return starts_with(path, "//anon") || starts_with(path, "/dev/zero") ||
	       starts_with(path, "/anon_hugepage") ||
	       starts_with(path, "/SYSV") ||
	       starts_with(path, "[anon") || starts_with(path, "[heap") ||
	       starts_with(path, "[stack") || !*path;
}

static struct dso *user_dso(struct machine *m, const struct mapping *mapping)
{
	const char *path = mapping->path;

	if (!mapping->exec)
		return dsos_get(&m->dsos, starts_with(path, "//") || !*path ? "[anon]" : path,
				DSO_MEMORY, NULL);
	if (is_anonymous(path))
		return m->anonymous_code;
	return dsos_get(&m->dsos, path, DSO_FILE, &mapping->identity);
}

/*
 * The kernel's mapping is named after a symbol, and its offset is its address.
 */
static void note_kernel_image(struct machine *m, const struct mapping *mapping)
{
	const char *anchor = mapping->path + strlen(KERNEL_PATH);

	if (mapping->identity.id.size)
		m->kernel.id = mapping->identity.id;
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
		.pid = mapping->pid,
		.exec = mapping->exec,
	};
	struct space *space = &m->kernel.modules;

	if (mapping->kernel && starts_with(mapping->path, KERNEL_PATH)) {
		note_kernel_image(m, mapping);
		return;
	}
	if (map.start == map.end)
		return;
	if (mapping->kernel) {
		map.dso = dsos_get(&m->dsos, mapping->path, DSO_MODULE, &mapping->identity);
		map.pgoff = 0;
	} else {
		map.dso = user_dso(m, mapping);
		space = &get_thread(m, mapping->pid, mapping->tid)
				 ->process->space;
	}
	space_map(space, &m->history, &map);
}

/* @name is NULL if the code has been removed. */
void machine_ksymbol(struct machine *m, u64 addr, u32 size, const char *name, u64 time)
{
	struct map map = { addr, addr + min_u64(size, U64_MAX - addr), .born = time, .exec = true };

	if (map.start == map.end)
		return;
	if (!name) {
		space_unmap(&m->kernel.generated, &m->history, map.start, map.end, time);
		return;
	}
	map.dso = dsos_get(&m->dsos, name, DSO_KSYMBOL, NULL);
	space_map(&m->kernel.generated, &m->history, &map);
}

void machine_add_cgroup(struct machine *m, u64 id, const char *path)
{
	struct id_entry *entry;

	if (m->cgroup_bytes > CGROUP_LIMIT)
		return;
	m->cgroup_bytes += 4 * sizeof(*entry) + strlen(path);
	entry = hash_get(&m->cgroups, id, 0);
	free(entry->object);
	entry->object = name_copy(path, NAME_LIMIT);
}

/* NULL if the capture does not name it.  Valid until the next is added. */
const struct name *machine_cgroup(const struct machine *m, u64 id)
{
	const struct id_entry *entry = hash_find(&m->cgroups, id, 0);

	return entry ? entry->object : NULL;
}

void machine_init(struct machine *m, const struct symbol_paths *paths)
{
	*m = (struct machine){ .resolver = resolver_new() };
	history_init(&m->history);
	hash_init(&m->threads, sizeof(struct id_entry));
	hash_init(&m->processes, sizeof(struct id_entry));
	hash_init(&m->cgroups, sizeof(struct id_entry));
	dsos_init(&m->dsos, paths);
	kernel_init(&m->kernel, &m->dsos);
	m->anonymous_code = dsos_get(&m->dsos, "//anon", DSO_MEMORY, NULL);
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
	hash_for_each(&m->cgroups, entry)
		free(entry->object);
	hash_free(&m->cgroups);
	kernel_free(&m->kernel, &m->history);
	history_free(&m->history);
	dsos_free(&m->dsos);
	free(m->resolver);
}
