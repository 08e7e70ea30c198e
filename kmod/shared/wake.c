// SPDX-License-Identifier: GPL-2.0
/*
 * Leases that sleep. The core does not tell us when an event is enabled or
 * disabled, only when it runs. So a lease that runs without its event is put to
 * sleep, which is to say disabled; and an event that runs without its lease has
 * it woken.
 *
 * Waking needs a thread on each CPU. It has real-time priority, so it runs before
 * the event's task gets back to user mode, and the event misses nothing there.
 */
#include <linux/math64.h>
#include <linux/sched.h>
#include <linux/smpboot.h>
#include <linux/wait_bit.h>

#include "shared.h"

/* How long an idle lease keeps a counter that nobody is waiting for. */
#define GRACE_JIFFIES	(HZ / 4)

/* How long a group waits for a turn, and then rests; see pebs_wake_regroup(). */
#define PATIENCE_MS	300
#define REST_JIFFIES	(HZ / 3)

static DEFINE_PER_CPU(struct task_struct *, pebs_thread);
static DEFINE_PER_CPU(bool, pebs_thread_due);

/* Guards the list, and each entry's job, workers and failed. */
static DEFINE_RAW_SPINLOCK(pebs_jobs_lock);
static LIST_HEAD(pebs_jobs);

/*
 * Return: whether the event is enabled, going by its root. A child can differ, and
 * a task may not have got one. Interrupts must be off.
 */
static bool pebs_seems_enabled(const struct pebs_event *pe)
{
	enum perf_event_state state;

	if (!pe)
		return false;
	state = READ_ONCE(pe->root->state);
	/* An event that has left its group may still point to the leader. */
	if (state >= PERF_EVENT_STATE_INACTIVE &&
	    READ_ONCE(pe->root->attach_state) & PERF_ATTACH_GROUP) {
		const struct perf_event *leader = READ_ONCE(pe->root->group_leader);

		state = READ_ONCE(leader->state);
	}
	return state >= PERF_EVENT_STATE_INACTIVE || state == PERF_EVENT_STATE_EXIT;
}

/*
 * Whether the event of a lease that runs without it is probably about to come. At
 * a task switch, 6.1 starts the host's counters before it adds our events.
 */
bool pebs_leases_expected(const struct pebs_leases *leases)
{
	const struct pebs_event *pe = READ_ONCE(leases->pe);

	return pebs_seems_enabled(pe) && !pebs_is_cgroup_event(pe->root);
}

static bool pebs_is_resting(const struct pebs_leases *leases)
{
	return time_before(jiffies, READ_ONCE(leases->rest_until));
}

/*
 * From the timer. The core rotates leases singly and keeps their order, so a group's
 * may be too far apart in it ever to run together. A lease that sleeps stays in
 * place while the others pass it. So after a rest, all of a group's are at the front.
 */
void pebs_wake_regroup(struct pebs_host *host)
{
	unsigned int interval = div_u64(host->drain.timer.interval, NSEC_PER_MSEC), ms = 0;
	unsigned long rest_until = jiffies + REST_JIFFIES;
	struct perf_event *event, *leader = NULL;

	pebs_for_each_resident(event) {
		struct pebs_leases *leases = pebs_leases_of(event);

		if (pebs_turn_of(event)->state != PEBS_TURN_WAITING ||
		    !(event->group_leader->nr_siblings || leases->aux[host->drain.caps.kind]))
			continue;
		/* The members follow each other in the list, and go by the first. */
		if (event->group_leader != leader) {
			leader = event->group_leader;
			ms = READ_ONCE(leases->starved_ms);
			if (!pebs_is_resting(leases) && pebs_pmu_multiplexing(host->pmu))
				ms += interval;
		}
		if (ms > PATIENCE_MS)
			WRITE_ONCE(leases->rest_until, rest_until);
		WRITE_ONCE(leases->starved_ms, ms > PATIENCE_MS ? 0 : ms);
	}
}

bool pebs_lease_may_sleep(const struct pebs_host *host, const struct pebs_loan *loan)
{
	const struct perf_event_attr *attr = &loan->lease->attr;

	if (loan->state != PEBS_LOAN_UNCLAIMED)
		return loan->state == PEBS_LOAN_CLAIMED && pebs_is_resting(loan->leases);
	/* For enable_on_exec, 6.1 enables a lease a moment before its event. */
	if (current->in_execve)
		return false;
	if (time_after(jiffies, READ_ONCE(loan->leases->needed_at) + GRACE_JIFFIES))
		return true;
	return (attr->pinned || attr->exclusive || pebs_pmu_multiplexing(host->pmu)) &&
	       !pebs_seems_enabled(READ_ONCE(loan->leases->pe));
}

/* For an event that is not running, and so is on no list that depends on its state. */
static bool pebs_change_state(struct perf_event *event, enum perf_event_state from,
			      enum perf_event_state to)
{
	return READ_ONCE(event->state) == from && cmpxchg(&event->state, from, to) == from;
}

static void pebs_queue_job(struct pebs_leases *leases, bool failed)
{
	raw_spin_lock(&pebs_jobs_lock);
	leases->failed |= failed;
	if (list_empty(&leases->job))
		list_add_tail(&leases->job, &pebs_jobs);
	raw_spin_unlock(&pebs_jobs_lock);
	__this_cpu_write(pebs_thread_due, true);
}

/*
 * A pinned lease that finds no counter goes into the error state, and so must its
 * event. But the error may date from when the event was disabled, so the lease gets
 * a second try. Either way it is asleep afterwards, and no longer in error.
 */
static bool pebs_lease_has_failed(struct perf_event *lease)
{
	/* The core uses that word only in frequency mode, which no lease is in. */
	u64 *tried_at = &lease->hw.freq_time_stamp;
	u64 now = get_jiffies_64();
	bool again;

	if (!pebs_change_state(lease, PERF_EVENT_STATE_ERROR, PERF_EVENT_STATE_OFF))
		return false;
	again = now - *tried_at < GRACE_JIFFIES;
	*tried_at = again ? 0 : now;
	return again;
}

static void pebs_wake_cpu_lease(struct perf_event *lease, struct perf_event *event)
{
	struct perf_event *leader = event->group_leader;

	if (IS_ERR_OR_NULL(lease))
		return;
	if (pebs_lease_has_failed(lease))
		pebs_queue_job(pebs_leases_of(leader->pmu == event->pmu ? leader : event), true);
	else if (READ_ONCE(lease->state) == PERF_EVENT_STATE_OFF)
		pebs_queue_job(pebs_leases_of(event), false);
}

/* The core does the rest when the task is next switched in. */
static void pebs_fail_task_event(const struct pebs_leases *leases)
{
	struct perf_event *event;

	pebs_for_each_resident(event)
		if (pebs_leases_of(event) == leases)
			pebs_turn_of(event)->failed = true;
}

/*
 * perf_event_enable() is no use for a child, as a module cannot hold on to one.
 * But for a task that is not running, all that it does is to change the state. So
 * we do that, and the switch to our thread and back has the core schedule it.
 *
 * Return: whether that switch is needed.
 */
static bool pebs_wake_task_leases(unsigned int cpu)
{
	struct perf_event_context *ctx = pebs_hardware_context();
	struct perf_event *lease;
	bool changed = false;

	if (!ctx)
		return false;
	list_for_each_entry_rcu(lease, &ctx->event_list, event_entry) {
		struct pebs_leases *leases = pebs_lease_owner(lease);

		if (!leases || (lease->cpu >= 0 && lease->cpu != cpu) ||
		    time_after(jiffies, READ_ONCE(leases->missed_at) + 1))
			continue;
		if (pebs_lease_has_failed(lease))
			pebs_fail_task_event(leases);
		else if (!pebs_change_state(lease, PERF_EVENT_STATE_OFF, PERF_EVENT_STATE_INACTIVE))
			continue;
		changed = true;
	}
	return changed;
}

/*
 * From a hard interrupt: see to the events on this CPU that lack their leases. With
 * @must_switch, the current task is switched out and in again in any case.
 */
void pebs_wake_leases(struct pebs_host *host, bool must_switch)
{
	enum pebs_kind kind = host->drain.caps.kind;
	bool was_due = __this_cpu_read(pebs_thread_due), of_task = false;
	struct perf_event *event;

	rcu_read_lock();
	pebs_for_each_resident(event) {
		struct pebs_leases *leases = pebs_leases_of(event);
		struct perf_event *main = READ_ONCE(leases->main[kind]);

		if (pebs_turn_of(event)->state != PEBS_TURN_WAITING || leases->pe->enc[kind].idle)
			continue;
		pebs_stamp(&leases->needed_at);
		if (pebs_is_resting(leases))
			continue;
		pebs_stamp(&leases->missed_at);
		/* A new lease would not reach the children that there are. */
		if (!main && !(event->hw.target && event->attr.inherit)) {
			pebs_queue_job(leases, false);
		} else if (event->hw.target) {
			of_task = true;
		} else {
			pebs_wake_cpu_lease(main, event);
			pebs_wake_cpu_lease(READ_ONCE(leases->aux[kind]), event);
		}
	}
	if (of_task)
		must_switch |= pebs_wake_task_leases(host->drain.cpu);
	rcu_read_unlock();

	if (must_switch)
		__this_cpu_write(pebs_thread_due, true);
	/*
	 * A thread that was due already may be waiting for a mutex of the current task's.
	 * To wake it would switch that task out, and its return could bring us here again.
	 */
	if (must_switch || (!was_due && __this_cpu_read(pebs_thread_due)))
		wake_up_process(__this_cpu_read(pebs_thread));
}

static void pebs_enable_lease(struct perf_event *lease)
{
	if (!IS_ERR_OR_NULL(lease))
		perf_event_enable(lease);
}

static void pebs_do_job(struct pebs_leases *leases, bool failed)
{
	struct perf_event *root = leases->pe->root;
	enum pebs_kind kind;

	if (failed) {
		perf_event_disable(root);
		pebs_change_state(root, PERF_EVENT_STATE_OFF, PERF_EVENT_STATE_ERROR);
		return;
	}
	for (kind = 0; kind < PEBS_NR_KINDS; kind++) {
		pebs_enable_lease(READ_ONCE(leases->aux[kind]));
		pebs_enable_lease(READ_ONCE(leases->main[kind]));
	}
	pebs_leases_create_late(leases);
}

static void pebs_thread_run(unsigned int cpu)
{
	struct pebs_leases *leases;

	raw_spin_lock_irq(&pebs_jobs_lock);
	__this_cpu_write(pebs_thread_due, false);
	while ((leases = list_first_entry_or_null(&pebs_jobs, struct pebs_leases, job))) {
		bool failed = leases->failed;

		list_del_init(&leases->job);
		leases->failed = false;
		leases->workers++;
		raw_spin_unlock_irq(&pebs_jobs_lock);

		pebs_do_job(leases, failed);

		raw_spin_lock_irq(&pebs_jobs_lock);
		leases->workers--;
		/* A pinned lease may have failed at once. */
		pebs_timer_kick(&pebs_this_host()->drain);
		raw_spin_unlock_irq(&pebs_jobs_lock);
		/* Orders the count before the look for waiters; only the address is used. */
		smp_mb();
		wake_up_var(leases);
		raw_spin_lock_irq(&pebs_jobs_lock);
	}
	raw_spin_unlock_irq(&pebs_jobs_lock);
}

/* The event is on no CPU. When this returns, no thread refers to its leases. */
void pebs_wake_forget(struct pebs_leases *leases)
{
	raw_spin_lock_irq(&pebs_jobs_lock);
	list_del_init(&leases->job);
	raw_spin_unlock_irq(&pebs_jobs_lock);
	wait_var_event(leases, !READ_ONCE(leases->workers));
}

static int pebs_thread_should_run(unsigned int cpu)
{
	return __this_cpu_read(pebs_thread_due);
}

static void pebs_thread_create(unsigned int cpu)
{
	sched_set_fifo(per_cpu(pebs_thread, cpu));
}

static struct smp_hotplug_thread pebs_threads = {
	.store			= &pebs_thread,
	.create			= pebs_thread_create,
	.thread_should_run	= pebs_thread_should_run,
	.thread_fn		= pebs_thread_run,
	.thread_comm		= "pebs/%u",
};

/* Return: one that lives for as long as the module, even if its CPU goes offline. */
struct task_struct *pebs_wake_any_thread(void)
{
	struct task_struct *thread = NULL;
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		thread = thread ?: per_cpu(pebs_thread, cpu);
	return thread;
}

int pebs_wake_init(void)
{
	return smpboot_register_percpu_thread(&pebs_threads);
}

void pebs_wake_exit(void)
{
	smpboot_unregister_percpu_thread(&pebs_threads);
}
