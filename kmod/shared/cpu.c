// SPDX-License-Identifier: GPL-2.0
/*
 * Changing what a CPU's leases do. That happens between pebs_host_begin(), which
 * stops the host and so drains the buffer, and pebs_host_end(), which brings each
 * lease in line with its event. Neither is for an NMI, or the middle of a drain.
 */
#include "shared.h"

void pebs_host_begin(struct pebs_host *host)
{
	if (!pebs_host_is_probed(host))
		return;
	if (!host->holding) {
		host->holding = true;
		pebs_host_disable(host);
		pebs_probe_catch_up(host);
	}
	/*
	 * On a hybrid part each kind of core has a PMU with its own disable count,
	 * and to enable any of them starts this CPU's counters.
	 */
	if (unlikely(host->state == PEBS_HOST_COUNTING))
		host->pmu->pmu_disable(host->pmu);
}

/* While the perf core has our PMU disabled, this waits for pmu_enable(). */
void pebs_host_end(struct pebs_host *host)
{
	struct pebs_loan *loan;

	if (host->paused || !host->holding)
		return;

	pebs_host_begin(host);
	if (unlikely(READ_ONCE(host->host_drain_due)))
		pebs_host_drain(host);
	WRITE_ONCE(host->drain.stop_due, false);

	pebs_host_set_state(host, PEBS_HOST_BUSY);
	pebs_pair(host);
	pebs_host_set_state(host, PEBS_HOST_STOPPED);
	pebs_for_each_loan(loan, host)
		if (!pebs_loan_is_tuned(host, loan))
			pebs_loan_tune(host, loan);

	host->holding = false;
	pebs_host_enable(host);
}

/* From a hard interrupt, which cannot be in the middle of anything that the core does. */
void pebs_host_review(struct pebs_host *host)
{
	bool must_switch = false;
	struct pebs_loan *loan;

	pebs_host_begin(host);
	pebs_host_end(host);
	pebs_for_each_loan(loan, host) {
		if (pebs_lease_may_sleep(host, loan))
			pebs_disable_later(loan->lease);
		/* The host's events need not wait for the task to sleep; see pebs_loan_left(). */
		must_switch |= host->threshold.neighbours && pebs_loan_hinders_batching(loan);
	}
	if (!host->holds)
		pebs_wake_leases(host, must_switch);
}

/*
 * The host leaves its counters as they are for a suspend, and does not notice that
 * they come back cleared. So the leases on the last CPU are stopped before, and
 * started after. Nothing is scheduled in between, and the probe is away.
 */
void pebs_host_suspend(struct pebs_host *host, bool suspend)
{
	struct pebs_loan *loan;

	pebs_host_disable(host);
	pebs_pair(host);
	pebs_for_each_loan(loan, host) {
		if (suspend)
			pebs_loan_stop(loan);
		else
			pebs_loan_start(loan);
	}
	host->loans_end = host->loans;
	pebs_host_enable(host);
}
