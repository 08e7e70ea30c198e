// SPDX-License-Identifier: GPL-2.0
/* Processes and threads. */
#include "tables/table.h"

/* Keyed by its TID, or 0 for a process, and by its PID. */
struct task {
	struct table_entry entry;
	const struct name *comm;
	u64 serial;		/* of the sample that had @comm */
	bool is_leader;		/* that sample was of the process's first thread */
};

static const struct column process_columns[] = {
	{ "pid", "PID", KIND_SIGNED },
	{ "comm", "Name", KIND_NAME },
	{}
};

static const struct column thread_columns[] = {
	{ "tid", "TID", KIND_SIGNED },
	{ "pid", "PID", KIND_SIGNED },
	{ "comm", "Name", KIND_NAME },
	{}
};

static bool row_key(const struct builder *b, const struct subject *subject, struct hash_key *key)
{
	*key = (struct hash_key){ b->type == &threads_table ? subject->tid : 0, subject->pid };
	return subject->has_task;
}

/* The latest name counts, and for a process that of its first thread if it was sampled. */
static void merge(void *entry, const struct group *group)
{
	bool is_leader = group->subject.pid == group->subject.tid;
	struct task *task = entry;

	if (!group->subject.comm || (task->comm && (cmp_u64(is_leader, task->is_leader) ?:
						    cmp_u64(group->serial, task->serial)) < 0))
		return;
	task->comm = group->subject.comm;
	task->serial = group->serial;
	task->is_leader = is_leader;
}

static void describe_process(struct builder *b, const void *entry)
{
	const struct task *task = entry;

	row_set(b, "pid", (u32)task->entry.counted.key.b);
	row_set_name(b, "comm", task->comm);
}

static void describe_thread(struct builder *b, const void *entry)
{
	describe_process(b, entry);
	row_set(b, "tid", ((const struct counted *)entry)->key.a);
}

const struct table_type processes_table = {
	.key = "processes",
	.title = "Processes",
	.columns = process_columns,
	.purposes = FOR_REPORT,
	.page = {
		.noun = "Process",
		.label = { "{comm} {pid}", "? {pid}" },
		.filter = { "--pid={pid}" },
		.is_task = true,
	},
	.row_key = row_key,
	.entry_size = sizeof(struct task),
	.limit = COUNTS_LIMIT(17),
	.merge = merge,
	.describe = describe_process,
	.add_group = builder_count,
	.finish = builder_add_entries,
};

const struct table_type threads_table = {
	.key = "threads",
	.title = "Threads",
	.columns = thread_columns,
	.purposes = FOR_REPORT,
	.page = {
		.noun = "Thread",
		.label = { "{comm} {tid}", "? {tid}" },
		.detail = { "PID {pid}" },
		.filter = { "--tid={tid}" },
		.is_task = true,
	},
	.row_key = row_key,
	.entry_size = sizeof(struct task),
	.limit = COUNTS_LIMIT(17),
	.merge = merge,
	.describe = describe_thread,
	.add_group = builder_count,
	.finish = builder_add_entries,
};
