// SPDX-License-Identifier: GPL-2.0
/*
 * Changing a CPU's leases. That happens between pebs_host_begin(), which stops
 * the host and so drains the buffer, and pebs_host_end(), which brings each
 * lease in line with its event. Neither is for an NMI, or the middle of a drain.
 */
#include "shared.h"

void pebs_host_begin(struct pebs_host *host)
{
	if (!host->holding) {
		host->holding = true;
		pebs_host_disable(host);
		pebs_probe_catch_up(host);
	}
	/*
	 * On a hybrid part each kind of core has a PMU with its own disable count,
	 * and to enable any of them starts this CPU's counters.
	 */
	if (unlikely(host->counting))
		host->pmu->pmu_disable(host->pmu);
}

/* Return: as pebs_lease_add(). */
int pebs_host_take_counter(struct pebs_host *host, struct pebs_lease *lease)
{
	struct pebs_buffer *buffer = &host->drain.buffer;

	/*
	 * The lease may change the size of records, or end the host's draining at
	 * task switches. Let it deliver what it has while that still makes sense.
	 */
	if (buffer->ops->index(buffer))
		pebs_host_drain(host);
	pebs_probe_discard(host);
	return pebs_lease_add(host, lease);
}

static void pebs_lease_follow_event(struct pebs_host *host, struct pebs_lease *lease)
{
	struct perf_event *event = lease->counter.event;
	bool wanted = event && !pebs_event_stopped(event) && !host->holds;

	if (!wanted || pebs_lease_needs_restart(host, lease))
		pebs_lease_stop(host, lease);
	if (wanted && lease->state == PEBS_LEASE_STOPPED)
		pebs_lease_start(host, lease);
}

/* While the perf core has our PMU disabled, this waits for pmu_enable(). */
void pebs_host_end(struct pebs_host *host)
{
	struct pebs_lease *lease;

	if (host->paused || !host->holding)
		return;

	pebs_host_begin(host);
	if (unlikely(READ_ONCE(host->host_drain_due)))
		pebs_host_drain(host);
	WRITE_ONCE(host->drain.stop_due, false);
	barrier();
	pebs_for_each_lease(lease, host)
		pebs_lease_follow_event(host, lease);
	pebs_threshold_update(host);

	host->holding = false;
	pebs_host_enable(host);
}
