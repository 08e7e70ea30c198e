// SPDX-License-Identifier: GPL-2.0
#include <sys/sysmacros.h>

#include "symbols/sideband.h"

#define MMAP2_IDENTITY_SIZE	24
#define PROT_LIMIT		0x10

static void take_identity(struct cursor *c, u16 misc, struct identity *identity)
{
	if (misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
		const u8 *bytes = take(c, MMAP2_IDENTITY_SIZE);

		if (bytes)
			build_id_set(&identity->id, bytes + 4, bytes[0]);
	} else {
		u32 major = take32(c), minor = take32(c);

		identity->device = makedev(major, minor);
		identity->inode = take64(c);
		identity->generation = take64(c);
	}
	/* Before Linux 3.16 the path came next, with no protection and flags. */
	if (c->left > 8 && load32(c->pos, c->swap) < PROT_LIMIT)
		take(c, 8);
}

static void apply_mmap(struct machine *machine, const struct perf_record *rec,
		       struct cursor *c, u64 time)
{
	u8 cpumode = rec->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	struct mapping mapping = {
		.exec = !(rec->misc & PERF_RECORD_MISC_MMAP_DATA),
		.kernel = cpumode == PERF_RECORD_MISC_KERNEL,
	};

	mapping.pid = take32(c);
	mapping.tid = take32(c);
	mapping.start = take64(c);
	mapping.size = take64(c);
	mapping.pgoff = take64(c);
	if (rec->type == PERF_RECORD_MMAP2)
		take_identity(c, rec->misc, &mapping.identity);
	mapping.path = take_string(c);
	if (machine && !c->overrun &&
	    cpumode != PERF_RECORD_MISC_GUEST_KERNEL &&
	    cpumode != PERF_RECORD_MISC_GUEST_USER)
		machine_mmap(machine, &mapping, time);
}

static void apply_comm(struct machine *machine, const struct perf_record *rec,
		       struct cursor *c, u64 time)
{
	u32 pid = take32(c), tid = take32(c);
	const char *comm = take_string(c);

	if (!machine || c->overrun)
		return;
	if (rec->misc & PERF_RECORD_MISC_COMM_EXEC) {
		machine_exec(machine, pid, tid, time);
		if (machine->watcher)
			machine->watcher->memory_gone(machine->watcher, pid, time);
	}
	machine_rename(machine, pid, tid, comm, time);
}

static bool has_ended(struct machine *machine, u32 pid, u32 tid)
{
	const struct thread *thread = machine_find_thread(machine, pid, tid);

	return thread && !thread->process->nr_living;
}

static void apply_task(struct machine *machine, const struct perf_record *rec,
		       struct cursor *c, u64 time)
{
	u32 pid = take32(c), ppid = take32(c), tid = take32(c),
	    ptid = take32(c);

	if (!machine || c->overrun)
		return;
	if (rec->type == PERF_RECORD_EXIT)
		machine_exit(machine, tid);
	else
		machine_fork(machine, pid, tid, ppid, ptid,
			     !(rec->misc & PERF_RECORD_MISC_FORK_EXEC));
	if (machine->watcher &&
	    (rec->type == PERF_RECORD_EXIT ? has_ended(machine, pid, tid) : pid == tid))
		machine->watcher->memory_gone(machine->watcher, pid, time);
}

static void apply_ksymbol(struct machine *machine, struct cursor *c, u64 time)
{
	u64 addr = take64(c);
	u32 size = take32(c);
	const u8 *type_and_flags = take(c, 4);
	const char *name = take_string(c);

	if (!machine || c->overrun)
		return;
	if (load16(type_and_flags + 2, c->swap) & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER)
		name = NULL;
	machine_ksymbol(machine, addr, size, name, time);
}

static void apply_cgroup(struct machine *machine, struct cursor *c)
{
	u64 id = take64(c);
	const char *path = take_string(c);

	if (machine && !c->overrun)
		machine_add_cgroup(machine, id, path);
}

/* Returns false if the record is malformed.  Without @machine, only checks. */
bool sideband_apply(struct machine *machine, const struct perf_record *rec,
		    bool swap, u64 time)
{
	struct cursor c = perf_record_body(rec, swap);

	switch (rec->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		apply_mmap(machine, rec, &c, time);
		break;
	case PERF_RECORD_COMM:
		apply_comm(machine, rec, &c, time);
		break;
	case PERF_RECORD_KSYMBOL:
		apply_ksymbol(machine, &c, time);
		break;
	case PERF_RECORD_CGROUP:
		apply_cgroup(machine, &c);
		break;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		apply_task(machine, rec, &c, time);
		break;
	}
	return !c.overrun;
}
