// SPDX-License-Identifier: GPL-2.0
#include <sys/mman.h>

#include "symbols/sideband.h"

#define MMAP2_IDENTITY_SIZE	24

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
	if (rec->type == PERF_RECORD_MMAP2) {
		const u8 *identity = take(c, MMAP2_IDENTITY_SIZE);

		if (identity && rec->misc & PERF_RECORD_MISC_MMAP_BUILD_ID)
			build_id_set(&mapping.id, identity + 4, identity[0]);
		take(c, 8);	/* protection and flags */
	}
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
	if (rec->misc & PERF_RECORD_MISC_COMM_EXEC)
		machine_exec(machine, pid, tid, time);
	machine_rename(machine, pid, tid, comm, time);
}

static void apply_task(struct machine *machine, const struct perf_record *rec,
		       struct cursor *c)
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
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		apply_task(machine, rec, &c);
		break;
	}
	return !c.overrun;
}
