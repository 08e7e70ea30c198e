/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Ask the lab's PMU model what really happened, and tell it to misbehave.
 *
 * The channel is a private CPUID leaf, so it needs no privilege and no driver,
 * and works from a program or a kernel module alike.  On any other CPU the
 * queries return 0 and the commands do nothing.
 */
#ifndef PMULAB_H
#define PMULAB_H

#ifdef __KERNEL__
#include <linux/types.h>
#else
#include <stdbool.h>
#include <stdint.h>
#endif

#define PMULAB_ALL_CPUS		(-1)

/* Totals only ever grow: they survive CPU hotplug and suspend. */
enum pmulab_total {
	PMULAB_RECORDS,		/* records written */
	PMULAB_DROPPED,		/* records that found no room */
	PMULAB_BROKEN,		/* indexes and sizes that a fault broke */
	PMULAB_BYTES,		/* bytes of records written */
	PMULAB_INTERRUPTS,	/* PMIs delivered */
	PMULAB_MSR_READS,	/* RDMSRs of the PMU's registers */
	PMULAB_MSR_WRITES,	/* WRMSRs of them */
	PMULAB_MSR_FAULTS,	/* those of either kind that raised #GP */
	PMULAB_EVENTS,		/* events counted, summed over the counters */
	PMULAB_GUEST_RECORDS,	/* records written in pmulab_guest_mode() */
	PMULAB_NR_TOTALS
};

/* Documentation/lab.rst says what each does, and what its opportunities are. */
enum pmulab_fault {
	PMULAB_FAULT_ZERO_STATUS,
	PMULAB_FAULT_MULTI_STATUS,
	PMULAB_FAULT_OVERSHOOT,
	PMULAB_FAULT_FULL,
	PMULAB_FAULT_LATE_RECORD,
	PMULAB_FAULT_INDEX_MISALIGNED,
	PMULAB_FAULT_INDEX_WILD,
	PMULAB_FAULT_SIZE_ZERO,
	PMULAB_FAULT_SIZE_ODD,
	PMULAB_FAULT_SIZE_HUGE,
	PMULAB_FAULT_GARBAGE,
	PMULAB_FAULT_EMPTY_INTERRUPT,
	PMULAB_FAULT_LATE_NMI,
	PMULAB_FAULT_DOUBLE_NMI,
	PMULAB_FAULT_LATE_RELOAD,
	PMULAB_NR_FAULTS
};

static inline const char *pmulab_total_name(unsigned int total)
{
	static const char *const names[PMULAB_NR_TOTALS] = {
		"records", "dropped", "broken", "bytes", "interrupts",
		"msr-reads", "msr-writes", "msr-faults", "events",
		"guest-records",
	};

	return total < PMULAB_NR_TOTALS ? names[total] : 0;
}

static inline const char *pmulab_fault_name(unsigned int fault)
{
	static const char *const names[PMULAB_NR_FAULTS] = {
		"zero-status", "multi-status", "overshoot", "full",
		"late-record", "index-misaligned", "index-wild", "size-zero",
		"size-odd", "size-huge", "garbage", "empty-interrupt",
		"late-nmi", "double-nmi", "late-reload",
	};

	return fault < PMULAB_NR_FAULTS ? names[fault] : 0;
}

/*
 * A call is CPUID with EAX = PMULAB_LEAF + operation and arguments in ECX and
 * EDX.  The model answers in EDX:EAX, and with PMULAB_DONE in EBX unless it
 * refuses the arguments.
 */
#define PMULAB_LEAF		0x4c414200
#define PMULAB_DONE		0x62616c70

enum pmulab_op {
	PMULAB_OP_PRESENT,
	PMULAB_OP_TOTAL,	/* total, CPU */
	PMULAB_OP_INJECTED,	/* fault */
	PMULAB_OP_SET_FAULT,	/* fault, percent */
	PMULAB_OP_SEED,		/* seed */
	PMULAB_OP_GUEST_MODE,	/* on or off */
	PMULAB_OP_PEEK_MSR,	/* address, CPU */
	PMULAB_NR_OPS
};

struct pmulab_reply {
	bool done;
	unsigned long long value;
};

static inline struct pmulab_reply pmulab_call(enum pmulab_op op,
					      unsigned int ecx, unsigned int edx)
{
	unsigned int eax = PMULAB_LEAF + op, ebx = 0;
	struct pmulab_reply reply;

	__asm__ __volatile__("cpuid"
			     : "+a" (eax), "+b" (ebx), "+c" (ecx), "+d" (edx)
			     : : "memory");
	reply.done = ebx == PMULAB_DONE;
	reply.value = reply.done ? (unsigned long long)edx << 32 | eax : 0;
	return reply;
}

static inline bool pmulab_present(void)
{
	return pmulab_call(PMULAB_OP_PRESENT, 0, 0).done;
}

static inline uint64_t pmulab_total(int cpu, enum pmulab_total what)
{
	return pmulab_call(PMULAB_OP_TOTAL, what, cpu).value;
}

/* How often @fault has struck since boot, on all CPUs. */
static inline uint64_t pmulab_injected(enum pmulab_fault fault)
{
	return pmulab_call(PMULAB_OP_INJECTED, fault, 0).value;
}

/* Make @fault strike at @percent of its opportunities, on all CPUs. */
static inline void pmulab_set_fault(enum pmulab_fault fault, unsigned int percent)
{
	pmulab_call(PMULAB_OP_SET_FAULT, fault, percent);
}

static inline void pmulab_seed(uint32_t seed)
{
	pmulab_call(PMULAB_OP_SEED, seed, 0);
}

/* Stand in for VM entry and exit on the calling CPU. */
static inline void pmulab_guest_mode(bool on)
{
	pmulab_call(PMULAB_OP_GUEST_MODE, on, 0);
}

#endif /* PMULAB_H */
