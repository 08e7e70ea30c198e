/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * The event terms of the "pebs" PMU, and what it puts in PERF_SAMPLE_RAW:
 *
 *	struct pebs_raw_header		header_size bytes
 *	nr_records PEBS records		records_size bytes, oldest first
 *	__u64 repaired[]		only with PEBS_RAW_REPAIRED
 *	__u64 phys[nr_records]		only with PEBS_RAW_PHYS_ADDR
 *
 * The header grows only at its end: find the records through header_size,
 * and ignore flags that you do not know. Everything is little-endian.
 */
#ifndef _UAPI_LINUX_PEBS_H
#define _UAPI_LINUX_PEBS_H

#include <linux/types.h>

/* Terms in perf_event_attr.config, as masks. */
#define PEBS_TERM_EVENT		0x00000000000000ffULL	/* config:0-7 */
#define PEBS_TERM_UMASK		0x000000000000ff00ULL	/* config:8-15 */
#define PEBS_TERM_EDGE		0x0000000000040000ULL	/* config:18 */
#define PEBS_TERM_INV		0x0000000000800000ULL	/* config:23 */
#define PEBS_TERM_CMASK		0x00000000ff000000ULL	/* config:24-31 */
#define PEBS_TERM_UMASK2	0x0000ff0000000000ULL	/* config:40-47 */
#define PEBS_TERM_GENERIC	0xff00000000000000ULL	/* config:56-63 */

/* Terms in config1. They overlap: the event decides which one applies. */
#define PEBS_TERM_LDLAT		0x000000000000ffffULL	/* config1:0-15 */
#define PEBS_TERM_FRONTEND	0x0000000000ffffffULL	/* config1:0-23 */
#define PEBS_TERM_OFFCORE_RSP	0xffffffffffffffffULL	/* config1:0-63 */

/* Terms in config2. */
#define PEBS_TERM_BATCH		0x000000000000ffffULL	/* config2:0-15 */
#define PEBS_TERM_BULK		0x0000000000010000ULL	/* config2:16 */
#define PEBS_TERM_COMPACT	0x0000000000020000ULL	/* config2:17 */
#define PEBS_TERM_RATE		0x00ffffff00000000ULL	/* config2:32-55 */

#define PEBS_RAW_MAGIC		0x53424550	/* "PEBS" */
#define PEBS_RAW_VERSION	1

/* The event has bulk=1: the sample's period is that of all its records. */
#define PEBS_RAW_BULK		0x01U
/*
 * Registers are left out. A fixed record is then its struct pebs_fixed_tail;
 * an adaptive one lacks the GPR and XMM groups, whatever its own header says.
 * An architectural one lacks them too, but its headers are corrected to match.
 */
#define PEBS_RAW_COMPACT	0x02U
/*
 * A bitmap follows the records. Bit i % 64 of word i / 64 says that record i
 * named no counter, and that bit @counter of its status is the driver's.
 */
#define PEBS_RAW_REPAIRED	0x04U
/* The records have no TSC and were batched: they are older than the sample. */
#define PEBS_RAW_TIME_APPROX	0x08U
/* A kernel data address was zeroed, because the event excludes the kernel. */
#define PEBS_RAW_SCRUBBED	0x10U
/* The CPU fills in the retire latency of adaptive records. */
#define PEBS_RAW_RETIRE_LATENCY	0x20U
/*
 * The physical data address of each record, or 0, follows the records and the
 * bitmap, if any. For bulk samples of an event with PERF_SAMPLE_PHYS_ADDR.
 */
#define PEBS_RAW_PHYS_ADDR	0x40U

/**
 * struct pebs_raw_totals - the books of one root event on one CPU, from zero
 * @found:	records; delivered + rejected + filtered + dropped
 * @delivered:	records in the perf ring, those of this sample included
 * @rejected:	records that failed validation; the sum of the last four fields
 * @filtered:	records of a privilege level that the event excludes, or that its
 *		BPF program has not let pass
 * @dropped:	sound records that met a full perf ring or a stopped event
 * @repaired:	how many of the delivered records were repaired
 * @gaps:	losses of unknown size: a full buffer, a broken index or size
 * @skipped:	periods that passed with no record while the CPU was throttled
 * @collision:	rejected because the status named several counters
 * @stale:	rejected because the status named only an idle counter
 * @no_owner:	rejected because the status named no counter
 * @malformed:	rejected as cut short, or for an impossible size
 *
 * A record that names no event is in the books of just one of the events that
 * were sampling on the CPU; one that is cleared out between two events is in
 * the CPU's books only. Rejected records, dropped records and skipped periods
 * also reach PERF_FORMAT_LOST, where a bulk sample that the ring dropped counts
 * as all of its records.
 */
struct pebs_raw_totals {
	__u64	found;
	__u64	delivered;
	__u64	rejected;
	__u64	filtered;
	__u64	dropped;
	__u64	repaired;
	__u64	gaps;
	__u64	skipped;
	__u64	collision;
	__u64	stale;
	__u64	no_owner;
	__u64	malformed;
};

/**
 * struct pebs_raw_header - describes the records of one sample
 * @size:	perf's own length word, which counts the bytes after it. The
 *		structure starts there so that it is aligned in the ring.
 * @magic:	PEBS_RAW_MAGIC; the first four bytes of the raw payload
 * @version:	PEBS_RAW_VERSION; changes only if older readers would be misled
 * @header_size: offset of the first record from @size; a multiple of 8
 * @flags:	PEBS_RAW_*
 * @format:	PEBS record format, from IA32_PERF_CAPABILITIES; 15 is architectural
 * @counter:	the event's bit in a record's status; fixed counter n is 32 + n
 * @cpu_family:	as in /proc/cpuinfo
 * @cpu_model:	as in /proc/cpuinfo
 * @core_type:	CPUID 0x1a EAX[31:24] on a hybrid part, else 0
 * @cpu_stepping: as in /proc/cpuinfo
 * @batch:	records per interrupt in force on this CPU
 * @cpu:	the CPU that wrote the records
 * @config:	event, umask, edge, inv and cmask as resolved for this core
 * @nr_records:	1, or up to a whole drain with PEBS_RAW_BULK
 * @records_size: bytes of records, which from format 6 on may differ in size
 * @tsc_mult:	see pebs_raw_time()
 * @tsc_shift:	see pebs_raw_time()
 * @enabled:	the counters that had PEBS on when the records were written, as
 *		in a record's status. Some may belong to other users of the PMU.
 * @period:	the sampling period of each record
 * @tsc:	the TSC at the drain
 * @time:	the event's clock at the drain, in nanoseconds
 * @id:		the ID of the root event, whether or not the sample has one
 * @totals:	running totals of that event on @cpu
 */
struct pebs_raw_header {
	__u32	size;
	__u32	magic;
	__u16	version;
	__u16	header_size;
	__u32	flags;
	__u8	format;
	__u8	counter;
	__u8	cpu_family;
	__u8	cpu_model;
	__u8	core_type;
	__u8	cpu_stepping;
	__u16	batch;
	__u32	cpu;
	__u32	config;
	__u32	nr_records;
	__u32	records_size;
	__u32	tsc_mult;
	__u32	tsc_shift;
	__u64	enabled;
	__u64	period;
	__u64	tsc;
	__u64	time;
	__u64	id;
	struct pebs_raw_totals totals;
};

/* Formats 1 to 3: the registers, then the tail as far as the format has it. */
#define PEBS_FIXED_REGS_SIZE	144

struct pebs_fixed_tail {
	__u64	status;
	__u64	addr;
	__u64	source;
	__u64	latency;
	__u64	ip;		/* from format 2 */
	__u64	tsx;		/* from format 2 */
	__u64	tsc;		/* format 3 */
};

/* Formats 4 to 6: the basic group, then the groups that it lists, in order. */
#define PEBS_GROUP_MEMORY	0x01U
#define PEBS_GROUP_GPR		0x02U
#define PEBS_GROUP_XMM		0x04U
#define PEBS_GROUP_LBR		0x08U
#define PEBS_GROUP_COUNTERS	0x10U	/* format 6 */
#define PEBS_GROUP_METRICS	0x20U	/* format 6 */

#define PEBS_GROUP_GPR_SIZE	144
#define PEBS_GROUP_XMM_SIZE	256

struct pebs_basic_group {
	__u32	groups;
	__u16	retire_latency;
	__u16	size;
	__u64	ip;
	__u64	status;
	__u64	tsc;
};

struct pebs_memory_group {
	__u64	addr;
	__u64	source;
	__u64	latency;
	__u64	tsx;
};

/*
 * An entry of the LBR group, newest first. The group holds only the branches that
 * the event's own filter allows, and none unless it has PERF_SAMPLE_BRANCH_STACK.
 * The entries behind those are zero.
 */
struct pebs_branch {
	__u64	from;
	__u64	to;
	__u64	info;		/* as in the LBR_INFO registers */
};

/*
 * The latency word, in core cycles. It means something only for the load and
 * store latency events, and its packing depends on the core, not the format.
 *
 * Up to Ice Lake and Tremont it holds one number: the time until the data came.
 * From Golden Cove (Alder Lake, Sapphire Rapids) and Gracemont on it holds two:
 * that time, and the time that the whole instruction took. Other bits are
 * reserved. libpebs knows which core is which.
 */
#define PEBS_LATENCY_WHOLE	0x00000000ffffffffULL	/* the older cores */
#define PEBS_LATENCY_INSTR	0x000000000000ffffULL	/* the newer ones */
#define PEBS_LATENCY_CACHE	0x0000ffff00000000ULL	/* likewise */

/**
 * pebs_raw_time() - when a record was written, on the event's clock
 * @raw: the header of the record's sample
 * @tsc: the record's TSC
 *
 * Return: the time in nanoseconds; that of the drain if @tsc is not credible.
 */
static inline __u64 pebs_raw_time(const struct pebs_raw_header *raw, __u64 tsc)
{
	__u64 age = raw->tsc - tsc;

	if (age >> 32)
		return raw->time;
	age = age * raw->tsc_mult >> (raw->tsc_shift & 63);
	return age <= raw->time ? raw->time - age : raw->time;
}

#endif /* _UAPI_LINUX_PEBS_H */
