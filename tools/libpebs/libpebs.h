/* SPDX-License-Identifier: GPL-2.0 */
/*
 * libpebs: decoded Intel PEBS records, from live events or from perf.data.
 * See libpebs(3).
 *
 * The library never prints or exits, and has no global state.  One reader may
 * be used by one thread at a time.  Structures grow only at their ends, and
 * enumerations gain values.
 */
#ifndef LIBPEBS_H
#define LIBPEBS_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

struct libpebs_reader;

/**
 * struct libpebs_error - why a call failed
 * @code: an errno
 * @message: the cause and, where there is one, the remedy
 */
struct libpebs_error {
	int code;
	char message[512];
};

/* The members of a record that may be missing.  A missing one is 0. */
#define LIBPEBS_HAS_TIME		0x0001U
#define LIBPEBS_HAS_CPU			0x0002U
#define LIBPEBS_HAS_THREAD		0x0004U	/* pid and tid */
#define LIBPEBS_HAS_PERIOD		0x0008U
#define LIBPEBS_HAS_IP			0x0010U
#define LIBPEBS_HAS_ADDR		0x0020U
#define LIBPEBS_HAS_PHYS_ADDR		0x0040U
#define LIBPEBS_HAS_DATA_SRC		0x0080U
#define LIBPEBS_HAS_LATENCY		0x0100U
#define LIBPEBS_HAS_INSTRUCTION_LATENCY	0x0200U
#define LIBPEBS_HAS_RETIRE_LATENCY	0x0400U

#define LIBPEBS_IS_KERNEL		0x0001U	/* the IP is the kernel's */
#define LIBPEBS_IS_GUEST		0x0002U	/* or a virtual machine's */
#define LIBPEBS_IS_EXACT		0x0004U	/* the IP caused the event */
#define LIBPEBS_IS_TIME_APPROXIMATE	0x0008U	/* the record is older than that */
#define LIBPEBS_IS_LOAD			0x0010U
#define LIBPEBS_IS_STORE		0x0020U
#define LIBPEBS_IS_REMOTE		0x0040U	/* the level is another node's */
#define LIBPEBS_IS_MISS			0x0080U	/* the data was not at that level */

enum libpebs_level {
	LIBPEBS_LEVEL_UNKNOWN,
	LIBPEBS_LEVEL_L0,
	LIBPEBS_LEVEL_L1,
	LIBPEBS_LEVEL_FILL_BUFFER,
	LIBPEBS_LEVEL_L2,
	LIBPEBS_LEVEL_L2_MISS_BUFFER,
	LIBPEBS_LEVEL_L3,
	LIBPEBS_LEVEL_L4,
	LIBPEBS_LEVEL_CACHE,		/* some cache */
	LIBPEBS_LEVEL_MEMORY_SIDE_CACHE,
	LIBPEBS_LEVEL_RAM,
	LIBPEBS_LEVEL_PMEM,
	LIBPEBS_LEVEL_CXL,
	LIBPEBS_LEVEL_IO,
	LIBPEBS_LEVEL_UNCACHED,
};

enum libpebs_verdict {
	LIBPEBS_UNJUDGED,	/* an ordinary sample, with no raw record */
	LIBPEBS_OK,
	LIBPEBS_REPAIRED,	/* it named no counter, but only one was in use */
	LIBPEBS_REJECTED,	/* it belongs to no event; from pebs:pebs_reject */
};

/**
 * struct libpebs_record - one PEBS record, or one sample that carries none
 * @has: LIBPEBS_HAS_*
 * @flags: LIBPEBS_IS_*
 * @event: the name of its event
 * @event_index: the place of that event among those opened or recorded
 * @cpu: where it happened
 * @pid: the process
 * @tid: the thread
 * @time: in nanoseconds; CLOCK_MONOTONIC for live events
 * @period: how many events it stands for
 * @ip: the instruction
 * @addr: the data address
 * @phys_addr: the physical data address
 * @data_src: a union perf_mem_data_src
 * @latency: core cycles until the data came
 * @instruction_latency: core cycles that the whole instruction took
 * @retire_latency: core cycles since the instruction before it retired
 * @level: where the data came from, an enum libpebs_level
 * @verdict: an enum libpebs_verdict
 */
struct libpebs_record {
	uint32_t has;
	uint32_t flags;
	const char *event;
	uint32_t event_index;
	uint32_t cpu;
	int32_t pid;
	int32_t tid;
	uint64_t time;
	uint64_t period;
	uint64_t ip;
	uint64_t addr;
	uint64_t phys_addr;
	uint64_t data_src;
	uint64_t latency;
	uint32_t instruction_latency;
	uint32_t retire_latency;
	uint32_t level;
	uint32_t verdict;
};

/**
 * struct libpebs_totals - what has been read so far, and what was lost
 * @size: the caller sets this to the size of the structure
 * @records: given by libpebs_next()
 * @repaired: how many of those were repaired
 * @rejected: records that failed the module's validation
 * @lost: as perf counts: records that met a full ring and, with the module,
 *	rejected ones and periods that passed while the CPU was throttled
 * @throttled: times that the kernel stopped an event for sampling too often
 * @gaps: losses of unknown size, such as a full hardware buffer
 * @damaged: places where a capture breaks a rule; reading goes on after each
 */
struct libpebs_totals {
	size_t size;
	uint64_t records;
	uint64_t repaired;
	uint64_t rejected;
	uint64_t lost;
	uint64_t throttled;
	uint64_t gaps;
	uint64_t damaged;
};

#define LIBPEBS_ALL_PROCESSES	(-1)

#define LIBPEBS_OPEN_KERNEL	0x0001U	/* sample kernel code too */
#define LIBPEBS_OPEN_PHYS_ADDR	0x0002U
#define LIBPEBS_OPEN_BULK	0x0004U	/* with the module: cheapest, and later */
#define LIBPEBS_OPEN_ON_EXEC	0x0008U	/* start at the process's next exec */

/**
 * struct libpebs_options - what to sample; a member that is 0 has its default
 * @size: the caller sets this to the size of the structure
 * @pid: a process, with its threads and later children, or LIBPEBS_ALL_PROCESSES.
 *	The default is the caller.
 * @flags: LIBPEBS_OPEN_*
 * @period: events for each record, unless an event has period=; default 10007
 * @cpus: a list such as "0,4-7"; the default is all that are online
 * @ring_size: bytes of ring on each CPU, a power of two; default 512 KiB
 */
struct libpebs_options {
	size_t size;
	int32_t pid;
	uint32_t flags;
	uint64_t period;
	const char *cpus;
	size_t ring_size;
};

enum libpebs_status {
	LIBPEBS_TIMEOUT = -2,	/* or a signal came first */
	LIBPEBS_FAILED = -1,
	LIBPEBS_END = 0,
	LIBPEBS_RECORD = 1,
};

/*
 * These two return NULL if they fail.  @events ends with NULL.  Everywhere,
 * @error and @options may be NULL.
 */
struct libpebs_reader *libpebs_open_capture(const char *path, struct libpebs_error *error);
struct libpebs_reader *libpebs_open_events(const char *const *events,
					   const struct libpebs_options *options,
					   struct libpebs_error *error);

/* *@record is valid until the next call, or NULL if there is none.  -1 is no timeout. */
enum libpebs_status libpebs_next(struct libpebs_reader *reader,
				 const struct libpebs_record **record, int timeout_ms,
				 struct libpebs_error *error);

/* Stop live events: libpebs_next() gives what is left, and then the end. */
void libpebs_stop(struct libpebs_reader *reader);
void libpebs_get_totals(struct libpebs_reader *reader, struct libpebs_totals *totals);
void libpebs_close(struct libpebs_reader *reader);

/* "pebs", or the first of the kernel's PMUs that a live event is on; otherwise NULL. */
const char *libpebs_event_pmu(const struct libpebs_reader *reader, uint32_t event_index);

/* Such as "L3"; "unknown" for a value that is no level. */
const char *libpebs_level_name(uint32_t level);

#ifdef __cplusplus
}
#endif

#endif /* LIBPEBS_H */
