/* SPDX-License-Identifier: GPL-2.0 */
/* Where counters come from: borrowed from the kernel's driver, or driven by us. */
#ifndef PEBS_BACKEND_H
#define PEBS_BACKEND_H

#include "event.h"

/* Reasons, other than the perf core's, to keep a CPU's counters off. */
enum pebs_hold {
	PEBS_HOLD_OFFLINE	= BIT(0),
	PEBS_HOLD_SUSPEND	= BIT(1),
	PEBS_HOLD_SHUTDOWN	= BIT(2),
	PEBS_HOLD_GUEST		= BIT(3),
	PEBS_HOLD_NO_PROBE	= BIT(4),
};

/* A flag for del(): the call is ours, and the core still takes the event for running. */
#define PEBS_EF_EVICT	BIT(16)

/**
 * struct pebs_backend - one way to get counters
 * @name:	as in the mode parameter
 * @init:	at load; every CPU starts out held as offline
 * @exit:	at unload, when no event exists
 * @open:	prepare for a root event; may sleep
 * @close:	undo that, when neither it nor a child is on any CPU; may sleep
 * @online:	optional: this CPU has come online; may sleep
 * @offline:	this CPU is going offline, and is held; may sleep
 * @suspend:	optional: the machine is about to suspend or hibernate; may sleep
 * @resume:	optional: it is back, or has given up; may sleep
 * @hold:	add a reason to keep this CPU's counters off, or take it away
 * @flush:	deliver this CPU's records, as their task is about to go
 * @switches:	the same, at the start of a task switch
 * @guest_enter: this CPU is about to run a KVM guest
 * @guest_exit:	optional: it has left one
 * @pmu_enable:	as in struct pmu
 * @pmu_disable: likewise
 * @add:	likewise
 * @del:	likewise
 * @start:	likewise
 * @stop:	likewise
 * @read:	likewise
 * @shares_aux:	one auxiliary counter serves all load-latency events on a CPU
 * @limits_rate: it changes periods as the rate= term demands
 * @has_extras:	its events may have branch stacks, BPF programs and sigtrap
 *
 * From @hold on, these run with interrupts off. @stop and @read may also come
 * from an NMI, or from inside a drain.
 */
struct pebs_backend {
	const char	*name;
	int		(*init)(void);
	void		(*exit)(void);
	int		(*open)(struct pebs_event *pe);
	void		(*close)(struct pebs_event *pe);
	void		(*online)(unsigned int cpu);
	void		(*offline)(unsigned int cpu);
	void		(*suspend)(void);
	void		(*resume)(void);
	void		(*hold)(enum pebs_hold hold, bool held);
	void		(*flush)(void);
	void		(*switches)(void);
	void		(*guest_enter)(void);
	void		(*guest_exit)(void);
	void		(*pmu_enable)(struct pmu *pmu);
	void		(*pmu_disable)(struct pmu *pmu);
	int		(*add)(struct perf_event *event, int flags);
	void		(*del)(struct perf_event *event, int flags);
	void		(*start)(struct perf_event *event, int flags);
	void		(*stop)(struct perf_event *event, int flags);
	void		(*read)(struct perf_event *event);
	bool		shares_aux;
	bool		limits_rate;
	bool		has_extras;
};

extern const struct pebs_backend pebs_shared_backend, pebs_exclusive_backend;

/* Return: why the shared back end cannot run here, NULL if it can, or an ERR_PTR. */
const char *pebs_shared_obstacle(void);

#endif /* PEBS_BACKEND_H */
