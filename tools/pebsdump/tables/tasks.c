// SPDX-License-Identifier: GPL-2.0
/* Processes and threads. */
#include "tables/collector.h"

/* Keyed by its TID, or 0 for a process, and by its event and PID. */
struct task {
	struct counted counted;
	char comm[COMM_LEN + 1];	/* its latest */
	u64 renamed;			/* when its thread took that name */
	bool is_leader;			/* of a process: @comm is its first thread's */
};

static void add_to_process(struct counts *threads, void *entry)
{
	struct task_counts *tasks = container_of(threads, struct task_counts, threads);
	const struct task *thread = entry;
	struct task *process = counts_get(&tasks->processes, 0, hash_key_b(&thread->counted.key));

	tally_add(&process->counted.tally, &thread->counted.tally);
	if (thread->is_leader || !*process->comm ||
	    (!process->is_leader && strcmp(thread->comm, process->comm) < 0))
		memcpy(process->comm, thread->comm, COMM_LEN);
	process->is_leader |= thread->is_leader;
}

void tasks_init(struct collector *c)
{
	counts_init(&c->tasks.threads, sizeof(struct task), COUNTS_LIMIT(17));
	counts_init(&c->tasks.processes, sizeof(struct task), COUNTS_LIMIT(17));
	c->tasks.threads.forget = add_to_process;
}

void tasks_add(struct collector *c, u32 event, const struct record *record,
	       const struct tally *tally)
{
	u32 pid = record->value[FIELD_PID].n, tid = record->value[FIELD_TID].n;
	const struct thread *known = record->context.thread;
	struct task *thread = c->tasks.last;

	if (unlikely(!thread || thread->counted.key.a != tid ||
		     hash_key_b(&thread->counted.key) != event_key(event, pid))) {
		thread = counts_get(&c->tasks.threads, tid, event_key(event, pid));
		thread->is_leader = pid == tid;
		c->tasks.last = thread;
	}
	tally_add(&thread->counted.tally, tally);
	if (known && unlikely(!*thread->comm || known->renamed > thread->renamed)) {
		memcpy(thread->comm, known->comm.text, COMM_LEN);
		thread->renamed = known->renamed;
	}
}

static void describe(struct collector *c, const void *entry, struct row *row)
{
	const struct task *task = entry;
	struct name comm = name_bounded(task->comm, COMM_LEN);

	row->tid = task->counted.key.a;
	row->pid = task->counted.key.b;
	row->comm = *task->comm ? names_keep(&c->profile->names, &comm) : NULL;
}

void tasks_finish(struct collector *c)
{
	struct task_counts *tasks = &c->tasks;
	struct task *thread;

	hash_for_each(&tasks->threads.hash, thread)
		add_to_process(&tasks->threads, thread);
	collector_add_rows(c, &c->profile->threads, &tasks->threads.hash, describe);
	collector_add_rows(c, &c->profile->processes, &tasks->processes.hash, describe);
	if (tasks->threads.is_approximate || tasks->processes.is_approximate)
		profile_add_note(c->profile, "threads_note",
				 "Threads and processes are approximate: there were too many, so the coldest were forgotten along the way, and counts may be low.");
}

void tasks_free(struct collector *c)
{
	hash_free(&c->tasks.threads.hash);
	hash_free(&c->tasks.processes.hash);
}
