// SPDX-License-Identifier: GPL-2.0
/*
 * A PMU with more events than counters.
 *
 * The core multiplexes the host's events and ours separately, and each side
 * takes its counters back as soon as it has let go of them. Whoever came second
 * would wait for ever. So while the host's events are waiting, ours take no more
 * than half of the counters. And when ours find none, we have the core evict one
 * of the host's, and keep that counter between our turns for as long as we need.
 */
#include "shared.h"

/* Only pinned events are left, so trying again at once would not help. */
#define RETRY_JIFFIES	(HZ / 10)

static bool pebs_same_group(const struct pebs_lease *a, const struct pebs_lease *b)
{
	return READ_ONCE(a->pe->root->group_leader) == READ_ONCE(b->pe->root->group_leader);
}

/* Whether our other groups have half of the counters that this lease could use. */
static bool pebs_has_share(struct pebs_host *host, const struct pebs_lease *wanting)
{
	const struct pebs_caps *caps = &host->drain.caps;
	u64 allowed = wanting->counter.enc->counters &
		      (is_sampling_event(wanting->main) ? caps->samplers : caps->counters);
	struct pebs_lease *lease;
	unsigned int held = 0;

	pebs_for_each_lease(lease, host)
		if (!pebs_same_group(lease, wanting) && lease->counter.enc->counters & allowed)
			held += lease->aux ? 2 : 1;
	return 2 * held >= hweight64(allowed);
}

/* Return: whether there was a counter that another group was keeping, but not using. */
static bool pebs_free_idle_counter(struct pebs_host *host, const struct pebs_lease *wanting)
{
	struct pebs_lease *lease;

	pebs_for_each_lease(lease, host) {
		if (!lease->counter.event && !pebs_same_group(lease, wanting)) {
			pebs_lease_del(lease);
			return true;
		}
	}
	return false;
}

static void pebs_keep(struct pebs_lease *lease)
{
	lease->keep = true;
	lease->used = true;
	lease->crowded = true;
}

static void pebs_ask_for_room(struct pebs_host *host, struct pebs_lease *wanting)
{
	struct pebs_lease *lease;

	/* The core is about to take the rest of the group off again. */
	pebs_for_each_lease(lease, host)
		if (pebs_same_group(lease, wanting))
			pebs_keep(lease);

	if (host->waiting || time_before(jiffies, host->retry_at))
		return;
	wanting->crowded = true;
	host->waiting = wanting;
	/* The run queue may be locked, so no worker can be woken from here. */
	pebs_timer_kick(&host->drain);
}

/* Return: 0 if the lease has a counter for its event's turn; else -EAGAIN. */
int pebs_crowd_add(struct pebs_host *host, struct pebs_lease *lease, struct perf_event *event)
{
	bool traded = false, has_share;

	lease->used = true;
	if (lease->state != PEBS_LEASE_OFF)
		return 0;
	/*
	 * In a group of the host's, the event takes turns with the host's. We are
	 * also inside its transaction, in which no other lease may be deleted.
	 */
	if (pebs_scheduling_pmu(event)->task_ctx_nr != perf_sw_context)
		return pebs_host_take_counter(host, lease);

	for (;;) {
		has_share = !list_empty(&host->leases) && pebs_has_share(host, lease);
		if (!(has_share && pebs_pmu_multiplexing(host->pmu)) &&
		    !pebs_host_take_counter(host, lease)) {
			if (traded)
				pebs_keep(lease);
			return 0;
		}
		if (!pebs_free_idle_counter(host, lease))
			break;
		traded = true;
	}
	if (!has_share)
		pebs_ask_for_room(host, lease);
	return -EAGAIN;
}

void pebs_crowd_kick(struct pebs_host *host)
{
	if (host->waiting)
		queue_work_on(host->drain.cpu, system_highpri_wq, &host->make_room);
}

/* Return: false if the lease is still waiting, and the host has no counter for it. */
static bool pebs_try_keep(struct pebs_host *host, struct pebs_lease *lease)
{
	bool done = true;

	local_irq_disable();
	/* The CPU may have gone offline, or the event have got a counter or been closed. */
	if (host == pebs_this_host() && host->waiting == lease && !host->holds &&
	    lease->state == PEBS_LEASE_OFF) {
		pebs_host_begin(host);
		done = !pebs_host_take_counter(host, lease);
		if (done) {
			pebs_keep(lease);
			pebs_timer_arm(&host->drain);
		}
		pebs_host_end(host);
	}
	local_irq_enable();
	return done;
}

/* Return: a pinned event that needs the same counters and counts nothing; or NULL. */
static struct perf_event *pebs_open_twin(const struct perf_event *event)
{
	struct perf_event_attr attr;
	struct perf_event *twin;

	if (!event)
		return NULL;
	attr = event->attr;
	attr.disabled = 0;
	attr.pinned = 1;
	attr.exclude_user = 1;
	attr.exclude_kernel = 1;
	twin = pebs_host_create(&attr, event->cpu, NULL, NULL);
	return IS_ERR(twin) ? NULL : twin;
}

/*
 * The core evicts flexible events for a pinned one, and is slow to refill its place.
 * The twin is needed even if a counter is free by now: when a lease is added, the
 * host changes its idea of the buffer, but tells the CPU only when one is started.
 */
static void pebs_evict_for(struct pebs_host *host, struct pebs_lease *lease)
{
	struct perf_event *twins[] = { pebs_open_twin(lease->main), pebs_open_twin(lease->aux) };
	bool evicted = twins[0] && READ_ONCE(twins[0]->state) == PERF_EVENT_STATE_ACTIVE;
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(twins); i++)
		if (twins[i])
			perf_event_disable(twins[i]);
	if (!evicted || !pebs_try_keep(host, lease))
		WRITE_ONCE(host->retry_at, jiffies + (evicted ? 1 : RETRY_JIFFIES));
	for (i = 0; i < ARRAY_SIZE(twins); i++)
		if (twins[i])
			perf_event_release_kernel(twins[i]);
}

static void pebs_make_room(struct work_struct *work)
{
	struct pebs_host *host = container_of(work, struct pebs_host, make_room);
	struct pebs_lease *lease = READ_ONCE(host->waiting);

	if (!lease)
		return;
	pebs_evict_for(host, lease);
	cmpxchg(&host->waiting, lease, NULL);
}

/* From the timer: give back the counters that have not been needed since last time. */
void pebs_crowd_age(struct pebs_host *host)
{
	struct pebs_lease *lease, *next;

	list_for_each_entry_safe(lease, next, &host->leases, node) {
		if (lease->counter.event)
			lease->keep &= pebs_pmu_multiplexing(host->pmu);
		else if (lease->used && !host->holds)
			lease->used = false;
		else
			pebs_lease_del(lease);
	}
}

static void pebs_forget_here(void *data)
{
	struct pebs_host *host = pebs_this_host();
	struct pebs_lease *lease = data;

	if (lease->state == PEBS_LEASE_OFF)
		return;
	pebs_host_begin(host);
	pebs_lease_del(lease);
	pebs_host_end(host);
}

/* The lease's event is gone. When this returns, its CPU no longer refers to it. */
void pebs_crowd_forget(struct pebs_lease *lease, unsigned int cpu)
{
	struct pebs_host *host = per_cpu_ptr(pebs_hosts, cpu);

	if (!READ_ONCE(lease->crowded))
		return;
	cmpxchg(&host->waiting, lease, NULL);
	flush_work(&host->make_room);
	/* A CPU that is offline has given back all that it kept. */
	smp_call_function_single(cpu, pebs_forget_here, lease, 1);
}

void pebs_crowd_init(struct pebs_host *host)
{
	INIT_WORK(&host->make_room, pebs_make_room);
	host->retry_at = jiffies;
}
