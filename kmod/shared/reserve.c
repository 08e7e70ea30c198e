// SPDX-License-Identifier: GPL-2.0
/*
 * Giving each event its leases. The first event also sets the probe to work, and
 * the last takes it away, so that an idle module slows no MSR write.
 *
 * Lock order: pebs_users_lock, CPU hotplug, pebs_tasks_lock. To create a lease
 * can take the hotplug lock too, but not while a task's event exists.
 */
#include <linux/cpu.h>
#include <linux/mutex.h>
#include <linux/slab.h>

#include "shared.h"
#include "../log.h"

static DEFINE_MUTEX(pebs_users_lock);
static unsigned int pebs_users;

/* Whether CPUs are to be made ready; changes under the hotplug lock. */
static bool pebs_sharing;

/* Whether the probe has been taken away for a suspend; changes under both locks. */
static bool pebs_suspended;

/* The events that follow a task, and so need a lease on any CPU that comes online. */
static DEFINE_MUTEX(pebs_tasks_lock);
static LIST_HEAD(pebs_task_events);
static atomic_t pebs_nr_task_events;

/* Each of those takes kernel memory on every CPU, which is charged to nobody. */
#define UNPRIVILEGED_TASK_EVENTS	1024

static void pebs_start_this_cpu(void *result)
{
	struct pebs_host *host = pebs_this_host();
	const char **why = result;

	/* The events that starved this CPU are gone. */
	host->drain.budget.rest_until = 0;
	host->holds &= ~PEBS_HOLD_NO_PROBE;
	if (pebs_suspended)
		host->holds |= PEBS_HOLD_NO_PROBE;
	*why = pebs_probe_start_cpu(host);
	if (*why)
		host->holds |= PEBS_HOLD_NO_PROBE;
	/* It has events already if it has been suspended, or has failed to go offline. */
	if (!list_empty(&host->leases))
		pebs_timer_kick(&host->drain);
}

/* The CPU must be online, and stay so. */
static int pebs_start_cpu(unsigned int cpu)
{
	struct pebs_host *host = per_cpu_ptr(pebs_hosts, cpu);
	struct perf_event *event;
	const char *why = NULL;

	if (!host->drain.caps.counters)
		return 0;
	if (!host->pmu) {
		event = pebs_host_open(cpu);
		if (IS_ERR(event))
			return PTR_ERR(event);
		host->pmu = event->pmu;
		perf_event_release_kernel(event);
	}
	if (!host->drain.out && pebs_drain_alloc(&host->drain))
		return -ENOMEM;
	smp_call_function_single(cpu, pebs_start_this_cpu, &why, 1);
	return why ? pebs_refuse(-EOPNOTSUPP, why) : 0;
}

static void pebs_stop_this_cpu(void *unused)
{
	struct pebs_host *host = pebs_this_host();

	pebs_probe_stop_cpu(host);
	if (host->drain.budget.throttled)
		pebs_budget_set_throttled(&host->drain, false);
}

static void pebs_stop_sharing(void)
{
	bool attached = !pebs_suspended;
	unsigned int cpu;

	cpus_read_lock();
	pebs_sharing = false;
	pebs_suspended = false;
	on_each_cpu(pebs_stop_this_cpu, NULL, 1);
	for_each_possible_cpu(cpu) {
		struct pebs_host *host = per_cpu_ptr(pebs_hosts, cpu);

		pebs_probe_set_ready(host, false);
		pebs_timer_cancel(&host->drain);
		pebs_drain_free(&host->drain);
	}
	cpus_read_unlock();

	if (attached)
		pebs_probe_detach();
	pebs_host_unpin();
}

static int pebs_start_sharing(void)
{
	unsigned int cpu;
	int err;

	err = pebs_host_pin();
	if (err)
		return err;
	err = pebs_probe_attach();
	if (err) {
		pebs_host_unpin();
		return err;
	}

	cpus_read_lock();
	pebs_sharing = true;
	for_each_online_cpu(cpu)
		err = err ?: pebs_start_cpu(cpu);
	cpus_read_unlock();
	if (err)
		pebs_stop_sharing();
	return err;
}

static int pebs_add_user(void)
{
	int err = 0;

	mutex_lock(&pebs_users_lock);
	if (!pebs_users)
		err = pebs_start_sharing();
	else if (pebs_suspended)
		err = pebs_refuse(-EBUSY,
				  "sampling has not resumed since the last suspend; close all pebs events");
	if (!err)
		pebs_users++;
	mutex_unlock(&pebs_users_lock);
	return err;
}

static void pebs_remove_user(void)
{
	mutex_lock(&pebs_users_lock);
	if (!--pebs_users)
		pebs_stop_sharing();
	mutex_unlock(&pebs_users_lock);
}

/* Opening an event and CPU hotplug may both try this. A lease outlasts hotplug. */
static int pebs_lease_cpu(struct pebs_event *pe, unsigned int cpu)
{
	struct pebs_lease **slot = pebs_lease_slot(pe, cpu), *lease;

	if (READ_ONCE(*slot) || !READ_ONCE(per_cpu_ptr(pebs_hosts, cpu)->ready))
		return 0;
	lease = pebs_lease_create(pe, cpu);
	if (IS_ERR(lease))
		return PTR_ERR(lease);
	if (cmpxchg(slot, NULL, lease))
		pebs_lease_destroy(lease);
	return 0;
}

static int pebs_lease_all(struct pebs_event *pe)
{
	unsigned int cpu;
	int err;

	for_each_cpu(cpu, pe->root->cpu < 0 ? cpu_online_mask : cpumask_of(pe->root->cpu)) {
		err = pebs_lease_cpu(pe, cpu);
		/* These two say that the CPU has just gone offline. */
		if (err && err != -ENODEV && err != -ENOENT)
			return err;
	}
	return 0;
}

void pebs_leases_close(struct pebs_event *pe)
{
	struct pebs_leases *leases = pe->backend;
	unsigned int cpu;

	mutex_lock(&pebs_tasks_lock);
	list_del(&leases->node);
	mutex_unlock(&pebs_tasks_lock);

	for_each_cpu(cpu, pe->root->cpu < 0 ? cpu_possible_mask : cpumask_of(pe->root->cpu)) {
		struct pebs_lease *lease = *pebs_lease_slot(pe, cpu);

		if (lease) {
			pebs_crowd_forget(lease, cpu);
			pebs_lease_destroy(lease);
		}
	}
	atomic_sub(pe->root->cpu < 0, &pebs_nr_task_events);
	kvfree(leases);
	pebs_remove_user();
}

int pebs_leases_open(struct pebs_event *pe)
{
	bool follows_task = pe->root->cpu < 0;
	struct pebs_leases *leases;
	int err;

	leases = kvzalloc(struct_size(leases, on_cpu, follows_task ? nr_cpu_ids : 1), GFP_KERNEL);
	if (!leases)
		return -ENOMEM;
	err = pebs_add_user();
	if (err) {
		kvfree(leases);
		return err;
	}
	leases->pe = pe;
	INIT_LIST_HEAD(&leases->node);
	pe->backend = leases;

	if (follows_task && atomic_inc_return(&pebs_nr_task_events) > UNPRIVILEGED_TASK_EVENTS &&
	    !perfmon_capable())
		err = pebs_refuse(-ENOSPC,
				  "too many events follow a task to any CPU; open them for one CPU each, or with CAP_PERFMON");
	err = err ?: pebs_lease_all(pe);
	if (!err && follows_task) {
		mutex_lock(&pebs_tasks_lock);
		list_add(&leases->node, &pebs_task_events);
		mutex_unlock(&pebs_tasks_lock);
		/* For a CPU that came online just before that. */
		err = pebs_lease_all(pe);
	} else if (!err && !leases->on_cpu[0]) {
		err = pebs_refuse(-ENODEV, "that CPU is offline, or cannot be used");
	}
	if (err)
		pebs_leases_close(pe);
	return err;
}

/* From CPU hotplug. An event that gets no lease just does not run on the CPU. */
void pebs_leases_online(unsigned int cpu)
{
	struct pebs_leases *leases;
	int err;

	if (!pebs_sharing)
		return;
	err = pebs_start_cpu(cpu);

	mutex_lock(&pebs_tasks_lock);
	list_for_each_entry(leases, &pebs_task_events, node)
		err = pebs_lease_cpu(leases->pe, cpu) ?: err;
	mutex_unlock(&pebs_tasks_lock);
	if (err)
		pr_warn("some events will not run on CPU %u (%d)\n", cpu, err);
}

static void pebs_suspend_this_cpu(void *unused)
{
	struct pebs_host *host = pebs_this_host();

	if (!host->ready)
		return;
	host->holds |= PEBS_HOLD_NO_PROBE;
	pebs_host_begin(host);
	pebs_crowd_age(host);
	pebs_host_end(host);

	/* It stays ready: a pinned event that was turned away would be dead for good. */
	pebs_probe_stop_cpu(host);
	pebs_probe_set_ready(host, true);
}

/*
 * On resume, Linux writes MSRs before it has restored the address of its per-CPU
 * data, which any tracepoint needs. With anything attached to write_msr, that
 * resets the machine. So stop the leases, and take the probe away.
 */
void pebs_leases_suspend(void)
{
	mutex_lock(&pebs_users_lock);
	if (pebs_users && !pebs_suspended) {
		cpus_read_lock();
		pebs_suspended = true;
		on_each_cpu(pebs_suspend_this_cpu, NULL, 1);
		cpus_read_unlock();
		pebs_probe_detach();
	}
	mutex_unlock(&pebs_users_lock);
}

static int pebs_resume_sharing(void)
{
	unsigned int cpu;
	int err;

	err = pebs_probe_attach();
	if (err)
		return err;

	cpus_read_lock();
	pebs_suspended = false;
	for_each_online_cpu(cpu)
		err = pebs_start_cpu(cpu) ?: err;
	cpus_read_unlock();
	return err;
}

void pebs_leases_resume(void)
{
	int err = 0;

	mutex_lock(&pebs_users_lock);
	if (pebs_suspended)
		err = pebs_resume_sharing();
	mutex_unlock(&pebs_users_lock);
	if (err)
		pr_warn("some events have not resumed, and must be opened again (%d)\n", err);
}
