// SPDX-License-Identifier: GPL-2.0
/*
 * Giving each event its leases. The first event also sets the probe to work, and
 * the last takes it away, so that an idle module slows no MSR write.
 *
 * Lock order: pebs_users_lock, CPU hotplug, the mutex of a CPU's perf context.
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

static struct workqueue_struct *pebs_release_queue;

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
	if (pebs_has_residents())
		pebs_timer_kick(&host->drain);
}

/* The CPU must be online, and stay so. */
static int pebs_start_cpu(unsigned int cpu)
{
	struct pebs_host *host = per_cpu_ptr(pebs_hosts, cpu);
	const char *why = NULL;
	int err;

	if (!host->drain.caps.counters)
		return 0;
	err = pebs_host_find(cpu);
	if (err)
		return err;
	if (!host->drain.out && pebs_drain_alloc(&host->drain))
		return -ENOMEM;
	smp_call_function_single(cpu, pebs_start_this_cpu, &why, 1);
	return why ? pebs_refuse_with(-EOPNOTSUPP, why, pebs_machine_other_mode()) : 0;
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

	err = pebs_host_pin(pebs_wake_any_thread());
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

static void pebs_release(struct work_struct *work)
{
	struct pebs_leases *leases = container_of(work, struct pebs_leases, release);

	pebs_leases_release(leases);
	kfree_rcu(leases, rcu);
	pebs_remove_user();
}

/*
 * To release a lease takes the mutex of its context. The last reference to an event
 * can be dropped under that mutex, by a child that exits, or under the mmap lock,
 * which nests inside it. Neither is so for an open that has failed.
 */
static bool pebs_may_release_here(const struct perf_event *root)
{
	if (!root->ctx)
		return true;
	return !(root->hw.target && root->attr.inherit) && current->mm && !current->in_execve &&
	       !rwsem_is_locked(&current->mm->mmap_lock);
}

/* If it can be, the counters are free when close() returns. */
void pebs_leases_close(struct pebs_event *pe)
{
	struct pebs_leases *leases = pe->backend;

	pebs_wake_forget(leases);
	WRITE_ONCE(leases->pe, NULL);
	if (pebs_may_release_here(pe->root))
		pebs_release(&leases->release);
	else
		queue_work(pebs_release_queue, &leases->release);
}

int pebs_leases_open(struct pebs_event *pe)
{
	struct pebs_leases *leases = kzalloc(sizeof(*leases), GFP_KERNEL_ACCOUNT);
	int err;

	if (!leases)
		return -ENOMEM;
	err = pebs_add_user();
	if (err) {
		kfree(leases);
		return err;
	}
	leases->pe = pe;
	leases->needed_at = jiffies;
	leases->missed_at = jiffies - HZ;
	leases->rest_until = jiffies;
	INIT_LIST_HEAD(&leases->job);
	INIT_WORK(&leases->release, pebs_release);
	pe->backend = leases;

	err = pebs_leases_create(leases);
	if (err) {
		WRITE_ONCE(leases->pe, NULL);
		pebs_release(&leases->release);
	}
	return err;
}

/* From CPU hotplug. */
void pebs_leases_online(unsigned int cpu)
{
	int err = pebs_sharing ? pebs_start_cpu(cpu) : 0;

	if (err)
		pr_warn("no event will run on CPU %u (%d)\n", cpu, err);
}

static void pebs_suspend_this_cpu(void *unused)
{
	struct pebs_host *host = pebs_this_host();

	if (!pebs_host_is_probed(host))
		return;
	/* Park the leases while the probe still sees it done. */
	pebs_host_begin(host);
	host->holds |= PEBS_HOLD_SUSPEND;
	pebs_host_end(host);
	host->holds ^= PEBS_HOLD_SUSPEND | PEBS_HOLD_NO_PROBE;

	pebs_probe_stop_cpu(host);
	pebs_probe_set_ready(host, true);
}

/*
 * On resume, Linux writes MSRs before it has restored the address of its per-CPU
 * data, which any tracepoint needs. With anything attached to write_msr, that
 * resets the machine. So park the leases, and take the probe away.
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

int pebs_reserve_init(void)
{
	int err;

	pebs_release_queue = alloc_workqueue("pebs_release", WQ_UNBOUND, 0);
	if (!pebs_release_queue)
		return -ENOMEM;
	err = pebs_wake_init();
	if (err)
		destroy_workqueue(pebs_release_queue);
	return err;
}

/* No event exists, but the leases of the last ones may. */
void pebs_reserve_exit(void)
{
	destroy_workqueue(pebs_release_queue);
	pebs_wake_exit();
}
